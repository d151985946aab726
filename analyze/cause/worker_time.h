/*
 * What one worker did while requests waited for it, weighed by its share of their demand.
 *
 * A large, busy pool has too many segments to give each to the chain. Those that must have the same
 * cause go through it once, with the weight of them all. pool/cpu_waits.h does so for the workers'
 * waits for a CPU.
 */
#pragma once

#include "cause/kind.h"
#include "cause/pool/cpu_waits.h"
#include "interval/request/log.h"

/* One worker's part of a demand. */
struct worker_share {
	const struct request_log *log;
	enum leg_state state;
	task_id worker; /* NO_TASK while no worker exists */
	bool in_pool;
	bool by_turns; /* the requests that it serves keep it from the waiting ones */
	struct range range;
	struct share_meter meter;      /* its demand covers `range` */
	bool is_last;		       /* no other worker has a part of this range */
	struct cpu_waits *cpu_waits;   /* gets the worker's waits for a CPU; may be NULL */
	struct activity_sums *sums;    /* NULL if every segment must be visited */
	struct like_waits *like_waits; /* may be NULL, and is if either of those is not */
};

/* The part that `count` workers have of the waits in a range. All parts add up exactly. */
uint64_t share_take(struct worker_share *share, struct range range, uint64_t count);

/* `awaited` is NULL while no worker exists. */
typedef void activity_visitor(void *context, enum leg_state state, const struct awaited *awaited,
			      struct range range);

/* Cuts a share's range where the worker takes up a request, drops one, or sleeps without one. */
void share_each_activity(struct worker_share *share, struct query_cursor *cursor,
			 activity_visitor *visit, void *context);

/* After the last worker: visits what `cpu_waits` and `like_waits` have kept, and forgets it. */
void share_each_cpu_wait(struct worker_share *share, struct query_cursor *cursor,
			 cpu_wait_visitor *visit, void *context);

/* Sums of a worker's plain segments, of which only the longest is visited. Free it with g_free().
 */
struct activity_sums *activity_sums_new(void);
