/* What the verbs say of requests. Every thread of these captures has a CPU to itself. */
#include "tests/support/script.h"
#include "tests/support/test.h"

#define ROUNDS 20
#define ROUND_US 100000

enum {
	ACCEPTOR = 10,
	FIRST,
	SECOND
};

G_GNUC_PRINTF(4, 5)
static void add_event(GString *text, int us, int tid, const char *format, ...)
{
	va_list args;

	g_string_append_printf(
		text, "%s-%d (10) [%03d] ..... %d.%06d: ", tid == ACCEPTOR ? "acceptor" : "worker",
		tid, tid - ACCEPTOR, 1 + us / 1000000, us % 1000000);
	va_start(args, format);
	g_string_append_vprintf(text, format, args);
	va_end(args);
	g_string_append_c(text, '\n');
}

#define LINE(text, us, tid, ...) add_event(text, us, tid, "tracing_mark_write: " __VA_ARGS__)

static GString *start_capture(void)
{
	GString *text = g_string_new(NULL);

	for (int tid = ACCEPTOR; tid <= SECOND; tid++)
		g_string_append_printf(
			text,
			"<idle>-0 (0) [%03d] ..... 0.999000: sched_switch: prev_comm=swapper "
			"prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=%s next_pid=%d "
			"next_prio=120\n",
			tid - ACCEPTOR, tid == ACCEPTOR ? "acceptor" : "worker", tid);
	return text;
}

static char *save(GString *text, const char *name)
{
	char *path = g_build_filename(scratch_folder(), name, NULL);

	assert_true(g_file_set_contents(path, text->str, -1, NULL));
	g_string_free(text, TRUE);
	return path;
}

/* A checkout is queued for 10 µs and served for 100. In round `blocked`, for 40 ms behind exports.
 */
static char *save_pool(const char *name, int blocked)
{
	GString *text = start_capture();

	for (int round = 0; round < ROUNDS; round++) {
		int us = round * ROUND_US, worker = FIRST + round % 2;
		int taken_us = us + (round == blocked ? 40100 : 110);

		for (int tid = FIRST; round == blocked && tid <= SECOND; tid++)
			LINE(text, us, tid, "S|10|export|%d", 100 + tid);
		LINE(text, us + 90, ACCEPTOR, "S|10|checkout|%d", round);
		LINE(text, us + 100, ACCEPTOR, "cpftrace:queue %d", round);
		for (int tid = FIRST; round == blocked && tid <= SECOND; tid++)
			LINE(text, taken_us, tid, "F|10|export|%d", 100 + tid);
		LINE(text, taken_us, worker, "cpftrace:enter %d", round);
		LINE(text, taken_us + 100, worker, "F|10|checkout|%d", round);
	}
	return save(text, name);
}

static void assert_blocked_checkout(json_t *interval)
{
	assert_string_equal(text_at(interval, "id"), "7");
	assert_int_equal(number_at(interval, "tid"), SECOND);
	assert_int_equal(number_at(interval, "request_ns.active"), 110000);
	assert_int_equal(number_at(interval, "request_ns.queued"), 40000000);
	assert_int_equal(number_at(interval, "request_ns.suspended"), 0);
	assert_int_equal(number_at(interval, "state_ns.sleeping"), 40000000);
	assert_string_equal(text_at(interval, "causes.0.kind"), "sleep");
	assert_string_equal(text_at(interval, "causes.0.mechanism"), "queued");
	assert_string_equal(text_at(interval, "causes.0.behind"), "export");
	assert_int_equal(number_at(interval, "causes.0.ends.0.ns"), 20000000);
	assert_int_equal(number_at(interval, "causes.0.ends.1.ns"), 20000000);
}

