/* No all-clear without evidence: open intervals, every group and thread, and two modes. */
#include "tests/support/script.h"

#define BEGIN "B|7|request"
#define END "E|7"
#define START "cpftrace: start" /* the recorder writes it before the command runs */
#define MS 1000000

#define assert_gate(path, options, condition, wanted)                                              \
	do {                                                                                       \
		g_autoptr(outcome) ran =                                                           \
			shell(CPFTRACE " report %s %s --fail-if '%s'", path, options, condition);  \
		assert_status(ran, wanted);                                                        \
	} while (0)

static json_t *report_of(const char *path, const char *options)
{
	return shell_json(CPFTRACE " report %s %s --json", path, options);
}

/* After `rounds` of 1 ms, one that begins and waits behind hog[100] until the trace ends. */
static char *save_hang(int rounds, const char *first, const char *second, uint64_t hang_us)
{
	struct script script = script_start();

	script_repeat(&script, rounds, first, 1000, second);
	script_mark(&script, first, 0);
	script_switch(&script, "R", 100, hang_us);
	return script_save(&script, "hang.txt");
}

static void a_hang_is_named_explained_and_fails(G_GNUC_UNUSED void **state)
{
	static const char *const ways[][3] = { { BEGIN, END, "" },
					       { BEGIN, END, "--span request" },
					       { "a", "b", "" },
					       { "a", "b", "--from a --to b" } };

	for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
		g_autofree char *path = save_hang(20, ways[i][0], ways[i][1], 3000000);
		g_autoptr(json_t) report = report_of(path, ways[i][2]);
		json_t *group = json_at(report, "groups.0");

		assert_int_equal(number_at(group, "count"), 20);
		assert_int_equal(number_at(group, "open"), 1);
		assert_int_equal(number_at(group, "wall_ns.max"), MS);
		assert_int_equal(number_at(group, "wall_ns.total"), 20 * MS);
		assert_int_equal(number_at(group, "open_intervals.0.index"), 20);
		assert_true(json_is_true(json_at(group, "open_intervals.0.open")));
		assert_true(json_is_true(json_at(group, "open_intervals.0.slow")));
		assert_int_equal(number_at(group, "open_intervals.0.causes.0.tid"), 100);
		assert_int_equal(number_at(group, "open_intervals.0.causes.0.ns"), 3000LL * MS);
		assert_contains(text_at(group, "verdict"), "#20 was still open after 3000.000 ms");
		assert_contains(text_at(group, "verdict"), "hog[100]");
		assert_gate(path, ways[i][2], "max>10ms", 1);
	}
}

static void a_hang_is_in_every_output(G_GNUC_UNUSED void **state)
{
	g_autofree char *path = save_hang(20, BEGIN, END, 3000000);
	g_autoptr(outcome) csv = shell(CPFTRACE " report %s --csv | tail -n 1", path);
	g_autoptr(outcome) text = shell(CPFTRACE " report %s --html %s.html", path, path);
	g_autoptr(outcome) page = shell("cat %s.html", path);
	g_autoptr(json_t) worst = report_of(path, "--interval worst");

	assert_true(g_str_has_prefix(csv->out, "request,request,20,7,app,"));
	assert_true(g_str_has_suffix(csv->out, ",1,,,,,\n"));
	assert_lacks(text->out, "stands out");
	assert_contains(text->out, "--interval 20\n");
	assert_contains(page->out, "was still open after 3000.000 ms");
	assert_int_equal(number_at(worst, "groups.0.intervals.0.index"), 20);
}

static void every_statistic_counts_an_open_interval(G_GNUC_UNUSED void **state)
{
	static const struct {
		const char *condition;
		int status;
	} cases[] = { { "p99>10ms", 1 },	  { "total>110ms", 1 }, { "mean>5ms", 1 },
		      { "runnable.max>10ms", 1 }, { "mean>10ms", 3 },	{ "median>10ms", 0 },
		      { "running.max>10ms", 0 },  { "max>1s", 0 } };
	g_autofree char *path = save_hang(20, BEGIN, END, 100000);

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_gate(path, "", cases[i].condition, cases[i].status);
}

