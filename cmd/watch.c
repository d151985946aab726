/* cpftrace watch */
#include "cmd/cli/verb.h"
#include "cmd/recorder.h"

extern const struct verb verb_watch;
extern const struct consumer consumer_json_lines, consumer_metrics_file, consumer_on_save;

/* In the order in which their options are listed and their hooks are called. */
static const struct consumer *const outputs[] = { &consumer_json_lines, &consumer_metrics_file,
						  &consumer_on_save, NULL };

static int run(int argc, char **argv)
{
	return recorder_watch(&verb_watch, outputs, argc, argv);
}

const struct verb verb_watch = {
	.name = "watch",
	.arguments = "-- COMMAND [ARGUMENT...]",
	.summary = "Explain each slow interval as it ends, for as long as a service runs",
	.examples =
		"  sudo cpftrace watch -- ./server\n"
		"  sudo cpftrace watch -p 1234 --func handle --slower-than 5ms\n"
		"  sudo cpftrace watch -p 1234 --span checkout --json-lines -o slow.dat\n"
		"  sudo cpftrace watch --unit redis-server --func call --metrics-file redis.prom\n",
	.run = run,
	.records = true,
};
