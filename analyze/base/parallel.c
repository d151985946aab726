#include "base/parallel.h"

#include <sched.h>

#define MOST_THREADS 16

struct loop {
	void (*work)(void *context, size_t index);
	void *context;
	size_t count;
	size_t next; /* atomic */
};

unsigned int parallel_cpus(void)
{
	cpu_set_t allowed;

	/* The call fails on a machine with more CPUs than the set holds. */
	return sched_getaffinity(0, sizeof(allowed), &allowed) ? CPU_SETSIZE : CPU_COUNT(&allowed);
}

static void *take_turns(void *context)
{
	struct loop *loop = context;
	size_t index;

	while ((index = __atomic_fetch_add(&loop->next, 1, __ATOMIC_RELAXED)) < loop->count)
		loop->work(loop->context, index);
	return NULL;
}

void parallel_for(size_t count, uint64_t steps, void (*work)(void *context, size_t index),
		  void *context)
{
	struct loop loop = { work, context, count };
	size_t wanted = MIN(MIN(count, steps / PARALLEL_STEPS), MOST_THREADS), others = 0;
	GThread *threads[MOST_THREADS];

	if (wanted > 1)
		wanted = MIN(wanted, parallel_cpus());
	while (others + 1 < wanted &&
	       (threads[others] = g_thread_try_new("cpftrace-sum", take_turns, &loop, NULL)))
		others++;
	take_turns(&loop);
	while (others)
		g_thread_join(threads[--others]);
}
