/* Work that is spread over the CPUs. */
#pragma once

#include "base/range.h"

/* How many CPUs this thread may run on. The count of GLib 2.74 ignores taskset and cpusets. */
unsigned int parallel_cpus(void);

typedef void parallel_work(void *context, size_t index);

/*
 * Calls `work` for each index below `count`, in any order and on up to so many threads, and then
 * returns. The caller is one of them, so all is done even if no other can start.
 */
void parallel_on(size_t threads, size_t count, parallel_work *work, void *context);

/* The same on the CPUs. `steps` estimates the whole work, in steps of a timeline; little gets one.
 */
void parallel_for(size_t count, uint64_t steps, parallel_work *work, void *context);

/* The fewest steps that are worth a thread, which takes about 0.1 ms to start and end. */
#define PARALLEL_STEPS 65536

#define PARALLEL_MOST_PARTS 16

/* Into how many parts to cut a range with so many steps, so that threads can share one timeline. */
static inline size_t parallel_parts(uint64_t steps)
{
	return CLAMP(steps / PARALLEL_STEPS, 1, PARALLEL_MOST_PARTS);
}

/* One of `count` nearly equal parts that tile a range. */
static inline struct range range_part(struct range range, size_t index, size_t count)
{
	uint64_t each_ns = range_ns(range) / count, rest_ns = range_ns(range) % count;

	return (struct range){ range.start_ns + each_ns * index + rest_ns * index / count,
			       range.start_ns + each_ns * (index + 1) +
				       rest_ns * (index + 1) / count };
}
