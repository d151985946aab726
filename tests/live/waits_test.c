/*
 * Records real programs with default flags. Other load on the machine can add causes, so the tests
 * look for the one that they plant.
 */
#include "tests/support/live.h"

#include "trace/objects.h"

#include <signal.h>
#include <string.h>

#define WAITS "tests/live/waits/"
#define PYTHON "/usr/bin/python3 "
#define MS INT64_C(1000000)

/* The largest cause with that mechanism. */
static json_t *cause_by(json_t *causes, const char *mechanism)
{
	json_t *cause;
	size_t i;

	json_array_foreach(causes, i, cause)
		if (!strcmp(text_at(cause, "mechanism"), mechanism))
			return cause;
	fail_msg("no cause is a %s wait in %s", mechanism, json_dumps(causes, 0));
}

static int64_t number_in(const char *folder, const char *name)
{
	g_autoptr(outcome) file = shell("cat %s/%s", folder, name);

	return g_ascii_strtoll(file->out, NULL, 10);
}

static void a_row_lock_names_the_holding_backend(G_GNUC_UNUSED void **state)
{
	need_tracing();

	const char *folder = scratch_folder();
	g_autoptr(json_t) root = shell_json(
		WAITS "row-lock " CPFTRACE " " BUILD_DIR "/tests/live/waits/postgres %s", folder);
	json_t *cause = cause_by(json_at(root, "groups.0.intervals.0.causes"), "poll");

	assert_string_equal(text_at(cause, "chain.0.comm"), "postgres");
	assert_int_equal(number_at(cause, "chain.1.tid"), number_in(folder, "holder"));
	assert_true(number_at(cause, "ns") >= 800 * MS);
}

static void a_client_behind_a_slow_command_names_redis(G_GNUC_UNUSED void **state)
{
	need_tracing();

	const char *folder = scratch_folder();
	g_autoptr(json_t) root = shell_json(WAITS "slow-command " CPFTRACE " %s", folder);
	json_t *cause = cause_by(json_at(root, "groups.0.intervals.0.causes"), "socket");
	g_autofree char *peer = g_strdup_printf("127.0.0.1:%d", (int)number_in(folder, "port"));

	assert_string_equal(text_at(cause, "object"), peer);
	assert_string_equal(text_at(cause, "chain.0.comm"), "redis-server");
	assert_int_equal(number_at(cause, "chain.0.tid"), number_in(folder, "server"));
}

static void python_threads_name_each_other_and_the_gil(G_GNUC_UNUSED void **state)
{
	need_tracing();

	const char *trace = scratch_trace();
	g_autoptr(json_t) first =
		shell_json(CPFTRACE " run -o %s --json --intervals all --from "
				    "first-start --to first-end -- " PYTHON WAITS "threads.py",
			   trace);
	g_autoptr(json_t) second = shell_json(
		CPFTRACE " report %s --json --intervals all --from second-start --to second-end",
		trace);

	/* In the first intervals the main thread can still have the GIL. */
	json_t *intervals[] = { json_at(first, "groups.0.intervals.1"),
				json_at(second, "groups.0.intervals.1") };

	for (int i = 0; i < 2; i++) {
		json_t *cause = cause_by(json_at(intervals[i], "causes"), "futex");

		assert_string_equal(text_at(cause, "object"), "GIL");
		assert_int_equal(number_at(cause, "chain.0.tid"), number_at(intervals[!i], "tid"));
	}
}

static bool is_for_gil(json_t *wait)
{
	return !g_strcmp0(json_string_value(json_object_get(wait, "object")), "GIL");
}

/* By the last waker alone, four waits in ten would be put down to a thread that waited too. */
static void a_thread_that_waits_for_the_gil_is_not_its_holder(G_GNUC_UNUSED void **state)
{
	need_tracing();

	g_autoptr(json_t) root = shell_json("PYTHONPATH=bindings/python " CPFTRACE
					    " run --waits -o %s --json --intervals all -- " PYTHON
					    "-B " WAITS "turns.py",
					    scratch_trace());
	int waits = 0, behind_waiter = 0;
	json_t *interval, *cause;
	size_t i, k;

	json_array_foreach(json_at(root, "groups.0.intervals"), i, interval) {
		json_array_foreach(json_at(interval, "causes"), k, cause) {
			json_t *holder = json_array_get(json_object_get(cause, "chain"), 0);

			if (!holder || !is_for_gil(cause))
				continue;
			waits++;
			behind_waiter += is_for_gil(holder);
		}
	}
	assert_true(waits >= 20);
	assert_in_range(behind_waiter, 0, waits / 10);
}