static void the_verdict_names_what_the_slow_requests_were_behind(G_GNUC_UNUSED void **state)
{
	g_autofree char *trace = save_pool("pool.txt", 7);
	g_autoptr(json_t) json = shell_json(CPFTRACE " report %s --span checkout --json", trace);

	assert_string_equal(text_at(json, "groups.0.kind"), "request");
	assert_int_equal(number_at(json, "groups.0.request_ns.queued"), 40000000 + 19 * 10000);
	assert_string_equal(text_at(json, "groups.0.leads.0.behind"), "export");
	assert_string_equal(text_at(json, "groups.0.actions.0.id"), "separate_pool");
	assert_contains(text_at(json, "groups.0.verdict"),
			"the 2 workers served export requests, 40.100 ms each");
	assert_blocked_checkout(json_at(json, "groups.0.intervals.0"));
}

static void an_export_and_a_cut_give_the_same_request(G_GNUC_UNUSED void **state)
{
	static const char *const parts[] = { "", "--span checkout --interval 7" };
	g_autofree char *trace = save_pool("pool.txt", 7);

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		g_autoptr(json_t) json =
			shell_json(CPFTRACE " export %s -f ftrace %s -o - | " CPFTRACE
					    " report - --span checkout --json",
				   trace, parts[i]);

		assert_int_equal(number_at(json, "groups.0.count"), i ? 1 : ROUNDS);
		assert_blocked_checkout(json_at(json, "groups.0.intervals.0"));
	}
}

static void the_slices_of_plain_intervals_are_no_requests(G_GNUC_UNUSED void **state)
{
	const char *mixed = script_save_marks("S|10|get|1 5 a 10 b 5 F|10|get|1 5", 3);
	g_autoptr(json_t) old =
		shell_json(CPFTRACE " report " DATA "recorded/export-v1.txt --json");
	g_autoptr(outcome) names =
		shell(CPFTRACE " export %s -f ftrace -o - | " CPFTRACE
			       " report - --csv | cut -d, -f1 | uniq | tr '\\n' ' '",
		      mixed);

	assert_int_equal(json_array_size(json_at(old, "groups")), 1);
	assert_string_equal(names->out, "from a b get ");
}

static void gates_and_tables_know_the_legs(G_GNUC_UNUSED void **state)
{
	static const struct {
		const char *gate;
		int status;
	} gates[] = { { "queued.max>39ms", 1 },
		      { "queued.max>40ms", 0 },
		      { "active.max>110us", 0 },
		      { "sleeping.max>39ms", 1 } };
	g_autofree char *trace = save_pool("pool.txt", 7), *calm = save_pool("calm.txt", -1);
	g_autoptr(outcome) row =
		shell(CPFTRACE " report %s --csv | grep ^checkout,checkout,7,", trace);
	g_autoptr(outcome) plain =
		shell(CPFTRACE " report samples/demo.dat --fail-if 'queued.max>1s'");
	g_autoptr(json_t) diff =
		shell_json(CPFTRACE " diff %s %s --span checkout --json", calm, trace);
	g_autoptr(json_t) lanes = shell_json(
		CPFTRACE " timeline %s --span checkout --interval 7 --by task --tid 12 --json",
		trace);

	for (size_t i = 0; i < G_N_ELEMENTS(gates); i++) {
		g_autoptr(outcome) ran = shell(CPFTRACE " report %s --span checkout --fail-if '%s'",
					       trace, gates[i].gate);

		assert_status(ran, gates[i].status);
	}
	assert_status(plain, 2);
	assert_true(g_str_has_suffix(row->out, ",7,110000,40000000,0\n"));
	assert_string_equal(text_at(diff, "groups.0.causes.0.behind"), "export");
	assert_int_equal(number_at(diff, "groups.0.causes.0.change_ns"), 40000000 / ROUNDS);
	assert_int_equal(number_at(lanes, "tasks.0.tid"), SECOND);
}

static void cookies_are_unique_only_for_one_name(G_GNUC_UNUSED void **state)
{
	const char *trace = script_save_marks(
		"S|10|open|-1 10 S|10|draw|-1 20 F|10|open|-1 40 F|10|draw|-1 5", 1);
	g_autoptr(json_t) json = shell_json(CPFTRACE " report %s --json", trace);

	assert_string_equal(text_at(json, "groups.0.kind"), "window");
	assert_true(json_is_false(json_at(json, "groups.0.judged")));
	assert_int_equal(number_at(json, "groups.1.wall_ns.max"), 30000);
	assert_int_equal(number_at(json, "groups.2.wall_ns.max"), 60000);
	assert_string_equal(text_at(json, "groups.2.intervals.0.id"), "-1");
}

