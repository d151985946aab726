#include "base/parallel.h"

#include <sched.h>

#define MOST_THREADS 64

struct loop {
	parallel_work *work;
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

void parallel_on(size_t threads, size_t count, parallel_work *work, void *context)
{
	struct loop loop = { work, context, count };
	GThread *others[MOST_THREADS];
	size_t started = 0;

	while (started + 1 < MIN(MIN(threads, count), MOST_THREADS) &&
	       (others[started] = g_thread_try_new("cpftrace-sum", take_turns, &loop, NULL)))
		started++;
	take_turns(&loop);
	while (started)
		g_thread_join(others[--started]);
}

void parallel_for(size_t count, uint64_t steps, parallel_work *work, void *context)
{
	uint64_t threads = MIN(count, steps / PARALLEL_STEPS);

	parallel_on(threads > 1 ? MIN(threads, parallel_cpus()) : 1, count, work, context);
}
