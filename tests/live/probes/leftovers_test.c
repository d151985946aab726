/* Probes never outlive their recorder, and `doctor` tells how the machine stands. */
#include "tests/support/live.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define PLAIN BUILD_DIR "/tests/live/probes/plain"

/* Returns once the command runs, and so the probes are in place. The command ends with it. */
static GPid start_recorder(void)
{
	g_autofree char *line = g_strdup_printf(
		"exec " CPFTRACE " record -o %s/trace.dat --func descend -- " PLAIN " serve",
		scratch_folder());
	GPid pid;
	int out;
	char byte;

	assert_true(g_spawn_async_with_pipes(NULL, (char *[]){ "/bin/sh", "-c", line, NULL }, NULL,
					     G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL,
					     NULL, NULL, &pid, NULL, &out, NULL, NULL));
	assert_int_equal(read(out, &byte, 1), 1);
	close(out);
	return pid;
}

static void end_recorder(GPid pid, int signal)
{
	assert_int_equal(kill(pid, signal), 0);
	assert_int_equal(waitpid(pid, NULL, 0), pid);
}

static bool has_probes(GPid recorder)
{
	g_autoptr(outcome) listed =
		shell("unshare -m sh -c 'mount -t tracefs none %1$s && cat %1$s/dynamic_events'",
		      scratch_folder());
	g_autofree char *group = g_strdup_printf(":cpftrace_%d_", recorder);

	assert_status(listed, 0);
	return strstr(listed->out, group);
}

static void record_nothing(void)
{
	g_autoptr(outcome) run = shell(CPFTRACE " record -o %s/t.dat -- true", scratch_folder());

	assert_status(run, 0);
}

static void only_its_own_end_removes_a_recorders_probes(void **state G_GNUC_UNUSED)
{
	GPid recorder = start_recorder();

	record_nothing();
	assert_true(has_probes(recorder));
	end_recorder(recorder, SIGTERM);
	assert_false(has_probes(recorder));
}

static void the_watchdog_removes_them_after_sigkill(void **state G_GNUC_UNUSED)
{
	GPid recorder = start_recorder();

	end_recorder(recorder, SIGKILL);
	for (int tries = 0; has_probes(recorder); tries++) {
		assert_true(tries < 300);
		usleep(100000);
	}
	record_nothing();
}

static void the_next_run_removes_them_if_the_watchdog_died_too(void **state G_GNUC_UNUSED)
{
	GPid recorder = start_recorder();
	g_autoptr(outcome) killed = shell(
		"kill -KILL $(grep -hs '(cpf-watchdog) . %d ' /proc/[0-9]*/stat | cut -d' ' -f1)",
		recorder);
	g_autofree char *group = g_strdup_printf("probes cpftrace_%d_", recorder);

	end_recorder(recorder, SIGKILL);
	assert_status(killed, 0);

	g_autoptr(json_t) doctor = shell_json(CPFTRACE " doctor --json");

	assert_contains(text_at(doctor, "checks.6.message"), group);
	record_nothing();
	assert_false(has_probes(recorder));
}

static void doctor_tells_root_from_nobody(void **state G_GNUC_UNUSED)
{
	g_autoptr(outcome) root = shell(CPFTRACE " doctor");
	g_autoptr(outcome) nobody =
		shell("cp " CPFTRACE " %1$s && setpriv --reuid 65534 --regid 65534 --clear-groups "
		      "%1$s/cpftrace doctor",
		      scratch_folder());

	assert_status(root, 0);
	assert_contains(root->out, "uprobes    ok");
	assert_status(nobody, 1);
	assert_contains(nobody->out, "tracefs    failed");
	assert_contains(nobody->out, "sudo");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_its_own_end_removes_a_recorders_probes),
		cmocka_unit_test(the_watchdog_removes_them_after_sigkill),
		cmocka_unit_test(the_next_run_removes_them_if_the_watchdog_died_too),
		cmocka_unit_test(doctor_tells_root_from_nobody),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
