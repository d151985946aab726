#include "cmd/cli/analysis.h"

#include "base/text.h"
#include "base/warnings.h"
#include "cause/diagnosis.h"
#include "cause/logs.h"
#include "cmd/cli/verb.h"
#include "cycle/events.h"
#include "cycle/select.h"
#include "estimate/suspects.h"
#include "estimate/warnings.h"
#include "label/where.h"
#include "profile/profile.h"
#include "sched/block_log.h"
#include "system/syscalls.h"
#include "trace/event_queue.h"
#include "trace/remedy.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

/* Every analysis that analysis_load() returns is the first member of one of these. */
struct loaded_analysis {
	struct analysis analysis;
	struct progress *progress;
	struct cause_logs *cause_logs; /* reached through the model once that is built */
	int tries;		       /* as in the options, but 0 if the whole trace is read */
};

static struct progress *progress_of(const struct analysis *analysis)
{
	return ((const struct loaded_analysis *)analysis)->progress;
}

static bool parse_count(const char *option, const char *text, uint64_t least, uint64_t *value,
			GError **error)
{
	guint64 parsed;

	if (!g_ascii_string_to_unsigned(text, 10, least, INT32_MAX, &parsed, NULL))
		return fail(error, "%s, not '%s'", option, text);
	*value = parsed;
	return true;
}

static bool parse_selector(struct selector *selector, const struct query *query, GError **error)
{
	uint64_t number = 0;

	*selector = SELECT_ALL;
	selector->from = query->from;
	selector->to = query->to;
	selector->span = query->span;
	selector->by = query->by;
	selector->where = query->where;
	if (query->by && (!*query->by || strchr(query->by, '=')))
		return fail(error,
			    "--by takes a label's key, as in route; --where takes KEY=VALUE");
	if (!where_check(query->where, error) ||
	    !query_deadline(query, &selector->deadline_ns, error))
		return false;
	if (query->span && (query->from || query->to))
		return fail(error, "--span selects by itself; leave out --from and --to");
	if (query->time && !parse_range(query->time, &selector->time, error)) {
		g_prefix_error(error, "--time: ");
		return false;
	}
	if (query->slower_than) {
		if (!parse_duration(query->slower_than, &selector->slower_than_ns, error)) {
			g_prefix_error(error, "--slower-than: ");
			return false;
		}
		selector->slower_than_ns = MAX(selector->slower_than_ns, 1);
	}
	if (query->tid) {
		if (!parse_count("--tid takes a thread's number", query->tid, 1, &number, error))
			return false;
		selector->tid = number;
	}
	if (!g_strcmp0(query->interval, "worst")) {
		selector->interval = WORST_INTERVAL;
	} else if (query->interval) {
		if (!parse_count("--interval takes a number or 'worst'", query->interval, 0,
				 &number, error))
			return false;
		selector->interval = number;
	}
	return true;
}

bool question_parse(struct question *question, const struct query *query, GError **error)
{
	static const char *const units[] = {
		[BY_THREAD] = "thread", [BY_PROCESS] = "process", [BY_CGROUP] = "cgroup"
	};

	*question = (struct question){ .capture.instance = query->instance };
	if (query->tsc_mhz) {
		char *end;
		double mhz = g_ascii_strtod(query->tsc_mhz, &end);

		if (*end || !(mhz >= 0.001 && mhz <= 1e5))
			return fail(error, "--tsc-mhz takes a frequency such as 2445.416, not '%s'",
				    query->tsc_mhz);
		question->capture.tsc_hz = llround(mhz * 1e6);
	}
	while (query->group_by && strcmp(query->group_by, units[question->group_by]) != 0)
		if (++question->group_by == G_N_ELEMENTS(units))
			return fail(error, "--group-by takes thread, process or cgroup, not '%s'",
				    query->group_by);
	return query_check_ids(query, error) && parse_selector(&question->selector, query, error);
}