static void the_only_interval_can_hang(G_GNUC_UNUSED void **state)
{
	g_autofree char *path = save_hang(0, BEGIN, END, 3000000);
	g_autoptr(json_t) report = report_of(path, "");

	assert_string_equal(text_at(report, "groups.0.from"), "request");
	assert_true(json_is_null(json_at(report, "groups.0.wall_ns.max")));
	assert_contains(text_at(report, "groups.0.verdict"), "still open after 3000.000 ms");
	assert_gate(path, "", "max>10ms", 1);
	assert_gate(path, "--span request", "p50>10ms", 1);
	assert_gate(path, "", "max>10s", 3);
}

static void a_short_open_interval_is_only_unfinished(G_GNUC_UNUSED void **state)
{
	g_autofree char *path = save_hang(20, BEGIN, END, 1500);
	g_autoptr(json_t) report = report_of(path, "");

	assert_int_equal(number_at(report, "groups.0.count"), 20);
	assert_int_equal(number_at(report, "groups.0.unfinished"), 1);
	assert_contains(text_at(report, "groups.0.verdict"), "stands out");
	assert_gate(path, "", "max>2ms", 0);
	assert_gate(path, "", "mean>2ms", 0);
	assert_gate(path, "", "max>1.2ms", 1);
}

static void a_short_open_interval_undoes_no_breach(G_GNUC_UNUSED void **state)
{
	g_autofree char *path = save_hang(3, BEGIN, END, 10);

	assert_gate(path, "", "mean>0.9ms", 1);
	assert_gate(path, "", "min>0.9ms", 1);
}

static void the_way_back_is_not_judged(G_GNUC_UNUSED void **state)
{
	struct script script = script_start();

	script_mark(&script, START, 0);
	for (int i = 0; i < 20; i++) {
		script_mark(&script, "a", 1000);
		script_mark(&script, "b", i == 5 || i == 19 ? 900000 : 20000);
	}

	g_autofree char *path = script_save(&script, "loop.txt");
	g_autoptr(json_t) report = report_of(path, "");

	assert_int_equal(number_at(report, "lead"), 0);
	assert_false(json_is_true(json_at(report, "groups.1.judged")));
	assert_int_equal(number_at(report, "groups.1.open"), 0);
	assert_gate(path, "", "max>10ms", 0);
}

static void a_later_group_leads_and_fails(G_GNUC_UNUSED void **state)
{
	struct script script = script_start();

	script_repeat(&script, 1, "B|7|init", 2000, END);
	script_repeat(&script, 9, BEGIN, 50000, END);
	script_repeat(&script, 1, BEGIN, 55000, END);

	g_autofree char *path = script_save(&script, "init.txt");
	g_autoptr(json_t) report = report_of(path, "");
	g_autoptr(json_t) worst = report_of(path, "--interval worst");
	g_autoptr(json_t) system = shell_json(CPFTRACE " system %s --json", path);
	g_autoptr(outcome) gate = shell(CPFTRACE " report %s --fail-if 'max>10ms'", path);

	assert_int_equal(number_at(report, "lead"), 1);
	assert_string_equal(text_at(report, "groups.0.from"), "init");
	assert_contains(text_at(report, "groups.0.verdict"), "init took");
	assert_contains(text_at(report, "groups.1.verdict"), "request took");
	assert_string_equal(text_at(worst, "groups.0.from"), "request");
	assert_int_equal(number_at(worst, "groups.0.intervals.0.index"), 9);
	assert_string_equal(text_at(system, "selection.from"), "request");
	assert_status(gate, 1);
	assert_contains(gate->out, "--interval 9\n");
	assert_contains(gate->err, "true for request");
	assert_contains(gate->err, "--span init");
	assert_gate(path, "--span init", "max>10ms", 0);
}

