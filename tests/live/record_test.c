/* What a recording holds. */
#include "tests/support/live.h"

#include <sched.h>
#include <signal.h>

static void the_competitor_is_named_and_running_time_is_the_threads_own(G_GNUC_UNUSED void **state)
{
	need_tracing();

	const char *trace = scratch_trace();
	g_autoptr(json_t) truth =
		shell_json(CPFTRACE " record -o %s -- " ACTOR " compete 300", trace);
	g_autoptr(json_t) report = report_on(trace, "");
	int64_t cpu_ns = number_at(truth, "cpu_ns");

	assert_int_equal(number_at(report, "groups.0.intervals.0.tid"), number_at(truth, "tid"));
	assert_in_range(number_at(report, "groups.0.state_ns.running"), cpu_ns * 98 / 100,
			cpu_ns * 102 / 100);
	assert_true(time_of(json_at(report, "groups.0.delayed_by"), "competitor") > cpu_ns / 2);
	assert_string_equal(text_at(report, "trace.clock"), "mono");
}

static void trace_cmd_reads_the_same_events_without_a_warning(G_GNUC_UNUSED void **state)
{
	need_tracing();

	const char *trace = scratch_trace();
	g_autoptr(json_t) truth =
		shell_json(CPFTRACE " record -b 16M -o %s -- " ACTOR " quick 30000", trace);
	g_autoptr(outcome) counted = shell(
		"trace-cmd report -N -i %s | grep -c 'tracing_mark_write: checkpoint[12]$'", trace);
	g_autoptr(json_t) report = report_on(trace, "");

	assert_string_equal(text_at(truth, "done"), "quick");
	assert_string_equal(counted->out, "60000\n");
	assert_string_equal(counted->err, "");
	assert_int_equal(number_at(report, "groups.0.count"), 30000);
}

static void sample_scripts_write_markers_by_descriptor_and_path(G_GNUC_UNUSED void **state)
{
	static const char *const commands[] = {
		"sh samples/checkpoints.sh",
		"/usr/bin/python3 samples/checkpoints.py",
		(BUILD_DIR "/samples/demo"),
		"sh -c 'for n in 1 2; do echo checkpoint$n >&$CPFTRACE_FD; done'",
		("-u nobody -- sh -c 'eval \"exec $CPFTRACE_FD>&-\"; "
		 "for n in 1 2; do echo checkpoint$n >$CPFTRACE_MARKER; done'"),
	};

	need_tracing();
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		g_autoptr(json_t) report = shell_json(
			CPFTRACE " run --json --from checkpoint1 --to checkpoint2 -o %s %s",
			scratch_trace(), commands[i]);

		assert_int_equal(number_at(report, "groups.0.count"), 1);
	}
}

static char *events_with(const char *options, const char *orders)
{
	const char *trace = scratch_trace();
	g_autoptr(outcome) outcome =
		shell(CPFTRACE " record -o %s %s -- " ACTOR " %s && trace-cmd report -N -i %s",
		      trace, options, orders, trace);

	assert_status(outcome, 0);
	return g_steal_pointer(&outcome->out);
}

static void options_choose_the_events(G_GNUC_UNUSED void **state)
{
	need_tracing();

	g_autofree char *usual = events_with("", "thread 20 sleep 1");
	g_autofree char *minimal = events_with("--minimal", "thread 20 sleep 1");
	g_autofree char *more = events_with("--faults -e 'timer:hrtimer_st*'", "touch 9 sleep 1");

	assert_contains(usual, " sched_wakeup: ");
	assert_contains(usual, " softirq_entry: ");
	assert_lacks(usual, " page_fault_kernel: ");
	assert_lacks(minimal, " page_fault_user: ");
	assert_contains(minimal, " sched_waking: ");
	assert_contains(minimal, " task_newtask: ");
	assert_contains(minimal, " sched_process_exec: ");
	assert_lacks(minimal, "_entry: ");
	assert_contains(more, " page_fault_user: ");
	assert_contains(more, " hrtimer_start: ");
}

static void an_unknown_event_is_refused_before_the_command_runs(G_GNUC_UNUSED void **state)
{
	need_tracing();

	g_autoptr(outcome) outcome =
		shell(CPFTRACE " record -o %s -e sched:nonsense -- echo ran", scratch_trace());

	assert_status(outcome, 125);
	assert_contains(outcome->err, "no event 'sched:nonsense'");
	assert_string_equal(outcome->out, "");
}

/* Reading this file has every CPU run refresh_vm_stats from a workqueue. */
static void work_functions_are_named(G_GNUC_UNUSED void **state)
{
	need_tracing();

	const char *trace = scratch_trace();
	g_autoptr(outcome) outcome =
		shell(CPFTRACE " record -o %s -e workqueue -- cat /proc/sys/vm/stat_refresh && "
			       "trace-cmd report -i %s | grep workqueue_execute_start",
		      trace, trace);

	assert_contains(outcome->out, "function refresh_vm_stats");
}

