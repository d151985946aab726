/* What the verbs say of intervals that overlap, have ids, leak, or start in the middle of a loop.
 */
#include "tests/support/script.h"
#include "tests/support/test.h"

#define EVENT_LOOP "begin 1000 begin 1000 end 5000 end 100"

static const char *const verbs[] = {
	"report", "report --csv",	   "timeline",		"events",
	"system", "export -f ftrace -o -", "export -f csv -o -"
};

static void overlapping_intervals_get_no_figure_and_no_pass(G_GNUC_UNUSED void **state)
{
	static const char *const selectors[] = { "", "--from begin --to end", "--from begin" };
	const char *trace = script_save_marks(EVENT_LOOP, 50);

	for (size_t i = 0; i < G_N_ELEMENTS(selectors); i++) {
		g_autoptr(json_t) json =
			shell_json(CPFTRACE " report %s %s --json", trace, selectors[i]);
		g_autoptr(outcome) gated =
			shell(CPFTRACE " report %s %s --fail-if 'max>1s'", trace, selectors[i]);

		assert_int_equal(json_array_size(json_at(json, "groups")), 0);
		assert_string_equal(text_at(json, "warnings.0.code"), "overlapping_intervals");
		assert_int_equal(number_at(json, "warnings.0.count"), 100);
		assert_status(gated, 3);
		assert_true(g_str_has_prefix(gated->out, "The intervals of begin → end overlap"));
		assert_contains(gated->out, "--from-id");
	}
	for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
		g_autoptr(outcome) ran = shell(CPFTRACE " %s -i %s", verbs[i], trace);

		assert_status(ran, 0);
		assert_contains(ran->err, "overlap");
		assert_lacks(ran->out, "begin -> end");
	}
}

static void diff_says_why_overlap_leaves_nothing_to_compare(G_GNUC_UNUSED void **state)
{
	const char *trace = script_save_marks(EVENT_LOOP, 5);
	g_autoptr(outcome) ran = shell(CPFTRACE " diff %s %s", trace, trace);

	assert_status(ran, 0);
	assert_contains(ran->out, "In both, intervals overlap");
}

static void a_text_cut_remembers_the_overlap(G_GNUC_UNUSED void **state)
{
	const char *trace = script_save_marks("a 1000 a 1000 b 1000 a 1000 b 1000 b 1000", 3);
	g_autofree char *cut = g_build_filename(scratch_folder(), "cut.txt", NULL);
	g_autoptr(outcome) ran =
		shell(CPFTRACE " export -f ftrace %s --time 1.0025,1.0045 -o %s && " CPFTRACE
			       " report %s --fail-if 'max>1s'",
		      trace, cut, cut);

	assert_status(ran, 3);
	assert_contains(ran->out, "The intervals of a → b overlap");
}

static void two_loops_in_a_row_keep_their_figures(G_GNUC_UNUSED void **state)
{
	const char *trace = script_save_marks(
		"a 1 a 1 a 1 a 1 a 1 a 1 a 1 a 9 b 2 b 2 b 2 b 2 b 2 b 2 b 2 b", 1);
	g_autoptr(json_t) json = shell_json(CPFTRACE " report %s --json", trace);
	g_autoptr(outcome) both = shell(CPFTRACE " report %s --fail-if 'max>1s'", trace);
	g_autoptr(outcome) one =
		shell(CPFTRACE " report %s --from a --to a --fail-if 'max>1s'", trace);

	assert_int_equal(json_array_size(json_at(json, "groups")), 2);
	assert_int_equal(number_at(json, "groups.0.wall_ns.total"), 7000);
	assert_int_equal(number_at(json, "groups.1.wall_ns.total"), 14000);
	assert_contains(text_at(json, "groups.1.verdict"), "--from a --to a");
	assert_status(both, 3);
	assert_status(one, 0);
}

static void a_skipped_end_keeps_the_other_figures(G_GNUC_UNUSED void **state)
{
	const char *trace = script_save_marks("a 1000 b 10 a 1000 b 10 a 50 a 9000 b 10", 10);
	g_autoptr(json_t) json = shell_json(CPFTRACE " report %s --from a --to b --json", trace);
	static const struct {
		const char *gate;
		int status;
	} gates[] = { { "max>10ms", 3 },	 { "max>5ms", 1 },   { "max>500us", 1 },
		      { "runnable.max>5ms", 3 }, { "p90>500us", 1 }, { "p10>500us", 3 },
		      { "mean>100us", 1 },	 { "mean>900us", 3 } };

	assert_int_equal(number_at(json, "groups.0.count"), 20);
	assert_int_equal(number_at(json, "groups.0.wall_ns.max"), 1000000);
	assert_contains(text_at(json, "groups.0.verdict"), "at least 9.000 ms");
	for (size_t i = 0; i < G_N_ELEMENTS(gates); i++) {
		g_autoptr(outcome) gated = shell(
			CPFTRACE " report %s --from a --to b --fail-if '%s'", trace, gates[i].gate);

		assert_status(gated, gates[i].status);
	}
}

