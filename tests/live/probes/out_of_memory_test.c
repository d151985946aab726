/* A recorder that runs out of memory says so, and leaves nothing in tracefs or in the folder. */
#include "tests/support/live.h"

#include <signal.h>

#define PLAIN BUILD_DIR "/tests/live/probes/plain"

static int count_in_tracefs(GPid recorder)
{
	g_autofree char *line = g_strdup_printf(
		"{ ls instances; cat dynamic_events; } | grep -c 'cpftrace[-_]%d[-_]'", recorder);
	g_autoptr(outcome) listed = in_tracefs(line);

	return g_ascii_strtoll(listed->out, NULL, 10);
}

/* A file may stay only if it has a trace. Memory may also run out after the save. */
static void check_clean_end(struct job *recorder, GPid pid, int status, const char *folder)
{
	assert_int_equal(status, 2);
	assert_contains(recorder->said->str, "cpftrace: out of memory: 'ulimit -d'");
	assert_int_equal(count_in_tracefs(pid), 0);

	g_autoptr(outcome) files =
		shell("for f in %1$s/trace.dat %1$s/trace.dat.partial; do " CPFTRACE
		      " system $f >/dev/null && rm $f; done; ls -A %1$s",
		      folder);

	assert_string_equal(files->out, "");
}

/* How much is enough depends on the kernel's events and the number of CPUs, but 6 MiB never is. */
static void while_it_starts_or_saves(void **state G_GNUC_UNUSED)
{
	need_tracing();
	for (int mib = 6; mib <= 12; mib += 3) {
		const char *folder = scratch_folder();
		g_autoptr(job) recorder =
			job_start("prlimit --data=%d " CPFTRACE " record -o %s/trace.dat -- true",
				  mib << 20, folder);
		GPid pid = recorder->pid;
		int status = job_finish(recorder);

		if (!status && mib > 6)
			break;
		check_clean_end(recorder, pid, status, folder);
	}
}

static void with_probes_in_place(void **state G_GNUC_UNUSED)
{
	need_tracing();

	const char *folder = scratch_folder();
	g_autoptr(job) recorder = job_start(CPFTRACE " record -o %s/trace.dat --func " PLAIN
						     ":descend -- sh -c 'echo started; cat'",
					    folder);
	GPid pid = recorder->pid;

	job_await(recorder, "started");
	assert_true(count_in_tracefs(pid) >= 2);

	g_autoptr(outcome) lowered = shell("prlimit --pid %d --data=%d", pid, 8 << 20);

	assert_status(lowered, 0);
	check_clean_end(recorder, pid, job_finish(recorder), folder);
}

/* The recorder executes itself so, with whatever a library had open when memory ran out. */
static void with_a_file_of_the_instance_open(void **state G_GNUC_UNUSED)
{
	need_tracing();

	g_autoptr(job) recorder = job_start(
		CPFTRACE " record -o %s/trace.dat -- sh -c 'echo started; cat'", scratch_folder());
	g_autofree char *program = g_canonicalize_filename(CPFTRACE, NULL);
	GPid pid = recorder->pid;

	job_await(recorder, "started");
	assert_int_equal(kill(pid, SIGKILL), 0);
	job_finish(recorder);

	/* The watchdogs have files open for a moment too, so one try may not be enough. */
	g_autofree char *line = g_strdup_printf(
		"set -- instances/cpftrace-%d-*; exec bash -c 'exec -a cpftrace-cleanup %s' "
		"3<$1/trace_clock",
		pid, program);

	for (int tries = 0; count_in_tracefs(pid); tries++) {
		assert_true(tries < 50);
		outcome_free(in_tracefs(line));
		g_usleep(100000);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(while_it_starts_or_saves),
		cmocka_unit_test(with_probes_in_place),
		cmocka_unit_test(with_a_file_of_the_instance_open),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