static void a_slow_detour_leads_and_fails(G_GNUC_UNUSED void **state)
{
	struct script script = script_start();

	script_mark(&script, START, 0);
	script_repeat(&script, 100, "a", 1000, "b");
	script_mark(&script, "a", 500);
	script_repeat(&script, 1, "retry", 50000, "b");
	script_repeat(&script, 1, "a", 3000, "b");

	g_autofree char *path = script_save(&script, "retry.txt");
	g_autoptr(json_t) report = report_of(path, "");
	json_t *lead = json_array_get(json_at(report, "groups"), number_at(report, "lead"));

	assert_string_equal(text_at(lead, "from"), "retry");
	assert_contains(text_at(lead, "verdict"), "a → b had 1 slow interval");
	assert_gate(path, "", "max>10ms", 1);
}

static void a_detour_of_short_steps_is_no_pass(G_GNUC_UNUSED void **state)
{
	static const struct {
		int direct, status;
	} rows[] = { { 20, 3 }, { 1, 0 } }; /* with only one, the longer way is the usual one */

	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		struct script script = script_start();

		script_mark(&script, START, 0);
		for (int round = 0; round < 2; round++) {
			script_mark(&script, "a", 1000);
			for (int tries = 0; tries < 49; tries++)
				script_mark(&script, "retry", 1000);
			script_mark(&script, "b", 90000);
		}
		script_repeat(&script, rows[i].direct, "a", 1000, "b");

		g_autofree char *path = script_save(&script, "retries.txt");
		g_autoptr(json_t) report = report_of(path, "");
		json_t *lead = json_array_get(json_at(report, "groups"), number_at(report, "lead"));

		if (rows[i].status)
			assert_contains(text_at(lead, "verdict"), "took 50.000 ms in all");
		assert_gate(path, "", "max>10ms", rows[i].status);
		assert_gate(path, "", "max>60ms", 0);
		assert_gate(path, "", "sleeping.max>10ms", 0);
		assert_gate(path, "--from a --to b", "max>10ms", 1);
	}
}

static void a_hang_on_a_new_detour_is_no_pass(G_GNUC_UNUSED void **state)
{
	for (int in_round = 0; in_round <= 1; in_round++) {
		struct script script = script_start();

		script_mark(&script, START, 0);
		script_repeat(&script, 20, "a", 1000, "b");
		if (in_round)
			script_mark(&script, "a", 500);
		script_mark(&script, "other", 0);
		script_switch(&script, "S", 100, 3000000);

		g_autofree char *path = script_save(&script, "new.txt");
		g_autoptr(json_t) report = report_of(path, "");

		if (in_round)
			assert_contains(text_at(report, "groups.0.verdict"), "it may have hung");
		assert_gate(path, "", "max>10ms", in_round ? 3 : 0);
	}
}

static void a_hang_that_outlasts_the_selected_time_is_no_pass(G_GNUC_UNUSED void **state)
{
	g_autofree char *path = save_hang(20, BEGIN, END, 3000000);
	g_autoptr(json_t) report = report_of(path, "");
	int64_t start_ns = number_at(report, "groups.0.open_intervals.0.start_ns");

	for (int64_t ms = 1; ms <= 1000; ms *= 1000) {
		g_autofree char *time =
			g_strdup_printf("--time ,%.6f", (double)(start_ns + ms * MS) / 1e9);

		assert_gate(path, time, "max>10ms", ms > 10 ? 3 : 0);
	}
}

static void a_gap_in_perfs_text_is_no_pass(G_GNUC_UNUSED void **state)
{
	static const char *const rows[] = {
		"x 0 [000] 1.000000: sched:sched_switch: prev_comm=x prev_pid=0 prev_prio=120 "
		"prev_state=R ==> next_comm=app next_pid=7 next_prio=120",
		"app 7 [000] 1.001000: ftrace:print: tracing_mark_write: " BEGIN,
		"app 7 [000] 1.002000: ftrace:print: tracing_mark_write: " END,
		"hog 9 [000] 1.502000: sched:sched_switch: prev_comm=hog prev_pid=9 prev_prio=120 "
		"prev_state=R ==> next_comm=app next_pid=7 next_prio=120",
		NULL
	};
	g_autofree char *text = g_strjoinv("\n", (char **)rows);
	g_autofree char *path = g_build_filename(scratch_folder(), "perf.txt", NULL);
	g_autofree char *whole = g_strconcat(text, "\n", NULL);

	assert_true(g_file_set_contents(path, whole, -1, NULL));
	assert_gate(path, "--span request", "max>10ms", 3);
	assert_gate(path, "--span request", "max>1s", 0);
}