/* The other request says when it is on the thread, so nothing is in doubt about this one. */
static void two_ends_beside_a_suspended_request_need_no_path(G_GNUC_UNUSED void **state)
{
	struct script script = script_start();

	script_mark(&script, "S|7|get|1", 1);
	script_mark(&script, "cpftrace:leave 1", 1);
	script_mark(&script, "S|7|put|2", 10);
	script_mark(&script, "cpftrace:queue 1", 10);
	script_mark(&script, "F|7|put|2", 0);
	script_mark(&script, "cpftrace:enter 1", 1);
	script_mark(&script, "F|7|get|1", 1);

	g_autofree char *trace = script_save(&script, "beside.txt");
	g_autoptr(json_t) json = shell_json(CPFTRACE " report %s --json", trace);

	assert_true(json_is_false(json_at(json, "groups.1.intervals.0.critical_path")));
	assert_int_equal(number_at(json, "groups.0.request_ns.queued"), 10000);
	assert_string_equal(text_at(json, "groups.0.intervals.0.causes.0.behind"), "put");
}

/* SECOND's export began before the trace. Without it, SECOND would seem to have had no request. */
static void a_request_from_before_the_trace_keeps_its_worker(G_GNUC_UNUSED void **state)
{
	GString *text = start_capture();

	LINE(text, 0, ACCEPTOR, "S|10|get|1");
	LINE(text, 0, ACCEPTOR, "cpftrace:queue 1");
	LINE(text, 500, SECOND, "F|10|export|9");
	LINE(text, 500, SECOND, "cpftrace:enter 1");
	LINE(text, 510, SECOND, "F|10|get|1");

	g_autofree char *trace = save(text, "late.txt");
	g_autoptr(json_t) json = shell_json(CPFTRACE " report %s --json", trace);

	assert_string_equal(text_at(json, "groups.0.intervals.0.causes.0.behind"), "export");
	assert_int_equal(number_at(json, "groups.0.intervals.0.causes.0.ns"), 500000);
}

static json_t *warning_of(json_t *json, const char *code)
{
	json_t *warning;
	size_t i;

	json_array_foreach(json_at(json, "warnings"), i, warning)
		if (g_str_equal(text_at(warning, "code"), code))
			return warning;
	fail_msg("no warning %s", code);
	return NULL;
}

/* The last of ten requests takes 40 ms longer, and the job of one round `job_us`. */
static char *verdict_with_job(int job_round, int job_us)
{
	GString *text = start_capture();

	for (int round = 0; round < 10; round++) {
		int us = round * ROUND_US, is_last = round == 9;

		LINE(text, us, ACCEPTOR, "S|10|get|1");
		LINE(text, us + 10, FIRST, "S|10|get (job)|2");
		if (!is_last)
			LINE(text, us + 50, ACCEPTOR, "F|10|get|1");
		LINE(text, us + 100 + (round == job_round) * job_us, FIRST, "F|10|get (job)|2");
		if (is_last)
			LINE(text, us + 40050, ACCEPTOR, "F|10|get|1");
	}

	g_autofree char *trace = save(text, "jobs.txt");
	g_autoptr(outcome) report = shell(CPFTRACE " report %s", trace);

	return g_steal_pointer(&report->out);
}

static void a_job_leads_if_it_lost_most_of_what_its_owner_did(G_GNUC_UNUSED void **state)
{
	g_autofree char *most = verdict_with_job(9, 31000), *less = verdict_with_job(9, 29000);
	g_autofree char *apart = verdict_with_job(4, 31000);

	assert_contains(most, "1 of 10 get (job) requests was slow");
	assert_contains(less, "1 of 10 get requests was slow");
	assert_contains(apart, "1 of 10 get requests was slow");
}

