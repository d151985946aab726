/*
 * A 32-bit value that changes over time, stored in 8 bytes for each change (a step). The value is 0
 * before the first step. Every timeline is a struct steps. A step keeps the low half of its time.
 * The high half, which changes every 4.3 s, is kept once for each run of steps that share it (an
 * epoch).
 */
#pragma once

#include "sched/reach.h"

struct step {
	uint32_t time_low, value;
};

struct epoch {
	uint32_t first, time_high;
};

/* Zeroed, it is empty. Searches and walks only read it, so any number of threads may share it. */
struct steps {
	union {
		const struct step *at;
		struct step *writable; /* only for this module, which also updates `last_value` */
	};
	uint32_t count, room;
	uint64_t last_ns;    /* of the last step; 0 if there is none */
	uint32_t last_value; /* of the last step, which is often out of the CPU's cache */
	uint32_t allocated, epoch_count;
	bool lacks_start, lacks_end; /* steps are missing there: see sched/reach.h */
	struct epoch *epochs;
	struct reach *reach; /* NULL unless steps are missing */
};

void steps_clear(struct steps *steps);

__attribute__((cold)) void steps_make_room(struct steps *steps, uint64_t time_ns);

/* A time before the last step's counts as that step's. */
static inline void steps_add(struct steps *steps, uint64_t time_ns, uint32_t value)
{
	time_ns = MAX(time_ns, steps->last_ns);
	if (G_UNLIKELY(steps->count == steps->room || (time_ns ^ steps->last_ns) >> 32))
		steps_make_room(steps, time_ns);
	steps->writable[steps->count++] = (struct step){ (uint32_t)time_ns, value };
	steps->last_ns = time_ns;
	steps->last_value = value;
}

static inline uint32_t steps_last(const struct steps *steps)
{
	return steps->last_value;
}

static inline void steps_replace(struct steps *steps, uint32_t index, uint32_t value)
{
	steps->writable[index].value = value;
	if (index == steps->count - 1)
		steps->last_value = value;
}

/* The timeline must not be empty. */
static inline void steps_replace_last(struct steps *steps, uint32_t value)
{
	steps_replace(steps, steps->count - 1, value);
}

/* Removes the steps at or after a time. */
void steps_cut(struct steps *steps, uint64_t time_ns);

/* Removes the first steps, of which there must be so many. */
void steps_drop(struct steps *steps, uint32_t count);

/* For an answer that depends on what comes before the first step, or after the last. */
static inline void steps_need_start(const struct steps *steps)
{
	if (G_UNLIKELY(steps->lacks_start))
		reach_miss(steps->reach);
}

static inline void steps_need_end(const struct steps *steps)
{
	if (G_UNLIKELY(steps->lacks_end))
		reach_miss(steps->reach);
}

/* The index past an epoch's last step. */
static inline uint32_t steps_epoch_end(const struct steps *steps, uint32_t epoch)
{
	return epoch + 1 < steps->epoch_count ? steps->epochs[epoch + 1].first : steps->count;
}

/*
 * Where a search ended, so that the next can start there. A hint is checked before it is trusted:
 * a zeroed one, or one left by another timeline, costs time and never changes the answer.
 */
struct step_hint {
	uint32_t index; /* how many steps lie before the time */
	uint32_t epoch; /* the last that does not start after the time; the first if all do */
};

/* A search that starts at the hint, or a binary search if the hint's index is 0. */
struct step_hint steps_search(const struct steps *steps, struct step_hint hint, uint64_t time_ns);

#define STEPS_NEARBY 4

/* Walks are always inlined, so that their state stays in registers. */
#define WALK_INLINE G_ALWAYS_INLINE static inline

/*
 * steps_search() for the usual case, in which the answer is at most STEPS_NEARBY past the hint and
 * has a step of the same epoch on each side. In any other case it leaves the hint and is false.
 */
WALK_INLINE bool steps_seek_nearby(const struct steps *steps, struct step_hint *hint,
				   uint64_t time_ns)
{
	uint32_t time_low = time_ns;

	if (G_UNLIKELY(hint->epoch >= steps->epoch_count ||
		       steps->epochs[hint->epoch].time_high != time_ns >> 32 ||
		       hint->index <= steps->epochs[hint->epoch].first ||
		       hint->index + STEPS_NEARBY >= steps_epoch_end(steps, hint->epoch)))
		return false;

	const struct step *near = steps->at + hint->index;

	if (G_UNLIKELY(near[-1].time_low >= time_low || near[STEPS_NEARBY].time_low < time_low))
		return false;
#pragma GCC unroll 4
	for (int i = 0; i < STEPS_NEARBY; i++)
		hint->index += near[i].time_low < time_low;
	return true;
}

static inline struct step_hint steps_seek(const struct steps *steps, struct step_hint hint,
					  uint64_t time_ns)
{
	return steps_seek_nearby(steps, &hint, time_ns) ? hint : steps_search(steps, hint, time_ns);
}

#define NO_HINT ((struct step_hint){ 0 })

/* How many steps lie before a time. */
static inline uint32_t steps_before(const struct steps *steps, uint64_t time_ns)
{
	return steps_search(steps, NO_HINT, time_ns).index;
}

/* How many steps lie in a range. */
static inline uint32_t steps_in(const struct steps *steps, struct range range)
{
	return steps_before(steps, range.end_ns) - steps_before(steps, range.start_ns);
}

/* Whether a search for a time ended on a step at exactly that time. */
static inline bool steps_found_at(const struct steps *steps, struct step_hint found,
				  uint64_t time_ns)
{
	return found.index < steps_epoch_end(steps, found.epoch) &&
	       ((uint64_t)steps->epochs[found.epoch].time_high << 32 |
		steps->at[found.index].time_low) == time_ns;
}