static void with_no_checkpoints_every_thread_is_judged(G_GNUC_UNUSED void **state)
{
	struct script script = script_start();

	script_mark(&script, START, 10);
	script_event(&script, "sched_process_fork: comm=app pid=7 child_comm=app child_pid=8");
	script_event(&script, "sched_wakeup_new: comm=app pid=8 prio=120 target_cpu=000");
	script_switch(&script, "S", 8, 1000);
	script_switch(&script, "R", 100, 40000);
	script_switch(&script, "S", 8, 1000);
	script_wake(&script, 7);
	script_switch(&script, "X", 7, 1000);

	g_autofree char *path = script_save(&script, "threads.txt");
	g_autoptr(outcome) ran =
		shell(CPFTRACE " report %s --json --fail-if 'runnable.max>10ms'", path);
	g_autoptr(json_t) report = json_loads(ran->out, 0, NULL);

	assert_status(ran, 1);
	assert_int_equal(number_at(report, "fail_if.0.tid"), 8);
	assert_int_equal(number_at(report, "fail_if.0.value_ns"), 40 * MS);
	assert_contains(text_at(report, "groups.0.verdict"), "--tid 8");
	assert_gate(path, "--tid 7", "runnable.max>10ms", 0);
	assert_gate(path, "", "runnable.max>50ms", 0);
}

static void worst_takes_a_longer_incomplete_interval(G_GNUC_UNUSED void **state)
{
	struct script script = script_start();

	script_repeat(&script, 5, BEGIN, 1000, END);
	script_mark(&script, BEGIN, 250000);
	g_string_append(script.text, "CPU:0 [LOST 9 EVENTS]\n");
	script_wake(&script, 100);
	script.us += 250000;
	script_mark(&script, END, 10);

	g_autofree char *path = script_save(&script, "lost.txt");
	g_autoptr(json_t) worst = report_of(path, "--interval worst");

	assert_int_equal(number_at(worst, "groups.0.intervals.0.index"), 5);
	assert_gate(path, "--interval worst", "max>10ms", 3);
}

/* 100 intervals, each with up to 2% of noise. The slow ones are spread among the others. */
static struct script two_modes(int slow_percent, uint64_t quick_us, uint64_t slow_us)
{
	struct script script = script_start();

	for (int i = 0; i < 100; i++) {
		script_mark(&script, BEGIN, quick_us + quick_us * (i % 5) / 200);
		if (i * 37 % 100 < slow_percent) {
			script_switch(&script, "R", 100, slow_us - quick_us);
			script_switch(&script, "R", 7, 0);
		}
		script_mark(&script, END, 100);
	}
	return script;
}

static char *save_modes(const char *name, int slow_percent, uint64_t quick_us, uint64_t slow_us)
{
	struct script script = two_modes(slow_percent, quick_us, slow_us);

	return script_save(&script, name);
}

static void two_modes_are_compared_with_each_other(G_GNUC_UNUSED void **state)
{
	static const int cases[][3] = { { 60, 1000, 50000 },
					{ 50, 100000, 190000 },
					{ 30, 100000, 190000 },
					{ 80, 100000, 190000 } };

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *path =
			save_modes("modes.txt", cases[i][0], cases[i][1], cases[i][2]);
		g_autoptr(json_t) report = report_of(path, "");

		assert_int_equal(number_at(report, "groups.0.slow.count"), cases[i][0]);
		assert_string_equal(text_at(report, "groups.0.slow.causes.0.comm"), "hog");
		assert_contains(text_at(report, "groups.0.verdict"), "two modes");
		assert_lacks(text_at(report, "groups.0.verdict"), "but up to");
	}
}

