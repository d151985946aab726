#include "cmd/report.h"

#include "base/warnings.h"
#include "cmd/analysis.h"
#include "cmd/page.h"
#include "cmd/verb.h"
#include "interval/gate.h"
#include "view/estimate.h"
#include "view/label.h"
#include "view/report.h"
#include "view/text.h"
#include "view/verdict.h"

#include <string.h>

struct report_request {
	gboolean csv, full;
	char *intervals, *html;
	GStrv conditions;

	size_t listed;
	GArray *gates;
};

struct report_request *report_request_new(void)
{
	struct report_request *request = g_new0(struct report_request, 1);

	request->gates = g_array_new(FALSE, FALSE, sizeof(struct gate));
	return request;
}

void report_request_free(struct report_request *request)
{
	if (!request)
		return;
	g_free(request->intervals);
	g_free(request->html);
	g_strfreev(request->conditions);
	g_array_unref(request->gates);
	g_free(request);
}

void report_add_options(struct report_request *request, GOptionContext *options)
{
	const GOptionEntry entries[] = {
		{ "csv", 0, 0, G_OPTION_ARG_NONE, &request->csv,
		  "Print CSV, a row for each interval" },
		{ "html", 0, 0, G_OPTION_ARG_FILENAME, &request->html,
		  "Also write the report as one web page, with timelines", "FILE" },
		{ "intervals", 0, 0, G_OPTION_ARG_STRING, &request->intervals,
		  "List the N slowest intervals of a group, or all in order", "N|all" },
		{ "full", 0, 0, G_OPTION_ARG_NONE, &request->full,
		  "List every CPU, task and cause, however long that gets" },
		{ "fail-if", 0, 0, G_OPTION_ARG_STRING_ARRAY, &request->conditions,
		  "Exit with 1 if so, as in 'p99>2ms' or 'runnable.max>500us'; repeatable",
		  "CONDITION" },
		{ NULL },
	};

	g_option_context_add_main_entries(options, entries, NULL);
}

bool report_check(struct report_request *request, const struct query *query, GError **error)
{
	struct question question;
	guint64 count = LIST_DEFAULT;

	if (request->csv && query->json)
		return fail(error, "give one of --csv and --json");
	if (!g_strcmp0(request->intervals, "all"))
		count = LIST_ALL;
	else if (request->intervals &&
		 !g_ascii_string_to_unsigned(request->intervals, 10, 0, INT32_MAX, &count, NULL))
		return fail(error, "--intervals takes a number or 'all', not '%s'",
			    request->intervals);
	request->listed = count;
	for (char **text = request->conditions; text && *text; text++) {
		struct gate gate;

		if (!gate_parse(&gate, *text, error))
			return false;
		g_array_append_val(request->gates, gate);
	}
	return (!request->html || page_check(request->html, query, error)) &&
	       question_parse(&question, query, error);
}

bool report_wants_page(const struct report_request *request)
{
	return request->html;
}

static void say_ruling(const struct gate *gate, const struct gate_result *result,
		       const struct group *group)
{
	g_autofree char *name = group ? label_group(group) : g_strdup("the selection");

	if (result->ruling == RULING_UNDECIDED)
		say("cannot decide %s for %s: %s", gate->text, name, result->reason);
	else
		say("%s: %s is %s for %s, at %s",
		    result->ruling == RULING_BREACHED ? "FAILED" : "passed", gate->text,
		    result->ruling == RULING_BREACHED ? "true" : "false", name,
		    text_duration(result->value_ns).s);
}

/* `json` is NULL unless a document is open. */
static int judge(const GArray *gates, const struct analysis *analysis, struct json_writer *json)
{
	static const struct {
		const char *name;
		int status;
	} rulings[] = { [RULING_PASSED] = { "passed", STATUS_OK },
			[RULING_UNDECIDED] = { "undecided", STATUS_UNDECIDED },
			[RULING_BREACHED] = { "breached", STATUS_OVER_BUDGET } };
	g_autofree struct gate_result *results = g_new(struct gate_result, gates->len);
	enum ruling worst = RULING_PASSED;

	if (json)
		json_open(json, "fail_if", '[');
	for (size_t i = 0; i < gates->len; i++) {
		const struct gate *gate = &g_array_index(gates, struct gate, i);

		results[i] = analysis->observation
				     ? estimate_judge(gate, analysis->model, analysis->selection,
						      analysis->observation)
				     : gate_judge(gate, analysis->model, analysis->selection);
		worst = MAX(worst, results[i].ruling);
		if (json)
			json_put(json, NULL,
				 json_pack("{so ss so}", "condition", json_name(gate->text),
					   "result", rulings[results[i].ruling].name, "value_ns",
					   results[i].measured ? json_integer(results[i].value_ns)
							       : json_null()));
	}
	if (json) {
		json_close(json, ']');
		json_close(json, '}');
	}
	for (size_t i = 0; i < gates->len; i++)
		say_ruling(&g_array_index(gates, struct gate, i), &results[i],
			   selection_group(analysis->selection, 0));
	return rulings[worst].status;
}

