/* Scenarios that change the whole machine, so they run only in the guest. */
#include "tests/support/live.h"

#define ONLINE "/sys/devices/system/cpu/cpu%d/online"

static int refuse_outside_the_guest(G_GNUC_UNUSED void **state)
{
	return !g_file_test("/jobs", G_FILE_TEST_IS_REGULAR) ||
	       strcmp(g_get_host_name(), "guest") != 0;
}

static void cpus_come_and_go(G_GNUC_UNUSED void **state)
{
	const char *trace = scratch_trace();
	g_autoptr(outcome) outcome =
		shell("echo 0 >" ONLINE " && " CPFTRACE " record -o %s -- sh -ec 'echo 1 >" ONLINE
		      "; taskset -c 3 " ACTOR " work 20; echo 0 >" ONLINE "; echo 1 >" ONLINE
		      "; taskset -c 2 " ACTOR " work 20; echo 0 >" ONLINE "'; echo 1 >" ONLINE,
		      3, trace, 3, 2, 2, 2, 2);

	assert_status(outcome, 0);
	assert_contains(outcome->err, "saved");
	assert_lacks(outcome->err, "ended early");

	g_autoptr(json_t) report = report_on(trace, "");

	assert_int_equal(number_at(report, "groups.0.count"), 2);
	assert_true(number_at(report, "groups.0.state_ns.running") > 39000000);
}

static void a_quota_of_an_ancestor_is_noted_and_blames_no_task(G_GNUC_UNUSED void **state)
{
	const char *trace = scratch_trace();
	g_autoptr(outcome) outcome = shell(
		"cg=/sys/fs/cgroup; echo +cpu >$cg/cgroup.subtree_control && "
		"mkdir -p $cg/limited/inner && echo 10000 50000 >$cg/limited/cpu.max && " CPFTRACE
		" record -o %s -- sh -c \"echo 0 >$cg/limited/inner/cgroup.procs; exec " ACTOR
		" work 300\"",
		trace);

	assert_status(outcome, 0);

	g_autoptr(facts) facts = facts_of(trace);
	g_autoptr(json_t) report = report_on(trace, "");
	const struct notes *notes = facts->notes;

	assert_string_equal(notes->quota_cgroup, "/limited");
	assert_int_equal(notes->quota_end.quota_ns, 10000000);
	assert_int_equal(notes->quota_end.period_ns, 50000000);
	assert_true(notes->quota_end.throttled_count > notes->quota_start.throttled_count);
	assert_string_equal(text_at(report, "groups.0.intervals.0.causes.0.kind"), "idle_cpu");
}

/* The controller leaves cgroup v2 only some time after its last user there. */
static void a_quota_is_noted_on_cgroup_v1(G_GNUC_UNUSED void **state)
{
	const char *trace = scratch_trace();
	g_autoptr(outcome) outcome = shell(
		"echo -cpu >/sys/fs/cgroup/cgroup.subtree_control; cg=%s; for try in $(seq 30); do "
		"mount -t cgroup -o cpu none $cg && break; sleep 1; done; mkdir $cg/old && "
		"echo 20000 >$cg/old/cpu.cfs_quota_us && echo $$ >$cg/old/cgroup.procs && " CPFTRACE
		" record -o %s -- " ACTOR " work 200",
		scratch_folder(), trace);

	assert_status(outcome, 0);

	g_autoptr(facts) facts = facts_of(trace);
	const struct notes *notes = facts->notes;

	assert_string_equal(notes->quota_cgroup, "/old");
	assert_int_equal(notes->quota_end.quota_ns, 20000000);
	assert_int_equal(notes->quota_end.period_ns, 100000000);
	assert_true(notes->quota_end.throttled_ns > notes->quota_start.throttled_ns);
}

/* A new instance copies the top level's options. */
static void the_top_level_neither_matters_nor_changes(G_GNUC_UNUSED void **state)
{
	static const char show[] = "cat trace_options trace_clock set_event tracing_on "
				   "buffer_size_kb buffer_percent; ls instances";
	const char *trace = scratch_trace();
	g_autoptr(outcome) set = in_tracefs("for o in nomarkers nooverwrite hex nocontext-info; do "
					    "echo $o >trace_options; done");
	g_autoptr(outcome) before = in_tracefs(show);
	g_autoptr(outcome) recorded = shell(CPFTRACE " record -o %s -- " ACTOR " quick 3", trace);
	g_autoptr(outcome) after = in_tracefs(show);
	g_autoptr(json_t) report = report_on(trace, "");

	assert_status(set, 0);
	assert_status(recorded, 0);
	assert_string_equal(before->out, after->out);
	assert_int_equal(number_at(report, "groups.0.count"), 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cpus_come_and_go),
		cmocka_unit_test(a_quota_of_an_ancestor_is_noted_and_blames_no_task),
		cmocka_unit_test(a_quota_is_noted_on_cgroup_v1),
		cmocka_unit_test(the_top_level_neither_matters_nor_changes),
	};

	return cmocka_run_group_tests(tests, refuse_outside_the_guest, NULL);
}