static void an_interval_far_above_the_upper_mode_is_told(G_GNUC_UNUSED void **state)
{
	g_autoptr(GString) marks = g_string_new("B|10|work 900000 E|10 1");

	for (int i = 0; i < 40; i++)
		g_string_append_printf(marks, " B|10|work %d E|10 1", i % 5 ? 4000 : 1000);

	g_autoptr(json_t) report = report_of(script_save_marks(marks->str, 1), "");

	assert_contains(
		text_at(report, "groups.0.verdict"),
		"33 of 41 intervals were slow, at about 4.000 ms but up to 900.000 ms, and");
}

static json_t *diff_of(const char *old, const char *new)
{
	g_autoptr(json_t) diff = shell_json(CPFTRACE " diff %s %s --json", old, new);

	return json_incref(json_at(diff, "groups.0"));
}

static void diff_compares_the_slow_share(G_GNUC_UNUSED void **state)
{
	g_autofree char *few = save_modes("few.txt", 2, 1000, 50000);
	g_autofree char *many = save_modes("many.txt", 45, 1000, 50000);
	g_autoptr(json_t) worse = diff_of(few, many);
	g_autoptr(json_t) better = diff_of(many, few);
	g_autoptr(json_t) same = diff_of(many, many);

	assert_int_equal(number_at(worse, "old.slow"), 2);
	assert_int_equal(number_at(worse, "new.slow"), 45);
	assert_contains(text_at(worse, "verdict"), "got slower");
	assert_contains(text_at(worse, "verdict"), "from 2% to 45%");
	assert_contains(text_at(worse, "verdict"), "hog");
	assert_contains(text_at(better, "verdict"), "got faster");
	assert_contains(text_at(same, "verdict"), "moved by less");
}

static void diff_clears_no_run_that_hangs_or_is_partial(G_GNUC_UNUSED void **state)
{
	g_autofree char *whole = save_modes("whole.txt", 0, 1000, 0);

	for (int fault = 0; fault < 3; fault++) {
		struct script script = two_modes(0, 1000, 0);

		if (fault == 0)
			script_mark(&script, BEGIN, 3000000);
		else if (fault == 1)
			g_string_append(script.text, "CPU:0 [LOST 9 EVENTS]\n");
		else
			g_string_prepend(script.text,
					 "# entries-in-buffer/entries-written: 900/900   #P:1\n");

		g_autofree char *faulty = script_save(&script, "faulty.txt");
		g_autoptr(json_t) after = diff_of(whole, faulty);
		g_autoptr(json_t) before = diff_of(faulty, whole);

		assert_lacks(text_at(after, "verdict"), "moved by less");
		assert_lacks(text_at(before, "verdict"), "moved by less");
		assert_int_equal(number_at(after, "new.open"), !fault);
		assert_int_equal(json_is_true(json_at(after, "new.partial")), !!fault);
		assert_contains(text_at(after, "verdict"),
				fault ? "new run may lack" : "3000.000 ms");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_hang_is_named_explained_and_fails),
		cmocka_unit_test(a_hang_is_in_every_output),
		cmocka_unit_test(every_statistic_counts_an_open_interval),
		cmocka_unit_test(the_only_interval_can_hang),
		cmocka_unit_test(a_short_open_interval_is_only_unfinished),
		cmocka_unit_test(a_short_open_interval_undoes_no_breach),
		cmocka_unit_test(the_way_back_is_not_judged),
		cmocka_unit_test(a_later_group_leads_and_fails),
		cmocka_unit_test(a_slow_detour_leads_and_fails),
		cmocka_unit_test(a_detour_of_short_steps_is_no_pass),
		cmocka_unit_test(a_hang_on_a_new_detour_is_no_pass),
		cmocka_unit_test(a_hang_that_outlasts_the_selected_time_is_no_pass),
		cmocka_unit_test(a_gap_in_perfs_text_is_no_pass),
		cmocka_unit_test(with_no_checkpoints_every_thread_is_judged),
		cmocka_unit_test(worst_takes_a_longer_incomplete_interval),
		cmocka_unit_test(two_modes_are_compared_with_each_other),
		cmocka_unit_test(an_interval_far_above_the_upper_mode_is_told),
		cmocka_unit_test(diff_compares_the_slow_share),
		cmocka_unit_test(diff_clears_no_run_that_hangs_or_is_partial),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
