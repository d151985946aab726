/*
 * A 32-bit value that changes over time, in eight bytes a change. It is 0 before the first step.
 * Every timeline is one of these. A step keeps the low half of its time; the high half, which
 * changes every 4.3 s, is kept once for each run of steps that share it.
 */
#pragma once

#include "base/range.h"

struct step {
	uint32_t time_low, value;
};

struct epoch {
	uint32_t first, time_high;
};

/* Zeroed, it is empty. Searches start from the last one's result, so one thread uses it at a time.
 */
struct steps {
	struct step *at;
	struct epoch *epochs;
	uint32_t count, room, epoch_count;
	uint32_t hint, hint_epoch;
	uint64_t last_ns; /* of the last step; 0 if there is none */
};

void steps_clear(struct steps *steps);

void steps_make_room(struct steps *steps, uint64_t time_ns);

/* A time before the last step's counts as that step's. */
static inline void steps_add(struct steps *steps, uint64_t time_ns, uint32_t value)
{
	time_ns = MAX(time_ns, steps->last_ns);
	if (G_UNLIKELY(steps->count == steps->room || (time_ns ^ steps->last_ns) >> 32))
		steps_make_room(steps, time_ns);
	steps->at[steps->count++] = (struct step){ (uint32_t)time_ns, value };
	steps->last_ns = time_ns;
}

static inline uint32_t steps_last(const struct steps *steps)
{
	return steps->count ? steps->at[steps->count - 1].value : 0;
}

/* There must be a step. */
static inline void steps_replace_last(struct steps *steps, uint32_t value)
{
	steps->at[steps->count - 1].value = value;
}

/* Removes the steps at or after a time. */
void steps_cut(struct steps *steps, uint64_t time_ns);

/* How many steps lie before a time. */
uint32_t steps_before(const struct steps *steps, uint64_t time_ns);

uint64_t steps_time(const struct steps *steps, uint32_t index);

/* The value of the last step at or before a time. */
uint32_t steps_value(const struct steps *steps, uint64_t time_ns);

/* The value of the first step at exactly a time; 0 if there is none. */
uint32_t steps_value_set_at(const struct steps *steps, uint64_t time_ns);

/* The pieces of a range, in order. Two steps at one time give an empty piece. */
struct step_walk {
	struct range range; /* the current piece, clipped to the walk */
	struct range whole; /* the same, not clipped */
	uint32_t value;

	const struct steps *steps;
	uint32_t next, epoch;
	uint32_t next_value;
	uint64_t end_ns;
};

void steps_walk(struct step_walk *walk, const struct steps *steps, struct range range);

static inline bool steps_next(struct step_walk *walk)
{
	const struct steps *steps = walk->steps;

	if (walk->range.end_ns >= walk->end_ns)
		return false;
	walk->value = walk->next_value;
	walk->whole = (struct range){ walk->whole.end_ns, UINT64_MAX };
	if (walk->next < steps->count) {
		if (walk->epoch + 1 < steps->epoch_count &&
		    steps->epochs[walk->epoch + 1].first == walk->next)
			walk->epoch++;
		walk->whole.end_ns = (uint64_t)steps->epochs[walk->epoch].time_high << 32 |
				     steps->at[walk->next].time_low;
		walk->next_value = steps->at[walk->next++].value;
	}
	walk->range = (struct range){ walk->range.end_ns, MIN(walk->whole.end_ns, walk->end_ns) };
	return true;
}
