/* cpftrace record */
#include "cmd/cli/verb.h"
#include "cmd/recorder.h"

extern const struct verb verb_record;

static int run(int argc, char **argv)
{
	g_autoptr(GOptionContext) options = verb_options(&verb_record);
	g_autoptr(request) request = recorder_request(options, true);
	g_autoptr(GError) error = NULL;
	bool saved;

	recorder_add_selectors(request, options);
	if (!request_parse(request, options, argc, argv, &error) ||
	    !recorder_check_where(request, &error))
		return say_error(error, STATUS_RECORDER_FAILED);
	if (request->query.slower_than && !request->plan.flight) {
		say("--slower-than goes with --flight, or with 'report' afterwards");
		return STATUS_RECORDER_FAILED;
	}

	int status = recorder_run(request, &saved);

	if (saved)
		recorder_index(request);
	return status;
}

const struct verb verb_record = {
	.name = "record",
	.arguments = "-- COMMAND [ARGUMENT...]",
	.summary = "Trace a command or a running process, and save trace.dat",
	.examples = "  sudo cpftrace record -- ./prog\n"
		    "  sudo cpftrace record -o /dev/shm/trace.dat --minimal -- ./prog\n"
		    "  sudo cpftrace record -p 1234 --duration 10s\n"
		    "  sudo cpftrace record -p 1234 --func handle --flight --slower-than 5ms\n",
	.run = run,
	.records = true,
};
