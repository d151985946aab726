/* A plug-in that now and then does far more than usual. */
#include "plugin.h"

static struct workspace space;
static volatile int rebuilds;

static __attribute__((noinline)) void rebuild_index(void)
{
	sort_and_copy(&space, 60);
	rebuilds++;
}

void plugin_run(int round)
{
	if (round % 20 == 7)
		rebuild_index();
	sort_and_copy(&space, 5);
}