static bool read_observation(struct analysis *analysis, const struct attachment *attachment,
			     const char *path, bool wanted, GError **error)
{
	if (!wanted)
		return fail(
			error,
			"%s was recorded with --unprivileged, so it has no kernel events; "
			"'report', 'timeline' and 'events' read it. For the rest, record as root",
			path);
	analysis->observation = observation_read(attachment, error);
	if (!analysis->observation)
		g_prefix_error(error, "%s: ", path);
	return analysis->observation;
}

/* Cycles are also the default where a recording was made for them, or cyclictest stopped it. */
static bool wants_cycles(const struct query *query, const struct model *model,
			 const struct cycle_log *log)
{
	if (query->periodic || query->from || query->to || query->span || query->by || query->where)
		return query->periodic;
	return model->facts->notes->periodic ||
	       (cycle_log_has_timers(log) && break_mark_find(model));
}

static bool feed_all(struct builder *builder, const char *path, const struct read_request *request,
		     GError **error)
{
	struct event_queue *event_queue = event_queue_new(builder_feed, builder);
	struct capture_options options = *request->options;

	options.queue = event_queue;

	bool read =
		capture_read(path, &options, request->facts, event_queue_feed, event_queue, error);

	return event_queue_finish(event_queue, read ? error : NULL) && read;
}

static bool feed_near(struct builder *builder, const char *path, const struct read_request *request,
		      struct range time, int try)
{
	g_autoptr(GBytes) bytes = capture_map(path, NULL);

	return bytes && index_read(bytes, request, builder, time, try);
}

static bool read_model(struct analysis *analysis, const struct query *query,
		       const struct question *question, const struct analysis_options *options,
		       GError **error)
{
	const struct loaded_analysis *loaded = (struct loaded_analysis *)analysis;
	struct cause_logs *cause_logs = loaded->cause_logs;
	const char *path = query->input;
	struct capture_options capture = question->capture;
	g_autoptr(builder) builder = builder_new(analysis->facts);
	struct read_request request = { &capture, analysis->facts, builder_feed, builder };

	if (!options || !options->without_logs) {
		if (!loaded->tries) /* a trace with an index has no calls to log */
			builder_listen(builder, syscall_log_listener(analysis->syscalls));
		builder_listen(builder, block_log_listener(analysis->blocks));
		builder_listen(builder, cause_logs_listener(cause_logs));
		capture.extras = cause_event_types(cause_logs);
	} else {
		builder_listen(builder, cycle_log_listener(cause_logs->cycles));
		capture.extras = timer_event_types();
	}
	capture.progress = progress_of_reading;
	capture.progress_context = progress_of(analysis);
	if (options && options->read ? options->read(options->read_context, &request, error)
	    : loaded->tries	     ? feed_near(builder, path, &request, question->selector.time,
						 INDEX_TRIES - loaded->tries)
				     : feed_all(builder, path, &request, error))
		analysis->model = builder_finish(builder, error);
	progress_enter(progress_of(analysis), PHASE_ANALYSING);
	if (!analysis->model)
		return false;
	syscall_log_finish(analysis->syscalls, analysis->model, options ? options->machine : NULL);
	block_log_finish(analysis->blocks);
	cause_logs->wants_cycles = wants_cycles(query, analysis->model, cause_logs->cycles);
	cause_logs_finish(cause_logs, analysis->model, analysis->syscalls, analysis->blocks);

	const struct attachment *observed =
		attachments_find(analysis->facts->attachments, OBSERVATION_ATTACHMENT);

	if (observed)
		return read_observation(analysis, observed, path, options && options->unprivileged,
					error);
	return model_has(analysis->model, EVENT_SWITCH) || analysis->facts->latency_trace ||
	       (options && options->without_switches) ||
	       fail(error, "%s has no sched_switch events, so it cannot say who ran; %s", path,
		    remedy_for(analysis->facts, LACK_SWITCHES));
}