static void the_notes_describe_the_recording(G_GNUC_UNUSED void **state)
{
	need_tracing();

	const char *trace = scratch_trace();
	g_autoptr(json_t) truth =
		shell_json(CPFTRACE " record -o %s --span frame -- " ACTOR " sleep 300", trace);
	g_autoptr(facts) facts = facts_of(trace);
	const struct notes *notes = facts->notes;
	size_t kernel_threads = 0;

	assert_string_equal(notes->command, ACTOR);
	assert_string_equal(notes->span, "frame");
	assert_int_equal(notes->target_tid, number_at(truth, "tid"));
	assert_true(notes->steal_known);
	assert_true(notes->marker_cost_ns > 0);
	for (size_t i = 0; i < notes->tasks->len; i++) {
		const struct task_note *task = &g_array_index(notes->tasks, struct task_note, i);

		kernel_threads += task->kernel_thread;
		if (task->tid == notes->target_tid)
			assert_true(!task->kernel_thread && task->cgroup &&
				    task->tgid == task->tid);
	}

	/* The exec frees memory through RCU, whose kernel thread runs well within the sleep. */
	assert_in_range(kernel_threads, 1, notes->tasks->len - 2);
}

static void a_loss_is_reported_with_its_remedy(G_GNUC_UNUSED void **state)
{
	need_tracing();

	const char *trace = scratch_trace();
	g_autoptr(job) job = job_start(CPFTRACE " record -b 64 -o %s -- " ACTOR, trace);

	job_tell(job, "quick 1");
	job_await(job, "done");
	job_tell_stopped(job, "quick 50000", "done");
	assert_int_equal(job_finish(job), 0);
	assert_contains(job->said->str, "events were lost");
	assert_contains(job->said->str, "-b 8M");

	g_autoptr(facts) facts = facts_of(trace);

	assert_true(facts->lost_events > 0);
}

static void two_recordings_at_once_keep_their_checkpoints_apart(G_GNUC_UNUSED void **state)
{
	need_tracing();

	const char *outer = scratch_trace(), *inner = scratch_trace();
	g_autoptr(outcome) outcome =
		shell(CPFTRACE " record -o %s -- sh -c '" ACTOR " quick 2 && " CPFTRACE
			       " record -o %s -- " ACTOR " quick 3'",
		      outer, inner);

	assert_status(outcome, 0);

	g_autoptr(json_t) outer_report = report_on(outer, "");
	g_autoptr(json_t) inner_report = report_on(inner, "");

	assert_int_equal(number_at(outer_report, "groups.0.count"), 2);
	assert_int_equal(number_at(inner_report, "groups.0.count"), 3);
}

/* The command waits until the recorder's named thread may no longer run on its CPU. */
static void draining_moves_off_a_pinned_workload(G_GNUC_UNUSED void **state)
{
	need_tracing();
	if (g_get_num_processors() < 2)
		skip();

	int cpu = sched_getcpu();
	g_autoptr(outcome) outcome = shell(
		CPFTRACE " record -o %s -- taskset -c %d sh -c 'for try in $(seq 300); do "
			 "status=$(grep -l cpftrace-drain /proc/$PPID/task/*/status | head -1); "
			 "mask=$(sed -n \"s/,//g; s/^Cpus_allowed:.//p\" $status); "
			 "[ $((0x$mask >> %d & 1)) = 0 ] && exit; sleep 0.1; done; false'",
		scratch_trace(), cpu, cpu);

	assert_status(outcome, 0);
}

static void run_gives_the_reports_status_and_can_keep_it_apart(G_GNUC_UNUSED void **state)
{
	need_tracing();

	const char *trace = scratch_trace();
	g_autoptr(outcome) over = shell(
		CPFTRACE " run -o %s --report-file %s.txt --fail-if 'max>1ms' -- " ACTOR " sleep 5",
		trace, trace);
	g_autoptr(outcome) report = shell("cat %s.txt", trace);
	g_autoptr(outcome) failed = shell(CPFTRACE " run -o %s -- sh -c 'exit 7'", trace);

	assert_status(over, 1);
	assert_lacks(over->out, "checkpoint1");
	assert_contains(report->out, "checkpoint1 → checkpoint2 took");
	assert_status(failed, 7);
	assert_contains(failed->out, "running");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_competitor_is_named_and_running_time_is_the_threads_own),
		cmocka_unit_test(trace_cmd_reads_the_same_events_without_a_warning),
		cmocka_unit_test(sample_scripts_write_markers_by_descriptor_and_path),
		cmocka_unit_test(options_choose_the_events),
		cmocka_unit_test(an_unknown_event_is_refused_before_the_command_runs),
		cmocka_unit_test(work_functions_are_named),
		cmocka_unit_test(the_notes_describe_the_recording),
		cmocka_unit_test(a_loss_is_reported_with_its_remedy),
		cmocka_unit_test(two_recordings_at_once_keep_their_checkpoints_apart),
		cmocka_unit_test(draining_moves_off_a_pinned_workload),
		cmocka_unit_test(run_gives_the_reports_status_and_can_keep_it_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
