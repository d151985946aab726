/*
 * The waits of a pool's workers for a CPU, put off so that those which overlap on one CPU are
 * followed together. Without this, each worker in a long run queue would walk the same slices.
 */
#pragma once

#include "cause/pool/share.h"
#include "sched/walk.h"

struct worker_wait {
	struct range range;
	uint64_t via; /* the cause_key of the request that waits for the worker */
	task_id worker;
	uint16_t cpu;
	bool was_preempted;
};

/* `count` workers wait throughout the range, and `wait->worker` is one of them. */
typedef void cpu_wait_visitor(void *context, const struct worker_wait *wait, uint32_t count);

/* For a demand of many legs. */
struct cpu_waits *cpu_waits_new(void);
void cpu_waits_free(struct cpu_waits *waits);

/* The line of the waits that differ from this one only in their worker and range. */
uint32_t cpu_waits_line(struct cpu_waits *waits, const struct worker_wait *wait);
void cpu_waits_join(struct cpu_waits *waits, uint32_t line, task_id worker, struct range range);

/*
 * Visits each stretch in which the same workers wait alike, and forgets the waits. With a `cursor`,
 * each holder's turns without an interrupt are summed, and only the longest is visited.
 */
void cpu_waits_sweep(struct cpu_waits *waits, struct share_meter *meter,
		     struct query_cursor *cursor, cpu_wait_visitor *visit, void *context);

#define LIKE_WAIT_SLOTS 64

/*
 * For a single leg: the workers that wait for one CPU throughout. The first is followed at once,
 * and so gives the examples; the others are followed together. Zeroed, it is empty.
 */
struct like_waits {
	struct like_wait {
		struct worker_wait first;
		uint64_t owed_ns;
		uint32_t others;
		bool is_plain; /* known tasks held the CPU throughout */
	} slots[LIKE_WAIT_SLOTS];
};

/* Counts a wait, and is true, if it is like an earlier one. Otherwise the caller follows it. */
bool like_waits_join(struct like_waits *waits, struct share_meter *meter,
		     struct query_cursor *cursor, const struct worker_wait *wait);

/* Visits the waits that were counted, and forgets them. */
void like_waits_finish(struct like_waits *waits, struct share_meter *meter, cpu_wait_visitor *visit,
		       void *context);