/* The probes read the ids, so a reading verb can only confirm them. */
static bool check_recorded_ids(const struct query *query, const struct notes *notes, GError **error)
{
	if (!query->from_id)
		return true;
	if (!notes->from_id || !notes->to_id)
		return fail(error,
			    "%s has no ids, which probes read while recording: give --from-id and "
			    "--to-id to 'cpftrace record' or 'cpftrace run'",
			    query->input);
	return (g_str_equal(query->from_id, notes->from_id) &&
		g_str_equal(query->to_id, notes->to_id)) ||
	       fail(error,
		    "%s was recorded with --from-id %s --to-id %s, and holds no other values; "
		    "leave the options out, or record again",
		    query->input, notes->from_id, notes->to_id);
}

/* Unless --periodic is given, a thread with no cycles gets its budget, as in any other trace. */
static bool has_chosen_other_thread(const struct model *model, const struct query *query,
				    const struct selector *selector)
{
	return !query->periodic && query->tid &&
	       !cycle_log_thread(model->cause_logs->cycles,
				 model_find_task(model, selector->tid, selector->time));
}

static struct selection *select_intervals(const struct analysis *analysis,
					  const struct query *query, struct selector selector,
					  GError **error)
{
	const struct cause_logs *logs = analysis->model->cause_logs;
	GArray *warnings = analysis->facts->warnings;

	selector.deadline_ns = selector.deadline_ns ?: analysis->facts->notes->deadline_ns;
	if (!logs->wants_cycles || has_chosen_other_thread(analysis->model, query, &selector)) {
		warnings_add(
			warnings, "no_timer_events",
			!cycle_log_has_timers(logs->cycles) && break_mark_find(analysis->model),
			"cyclictest stopped this trace, but it lacks the events that explain the "
			"late wake-up; %s",
			remedy_for(analysis->facts, LACK_TIMERS));
		return selection_new(analysis->model, &selector, warnings, error);
	}
	if (cycle_log_has_timers(logs->cycles))
		return selection_of_cycles(analysis->model, logs->cycles, &selector, warnings,
					   error);
	fail(error,
	     "--periodic needs the events hrtimer_start and hrtimer_expire_entry, and %s "
	     "lacks them; %s",
	     query->input, remedy_for(analysis->facts, LACK_TIMERS));
	return NULL;
}

static struct analysis *load(const struct query *query, const struct analysis_options *options,
			     int tries, GError **error)
{
	struct loaded_analysis *loaded = g_new0(struct loaded_analysis, 1);
	g_autoptr(analysis) analysis = &loaded->analysis;
	struct question question;

	loaded->tries = tries;
	analysis->facts = facts_new();
	analysis->syscalls = syscall_log_new();
	analysis->blocks = block_log_new();
	loaded->cause_logs = cause_logs_new(analysis->facts);
	loaded->progress = options && options->read ? NULL : progress_new(PHASE_READING);
	if (!question_parse(&question, query, error) ||
	    !read_model(analysis, query, &question, options, error) ||
	    !check_recorded_ids(query, analysis->facts->notes, error))
		return NULL;

	uint32_t apart = model_group_by(analysis->model, question.group_by);

	warnings_add(
		analysis->facts->warnings, "ungrouped_tasks", apart,
		"the trace does not give the %s of %u task%s, which stay apart; 'cpftrace record' "
		"stores it",
		query->group_by, apart, plural(apart));
	analysis->selection = select_intervals(analysis, query, question.selector, error);
	if (analysis->observation)
		estimate_warn(analysis->model, analysis->observation, analysis->facts->warnings);
	return analysis->selection ? g_steal_pointer(&analysis) : NULL;
}

struct analysis *analysis_load(const struct query *query, const struct analysis_options *options,
			       GError **error)
{
	/* Only a file can be read again. */
	bool may_seek = options && query->time && !g_str_equal(query->input, "-") &&
			g_file_test(query->input, G_FILE_TEST_IS_REGULAR);

	for (int tries = may_seek ? options->index_tries : 0; tries; tries--) {
		g_autoptr(analysis) analysis = load(query, options, tries, NULL);

		if (!analysis)
			break;
		if (!analysis->model->reach->missed)
			return g_steal_pointer(&analysis);
	}
	return load(query, options, 0, error);
}

static ssize_t discard(G_GNUC_UNUSED void *cookie, G_GNUC_UNUSED const char *bytes, size_t size)
{
	return size;
}

