/* `run --unprivileged`, as user nobody if the test has the right to become it. */
#include "tests/support/test.h"

#include <string.h>
#include <unistd.h>

#define RUN "./cpftrace run --unprivileged --json --intervals all --report-file report.json "
#define NO_PERF "./unprivileged_no_perf "

static const char *folder(void)
{
	static const char *path;

	if (!path)
		path = scratch_folder();
	return path;
}

/* The user "nobody" may be unable to reach the build folder. */
static int copy_programs(G_GNUC_UNUSED void **state)
{
	g_autoptr(outcome) copied =
		shell("cd " BUILD_DIR " && cp cpftrace samples/crowded/crowded "
		      "tests/live/unprivileged_workload tests/live/unprivileged_no_perf '%s'",
		      folder());

	return copied->status;
}

/* `setup` goes in front, and runs with the test's own rights. */
static struct outcome *as_nobody(const char *setup, const char *command)
{
	return shell("cd '%s' && rm -f trace.dat* report.json && %s %s %s", folder(), setup,
		     geteuid() ? "" : "setpriv --reuid 65534 --regid 65534 --clear-groups",
		     command);
}

static json_t *saved_report(void)
{
	return shell_json("cat '%s/report.json'", folder());
}

static json_t *report_of(const char *setup, const char *command)
{
	g_autoptr(outcome) run = as_nobody(setup, command);

	assert_status(run, 0);
	return saved_report();
}

/* The element whose member has the value, which is given as JSON; NULL if there is none. */
static json_t *find(json_t *array, const char *member, json_t *value)
{
	g_autoptr(json_t) wanted = value;

	for (size_t i = 0; i < json_array_size(array); i++)
		if (json_equal(json_object_get(json_array_get(array, i), member), wanted))
			return json_array_get(array, i);
	return NULL;
}

static json_t *warning(json_t *report, const char *code)
{
	return find(json_at(report, "warnings"), "code", json_string(code));
}

static json_t *check_crowded(const char *command)
{
	g_autoptr(outcome) run = as_nobody("", command);

	assert_status(run, 0);

	g_autoptr(json_t) truth = json_loads(run->out, 0, NULL);
	json_t *report = saved_report(), *group = json_at(report, "groups.0");
	json_t *hog = find(json_at(group, "estimate.suspects"), "tid",
			   json_integer(number_at(truth, "hog")));
	int64_t cpu_ns = number_at(truth, "cpu_ns");

	assert_int_equal(number_at(group, "count"), 5);
	assert_in_range(number_at(group, "state_ns.running"), cpu_ns, cpu_ns + cpu_ns / 50);
	assert_true(number_at(group, "state_ns.runnable") > cpu_ns / 2);
	assert_true(number_at(group, "estimate.asleep_ns") > 0);
	assert_false(json_is_true(json_at(group, "estimate.approximate")));
	assert_non_null(hog);
	assert_string_equal(text_at(hog, "comm"), "hog (x) 1");
	assert_true(number_at(hog, "same_cpu_ns") > cpu_ns / 10);
	assert_string_equal(text_at(group, "intervals.0.comm"), "crowded");
	return report;
}

static void
without_perf_the_budget_holds_and_the_competitor_is_a_suspect(G_GNUC_UNUSED void **state)
{
	g_autoptr(json_t) report = check_crowded(NO_PERF RUN "-- ./crowded");
	g_autoptr(outcome) timeline = shell(CPFTRACE " timeline '%s/trace.dat'", folder());

	assert_false(json_is_true(json_at(report, "estimate.own_switches")));
	assert_true(json_is_null(json_at(report, "groups.0.intervals.0.estimate.timeline")));
	assert_status(timeline, 2);
	assert_contains(timeline->err, "perf_event_open");
}

