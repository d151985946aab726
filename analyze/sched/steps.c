#include "sched/steps.h"

#include "base/prefault.h"

#include <string.h>

#define BATCH_STEPS 16384

void steps_clear(struct steps *steps)
{
	g_free(steps->writable);
	g_free(steps->epochs);
	*steps = (struct steps){ 0 };
}

/* `room` grows by at most BATCH_STEPS, so that at most one batch of prefaulted pages is unused. */
static void grow(struct steps *steps)
{
	if (steps->room == steps->allocated) {
		steps->allocated = MIN((uint64_t)steps->room + steps->room / 2 + 3, UINT32_MAX);
		steps->writable = g_renew(struct step, steps->writable, steps->allocated);
	}
	steps->room += MIN(steps->allocated - steps->room, BATCH_STEPS);
	if (steps->count >= 4 * BATCH_STEPS)
		prefault(steps->writable + steps->count,
			 (steps->room - steps->count) * sizeof(struct step));
}

void steps_make_room(struct steps *steps, uint64_t time_ns)
{
	uint32_t epochs = steps->epoch_count;

	if (steps->count == steps->room)
		grow(steps);
	if (epochs && steps->epochs[epochs - 1].time_high == time_ns >> 32)
		return;
	if (!(epochs & (epochs - 1)))
		steps->epochs = g_renew(struct epoch, steps->epochs, MAX(2 * (size_t)epochs, 1));
	steps->epochs[steps->epoch_count++] = (struct epoch){ steps->count, time_ns >> 32 };
}

/* The epoch that holds a step. */
static uint32_t epoch_of(const struct steps *steps, uint32_t index)
{
	uint32_t low = 0, high = steps->epoch_count;

	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;

		if (steps->epochs[middle].first <= index)
			low = middle;
		else
			high = middle;
	}
	return low;
}

uint64_t steps_time(const struct steps *steps, uint32_t index)
{
	return (uint64_t)steps->epochs[epoch_of(steps, index)].time_high << 32 |
	       steps->at[index].time_low;
}

/* The last epoch that does not start after the time's; the first if all do. */
static uint32_t epoch_at(const struct steps *steps, uint64_t time_ns)
{
	uint32_t low = 0, high = steps->epoch_count;

	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;

		if (steps->epochs[middle].time_high <= time_ns >> 32)
			low = middle;
		else
			high = middle;
	}
	return low;
}

/* The first step from `low` to before `high` that is not before the time; `high` if all are. */
static uint32_t bisect(const struct step *at, uint32_t low, uint32_t high, uint32_t time_low)
{
	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (at[middle].time_low < time_low)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Like bisect(), but first narrows the range by doubling strides away from the step `from`. */
static uint32_t gallop(const struct step *at, uint32_t low, uint32_t high, uint32_t from,
		       uint32_t time_low)
{
	uint32_t stride = 1;

	if (at[from - 1].time_low < time_low) {
		for (low = from; stride <= high - low && at[low + stride - 1].time_low < time_low;
		     stride *= 2)
			low += stride;
		high = low + MIN(stride - 1, high - low);
	} else {
		for (high = from - 1;
		     stride <= high - low && at[high - stride].time_low >= time_low; stride *= 2)
			high -= stride;
		low = high - MIN(stride - 1, high - low);
	}
	return bisect(at, low, high, time_low);
}

struct step_hint steps_search(const struct steps *steps, struct step_hint hint, uint64_t time_ns)
{
	uint32_t time_high = time_ns >> 32, epoch = hint.epoch;

	if (!steps->count)
		return NO_HINT;
	if (epoch >= steps->epoch_count || steps->epochs[epoch].time_high != time_high)
		epoch = epoch_at(steps, time_ns);

	uint32_t first = steps->epochs[epoch].first, end = steps_epoch_end(steps, epoch), index;

	if (steps->epochs[epoch].time_high != time_high)
		index = steps->epochs[epoch].time_high < time_high ? end : first;
	else if (hint.index > first && hint.index <= end)
		index = gallop(steps->at, first, end, hint.index, (uint32_t)time_ns);
	else
		index = bisect(steps->at, first, end, (uint32_t)time_ns);
	if (!index)
		steps_need_start(steps);
	if (index == steps->count)
		steps_need_end(steps);
	return (struct step_hint){ index, epoch };
}

uint32_t steps_value(const struct steps *steps, uint64_t time_ns)
{
	uint32_t count = steps_before(steps, time_ns + (time_ns < UINT64_MAX));

	return count ? steps->at[count - 1].value : 0;
}

void steps_cut(struct steps *steps, uint64_t time_ns)
{
	steps->count = steps_before(steps, time_ns);
	if (!steps->count) {
		steps_clear(steps);
		return;
	}
	steps->epoch_count = epoch_of(steps, steps->count - 1) + 1;
	steps->last_ns = steps_time(steps, steps->count - 1);
	steps->last_value = steps->at[steps->count - 1].value;
}

void steps_drop(struct steps *steps, uint32_t count)
{
	if (count == steps->count) {
		steps_clear(steps);
		return;
	}

	uint32_t epochs = epoch_of(steps, count);

	steps->count -= count;
	steps->epoch_count -= epochs;
	memmove(steps->writable, steps->at + count, steps->count * sizeof(struct step));
	for (uint32_t i = 0; i < steps->epoch_count; i++) {
		steps->epochs[i] = steps->epochs[i + epochs];
		steps->epochs[i].first -= MIN(count, steps->epochs[i].first);
	}
}

/* steps_sum() adds up in a small cache of values, and calls back only when it evicts one. */
#define BINS 32

struct bins {
	struct bin {
		uint32_t value;
		uint64_t ns;
	} at[BINS];
	step_adder *add;
	void *context;
};

static void empty_bin(const struct bins *bins, struct bin *bin)
{
	if (bin->ns)
		bins->add(bins->context, bin->value, bin->ns);
	bin->ns = 0;
}

static inline void put_in_bin(struct bins *bins, uint32_t value, uint64_t ns)
{
	struct bin *bin = &bins->at[(value + (value >> 21)) % BINS];

	if (G_UNLIKELY(bin->value != value)) {
		empty_bin(bins, bin);
		bin->value = value;
	}
	bin->ns += ns;
}

void steps_sum(const struct steps *steps, struct range range, step_adder *add, void *context)
{
	struct bins bins = { .add = add, .context = context };
	uint32_t first = steps_before(steps, range.start_ns),
		 end = steps_before(steps, range.end_ns);
	uint32_t value = first ? steps->at[first - 1].value : 0;
	uint64_t done_ns = range.start_ns;

	for (uint32_t epoch = epoch_of(steps, first); first < end; epoch++) {
		uint64_t epoch_ns = (uint64_t)steps->epochs[epoch].time_high << 32;
		const struct step *step = steps->at + first;

		first = MIN(end, steps_epoch_end(steps, epoch));
		for (const struct step *stop = steps->at + first; step < stop; step++) {
			put_in_bin(&bins, value, (epoch_ns | step->time_low) - done_ns);
			done_ns = epoch_ns | step->time_low;
			value = step->value;
		}
	}
	put_in_bin(&bins, value, range.end_ns - done_ns);
	for (size_t i = 0; i < BINS; i++)
		empty_bin(&bins, &bins.at[i]);
}
