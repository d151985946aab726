/* How many requests wait for the same workers at each time, with the sum of their waits so far. */
#pragma once

#include "base/range.h"

/* From its time to the next step's, `waiting` requests wait. */
struct demand_step {
	uint64_t waited_ns; /* by all of them, before that time */
	uint64_t waiting;
};

/*
 * A search among at most so many steps always takes the same turns, which the CPU predicts. With an
 * index, as many times of UINT64_MAX follow the last step's.
 */
#define DEMAND_NEARBY 16

struct demand {
	const uint64_t *times_ns; /* of the steps; kept apart, so that a search reads less */
	const struct demand_step *steps;
	uint32_t count;

	/* For each 2^shift ns from the first step, the last step that is not later; may be NULL. */
	const uint16_t *index;
	unsigned int shift;
};

static inline struct range demand_range(const struct demand *demand)
{
	return (struct range){ demand->times_ns[0], demand->times_ns[demand->count - 1] };
}

/* The sum of all waits before a time in the demand's range. */
G_ALWAYS_INLINE static inline uint64_t demand_waited_ns(const struct demand *demand,
							uint64_t time_ns)
{
	const uint64_t *at = demand->times_ns;
	size_t count = demand->count;

	if (demand->index) {
		const uint16_t *bounds = &demand->index[(time_ns - *at) >> demand->shift];

		at += bounds[0];
		count = bounds[1] - bounds[0] + 1;
	}
	if (demand->index && G_LIKELY(count <= DEMAND_NEARBY)) {
#pragma GCC unroll 4
		for (size_t half = DEMAND_NEARBY / 2; half; half /= 2)
			at += half * (at[half] <= time_ns);
	} else {
		for (; count > 1; count -= count / 2)
			at += at[count / 2] <= time_ns ? count / 2 : 0;
	}

	const struct demand_step *step = &demand->steps[at - demand->times_ns];

	return step->waited_ns + step->waiting * (time_ns - *at);
}

typedef void demand_visitor(void *context, const struct demand *demand);

/*
 * Visits the demand of some waits in pieces, in time order. Their `starts` and `ends` are uint64_t,
 * and get sorted. Where nothing waits for longer than `gap_ns`, that time is in no piece.
 */
void demand_of_waits(GArray *starts, GArray *ends, uint64_t gap_ns, demand_visitor *visit,
		     void *context);