/* NULL if there is none. The report stands without it, so a damaged one is only a warning. */
static struct profile *load_profile(const struct analysis *analysis)
{
	g_autoptr(GError) error = NULL;

	if (!profile_recorded(analysis->facts))
		return NULL;

	struct profile *profile = profile_new(analysis->model, analysis->selection, NULL, &error);

	if (!profile)
		warnings_add(analysis->facts->warnings, "unreadable_profile", 1, "%s",
			     error->message);
	else if (profile->samples)
		profile_warn(profile, analysis->facts->warnings);
	return profile;
}

static int report_estimates(const struct report_request *request, const struct query *query,
			    const struct analysis *analysis, FILE *out)
{
	g_autofree char *arguments = analysis_arguments(query);
	struct report report = { analysis->model, analysis->selection, request->listed,
				 request->full, arguments };
	struct json_writer json = { .out = out };

	say_warnings(analysis->facts->warnings);
	if (query->json) {
		json_open_document(&json, analysis->facts);
		estimate_json(&json, &report, analysis->observation);
	} else {
		(request->csv ? estimate_csv : estimate_text)(out, &report, analysis->observation);
	}
	return judge(request->gates, analysis, query->json ? &json : NULL);
}

int report_run(const struct report_request *request, const struct query *query, FILE *out)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(syscall_log) syscalls = syscall_log_new();
	g_autoptr(block_log) blocks = block_log_new();
	const struct listener listeners[] = { syscall_log_listener(syscalls),
					      block_log_listener(blocks) };

	/* Only the page uses the blocks. */
	struct analysis_options options = { listeners, request->html ? 2 : 1,
					    .unprivileged = true };
	g_autoptr(analysis) analysis = analysis_load(query, &options, &error);

	if (!analysis)
		return say_error(error, STATUS_BAD_INPUT);
	if (analysis->observation && request->html) {
		say("--html draws timelines, and %s, recorded with --unprivileged, has none; leave "
		    "--html out, or record as root",
		    query->input);
		return STATUS_BAD_INPUT;
	}
	if (analysis->observation)
		return report_estimates(request, query, analysis, out);

	g_autofree char *arguments = analysis_arguments(query);
	struct report report = { analysis->model, analysis->selection, request->listed,
				 request->full, arguments };
	struct json_writer json = { .out = out };
	g_autoptr(profile) profile = load_profile(analysis);
	g_autoptr(syscall_summary) calls = NULL;
	struct burst burst;

	report.profile = profile;
	syscall_log_finish(syscalls, analysis->model, NULL);
	if (syscall_facts(syscalls)->recorded) {
		calls = syscall_summary_new(syscalls, analysis->selection->ranges,
					    analysis->selection->task);
		burst = syscall_burst(calls);
		report.syscalls = syscalls;
		report.burst = burst.name ? &burst : NULL;
	}

	if (selection_group(analysis->selection, 0))
		diagnose_probe_cost(analysis->model, selection_group(analysis->selection, 0),
				    analysis->facts->warnings);
	if (request->html && !page_save(request->html, query, &report, syscalls, blocks, &error))
		return say_error(error, STATUS_BAD_INPUT);
	say_warnings(analysis->facts->warnings);
	if (query->json) {
		json_open_document(&json, analysis->facts);
		report_json(&json, &report);
	} else {
		(request->csv ? report_csv : report_text)(out, &report);
	}
	return judge(request->gates, analysis, query->json ? &json : NULL);
}

char *report_verdict(const struct query *query, GError **error)
{
	g_autoptr(analysis) analysis = analysis_load(query, NULL, error);

	if (!analysis)
		return NULL;

	const struct group *group = selection_group(analysis->selection, 0);

	if (!group) {
		fail(error, "%s has no interval in the selection", query->input);
		return NULL;
	}

	g_autoptr(diagnosis) diagnosis =
		diagnosis_new(analysis->model, group, MAX(analysis->selection->focus, 0));
	g_autofree char *verdict = verdict_text(analysis->model, diagnosis);

	return text_safe(verdict);
}

extern const struct verb verb_report;

static int run(int argc, char **argv)
{
	g_autoptr(GOptionContext) options = verb_options(&verb_report);
	g_autoptr(report_request) request = report_request_new();
	g_autoptr(GError) error = NULL;
	g_auto(query) query = { 0 };

	query_add_options(&query, options, QUERY_ALL);
	report_add_options(request, options);
	if (!query_parse(&query, options, argc, argv, &error) ||
	    !report_check(request, &query, &error))
		return say_error(error, STATUS_BAD_INPUT);
	return report_run(request, &query, stdout);
}

const struct verb verb_report = {
	"report",
	"[FILE]",
	"Say where the time between checkpoints went, and who took it",
	"  cpftrace report trace.dat\n"
	"  cpftrace report --from checkpoint1 --to checkpoint2 --interval worst\n"
	"  cpftrace report --span request --fail-if 'p99>2ms'\n",
	run,
};