static void a_bad_id_is_named_and_spoils_no_other(G_GNUC_UNUSED void **state)
{
	const char *trace = script_save_marks(
		"S|10|get|5 1 S|10|get|1 1 S|10|get|1 1 F|10|get|1 1 F|10|get|2 1 F|10|get|5 1", 1);
	g_autoptr(json_t) json = shell_json(CPFTRACE " report %s --span get --json", trace);
	g_autoptr(outcome) gated = shell(CPFTRACE " report %s --fail-if 'max>1s'", trace);

	assert_int_equal(number_at(json, "groups.0.count"), 1);
	assert_int_equal(number_at(json, "groups.0.wall_ns.max"), 5000);
	assert_contains(text_at(warning_of(json, "reused_ids"), "message"), "(1 of 'get')");
	assert_contains(text_at(warning_of(json, "unbegun_ids"), "message"), "(2 of 'get')");
	assert_status(gated, 3);
}

static void a_request_that_hangs_in_the_queue_keeps_its_legs(G_GNUC_UNUSED void **state)
{
	GString *text = start_capture();

	LINE(text, 0, ACCEPTOR, "S|10|get|1");
	LINE(text, 0, ACCEPTOR, "cpftrace:queue 1");
	LINE(text, 10, FIRST, "cpftrace:enter 1");
	LINE(text, 20, FIRST, "F|10|get|1");
	LINE(text, 30, FIRST, "S|10|export|2");
	LINE(text, 40, ACCEPTOR, "S|10|get|3");
	LINE(text, 50, ACCEPTOR, "cpftrace:queue 3");
	LINE(text, 900050, SECOND, "cpftrace: seen");

	g_autofree char *trace = save(text, "hang.txt");
	g_autoptr(json_t) json = shell_json(CPFTRACE " report %s --span get --json", trace);
	g_autoptr(outcome) gated =
		shell(CPFTRACE " report %s --span get --fail-if 'queued.max>1ms'", trace);

	assert_string_equal(text_at(json, "groups.0.open_intervals.0.id"), "3");
	assert_int_equal(number_at(json, "groups.0.open_intervals.0.request_ns.queued"), 900000000);
	assert_string_equal(text_at(json, "groups.0.open_intervals.0.causes.0.behind"), "export");
	assert_contains(text_at(warning_of(json, "unended_ids"), "message"), "(3 of 'get')");
	assert_status(gated, 1);
}

/* SECOND is preempted inside FIRST's turn, so that does not delay the request. */
static void of_two_threads_the_one_that_leaves_last_is_followed(G_GNUC_UNUSED void **state)
{
	GString *text = start_capture();

	LINE(text, 0, ACCEPTOR, "S|10|get|1");
	LINE(text, 10, ACCEPTOR, "cpftrace:queue 1");
	LINE(text, 20, FIRST, "cpftrace:enter 1");
	LINE(text, 25, ACCEPTOR, "cpftrace:queue 1");
	LINE(text, 30, SECOND, "cpftrace:enter 1");
	add_event(text, 40, SECOND,
		  "sched_switch: prev_comm=worker prev_pid=12 prev_prio=120 prev_state=R ==> "
		  "next_comm=hog next_pid=99 next_prio=120");
	g_string_append(
		text,
		"hog-99 (99) [002] ..... 1.000060: sched_switch: prev_comm=hog prev_pid=99 "
		"prev_prio=120 prev_state=S ==> next_comm=worker next_pid=12 next_prio=120\n");
	LINE(text, 70, SECOND, "cpftrace:leave 1");
	LINE(text, 100, FIRST, "cpftrace:leave 1");
	LINE(text, 400, ACCEPTOR, "cpftrace:queue 1 100000");
	LINE(text, 450, ACCEPTOR, "F|10|get|1");

	g_autofree char *trace = save(text, "parts.txt");
	g_autoptr(json_t) json = shell_json(CPFTRACE " report %s --json", trace);

	assert_int_equal(number_at(json, "groups.0.request_ns.active"), 90000);
	assert_int_equal(number_at(json, "groups.0.request_ns.suspended"), 200000);
	assert_int_equal(number_at(json, "groups.0.request_ns.queued"), 160000);
	assert_int_equal(number_at(json, "groups.0.state_ns.runnable"), 0);
}