static struct objects *objects_of(const char *trace)
{
	g_autoptr(facts) facts = facts_of(trace);

	return objects_read(facts->attachments, NULL);
}

/* dd makes calls far beyond their limit, and hardly sleeps. */
static void costly_evidence_is_paused_unless_asked_for(G_GNUC_UNUSED void **state)
{
	need_tracing();
	for (int asked = 0; asked < 2; asked++) {
		const char *trace = scratch_trace();
		g_autoptr(outcome) ran = shell(
			CPFTRACE " record -o %s %s -- sh -c 'dd if=/dev/zero of=/dev/null bs=1 "
				 "count=300000; sleep 0.1'",
			trace, asked ? "--waits" : "");

		assert_status(ran, 0);

		g_autoptr(objects) objects = objects_of(trace);

		assert_int_equal(objects_paused(objects, EVIDENCE_DESCRIPTORS, ALL_TIME), !asked);
		assert_false(objects_paused(objects, EVIDENCE_STACKS, ALL_TIME));
	}
}

static void what_a_program_writes_is_not_saved(G_GNUC_UNUSED void **state)
{
	static const char *const options[] = { "", "--syscalls" };

	need_tracing();
	for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
		const char *trace = scratch_trace();
		g_autoptr(outcome) ran = shell(
			CPFTRACE " record -o %s %s -- echo confidential >/dev/null && " CPFTRACE
				 " events %s",
			trace, options[i], trace);

		assert_status(ran, 0);
		assert_contains(ran->out, "sys_enter");
		assert_lacks(ran->out, "confidential");
	}
}

/* The short wait is over, and its descriptor stands for the other pipe, before /proc is read. */
static void a_reused_descriptor_never_gets_the_later_name(G_GNUC_UNUSED void **state)
{
	need_tracing();

	const char *folder = scratch_folder();
	g_autoptr(json_t) root = shell_json(
		CPFTRACE
		" run -o %s/trace.dat --json --intervals all --from brief --to done -- " PYTHON
			WAITS "reuse.py %s",
		folder, folder);
	g_autofree char *brief = json_dumps(json_at(root, "groups.0"), 0);
	g_autoptr(json_t) later = shell_json(
		CPFTRACE " report %s/trace.dat --json --intervals all --from long --to done",
		folder);
	g_autofree char *lasting = json_dumps(json_at(later, "groups.0"), 0);

	assert_contains(brief, "\"pipe\"");
	assert_lacks(brief, "long.fifo");
	assert_contains(lasting, "long.fifo");
	assert_lacks(lasting, "brief.fifo");
}

static void a_flight_recording_of_a_running_process_names_the_object(G_GNUC_UNUSED void **state)
{
	need_tracing();

	const char *folder = scratch_folder();
	g_autoptr(job) program = job_start(PYTHON WAITS "locker.py %s/state.lock", folder);

	job_await(program, "ready");

	g_autoptr(job) recorder =
		job_start(CPFTRACE " record --flight --history 60s -o %s/trace.dat -p %d", folder,
			  program->pid);

	job_await(recorder, "recording in flight");
	job_tell(program, "go");
	job_await(program, "done");
	kill(recorder->pid, SIGUSR2);
	job_await(recorder, "trace.1.dat");
	kill(recorder->pid, SIGINT);
	job_finish(recorder);

	g_autoptr(json_t) root =
		shell_json(CPFTRACE " report %s/trace*.dat --json --tid %d", folder, program->pid);
	json_t *cause = cause_by(json_at(root, "groups.0.intervals.0.causes"), "file_lock");

	assert_true(g_str_has_suffix(text_at(cause, "object"), "/state.lock"));
	assert_string_equal(text_at(cause, "chain.0.mechanism"), "sleep");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_row_lock_names_the_holding_backend),
		cmocka_unit_test(a_client_behind_a_slow_command_names_redis),
		cmocka_unit_test(python_threads_name_each_other_and_the_gil),
		cmocka_unit_test(a_thread_that_waits_for_the_gil_is_not_its_holder),
		cmocka_unit_test(costly_evidence_is_paused_unless_asked_for),
		cmocka_unit_test(what_a_program_writes_is_not_saved),
		cmocka_unit_test(a_reused_descriptor_never_gets_the_later_name),
		cmocka_unit_test(a_flight_recording_of_a_running_process_names_the_object),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
