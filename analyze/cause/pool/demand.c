#include "cause/pool/demand.h"

#include "base/sort.h"

/*
 * A piece has so many steps. Each visits every worker's timeline, which takes page faults once
 * those are in the scratch file; a larger one would leave the CPU's cache.
 */
#define STEPS_AT_ONCE 32768

struct piece {
	uint64_t times_ns[STEPS_AT_ONCE + DEMAND_NEARBY];
	struct demand_step steps[STEPS_AT_ONCE];
	uint16_t index[STEPS_AT_ONCE + 2];
};

static struct demand indexed(struct piece *piece, uint32_t count)
{
	const uint64_t *times_ns = piece->times_ns;
	uint64_t span_ns = times_ns[count - 1] - times_ns[0];
	struct demand demand = { times_ns, piece->steps, count, piece->index,
				 g_bit_storage(span_ns / count) };
	uint32_t step = 0;

	for (uint64_t i = 0; i <= span_ns >> demand.shift; i++) {
		while (step + 1 < count && times_ns[step + 1] - times_ns[0] <= i << demand.shift)
			step++;
		piece->index[i] = step;
	}
	piece->index[(span_ns >> demand.shift) + 1] = count - 1;
	for (uint32_t i = 0; i < DEMAND_NEARBY; i++)
		piece->times_ns[count + i] = UINT64_MAX;
	return demand;
}

void demand_of_waits(GArray *starts, GArray *ends, uint64_t gap_ns, demand_visitor *visit,
		     void *context)
{
	g_autofree struct piece *piece = g_new(struct piece, 1);
	struct demand_step step = { 0 };
	uint64_t last_ns = 0;
	uint32_t count = 0;

	sort_by_key(starts, 0);
	sort_by_key(ends, 0);

	const uint64_t *start = (void *)starts->data, *end = (void *)ends->data;
	const uint64_t *starts_over = start + starts->len, *over = end + ends->len;

	while (end < over) {
		bool is_start = start < starts_over && *start < *end;
		uint64_t time_ns = is_start ? *start++ : *end++;

		step.waited_ns += step.waiting * (time_ns - last_ns);
		step.waiting = is_start ? step.waiting + 1 : step.waiting - 1;
		count -= count > 1 && last_ns == time_ns;
		piece->times_ns[count] = last_ns = time_ns;
		piece->steps[count++] = step;

		bool pauses = !step.waiting && (start == starts_over || *start - time_ns > gap_ns);

		if (!pauses && count < STEPS_AT_ONCE)
			continue;

		struct demand demand = indexed(piece, count);

		visit(context, &demand);
		piece->times_ns[0] = time_ns;
		piece->steps[0] = step;
		count = !pauses;
	}
}