/* Thread 7 works and wakes 8, which the hog preempts, and which then wakes 9. */
static void two_ends_on_different_threads_give_the_critical_path(G_GNUC_UNUSED void **state)
{
	static const char *const ways[][3] = { { "S|7|job|1", "F|7|job|1", "--span job" },
					       { "a", "b", "--from a --to b" } };

	for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
		struct script script = script_start();

		script_switch(&script, "R", 8, 1);
		script_switch(&script, "S", 9, 1);
		script_switch(&script, "S", 7, 1);
		script_mark(&script, ways[i][0], 100);
		script_wake(&script, 8);
		script_switch(&script, "S", 8, 200);
		script_switch(&script, "R", 100, 5000);
		script_switch(&script, "S", 8, 300);
		script_wake(&script, 9);
		script_switch(&script, "S", 9, 400);
		script_mark(&script, ways[i][1], 1);

		g_autofree char *trace = script_save(&script, "path.txt");
		g_autoptr(json_t) json =
			shell_json(CPFTRACE " report %s %s --json", trace, ways[i][2]);

		assert_int_equal(number_at(json, "groups.0.state_ns.running"), 1000000);
		assert_int_equal(number_at(json, "groups.0.state_ns.runnable"), 5000000);
		assert_string_equal(text_at(json, "groups.0.leads.0.comm"), "hog");
		assert_contains(text_at(json, "groups.0.verdict"), "other requests' work");
	}
}

/* The second worker takes nothing. If it never runs, the capture does not even list it. */
static json_t *report_on_stuck_worker(bool listed)
{
	GString *text = start_capture();

	if (!listed)
		g_string_truncate(text, g_strrstr(text->str, "<idle>") - text->str);
	for (int id = 0; id < ROUNDS; id++) {
		LINE(text, 2 * id, ACCEPTOR, "S|10|get|%d", id);
		LINE(text, 2 * id + 1, ACCEPTOR, "cpftrace:queue %d", id);
	}
	for (int id = 0; id < ROUNDS; id++) {
		LINE(text, 100 + 1000 * id, FIRST, "cpftrace:enter %d", id);
		LINE(text, 1099 + 1000 * id, FIRST, "F|10|get|%d", id);
	}
	if (listed)
		add_event(text, 30000, SECOND, "tracing_mark_write: free");

	g_autofree char *trace = save(text, "stuck.txt");

	return shell_json(CPFTRACE " report %s --span get --json", trace);
}

static void a_worker_that_is_stuck_throughout_is_not_ruled_out(G_GNUC_UNUSED void **state)
{
	g_autoptr(json_t) listed = report_on_stuck_worker(true);
	g_autoptr(json_t) unseen = report_on_stuck_worker(false);

	assert_contains(text_at(listed, "groups.0.verdict"), "worker[12] took no request");
	assert_contains(text_at(unseen, "groups.0.verdict"),
			"shows 1 worker; one that was stuck throughout would not show");
	assert_contains(text_at(unseen, "groups.0.advice"), "more workers than 1");
}

