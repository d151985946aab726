/* A plug-in that does the same in every call, and waits in one round out of twenty. */
#include "plugin.h"

#include <time.h>

static struct workspace space;

static __attribute__((noinline)) void wait_for_display(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 3000000 }, NULL);
}

void plugin_run(int round)
{
	if (round % 20 == 13)
		wait_for_display();
	sort_and_copy(&space, 3);
}
