/* What totals.c shares with the files that add to totals without a plain walk. */
#pragma once

#include "cause/totals.h"
#include "cause/tree.h"

/* The time with one `via` and one end. */
struct end {
	struct cause cause;
	uint32_t occurrence_plus_1; /* its place among the occurrences; 0 until it is counted */
};

struct recent_end {
	cause_key via, key;
	uint32_t place;
};

/* The sums of one class of intervals. Zeroed, they are empty. */
struct sums {
	uint64_t intervals, total_ns, migrations;
	uint64_t leg_ns[LEG_STATES];
	GArray *ends;		 /* struct end, by place */
	struct index_map places; /* by the end's key or, with a `via`, by both keys' numbers */
	struct index_map numbers;

	/* Recent places of ends with a `via`, which would otherwise take three lookups. */
	struct recent_end *recent;
};

struct cpu_wait {
	struct range range;
	int cpu;
	task_id followed; /* the first task that was followed to it; NO_TASK for the thread's own */
	cause_key via;	  /* of the thread */
};

struct totals {
	struct totals_options options;
	struct sums classes[CLASSES], *sums;
	struct tree tree;
	struct preemptions *preemptions;
	struct occurrences *occurrences;
	GArray *deferred_waits;	       /* of the current class; NULL until a wait may be deferred */
	struct pool_waits *pool_waits; /* the same */
	int last_cpu;		       /* where the current leg's thread last ran */
	int first_cpu;		       /* where a thread first ran */
	uint64_t segments;	       /* so far, but for those of stretches */
	uint64_t repeated_ns;	       /* of slices that were added without the chain */
	bool is_counting;	       /* the current interval's causes are counted */

	struct budget budget;
	struct tally delayed_by;
	GArray *unheld_waits; /* deferred: waits for a CPU whose holders the chain did not look up
			       */

	struct kept_totals *kept;    /* NULL until it pays */
	struct stretches *stretches; /* NULL until a walk is long */
	struct tally *followed;	     /* as in struct chain_walk */

	/* If not NULL, gets the long waits for a CPU (struct cpu_wait), which only the budget has.
	 */
	GArray *cpu_waits;

	struct query_cursor cursor;
};

/* Compares two struct cause, the largest first. */
int cause_compare(const void *a, const void *b, void *model);

static inline uint64_t owner_bit(task_id owner)
{
	return G_LIKELY(owner) ? UINT64_C(1) << owner % 64 : UINT64_MAX; /* many workers at once */
}

static inline uint64_t followed_bit(const struct segment *segment)
{
	return owner_bit(segment->chain[1].owner);
}

/* Counts a migration if the thread last ran on another CPU. */
static inline void totals_run_on(struct totals *totals, int cpu)
{
	if (totals->last_cpu == cpu)
		return;
	if (totals->first_cpu == UNKNOWN_CPU)
		totals->first_cpu = cpu;
	totals->sums->migrations += totals->last_cpu != UNKNOWN_CPU;
	totals->last_cpu = cpu;
}

/* The current class's sum for a `via` and an end, which is added if it is new. */
struct end *totals_end(struct totals *totals, cause_key via, cause_key key);

/* The place of an end's occurrence, which is added if it is new. */
static inline uint32_t totals_occurrence(struct totals *totals, struct end *end)
{
	if (G_UNLIKELY(!end->occurrence_plus_1))
		end->occurrence_plus_1 =
			occurrences_place(totals->occurrences, cause_reason(&end->cause)) + 1;
	return end->occurrence_plus_1 - 1;
}

/* Adds all that has been deferred so far. */
void totals_complete(struct totals *totals);

/* Adds a range of one place's timeline, and leaves nothing deferred. */
void totals_add_place(struct totals *totals, const struct chain_place *place, struct range range);

segment_visitor totals_add_segment;

/* Adds an active leg to totals with a tree and preemptions, as `plain` would. */
void totals_add_repeats(struct totals *totals, const struct chain_walk *plain,
			const struct leg *leg);

long_walk_visitor totals_take_long_walk;

struct kept_totals *kept_totals_new(struct query_cursor *cursor);
void kept_totals_free(struct kept_totals *kept);
wait_taker totals_take_wait;
turns_visitor totals_take_turns;

/* Completes the current class's sums with what those two have taken. */
void totals_add_pending(struct totals *totals);
