/* --cgroup and --unit, with cgroups that the test makes. tests/guest/unit.sh has the real systemd.
 */
#include "tests/support/await.h"
#include "tests/support/live.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define OPTIONS " --from checkpoint1 --to checkpoint2 --slower-than 10s --every 100ms "

struct rig {
	const char *folder; /* has the service's program and the metrics */
	char *slice, *cgroup;
	struct job *watch;
};

static int set_up(void **state)
{
	struct rig *rig = *state = g_new0(struct rig, 1);
	bool is_v2 = !access("/sys/fs/cgroup/cgroup.procs", F_OK);

	rig->folder = scratch_folder();
	rig->slice = g_strdup_printf("/sys/fs/cgroup%s/cpftest%d.slice", is_v2 ? "" : "/unified",
				     getpid());
	rig->cgroup = g_strdup_printf("%s/shop%d.service", rig->slice, getpid());
	return 0;
}

static int tear_down(void **state)
{
	struct rig *rig = *state;

	g_clear_pointer(&rig->watch, job_free);
	outcome_free(shell("find %s -depth -type d -delete", rig->slice));
	g_free(rig->slice);
	g_free(rig->cgroup);
	g_free(rig);
	return 0;
}

static void start_watch(struct rig *rig, const char *option, const char *target)
{
	need_tracing();
	if (mkdir(rig->slice, 0755))
		skip();
	await_output("copied", "cp " ACTOR " %s/shop && echo copied", rig->folder);
	rig->watch = job_start(CPFTRACE " watch %s %s" OPTIONS
					"--metrics-file %s/m.prom -o %s/saved.dat",
			       option, target, rig->folder, rig->folder);
	job_await(rig->watch, "waiting for it to start");
	job_await(rig->watch, "watching");
}

/* It starts as a script, in a cgroup below the service's. */
static struct job *start_service(const struct rig *rig)
{
	return job_start(
		"sh -c 'mkdir -p %s/main && echo $$ >%s/main/cgroup.procs && exec %s/shop'",
		rig->cgroup, rig->cgroup, rig->folder);
}

static void order(struct job *service, const char *line)
{
	job_tell(service, line);
	job_await(service, "done");
}

/* The count in the third file that is written from now, which so holds all that has happened. */
static int64_t settled_count(const struct rig *rig)
{
	g_autoptr(outcome) count = shell(
		"cd %s; for i in 1 2 3; do cp m.prom old; while cmp -s m.prom old; do sleep 0.05; "
		"done; done; sed -n 's/^cpftrace_interval_seconds_count.* //p' m.prom",
		rig->folder);

	return g_ascii_strtoll(count->out, NULL, 10);
}

/* Once the service is noticed, each of its intervals counts once, and an outsider's do not. */
static void assert_counted(const struct rig *rig, struct job *service)
{
	int64_t before = settled_count(rig);

	for (int tries = 0; settled_count(rig) == before; tries++) {
		assert_true(tries < 100);
		order(service, "quick 1");
	}
	before = settled_count(rig);
	order(service, "quick 7");
	await_output("done", "%s/shop quick 100", rig->folder);
	assert_int_equal(settled_count(rig), before + 7);
}

static void run_service(const struct rig *rig)
{
	g_autoptr(job) service = start_service(rig);

	assert_counted(rig, service);
	assert_int_equal(job_finish(service), 0);
	await_output("gone", "rmdir %s/main %s && echo gone", rig->cgroup, rig->cgroup);
	job_await(rig->watch, "has stopped");
}

static void end_watch(struct rig *rig)
{
	pid_t pid = rig->watch->pid;

	kill(pid, SIGTERM);
	assert_int_equal(job_finish(rig->watch), 0);

	g_autofree char *group = g_strdup_printf("cpftrace_%d_", pid);
	g_autoptr(outcome) left = in_tracefs("cat dynamic_events");

	assert_lacks(left->out, group);
}

static void a_unit_is_followed_through_a_restart_and_an_upgrade(void **state)
{
	struct rig *rig = *state;
	g_autofree char *unit = g_strdup_printf("shop%d", getpid());

	start_watch(rig, "--unit", unit);
	run_service(rig);
	run_service(rig);
	await_output("moved", "cd %s && cp shop new && mv new shop && echo moved", rig->folder);
	run_service(rig);
	end_watch(rig);
}

