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
	struct demand demand = { { times_ns[0], times_ns[count - 1] },
				 times_ns,
				 piece->steps,
				 piece->index,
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

size_t demand_search(const struct demand *demand, uint64_t time_ns)
{
	const uint16_t *bounds =
		&demand->index[(time_ns - demand->range.start_ns) >> demand->shift];
	size_t at = bounds[0];

	for (size_t count = bounds[1] - at + 1; count > 1; count -= count / 2)
		at += demand->times_ns[at + count / 2] <= time_ns ? count / 2 : 0;
	return at;
}

struct demand demand_of_wait(struct single_demand *room, struct range wait)
{
	static const uint16_t index[3];

	room->times_ns[0] = wait.start_ns;
	for (size_t i = 1; i < G_N_ELEMENTS(room->times_ns); i++)
		room->times_ns[i] = UINT64_MAX;
	room->step = (struct demand_step){ -wait.start_ns, 1 };
	return (struct demand){ wait, room->times_ns, &room->step, index, 63 };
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

		step.base_ns += is_start ? -time_ns : time_ns;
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