bool analysis_suffices(const struct analysis *analysis, analysis_writer *write, const void *context,
		       struct analysis_options *options)
{
	const struct reach *reach = analysis->model->reach;
	FILE *out = NULL;

	if (!reach)
		return true;
	options->index_tries = ((const struct loaded_analysis *)analysis)->tries - 1;
	if (write && !reach->missed) {
		out = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = discard });
		if (!out)
			return false;
		write(context, out);
		fclose(out);
	}
	return !reach->missed;
}

void analysis_free(struct analysis *analysis)
{
	if (!analysis)
		return;
	progress_free(progress_of(analysis));
	syscall_summary_free(analysis->calls);
	profile_free(analysis->profile);
	usage_index_free(analysis->usage_index);
	cause_logs_free(((struct loaded_analysis *)analysis)->cause_logs);
	block_log_free(analysis->blocks);
	syscall_log_free(analysis->syscalls);
	observation_free(analysis->observation);
	selection_free(analysis->selection);
	model_free(analysis->model);
	facts_free(analysis->facts);
	g_free(analysis);
}

/* The report stands without its profile, so a damaged one is only a warning. */
static void load_profile(struct analysis *analysis)
{
	GArray *warnings = analysis->facts->warnings;
	g_autoptr(GError) error = NULL;

	analysis->profile = profile_new(analysis->model, analysis->selection, NULL, &error);
	if (!analysis->profile)
		warnings_add(warnings, "unreadable_profile", 1, "%s", error->message);
	else if (analysis->profile->samples)
		profile_warn(analysis->profile, warnings);
}

void analysis_load_for_report(struct analysis *analysis)
{
	const struct selection *selection = analysis->selection;

	if (analysis->observation) {
		analysis->usage_index = usage_index_new(analysis->observation,
							analysis->model->group_by == BY_PROCESS);
		return;
	}
	if (profile_recorded(analysis->facts))
		load_profile(analysis);
	if (syscall_facts(analysis->syscalls)->recorded)
		analysis->calls =
			syscall_summary_new(analysis->syscalls, selection->ranges, selection->task);
	if (selection_lead(selection))
		diagnose_probe_cost(analysis->model, selection_lead(selection),
				    analysis->facts->warnings);
}

void analysis_hide_progress(const struct analysis *analysis)
{
	progress_enter(progress_of(analysis), PHASE_SILENT);
}

void analysis_yield_to(const struct analysis *analysis, FILE *out)
{
	struct stat status;
	bool is_file = !fstat(fileno(out), &status) && S_ISREG(status.st_mode);

	/* Progress is hidden for a pipe too, since a pipe may lead to the terminal. */
	progress_enter(progress_of(analysis), is_file ? PHASE_WRITING : PHASE_SILENT);
}

void analysis_start_output(const struct analysis *analysis, FILE *out)
{
	analysis_hide_progress(analysis);
	say_warnings(analysis->facts->warnings);
	analysis_yield_to(analysis, out);
}

char *analysis_arguments(const struct query *query)
{
	const char *const options[][2] = {
		{ *query->input == '-' ? " -i " : " ",
		  strcmp(query->input, "trace.dat") ? query->input : NULL },
		{ " --instance ", query->instance },
		{ " --tsc-mhz ", query->tsc_mhz },
		{ " --from ", query->from },
		{ " --to ", query->to },
		{ " --span ", query->span },
		{ " --time ", query->time },
		{ " --tid ", query->tid },
		{ " --slower-than ", query->slower_than },
		{ " --deadline ", query->deadline },
		{ " --group-by ", query->group_by },
		{ " --by ", query->by },
	};
	GString *words = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
		g_autofree char *value = options[i][1] ? text_shell_word(options[i][1]) : NULL;

		if (value)
			g_string_append_printf(words, "%s%s", options[i][0], value);
	}
	for (char **term = query->where; term && *term; term++) {
		g_autofree char *word = text_shell_word(*term);

		g_string_append_printf(words, " --where %s", word);
	}
	if (query->periodic)
		g_string_append(words, " --periodic");
	return g_string_free(words, FALSE);
}
