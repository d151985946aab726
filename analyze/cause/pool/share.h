/* One worker's even share of a demand, rounded so that all workers' shares add up exactly. */
#pragma once

#include "cause/pool/demand.h"

struct share_meter {
	struct demand demand;
	uint64_t origin_ns; /* what was waited before the workers became these */
	uint32_t workers;

	/*
	 * Goes to the next range, on top of its own part. What does not divide among the workers
	 * goes so, a nanosecond each, to their first ones.
	 */
	uint64_t owed_ns;

	/* The last answer, since one range starts where another ends. */
	struct share_point {
		uint64_t time_ns, share_ns;
	} known;
};

G_ALWAYS_INLINE static inline uint64_t share_before(const struct share_meter *meter,
						    uint64_t time_ns)
{
	uint64_t ns = demand_waited_ns(&meter->demand, time_ns) - meter->origin_ns;

	/* Many CPUs divide 32 bits several times as fast as 64. */
	return ns <= UINT32_MAX ? (uint32_t)ns / meter->workers : ns / meter->workers;
}

/* The part that `count` workers have of the waits in a range. */
G_ALWAYS_INLINE static inline uint64_t share_meter_take(struct share_meter *meter,
							struct range range, uint64_t count)
{
	uint64_t before_ns = range.start_ns == meter->known.time_ns
				     ? meter->known.share_ns
				     : share_before(meter, range.start_ns);

	meter->known = (struct share_point){ range.end_ns, share_before(meter, range.end_ns) };

	uint64_t ns = (meter->known.share_ns - before_ns) * count + meter->owed_ns;

	meter->owed_ns = 0;
	return ns;
}

/* Has the next range that is taken give `ns`. Returns what was owed, to be put back afterwards. */
static inline uint64_t share_meter_stand_for(struct share_meter *meter, struct range range,
					     uint64_t count, uint64_t ns)
{
	uint64_t owed_ns = meter->owed_ns;

	meter->owed_ns = 0;
	meter->owed_ns = ns - share_meter_take(meter, range, count);
	return owed_ns;
}
