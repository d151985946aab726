/*
 * How long each owner held the CPUs during some waits. Waits can be added and taken away, and the
 * largest sum is found without reading them all.
 */
#pragma once

#include "sched/walk.h"

/* It takes 8 bytes for each task of the trace. */
struct holder_sums *holder_sums_new(const struct model *model, bool ties_by_tid);
void holder_sums_free(struct holder_sums *sums);

/* `sign` is 1 to add and -1 to take away; so is `ns` negative, modulo 2^64, to take away. */
void holder_sums_add_wait(struct holder_sums *sums, struct query_cursor *cursor, uint32_t cpu,
			  struct range range, uint64_t sign);
void holder_sums_add(struct holder_sums *sums, task_id owner, uint64_t ns);

uint64_t holder_sums_ns(const struct holder_sums *sums, task_id owner);
uint64_t holder_sums_total_ns(const struct holder_sums *sums);

/*
 * The owner with the largest sum, other than `left_out`; NO_TASK if all are 0. Of equal ones it is
 * that with the lowest id or, with ties_by_tid, the lowest tid.
 */
task_id holder_sums_largest(struct holder_sums *sums, task_id left_out);