static void ids_give_each_request_its_own_time(G_GNUC_UNUSED void **state)
{
	const char *trace = script_save_marks("a#0 1000 a#18446744073709551615 1000 b#0 5000 "
					      "b#18446744073709551615 100",
					      20);
	g_autoptr(json_t) json = shell_json(
		CPFTRACE " report %s --from a --to b --json --intervals all --fail-if 'max>7ms'",
		trace);

	assert_int_equal(number_at(json, "groups.0.count"), 40);
	assert_int_equal(number_at(json, "groups.0.wall_ns.min"), 2000000);
	assert_int_equal(number_at(json, "groups.0.wall_ns.max"), 6000000);
	assert_string_equal(text_at(json, "groups.0.intervals.0.id"), "0");
	assert_string_equal(text_at(json, "groups.0.intervals.1.id"), "18446744073709551615");
	assert_true(json_is_true(json_at(json, "groups.0.intervals.0.shared")));
	assert_contains(text_at(json, "groups.0.verdict"), "served other requests");
}

/* Thread 7 sleeps for 9 ms in request 1, while hog[100] runs. The hog then wakes it. */
static json_t *report_on_woken_request(bool shared)
{
	struct script script = script_start();

	script_event(&script, "cpf_point_a: (0x1000) id=1");
	if (shared)
		script_event(&script, "cpf_point_a: (0x1000) id=2");
	script_switch(&script, "S", 100, 9000);
	script_wake(&script, 7);
	script_switch(&script, "S", 7, 10);
	script_event(&script, "cpf_point_b: (0x1000) id=1");

	g_autofree char *trace = script_save(&script, "woken.txt");

	return shell_json(CPFTRACE " report %s --from a --to b --json", trace);
}

static void a_shared_thread_is_suspended_for_its_last_waker(G_GNUC_UNUSED void **state)
{
	g_autoptr(json_t) alone = report_on_woken_request(false);
	g_autoptr(json_t) shared = report_on_woken_request(true);

	assert_string_equal(text_at(alone, "groups.0.intervals.0.causes.0.comm"), "hog");
	assert_string_equal(text_at(shared, "groups.0.intervals.0.causes.0.mechanism"),
			    "suspended");
	assert_string_equal(text_at(shared, "groups.0.intervals.0.causes.0.comm"), "hog");
	assert_true(json_is_true(json_at(shared, "groups.0.intervals.0.critical_path")));
	assert_true(json_is_false(json_at(alone, "groups.0.intervals.0.critical_path")));
}

static void a_loop_entered_in_the_middle_is_judged_both_ways(G_GNUC_UNUSED void **state)
{
	const char *trace =
		script_save_marks("b 100 a 1000 b 100 a 1000 b 100 a 1000 b 100 a 20000", 10);
	g_autoptr(outcome) gated = shell(CPFTRACE " report %s --fail-if 'max>5ms'", trace);
	g_autoptr(json_t) json = shell_json(CPFTRACE " report %s --json", trace);

	assert_status(gated, 1);
	assert_contains(gated->err, "a → b");
	assert_contains(text_at(json, "groups.1.verdict"), "were slow");
	assert_contains(text_at(json, "groups.1.verdict"), "b → a took 0.100 ms at the median");
}

static void no_verb_refuses_a_trace_that_leaks_spans(G_GNUC_UNUSED void **state)
{
	const char *trace = script_save_marks("B|10|leak 1 B|10|work 20 E 1", 5000);
	g_autoptr(json_t) json =
		shell_json(CPFTRACE " report %s --span work --json --fail-if 'max>20us'", trace);
	g_autoptr(outcome) gated = shell(CPFTRACE " report %s --fail-if 'max>1s'", trace);

	assert_int_equal(number_at(json, "groups.0.count"), 5000);
	assert_int_equal(number_at(json, "groups.0.wall_ns.max"), 20000);
	assert_status(gated, 3);
	for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
		g_autoptr(outcome) ran = shell(CPFTRACE " %s -i %s >/dev/null", verbs[i], trace);

		assert_status(ran, 0);
		assert_contains(ran->err, "never ended ('leak')");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(overlapping_intervals_get_no_figure_and_no_pass),
		cmocka_unit_test(diff_says_why_overlap_leaves_nothing_to_compare),
		cmocka_unit_test(a_text_cut_remembers_the_overlap),
		cmocka_unit_test(two_loops_in_a_row_keep_their_figures),
		cmocka_unit_test(a_skipped_end_keeps_the_other_figures),
		cmocka_unit_test(ids_give_each_request_its_own_time),
		cmocka_unit_test(a_shared_thread_is_suspended_for_its_last_waker),
		cmocka_unit_test(a_loop_entered_in_the_middle_is_judged_both_ways),
		cmocka_unit_test(no_verb_refuses_a_trace_that_leaks_spans),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
