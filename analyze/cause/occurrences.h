/*
 * In how many slow and typical intervals each cause occurs, and when. Causes that name short-lived
 * tasks of one name count as one.
 */
#pragma once

#include "base/index_map.h"
#include "cause/key.h"

struct occurrence {
	/* A cause's reason or, with KEY_SPARE_BIT, that with a name_id for its task. */
	uint64_t key;
	GArray *hits;	  /* when it first hit each slow interval that starts a run; or NULL */
	uint32_t seen[2]; /* in typical intervals, and in slow ones */
	uint32_t last_interval; /* the number, from 1, of the last interval in which it occurred */
	bool irregular;		/* the hits have no period, and are not kept */
};

struct occurrences {
	const struct model *model;
	uint64_t examined_slow, examined_typical;
	struct index_map places;
	GArray *by_place; /* struct occurrence */

	/* Of the interval that is being counted. */
	uint32_t interval;
	bool slow, starts_run;
};

struct occurrences *occurrences_new(const struct model *model);
void occurrences_free(struct occurrences *occurrences);

/* The place of a cause's occurrence, which is added if it is new. */
uint32_t occurrences_place(struct occurrences *occurrences, cause_key reason);

static inline struct occurrence *occurrences_at(const struct occurrences *occurrences,
						uint32_t place)
{
	return &g_array_index(occurrences->by_place, struct occurrence, place);
}

/* Only the first of a run of slow intervals gives a hit: within it, any period is the program's. */
void occurrences_start_interval(struct occurrences *occurrences, bool slow, bool starts_run);

/* For occurrences_see(). */
void occurrence_add_hit(struct occurrence *occurrence, uint64_t time_ns);

/* Notes a segment of the current interval. */
static inline void occurrences_see(struct occurrences *occurrences, uint32_t place,
				   uint64_t time_ns)
{
	struct occurrence *occurrence = occurrences_at(occurrences, place);
	bool is_first = occurrence->last_interval != occurrences->interval;

	occurrence->last_interval = occurrences->interval;
	occurrence->seen[occurrences->slow] += is_first;
	if (occurrences->starts_run && is_first && !occurrence->irregular)
		occurrence_add_hit(occurrence, time_ns);
}

void occurrences_merge(struct occurrences *occurrences, const struct occurrences *later);

/*
 * The period of sorted times (uint64_t); 0 if they have none. At least four gaps, and four in five,
 * must be within a tenth of the median gap of one of its multiples, so a repeat may be missed.
 */
uint64_t period_of(const GArray *times);

/* The period of the hits; 0 if they have none. */
uint64_t occurrence_period(struct occurrence *occurrence);
