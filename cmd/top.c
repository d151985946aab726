/* cpftrace top */
#include "cmd/cli/verb.h"
#include "cmd/recorder.h"

extern const struct verb verb_top;
extern const struct consumer consumer_metrics_file, consumer_on_save, consumer_top;

/* The screen comes last, so that a fault in another's options needs no terminal to be told. */
static const struct consumer *const outputs[] = { &consumer_metrics_file, &consumer_on_save,
						  &consumer_top, NULL };

static int run(int argc, char **argv)
{
	return recorder_watch(&verb_top, outputs, argc, argv);
}

const struct verb verb_top = {
	.name = "top",
	.arguments = "-- COMMAND [ARGUMENT...]",
	.summary = "Show a service's intervals, causes and slow requests live, on a terminal",
	.examples = "  sudo cpftrace top -- ./server\n"
		    "  sudo cpftrace top --unit redis-server --func call\n"
		    "  sudo cpftrace top -p 1234 --span checkout --slower-than 5ms\n",
	.run = run,
	.records = true,
};
