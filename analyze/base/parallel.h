/* Work that is spread over the CPUs. */
#pragma once

#include "base/range.h"

/* How many CPUs this thread may run on. The count of GLib 2.74 ignores taskset and cpusets. */
unsigned int parallel_cpus(void);

/*
 * Calls `work` for each index below `count`, in any order and on any threads, and then returns.
 * `steps` estimates the whole work, in steps of a timeline; little work gets no threads.
 */
void parallel_for(size_t count, uint64_t steps, void (*work)(void *context, size_t index),
		  void *context);

/* The fewest steps that are worth a thread, which takes about 0.1 ms to start and end. */
#define PARALLEL_STEPS 65536

/* One of `count` nearly equal parts that tile a range. */
static inline struct range range_part(struct range range, size_t index, size_t count)
{
	uint64_t each_ns = range_ns(range) / count, rest_ns = range_ns(range) % count;

	return (struct range){ range.start_ns + each_ns * index + rest_ns * index / count,
			       range.start_ns + each_ns * (index + 1) +
				       rest_ns * (index + 1) / count };
}
