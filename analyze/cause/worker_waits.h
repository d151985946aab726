/*
 * What one worker did while requests waited for it, weighed by its share of their demand.
 *
 * Two things keep a busy pool cheap. The workers' waits for a CPU are put off, so that all which
 * overlap on one CPU are summed in one pass. And of segments that must have the same cause, only
 * the longest goes through the chain, carrying the weight of them all.
 */
#pragma once

#include "cause/kind.h"
#include "interval/request/demand.h"
#include "interval/request/log.h"

/* One worker's part of a demand. */
struct worker_share {
	const struct request_log *log;
	enum leg_state state;
	task_id worker; /* NO_TASK while no worker exists */
	bool in_pool;
	bool by_turns; /* the requests that it serves keep it from the waiting ones */
	struct range range;
	struct demand demand; /* it covers `range` */
	uint32_t workers;
	bool is_last;			/* no other worker has a part of this range */
	struct worker_waits *cpu_waits; /* gets the worker's waits for a CPU; may be NULL */
	struct alike_sums *alike;	/* NULL if every segment must be visited */

	/*
	 * Goes to the next segment, on top of its own part. What does not divide among the workers
	 * goes so, a nanosecond each, to their first segments.
	 */
	uint64_t owed_ns;
	uint64_t origin_ns; /* the demand's waited_ns at the start of `range` */

	/* The last answer, since one segment starts where another ends. */
	uint64_t known_ns, known_share_ns;
};

/* The part that `count` workers have of the waits in a range. All parts add up exactly. */
uint64_t share_take(struct worker_share *share, struct range range, uint64_t count);

/* `awaited` is NULL while no worker exists. */
typedef void activity_visitor(void *context, enum leg_state state, const struct awaited *awaited,
			      struct range range);

/* Cuts a share's range where the worker takes up a request, drops one, or sleeps without one. */
void share_each_activity(struct worker_share *share, struct query_cursor *cursor,
			 activity_visitor *visit, void *context);

struct worker_wait {
	struct range range;
	cause_key via; /* of the request that waits for the worker */
	task_id worker;
	uint16_t cpu;
	bool was_preempted;
};

struct worker_waits *worker_waits_new(void);
void worker_waits_free(struct worker_waits *waits);

void worker_waits_add(struct worker_waits *waits, const struct worker_wait *wait);

/* `count` workers wait throughout the range, and `wait->worker` is one of them. */
typedef void worker_waits_visitor(void *context, const struct worker_wait *wait, uint32_t count);

/* Visits each stretch in which the same of a share's `cpu_waits` go on, and forgets the waits. */
void share_each_cpu_wait(struct worker_share *share, struct query_cursor *cursor,
			 worker_waits_visitor *visit, void *context);

/* Room for the sums of alike segments. Free it with g_free(). */
struct alike_sums *alike_sums_new(void);