static int64_t time_in(json_t *slices, const char *kind)
{
	int64_t ns = 0;

	for (size_t i = 0; i < json_array_size(slices); i++) {
		json_t *slice = json_array_get(slices, i);

		if (!strcmp(text_at(slice, "kind"), kind))
			ns += number_at(slice, "end_ns") - number_at(slice, "start_ns");
	}
	return ns;
}

static void with_perf_the_thread_has_a_timeline(G_GNUC_UNUSED void **state)
{
	g_autoptr(json_t) report = check_crowded(RUN "-- ./crowded");
	json_t *interval = json_at(report, "groups.0.intervals.0");
	json_t *slices = json_at(interval, "estimate.timeline");

	if (!json_is_true(json_at(report, "estimate.own_switches")))
		skip();
	assert_true(time_in(slices, "running") > number_at(interval, "state_ns.running") * 9 / 10);
	assert_true(time_in(slices, "runnable") > number_at(interval, "state_ns.runnable") / 4);
	assert_true(time_in(slices, "asleep") > 9000000);
}

static void check_naps(json_t *report, int count)
{
	assert_string_equal(text_at(report, "groups.0.from"), "nap");
	assert_int_equal(number_at(report, "groups.0.count"), count);
	assert_true(number_at(report, "groups.0.estimate.asleep_ns") > count * 15000000);
	assert_null(warning(report, "approximate_checkpoints"));
	assert_null(warning(report, "chain_breaks"));
}

static void each_thread_has_its_own_spans(G_GNUC_UNUSED void **state)
{
	g_autoptr(json_t) report = report_of("", RUN "-- ./unprivileged_workload threads");

	check_naps(report, 3);
	assert_int_not_equal(number_at(report, "groups.0.intervals.0.tid"),
			     number_at(report, "groups.0.intervals.1.tid"));
}

static void
a_program_that_closes_its_descriptors_keeps_exact_checkpoints(G_GNUC_UNUSED void **state)
{
	g_autoptr(json_t) report = report_of("", RUN "-- ./unprivileged_workload closed");

	check_naps(report, 1);
}

static void threads_in_a_nested_pid_namespace_get_the_tids_of_ours(G_GNUC_UNUSED void **state)
{
	g_autoptr(outcome) allowed = shell("unshare -pf true");

	if (allowed->status)
		skip();

	g_autoptr(outcome) run = shell("cd '%s' && rm -f report.json && " RUN
				       "-- unshare -pf ./unprivileged_workload threads",
				       folder());
	g_autoptr(json_t) report = saved_report();

	assert_status(run, 0);
	check_naps(report, 3);
	assert_true(g_str_has_prefix(text_at(report, "groups.0.intervals.0.comm"), "unpriv"));
}

static void plain_lines_are_approximate(G_GNUC_UNUSED void **state)
{
	static const char *const targets[] = { "&$CPFTRACE_FD", "$CPFTRACE_MARKER" };

	for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
		g_autofree char *command = g_strdup_printf(
			RUN "-- sh -c 'printf \"\\n a \\r\\n\" >%s; sleep 0.3; printf b >%s'",
			targets[i], targets[i]);
		g_autoptr(json_t) report = report_of("", command);
		json_t *group = json_at(report, "groups.0");

		assert_string_equal(text_at(group, "from"), "a");
		assert_string_equal(text_at(group, "to"), "b");
		assert_true(json_is_true(json_at(group, "estimate.approximate")));
		assert_true(number_at(group, "wall_ns.max") +
				    number_at(group, "estimate.slack_ns") >=
			    300000000);
		assert_int_equal(number_at(warning(report, "approximate_checkpoints"), "count"), 2);
	}
}

