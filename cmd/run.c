/* cpftrace run: record, then report. */
#include "cmd/cli/occupant.h"
#include "cmd/cli/outfile.h"
#include "cmd/cli/verb.h"
#include "cmd/recorder.h"
#include "cmd/report.h"

extern const struct verb verb_run;

/* The report is made after cpftrace has given up root's rights for good. */
static int report_as_user(struct request *request, const struct report_request *report,
			  const char *path)
{
	g_autoptr(GError) error = NULL;

	if (!user_become(request->user)) {
		fail_errno(&error, "cannot give up root's rights for the report");
		return say_error(error, STATUS_RECORDER_FAILED);
	}

	g_autoptr(outfile) file = outfile_open(path, request->query.input, OUTFILE_TEXT, &error);
	int status = file ? report_run(report, &request->query, file->stream) : STATUS_BAD_INPUT;

	if (file && (status == STATUS_BAD_INPUT || outfile_commit(file, &error)))
		return status;
	g_prefix_error(&error, "--report-file: ");
	return say_error(error, STATUS_BAD_INPUT);
}

static bool check_distinct(const char *recording, const char *page, const char *path,
			   GError **error)
{
	g_autofree char *old = g_strconcat(recording, OLD_SUFFIX, NULL);
	const char *const options[] = { "--report-file", "--html", "-o", "the previous recording" };
	const char *const paths[] = { path, page, recording, old };

	for (size_t i = 0; i < 2; i++)
		for (size_t j = i + 1; j < G_N_ELEMENTS(paths); j++)
			if (outfile_is_same(paths[i], paths[j]))
				return fail(error, "%s and %s name the same file", options[i],
					    options[j]);
	return true;
}

static bool check_outputs(struct request *request, struct report_request *report, const char *path,
			  GError **error)
{
	if (!check_distinct(request->plan.output, report_page_path(report), path, error) ||
	    !report_check(report, &request->query, error))
		return false;
	if (outfile_check(path, request->query.input, OUTFILE_TEXT, error))
		return true;
	g_prefix_error(error, "--report-file: ");
	return false;
}

/* The outputs are checked before recording, and with the user's rights, so that no run is wasted.
 */
static bool check(struct request *request, struct report_request *report, const char *path,
		  GError **error)
{
	if (request->plan.flight)
		return fail(error, "--flight saves many files and prints its own verdicts; use it "
				   "with 'cpftrace record'");
	if (request->unprivileged && report_page_path(report))
		return fail(error, "--html draws timelines of every CPU, so it does not go with "
				   "--unprivileged");
	request->query.input = g_strdup(request->plan.output);
	user_enter(request->user);

	bool usable = check_outputs(request, report, path, error);

	user_leave(request->user);
	return usable;
}

static int run(int argc, char **argv)
{
	g_autoptr(GOptionContext) options = verb_options(&verb_run);
	g_autoptr(request) request = recorder_request(options, false);
	g_autoptr(report_request) report = report_request_new();
	g_autoptr(GError) error = NULL;
	g_autofree char *path = NULL;
	const GOptionEntry entries[] = {
		{ "report-file", 0, 0, G_OPTION_ARG_FILENAME, &path,
		  "Write the report here, apart from the command's output", "FILE" },
		{ NULL },
	};

	query_add_options(&request->query, options,
			  QUERY_NAMING | QUERY_RECORDING | QUERY_NARROWING | QUERY_JSON);
	report_add_options(report, options);
	verb_add_options(options, entries);
	if (!request_parse(request, options, argc, argv, &error) ||
	    !check(request, report, path, &error))
		return say_error(error, STATUS_RECORDER_FAILED);

	bool saved;
	int status = recorder_run(request, &saved);
	int report_status = saved ? report_as_user(request, report, path) : STATUS_OK;

	/* After a failed write, main() gives the cause from errno. */
	if (saved && !fflush(stdout) && !ferror(stdout))
		recorder_index(request);
	return status ?: report_status;
}

const struct verb verb_run = {
	.name = "run",
	.arguments = "-- COMMAND [ARGUMENT...]",
	.summary = "Record, then report",
	.examples = "  sudo cpftrace run -- ./prog\n"
		    "  sudo cpftrace run --from checkpoint1 --to checkpoint2 -- ./prog\n"
		    "  sudo cpftrace run --fail-if 'p99>2ms' --report-file report.txt -- ./prog\n",
	.run = run,
	.records = true,
};
