/*
 * The recent segments of each followed task, kept so that a wait is followed once and not once for
 * each thread behind it. They do not depend on who waits: where the task itself waits for another,
 * a segment points at that one's list. One thread uses a struct kept_segments at a time.
 */
#pragma once

#include "cause/chain.h"

/* In place of a key's number. */
enum {
	KEPT_WAIT = INT32_MAX - 2, /* the time is passed on to `next` */
	KEPT_TURNS,		   /* as given to a turns_visitor */
	NOT_KEPT, /* left to the chain: it depends on who waits, or has too many segments */
};

/* It starts where the one before it ends. */
struct kept_segment {
	uint64_t end_ns;
	union {
		struct kept_task *next;
		const struct step *turns;
	};
	uint32_t key, last_key; /* for kept_key(): segment_end(), and that at CHAIN_DEPTH */
	task_id holder;
	int cpu;
};

struct kept_task {
	struct range range; /* that the segments cover */
	struct kept_segment *segments;
	uint32_t count, room;
	uint32_t found; /* where the last search ended */
	uint32_t tail;	/* the first of the last segments, which are the same at any depth */
	task_id task;
	uint64_t born_ns; /* before which its time is its parent's; 0 if it has none */
	bool has_via;	  /* whether the waiting thread's wait had words, which some kinds ask */

	/* For the caller, who must not ask for another range while they are set. */
	bool in_chain, is_listed;
	bool tail_added;       /* it was added once, and so its examples were offered */
	uint32_t tail_repeats; /* how many more times it is yet to be added */
};

struct kept_segments {
	struct query_cursor *cursor;
	struct kept_task **by_task;
	GPtrArray *tasks; /* those of `by_task` that are not NULL */
	struct index_map key_numbers;
	GArray *keys; /* cause_key, by number */
	size_t room;  /* of all tasks, in segments */
};

void kept_segments_init(struct kept_segments *kept, struct query_cursor *cursor);
void kept_segments_clear(struct kept_segments *kept);

/* Whether the tasks take over 4 MiB, at 32 bytes a segment. */
static inline bool kept_segments_are_many(const struct kept_segments *kept)
{
	return kept->room > 131072;
}

/* Frees all tasks. Numbers of keys stay. */
void kept_segments_drop(struct kept_segments *kept);

struct kept_task *kept_task(struct kept_segments *kept, task_id task);

static inline cause_key kept_key(const struct kept_segments *kept, uint32_t number)
{
	return g_array_index(kept->keys, cause_key, number);
}

static inline bool kept_task_covers(const struct kept_task *task, struct range range, cause_key via)
{
	return range.start_ns >= task->range.start_ns && range.end_ns <= task->range.end_ns &&
	       task->has_via == (via != NO_CAUSE);
}

/* Makes the segments cover a range, which is not empty. Those before it may be dropped. */
void kept_task_cover(struct kept_segments *kept, struct kept_task *task, struct range range,
		     cause_key via);

/* The segment that holds a time, which they cover. */
static inline const struct kept_segment *kept_segment_at(struct kept_task *task, uint64_t time_ns)
{
	const struct kept_segment *it = &task->segments[task->found];

	while (it->end_ns <= time_ns)
		it++;
	while (it > task->segments && it[-1].end_ns > time_ns)
		it--;
	task->found = it - task->segments;
	return it;
}