uint64_t steps_time(const struct steps *steps, uint32_t index);

/* The value of the last step at or before a time. */
uint32_t steps_value(const struct steps *steps, uint64_t time_ns);

/* The value of the first step at exactly a time; 0 if there is none. Updates the hint. */
static inline uint32_t steps_value_set_at(const struct steps *steps, struct step_hint *hint,
					  uint64_t time_ns)
{
	struct step_hint found = *hint;

	if (G_LIKELY(steps_seek_nearby(steps, &found, time_ns))) {
		const struct step *step = &steps->at[hint->index = found.index];

		return step->time_low == (uint32_t)time_ns ? step->value : 0;
	}
	*hint = steps_search(steps, found, time_ns);
	return steps_found_at(steps, *hint, time_ns) ? steps->at[hint->index].value : 0;
}

/* The value that holds throughout a range, which is not empty; 0 if none does. Updates the hint. */
WALK_INLINE uint32_t steps_value_throughout(const struct steps *steps, struct step_hint *hint,
					    struct range range)
{
	struct step_hint found = *hint;

	if (G_UNLIKELY(!steps_seek_nearby(steps, &found, range.end_ns)))
		found = steps_search(steps, found, range.end_ns);
	*hint = found;
	if (G_UNLIKELY(!found.index))
		return 0;

	const struct step *last = &steps->at[found.index - 1];
	const struct epoch *epoch = &steps->epochs[found.epoch];
	uint64_t set_ns = G_LIKELY(found.index > epoch->first)
				  ? (uint64_t)epoch->time_high << 32 | last->time_low
				  : steps_time(steps, found.index - 1);

	return set_ns <= range.start_ns ? last->value : 0;
}

typedef void step_adder(void *context, uint32_t value, uint64_t ns);

/* Reports how long each value held in a range, in any number of calls. Faster than a walk. */
void steps_sum(const struct steps *steps, struct range range, step_adder *add, void *context);

/* The segments of a range, in order. Two steps at one time give an empty segment. */
struct step_walk {
	struct range range; /* the current segment, clipped to the walk */
	struct range whole; /* the current segment, not clipped */
	uint32_t value;

	const struct steps *steps;
	uint32_t next, next_value;
	uint32_t epoch, epoch_end; /* of the step before `next` */
	uint64_t epoch_ns, end_ns;
};

WALK_INLINE void steps_enter_epoch(struct step_walk *walk, uint32_t epoch)
{
	walk->epoch = epoch;
	walk->epoch_end = steps_epoch_end(walk->steps, epoch);
	walk->epoch_ns = (uint64_t)walk->steps->epochs[epoch].time_high << 32;
}

/* Starts a walk with a search from the hint, and updates the hint. */
WALK_INLINE void steps_walk_hinted(struct step_walk *walk, const struct steps *steps,
				   struct step_hint *hint, struct range range)
{
	struct step_hint found = *hint;

	*walk = (struct step_walk){ .range.end_ns = range.start_ns,
				    .steps = steps,
				    .end_ns = range.end_ns };
	if (G_LIKELY(steps_seek_nearby(steps, &found, range.start_ns))) {
		steps_enter_epoch(walk, found.epoch);
		walk->next =
			found.index + (steps->at[found.index].time_low == (uint32_t)range.start_ns);
		hint->index = found.index;
	} else {
		if (G_UNLIKELY(!steps->count))
			return;
		found = *hint = steps_search(steps, found, range.start_ns);
		steps_enter_epoch(walk, found.epoch);
		walk->next = found.index + steps_found_at(steps, found, range.start_ns);
		if (!walk->next)
			return;
		if (G_UNLIKELY(walk->next == steps->epochs[found.epoch].first))
			steps_enter_epoch(walk, walk->epoch - 1);
	}
	walk->next_value = steps->at[walk->next - 1].value;
	walk->whole.end_ns = walk->epoch_ns | steps->at[walk->next - 1].time_low;
}

WALK_INLINE void steps_walk(struct step_walk *walk, const struct steps *steps, struct range range)
{
	steps_walk_hinted(walk, steps, &NO_HINT, range);
}

/* Whether a walk is sure to end within so many more steps. It reads only nearby memory. */
WALK_INLINE bool steps_end_within(const struct step_walk *walk, uint32_t count)
{
	uint64_t far = (uint64_t)walk->next + count;

	return far >= walk->steps->count ||
	       (far < walk->epoch_end &&
		(walk->epoch_ns | walk->steps->at[far].time_low) >= walk->end_ns);
}

WALK_INLINE bool steps_next(struct step_walk *walk)
{
	const struct steps *steps = walk->steps;

	if (walk->range.end_ns >= walk->end_ns)
		return false;
	walk->value = walk->next_value;
	walk->whole.start_ns = walk->whole.end_ns;
	if (G_UNLIKELY(walk->next == walk->epoch_end && walk->next < steps->count))
		steps_enter_epoch(walk, walk->epoch + 1);
	if (G_LIKELY(walk->next < walk->epoch_end)) {
		walk->whole.end_ns = walk->epoch_ns | steps->at[walk->next].time_low;
		walk->next_value = steps->at[walk->next++].value;
	} else {
		walk->whole.end_ns = UINT64_MAX;
		steps_need_end(steps);
	}
	walk->range.start_ns = walk->range.end_ns;
	walk->range.end_ns = MIN(walk->whole.end_ns, walk->end_ns);
	return true;
}
