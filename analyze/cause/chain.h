/*
 * Follows a thread's waits. The kinds of cause claim its time part by part, and where a claim names
 * a task to follow, that task's time is explained in its place. The segments add up to the interval
 * exactly.
 */
#pragma once

#include "base/tally.h"
#include "cause/kind.h"
#include "interval/interval.h"
#include "sched/stretches.h"

/* A stretch of time with one cause. */
struct segment {
	struct range range;
	uint64_t ns; /* its length, times the number of waits that it stands for, or a share */
	cause_key cause;
	cause_key held_by; /* the cause, ignoring interrupts */
	bool plain;	   /* as in the claim that gave `held_by` */
	task_id holder;	   /* who was on `cpu`, if the last link ran or waited behind a task */
	int cpu;	   /* where the last link ran or queued */
	unsigned int depth;
	int best_prio;		  /* of the links before the last; at most NORMAL_PRIO_FROM */
	const struct link *chain; /* [0] is the thread; [depth] is whose time this is */
	task_id unfollowed;	  /* the next task, where the chain ends only for its length */
};

/*
 * The key under which a segment is summed. A followed task's sleep or I/O names that task, and is
 * kept apart from the thread's own. An interrupt is nobody's doing, and a chain that is too long to
 * follow has no last task, so these name none.
 */
static inline cause_key segment_end(const struct segment *segment)
{
	cause_key end = segment->cause;

	if (!segment->depth)
		return end;
	if (G_UNLIKELY(!cause_task(end)) && cause_family(end) != CAUSE_INTERRUPT &&
	    segment->depth < CHAIN_DEPTH)
		end |= segment->chain[segment->depth].owner;
	return end | KEY_FOLLOWED;
}

/* The longest of many segments, kept to stand for them. */
struct example {
	struct range range;
	task_id victim; /* the last link of its chain */
	task_id holder;
	int cpu;
	unsigned int depth;
	task_id first_followed; /* the second link of its chain, or NO_TASK */
};

static inline void example_offer(struct example *longest, const struct segment *segment)
{
	if (G_UNLIKELY(range_ns(segment->range) > range_ns(longest->range)))
		*longest = (struct example){
			segment->range,	 segment->chain[segment->depth].task,
			segment->holder, segment->cpu,
			segment->depth,	 segment->depth ? segment->chain[1].task : NO_TASK
		};
}

/* Keeps the longer example, or the earlier of two that are equally long. */
static inline void example_merge(struct example *longest, const struct example *other)
{
	if (range_ns(other->range) > range_ns(longest->range) ||
	    (range_ns(other->range) == range_ns(longest->range) &&
	     other->range.start_ns < longest->range.start_ns))
		*longest = *other;
}

typedef void segment_visitor(void *context, const struct segment *segment);

/* Gives the segments of one task's time, in time order. */
void chain_follow(const struct model *model, task_id task, struct range range,
		  segment_visitor *visit, void *context);

/*
 * Takes the start of the wait of a sleeping thread of normal priority for a task, in place of its
 * segments. Gives the part after that which it leaves to the chain; it may be asked again for any
 * rest.
 */
typedef struct range wait_taker(void *context, const struct link *thread, task_id task,
				struct range range);

/*
 * Takes the first link's wait for a CPU in one call, in place of a segment for each holder. The
 * range starts in the first of the CPU's steps `turns`, and ends by a later one of the same epoch.
 * It has no idle time, interrupt or inversion, and the link has no `via`.
 */
typedef void turns_visitor(void *context, const struct link *link, const struct step *turns,
			   struct range range);

/* A walk of many steps of one timeline, which the chain is about to make. */
struct long_walk {
	const struct steps *steps;
	task_id task; /* whose states; NO_TASK for the holders of the CPU that the last link awaits
		       */
	const struct segment *segment; /* has the chain so far */
	uint64_t weight;
	struct follower *follower;
};

/* Takes a long walk's range. For any part that it has no sums of, it calls chain_resume(). */
typedef void long_walk_visitor(void *context, const struct long_walk *walk, struct range range);

void chain_resume(const struct long_walk *walk, struct range range);

/* What a long walk's segments depend on, without the tasks that wait further up the chain. */
struct chain_place {
	task_id task; /* as in struct long_walk */
	unsigned int depth;
	int best_prio;
	struct link thread;
	struct link last; /* the link that waits for the CPU */
};

/* Sets only the members that matter, so that equal places that were zeroed have equal bytes. */
void chain_place_of(const struct long_walk *walk, struct chain_place *place);

/* How to follow legs, and where their segments go. */
struct chain_walk {
	struct query_cursor *cursor;
	segment_visitor *visit;
	void *context;
	GArray *deferred_waits; /* gets the thread's own long waits instead; may be NULL */
	bool thread_only;	/* follow no task, which leaves only the thread's states right */
	bool only_sums;		/* a segment may stand for several workers of a pool */
	wait_taker *take_wait;	/* may be NULL */
	turns_visitor *visit_turns;    /* may be NULL */
	struct pool_waits *pool_waits; /* gets legs that wait for busy threads; may be NULL */
	unsigned int long_walk_links;  /* how many links, from the thread, give their long walks */
	long_walk_visitor *visit_long_walk;
	struct tally *followed; /* gets each task that a link passes its time on to; may be NULL */
};

/* Gives the segments of a long walk, with NO_TASK for the tasks that its place leaves out. */
void chain_follow_place(const struct chain_walk *walk, const struct chain_place *place,
			struct range range);

/*
 * Gives the segments of a task that a sleeping thread of normal priority waits for, as its only
 * link. Where that task waits for another, the segment is that of a chain that is too long. A
 * part with many interrupts counts as a long walk here, and no long walk may be resumed.
 */
void chain_follow_alone(const struct chain_walk *walk, cause_key via, task_id task,
			struct range range);

/* Gives the segments of a leg, in time order; of a queued one, each worker's share in turn. */
void chain_follow_leg(const struct chain_walk *walk, const struct leg *leg);

/* Gives the weighted segments of the deferred waits, with NO_TASK for the thread. */
void chain_follow_deferred(const struct chain_walk *walk);

/*
 * Whether a preempting task is less important than a real-time task that waits further up the
 * chain. Nice values are shares and not ranks, and no mutex inherits them.
 */
static inline bool segment_is_inversion(struct query_cursor *cursor, const struct segment *segment)
{
	if (segment->best_prio == NORMAL_PRIO_FROM ||
	    cause_family(segment->cause) != CAUSE_PREEMPTED ||
	    segment->best_prio >= segment->chain[segment->depth].prio)
		return false;

	int prio = cursor_prio(cursor, segment->holder, segment->range.start_ns);

	return prio != UNKNOWN_PRIO && prio > segment->best_prio;
}
