#include "sched/steps.h"

void steps_clear(struct steps *steps)
{
	g_free(steps->at);
	g_free(steps->epochs);
	*steps = (struct steps){ 0 };
}

void steps_make_room(struct steps *steps, uint64_t time_ns)
{
	uint32_t epochs = steps->epoch_count;

	if (steps->count == steps->room) {
		steps->room = MIN((uint64_t)steps->room + steps->room / 2 + 3, UINT32_MAX);
		steps->at = g_renew(struct step, steps->at, steps->room);
	}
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

static inline uint64_t time_in(const struct steps *steps, uint32_t epoch, uint32_t index)
{
	return (uint64_t)steps->epochs[epoch].time_high << 32 | steps->at[index].time_low;
}

/* The last epoch that does not start after the time's; the first if all do. */
static inline uint32_t epoch_at(const struct steps *steps, uint64_t time_ns)
{
	uint32_t low = 0, high = steps->epoch_count;

	if (steps->hint_epoch < high && steps->epochs[steps->hint_epoch].time_high == time_ns >> 32)
		return steps->hint_epoch;
	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;

		if (steps->epochs[middle].time_high <= time_ns >> 32)
			low = middle;
		else
			high = middle;
	}
	return low;
}

/* Questions come in time order, so the answer is mostly a few steps past the previous one. */
static inline uint32_t search(const struct steps *steps, uint32_t low, uint32_t high,
			      uint32_t time_low)
{
	uint32_t hint = steps->hint;

	if (hint >= low && hint <= high &&
	    (hint == low || steps->at[hint - 1].time_low < time_low)) {
		uint32_t stride = 1;

		for (low = hint;
		     stride <= high - low && steps->at[low + stride - 1].time_low < time_low;
		     stride *= 2)
			low += stride;
		high = low + MIN(stride - 1, high - low);
	}
	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (steps->at[middle].time_low < time_low)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* As steps_before(), for steps that are not empty. Leaves the epoch that it searched in the hint.
 */
static inline uint32_t locate(const struct steps *steps, uint64_t time_ns)
{
	struct steps *hints = (struct steps *)steps;
	uint32_t epoch = hints->hint_epoch = epoch_at(steps, time_ns);
	uint32_t first = steps->epochs[epoch].first, time_high = steps->epochs[epoch].time_high;
	uint32_t end =
		epoch + 1 < steps->epoch_count ? steps->epochs[epoch + 1].first : steps->count;

	if (time_high != time_ns >> 32)
		return time_high < time_ns >> 32 ? end : first;
	return hints->hint = search(steps, first, end, (uint32_t)time_ns);
}

uint32_t steps_before(const struct steps *steps, uint64_t time_ns)
{
	return steps->count ? locate(steps, time_ns) : 0;
}

/* Whether the step that locate() has just given is at the very time. */
static inline bool is_at(const struct steps *steps, uint32_t index, uint64_t time_ns)
{
	uint32_t epoch = steps->hint_epoch;
	uint32_t end =
		epoch + 1 < steps->epoch_count ? steps->epochs[epoch + 1].first : steps->count;

	return index < end && time_in(steps, epoch, index) == time_ns;
}

uint32_t steps_value_set_at(const struct steps *steps, uint64_t time_ns)
{
	if (!steps->count)
		return 0;

	uint32_t index = locate(steps, time_ns);

	return is_at(steps, index, time_ns) ? steps->at[index].value : 0;
}

uint32_t steps_value(const struct steps *steps, uint64_t time_ns)
{
	uint32_t count = time_ns == UINT64_MAX ? steps->count : steps_before(steps, time_ns + 1);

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
}

void steps_walk(struct step_walk *walk, const struct steps *steps, struct range range)
{
	uint32_t next = 0, epoch = 0;

	if (steps->count) {
		next = locate(steps, range.start_ns);
		epoch = steps->hint_epoch;
		next += is_at(steps, next, range.start_ns);
		epoch -= epoch && next == steps->epochs[epoch].first;
	}
	walk->steps = steps;
	walk->next = next;
	walk->end_ns = range.end_ns;
	walk->range.end_ns = range.start_ns;
	walk->epoch = epoch;
	walk->next_value = next ? steps->at[next - 1].value : 0;
	walk->whole.end_ns = next ? time_in(steps, epoch, next - 1) : 0;
}