static void a_full_socket_neither_blocks_nor_goes_unnoticed(G_GNUC_UNUSED void **state)
{
	static const char *const programs[] = { "flood", "flood-and-go-on", "flood-after-others" };

	for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
		g_autofree char *command = g_strconcat(
			"./cpftrace run --unprivileged --json --report-file report.json "
			"--fail-if 'max>1h' -- ./unprivileged_workload ",
			programs[i], NULL);
		g_autoptr(outcome) run = as_nobody("", command);

		assert_status(run, 3);

		g_autoptr(json_t) report = saved_report();

		assert_non_null(warning(report, "dropped_checkpoints"));
		if (i) {
			assert_true(number_at(report, "groups.0.incomplete") > 0);
			assert_true(number_at(report, "trace.lost_events") +
					    number_at(report, "trace.events") >=
				    30000);
		}
	}
}

static void a_program_outlives_its_recorder(G_GNUC_UNUSED void **state)
{
	g_autoptr(outcome) run = as_nobody("", RUN "-- ./unprivileged_workload orphan");

	assert_string_equal(run->out, "survived\n");
}

static void without_checkpoints_the_interval_is_the_commands_life(G_GNUC_UNUSED void **state)
{
	g_autoptr(json_t) report = report_of("", RUN "-- sleep 0.2");

	assert_string_equal(text_at(report, "groups.0.to"), "exit");
	assert_string_equal(text_at(report, "groups.0.intervals.0.comm"), "sleep");
	assert_true(number_at(report, "groups.0.wall_ns.max") >= 200000000);
}

static void the_commands_status_passes_through(G_GNUC_UNUSED void **state)
{
	g_autoptr(outcome) failed =
		as_nobody("", "./cpftrace record --unprivileged sh -c 'exit 7'");
	g_autoptr(outcome) missing = as_nobody("", "./cpftrace record --unprivileged ./nothing");

	assert_status(failed, 7);
	assert_contains(failed->err, "saved trace.dat");
	assert_status(missing, 127);
}

static void without_tracefs_the_error_suggests_unprivileged(G_GNUC_UNUSED void **state)
{
	g_autoptr(outcome) run = as_nobody("", "./cpftrace run -- true");

	if (!run->status)
		skip();
	assert_status(run, 125);
	assert_contains(run->err, "--unprivileged");
}

static void hidepid_is_reported_and_own_tasks_are_still_seen(G_GNUC_UNUSED void **state)
{
	/* A kernel that accepts this option keeps it per mount, so no other /proc changes. */
	static const char *const levels[] = { "noaccess", "invisible" };
	g_autoptr(outcome) allowed =
		shell("unshare -m mount -t proc -o hidepid=noaccess proc /proc");

	if (allowed->status)
		skip();
	for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
		g_autofree char *setup = g_strdup_printf(
			"unshare -m sh -c 'mount -t proc -o hidepid=%s proc /proc && \"$@\"' sh",
			levels[i]);
		g_autoptr(json_t) report = report_of(setup, RUN "-- ./crowded");

		assert_non_null(warning(report, "hidden_tasks"));
		assert_non_null(find(json_at(report, "groups.0.estimate.suspects"), "comm",
				     json_string("hog (x) 1")));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(without_perf_the_budget_holds_and_the_competitor_is_a_suspect),
		cmocka_unit_test(with_perf_the_thread_has_a_timeline),
		cmocka_unit_test(each_thread_has_its_own_spans),
		cmocka_unit_test(a_program_that_closes_its_descriptors_keeps_exact_checkpoints),
		cmocka_unit_test(threads_in_a_nested_pid_namespace_get_the_tids_of_ours),
		cmocka_unit_test(plain_lines_are_approximate),
		cmocka_unit_test(a_full_socket_neither_blocks_nor_goes_unnoticed),
		cmocka_unit_test(a_program_outlives_its_recorder),
		cmocka_unit_test(without_checkpoints_the_interval_is_the_commands_life),
		cmocka_unit_test(the_commands_status_passes_through),
		cmocka_unit_test(without_tracefs_the_error_suggests_unprivileged),
		cmocka_unit_test(hidepid_is_reported_and_own_tasks_are_still_seen),
	};

	return cmocka_run_group_tests(tests, copy_programs, NULL);
}
