/* Attaching to running processes, and namespaces. */
#include "tests/support/live.h"

#include <signal.h>
#include <unistd.h>

#define CONTAINER "unshare --pid --fork --kill-child --mount-proc "

static void order(struct job *actor, const char *line)
{
	job_tell(actor, line);
	job_await(actor, "done");
}

static struct job *attach(const char *trace, GPid pid)
{
	struct job *recorder = job_start(CPFTRACE " record -o %s -p %d", trace, pid);

	job_await(recorder, "recording; ");
	return recorder;
}

static void assert_intervals(const char *trace, int count)
{
	g_autoptr(json_t) report = report_on(trace, "");

	assert_int_equal(number_at(report, "groups.0.count"), count);
}

static void attach_sees_the_target_alone_and_detach_leaves_it_running(G_GNUC_UNUSED void **state)
{
	need_tracing();

	const char *trace = scratch_trace();
	g_autoptr(job) target = job_start(ACTOR);
	g_autoptr(job) other = job_start(ACTOR);

	order(target, "quick 100");

	g_autoptr(job) recorder = attach(trace, target->pid);

	order(target, "quick 3");
	order(other, "quick 50");
	order(target, "thread 1");
	kill(recorder->pid, SIGINT);
	assert_int_equal(job_finish(recorder), 0);
	order(target, "quick 1");
	assert_int_equal(job_finish(target), 0);
	assert_intervals(trace, 4);
}

static void a_target_in_other_namespaces_is_recorded_to_its_exit(G_GNUC_UNUSED void **state)
{
	need_tracing();

	const char *trace = scratch_trace();
	g_autoptr(job) container = job_start(CONTAINER ACTOR);

	order(container, "quick 1");

	g_autoptr(outcome) child =
		shell("grep -ls '^PPid:.%d$' /proc/[0-9]*/status | cut -d/ -f3", container->pid);
	g_autoptr(job) recorder = attach(trace, g_ascii_strtoll(child->out, NULL, 10));

	order(container, "quick 5");
	assert_int_equal(job_finish(container), 0);
	assert_int_equal(job_finish(recorder), 0);
	assert_intervals(trace, 5);
}

static void the_whole_machine_is_recorded_for_a_duration(G_GNUC_UNUSED void **state)
{
	need_tracing();

	const char *trace = scratch_trace();
	g_autoptr(outcome) outcome = shell(CPFTRACE " record -a --duration 50ms -o %s", trace);

	assert_status(outcome, 0);

	g_autoptr(facts) facts = facts_of(trace);

	assert_true(facts->events > 0);
	assert_int_equal(facts->cpus->len, sysconf(_SC_NPROCESSORS_ONLN));
}

static void a_command_outlives_the_duration_unharmed(G_GNUC_UNUSED void **state)
{
	need_tracing();

	g_autoptr(job) job =
		job_start(CPFTRACE " record --duration 10ms -o %s -- " ACTOR, scratch_trace());

	job_await(job, "waiting for the command");
	order(job, "quick 1");
	job_tell(job, "no-such-order 0");
	assert_int_equal(job_finish(job), 2);
}

static void a_missing_process_is_named(G_GNUC_UNUSED void **state)
{
	need_tracing();

	g_autoptr(outcome) outcome = shell(CPFTRACE " record -o %s -p 2000000000", scratch_trace());

	assert_status(outcome, 125);
	assert_contains(outcome->err, "cannot attach to 2000000000: No such process");
}

/* The second instance, which --syscalls uses, must be given the host's number for the command. */
static void
inside_a_container_a_command_is_recorded_but_attach_is_refused(G_GNUC_UNUSED void **state)
{
	need_tracing();

	const char *trace = scratch_trace();
	g_autoptr(json_t) truth = shell_json(
		CONTAINER CPFTRACE " record --syscalls -o %s -- " ACTOR " sleep 1", trace);
	g_autoptr(json_t) report = report_on(trace, "");
	g_autoptr(facts) facts = facts_of(trace);
	g_autoptr(outcome) calls = shell(CPFTRACE " syscalls %s", trace);
	g_autoptr(outcome) attached = shell(CONTAINER CPFTRACE " record -o %s -p 1", trace);

	assert_int_equal(facts->notes->target_tid, number_at(report, "groups.0.intervals.0.tid"));
	assert_int_not_equal(facts->notes->target_tid, number_at(truth, "tid"));
	assert_int_equal(facts->notes->tasks->len, 0);
	assert_contains(calls->out, "nanosleep");
	assert_status(attached, 125);
	assert_contains(attached->err, "host's pid namespace");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(attach_sees_the_target_alone_and_detach_leaves_it_running),
		cmocka_unit_test(a_target_in_other_namespaces_is_recorded_to_its_exit),
		cmocka_unit_test(the_whole_machine_is_recorded_for_a_duration),
		cmocka_unit_test(a_command_outlives_the_duration_unharmed),
		cmocka_unit_test(a_missing_process_is_named),
		cmocka_unit_test(inside_a_container_a_command_is_recorded_but_attach_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
