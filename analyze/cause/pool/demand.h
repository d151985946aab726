/* How many requests wait for the same workers at each time, with the sum of their waits so far. */
#pragma once

#include "base/range.h"

/* From its time to the next step's, the waits before a time t sum to `base_ns + waiting * t`. */
struct demand_step {
	uint64_t base_ns; /* modulo 2^64 */
	uint64_t waiting;
};

/*
 * A search among so many steps needs no loop, whose end the CPU could not predict. As many times of
 * UINT64_MAX follow the last step's.
 */
#define DEMAND_NEARBY 16

struct demand {
	struct range range;
	const uint64_t *times_ns; /* of the steps; kept apart, so that a search reads less */
	const struct demand_step *steps;

	/* For each 2^shift ns from the first step, the last step that is not later. */
	const uint16_t *index;
	unsigned int shift;
};

/* The room for the demand of a single wait. */
struct single_demand {
	uint64_t times_ns[1 + DEMAND_NEARBY];
	struct demand_step step;
};

struct demand demand_of_wait(struct single_demand *room, struct range wait);

/* The last step that is not later than a time, where the index leaves many to choose from. */
size_t demand_search(const struct demand *demand, uint64_t time_ns);

/* The sum of all waits before a time in the demand's range. */
G_ALWAYS_INLINE static inline uint64_t demand_waited_ns(const struct demand *demand,
							uint64_t time_ns)
{
	const uint64_t *times_ns = demand->times_ns;
	size_t at = demand->index[(time_ns - demand->range.start_ns) >> demand->shift];

	if (G_LIKELY(times_ns[at + DEMAND_NEARBY] > time_ns)) {
#pragma GCC unroll 4
		for (size_t half = DEMAND_NEARBY / 2; half; half /= 2)
			at = times_ns[at + half] <= time_ns ? at + half : at;
	} else {
		at = demand_search(demand, time_ns);
	}
	return demand->steps[at].base_ns + demand->steps[at].waiting * time_ns;
}

typedef void demand_visitor(void *context, const struct demand *demand);

/*
 * Visits the demand of some waits in pieces, in time order. Their `starts` and `ends` are uint64_t,
 * and get sorted. Where nothing waits for longer than `gap_ns`, that time is in no piece.
 */
void demand_of_waits(GArray *starts, GArray *ends, uint64_t gap_ns, demand_visitor *visit,
		     void *context);