static size_t enabled_probes(const struct rig *rig)
{
	g_autofree char *line = g_strdup_printf(
		"cat instances/cpftrace-%d-*/set_event | grep -c '^cpftrace_.*header'",
		rig->watch->pid);
	g_autoptr(outcome) count = in_tracefs(line);

	return g_ascii_strtoull(count->out, NULL, 10);
}

static void probes_are_out_before_their_file_can_be_overwritten(void **state)
{
	struct rig *rig = *state;

	start_watch(rig, "--cgroup", rig->cgroup);
	run_service(rig);
	assert_int_not_equal(enabled_probes(rig), 0);
	await_output("copied", "cat " ACTOR " >%s/shop && echo copied", rig->folder);
	assert_int_equal(enabled_probes(rig), 0);
	run_service(rig);
	end_watch(rig);
}

/* The saved trace, and each export of it, has the interval across the gap as incomplete. */
static void assert_gap_is_saved(const struct rig *rig)
{
	static const char *const sources[] = { "cat", CPFTRACE " export --format dat",
					       CPFTRACE " export --format ftrace",
					       CPFTRACE " export --format perfetto" };

	kill(rig->watch->pid, SIGUSR2);
	job_await(rig->watch, "on request");
	for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
		g_autoptr(outcome) ran = shell(
			"%s %s/saved.1.dat | " CPFTRACE
			" report --json --from checkpoint1 --to checkpoint2 --fail-if 'max>100s' -",
			sources[i], rig->folder);
		g_autoptr(json_t) report = json_loads(ran->out, 0, NULL);

		assert_status(ran, 3);
		assert_contains(ran->out, "\"probe_gap\"");
		assert_int_equal(number_at(report, "groups.0.incomplete"), 1);
	}
}

/* A change of the file takes the probes out for a moment, in which an end could pass unseen. */
static void an_interval_across_a_gap_in_the_probes_is_left_out(void **state)
{
	struct rig *rig = *state;

	start_watch(rig, "--cgroup", rig->cgroup);

	g_autoptr(job) service = start_service(rig);

	assert_counted(rig, service);

	int64_t before = settled_count(rig);

	job_tell(service, "sleep 2000");
	await_output("nanosleep", "cat /proc/%d/wchan", service->pid);
	kill(service->pid, SIGSTOP);
	await_output("touched", "touch -c %s/shop && echo touched", rig->folder);
	settled_count(rig);
	kill(service->pid, SIGCONT);
	job_await(service, "done");
	assert_int_equal(settled_count(rig), before);
	assert_gap_is_saved(rig);
	assert_counted(rig, service);
	assert_int_equal(job_finish(service), 0);
	end_watch(rig);
}

static void a_service_with_nothing_to_probe_gets_a_warning(void **state)
{
	struct rig *rig = *state;

	start_watch(rig, "--func absent --cgroup", strstr(rig->cgroup, "/cpftest"));

	g_autoptr(job) service = start_service(rig);

	assert_contains(job_await(rig->watch, "nothing is probed"), "absent");
	assert_int_equal(job_finish(service), 0);
	end_watch(rig);
}

static void bad_targets_are_refused(G_GNUC_UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "record --unit a", "go with 'watch' and 'top'" },
		{ "watch --unit a --cgroup b", "give one of" },
		{ "watch --unit a -- true", "give one of" },
		{ "watch --unit ../a", "one unit's name" },
		{ "watch --cgroup ''", "takes a path" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(outcome) refused = shell(CPFTRACE " %s", cases[i][0]);

		assert_status(refused, 125);
		assert_contains(refused->err, cases[i][1]);
	}
}

#define WITH_RIG(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_RIG(a_unit_is_followed_through_a_restart_and_an_upgrade),
		WITH_RIG(probes_are_out_before_their_file_can_be_overwritten),
		WITH_RIG(an_interval_across_a_gap_in_the_probes_is_left_out),
		WITH_RIG(a_service_with_nothing_to_probe_gets_a_warning),
		cmocka_unit_test(bad_targets_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
