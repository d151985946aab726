/* A task's time off the CPU: waits, their latency, and moves between CPUs. */
#pragma once

#include "system/system.h"

struct latencies *latencies_new(void);

/* Frees them, and returns their struct latency_row. */
GArray *latencies_take(struct latencies *latencies);

/* Fills in the wait, the blocked time, the I/O wait and the migrations, and notes each latency. */
void waits_measure(const struct system_summary *summary, task_id task, struct task_sum *sum,
		   struct latencies *latencies);