/* The first request was open when the trace began, and for 90 ms of it. */
static void a_long_request_without_its_begin_forbids_a_pass(G_GNUC_UNUSED void **state)
{
	static const char *const ways[][2] = {
		{ "S|10|get|1 90 F|10|get|1 90000 F|10|get|9 5", "--span get" },
		{ "a#1 90 b#1 90000 b#9 5", "--from a --to b" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
		const char *trace = script_save_marks(ways[i][0], 1);
		g_autoptr(outcome) tight =
			shell(CPFTRACE " report %s %s --fail-if 'max>80ms'", trace, ways[i][1]);
		g_autoptr(outcome) wide =
			shell(CPFTRACE " report %s %s --fail-if 'max>100ms'", trace, ways[i][1]);

		assert_status(tight, 3);
		assert_contains(tight->err, "ended with no begin");
		assert_status(wide, 0);
	}
}

/* 40 workers on two CPUs are a pool whose waits for a CPU are summed together. */
#define LARGE_POOL                                                                                 \
	BUILD_DIR "/tests/tools/synth --cpus=2 --threads=20 --preemptions=1 --long-every=100 "     \
		  "--queue=4"

static void a_large_pool_adds_up_and_survives_a_cut(G_GNUC_UNUSED void **state)
{
	const char *folder = scratch_folder();
	g_autoptr(json_t) json =
		shell_json(LARGE_POOL " --intervals=2000 %s/large.dat >/dev/null && " CPFTRACE
				      " report %s/large.dat --span lookup --json",
			   folder, folder);
	g_autoptr(json_t) cut =
		shell_json(CPFTRACE " export %s/large.dat --span lookup --interval worst -f dat -o "
				    "%s/cut.dat && " CPFTRACE " report %s/cut.dat --json",
			   folder, folder, folder);
	json_t *cause;
	int64_t sum_ns = 0;
	size_t i;

	json_array_foreach(json_at(json, "groups.0.slow.causes"), i, cause)
		sum_ns += number_at(cause, "slow_ns") + number_at(cause, "typical_ns");
	assert_int_equal(sum_ns, number_at(json, "groups.0.wall_ns.total"));
	assert_true(json_equal(json_at(cut, "groups.0.intervals.0.request_ns"),
			       json_at(json, "groups.0.intervals.0.request_ns")));
	assert_int_equal(number_at(cut, "groups.0.intervals.0.causes.0.ns"),
			 number_at(json, "groups.0.intervals.0.causes.0.ns"));
}

/*
 * --full and --interval follow every segment by itself, for their trees. The 80,000 lines are
 * enough to be matched on a thread.
 */
static void summing_alike_segments_changes_no_figure(G_GNUC_UNUSED void **state)
{
	const char *folder = scratch_folder();
	g_autoptr(json_t) summed =
		shell_json(LARGE_POOL " --intervals=10000 %s/alike.dat >/dev/null && " CPFTRACE
				      " report %s/alike.dat --span lookup --json --intervals 1",
			   folder, folder);
	g_autoptr(json_t) whole = shell_json(
		CPFTRACE " report %s/alike.dat --span lookup --json --full --intervals 1", folder);
	g_autoptr(json_t) one = shell_json(
		CPFTRACE " report %s/alike.dat --span lookup --json --interval worst", folder);

	assert_int_equal(number_at(summed, "groups.0.count"), 19800);
	assert_true(json_array_size(json_at(summed, "groups.0.slow.causes")) > 2);
	assert_true(json_equal(json_at(summed, "groups.0.slow"), json_at(whole, "groups.0.slow")));
	assert_int_equal(number_at(summed, "groups.0.intervals.0.causes.0.ns"),
			 number_at(one, "groups.0.leads.0.ns"));
	assert_int_equal(number_at(summed, "groups.0.intervals.0.causes.0.tid"),
			 number_at(one, "groups.0.leads.0.tid"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_verdict_names_what_the_slow_requests_were_behind),
		cmocka_unit_test(an_export_and_a_cut_give_the_same_request),
		cmocka_unit_test(the_slices_of_plain_intervals_are_no_requests),
		cmocka_unit_test(gates_and_tables_know_the_legs),
		cmocka_unit_test(cookies_are_unique_only_for_one_name),
		cmocka_unit_test(two_ends_beside_a_suspended_request_need_no_path),
		cmocka_unit_test(a_request_from_before_the_trace_keeps_its_worker),
		cmocka_unit_test(a_job_leads_if_it_lost_most_of_what_its_owner_did),
		cmocka_unit_test(a_bad_id_is_named_and_spoils_no_other),
		cmocka_unit_test(a_request_that_hangs_in_the_queue_keeps_its_legs),
		cmocka_unit_test(of_two_threads_the_one_that_leaves_last_is_followed),
		cmocka_unit_test(two_ends_on_different_threads_give_the_critical_path),
		cmocka_unit_test(a_worker_that_is_stuck_throughout_is_not_ruled_out),
		cmocka_unit_test(a_long_request_without_its_begin_forbids_a_pass),
		cmocka_unit_test(a_large_pool_adds_up_and_survives_a_cut),
		cmocka_unit_test(summing_alike_segments_changes_no_figure),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
