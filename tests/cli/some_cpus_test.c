/* ftrace captures of only some CPUs, in which task 10 is preempted on CPU 0 for 5 ms. */
#include "tests/support/captures.h"

#define MIGRATE_FORMAT                                                                             \
	"name: sched_migrate_task\nID: 7\nformat:\n"                                               \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"                     \
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"                     \
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"                               \
	"\tfield:char comm[16];\toffset:8;\tsize:16;\tsigned:0;\n"                                 \
	"\tfield:pid_t pid;\toffset:24;\tsize:4;\tsigned:1;\n"                                     \
	"\tfield:int prio;\toffset:28;\tsize:4;\tsigned:1;\n"                                      \
	"\tfield:int orig_cpu;\toffset:32;\tsize:4;\tsigned:1;\n"                                  \
	"\tfield:int dest_cpu;\toffset:36;\tsize:4;\tsigned:1;\n\n"                                \
	"print fmt: \"comm=%s pid=%d prio=%d orig_cpu=%d dest_cpu=%d\", REC->comm, REC->pid, "     \
	"REC->prio, REC->orig_cpu, REC->dest_cpu\n"

/* Of two CPUs, the second has no record. */
static const char *capture(bool migrates)
{
	static const uint8_t to_cpu_1[40] = {
		[0] = 7, [4] = 11, [8] = 'a', [24] = 10, [28] = 120, [36] = 1
	};
	g_autoptr(synth) synth = synth_new((struct synth_shape){ .cpus = 2 });

	synth_format(synth, MIGRATE_FORMAT);
	synth_switch(synth, 0, 1000000, 10, SYNTH_PREEMPTED, 11);
	if (migrates)
		synth_record(synth, 0, 2000000, to_cpu_1, sizeof(to_cpu_1));
	synth_switch(synth, 0, 6000000, 11, SYNTH_PREEMPTED, 10);
	return saved(synth);
}

/* `source` is a command that prints the capture. */
static void assert_judged(const char *source, const char *path, const char *state, int status)
{
	g_autoptr(outcome) ran = shell(
		"%s %s | " CPFTRACE " report --json --tid 10 --fail-if 'max>1s' -", source, path);
	g_autoptr(json_t) report = json_loads(ran->out, 0, NULL);

	assert_status(ran, status);
	assert_int_equal(number_at(json_at(report, "groups.0.state_ns"), state), 5000000);
}

static void a_task_that_is_sent_to_an_empty_cpu_is_unknown(G_GNUC_UNUSED void **state)
{
	const char *path = capture(true);

	assert_judged("cat", path, "unknown", 3);
	assert_judged("trace-cmd report", path, "unknown", 3);
}

static void an_empty_cpu_alone_may_have_been_idle(G_GNUC_UNUSED void **state)
{
	const char *path = capture(false);

	assert_judged("cat", path, "runnable", 0);
	assert_judged("trace-cmd report", path, "runnable", 0);
}

/* The cut starts after the migration, so none of its events shows that a CPU is missing. */
static void an_export_keeps_what_its_source_showed(G_GNUC_UNUSED void **state)
{
	static const char *const formats[] = { "dat", "ftrace", "perfetto" };
	const char *path = capture(true);

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		g_autoptr(outcome) ran =
			shell(CPFTRACE " export --format %s --time 0.003,0.006 %s | " CPFTRACE
				       " report --json --tid 10 --fail-if 'max>1s' -",
			      formats[i], path);
		g_autoptr(json_t) report = json_loads(ran->out, 0, NULL);

		assert_status(ran, 3);
		assert_contains(ran->out, "\"some_cpus\"");
		assert_int_equal(number_at(report, "groups.0.state_ns.runnable"), 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_task_that_is_sent_to_an_empty_cpu_is_unknown),
		cmocka_unit_test(an_empty_cpu_alone_may_have_been_idle),
		cmocka_unit_test(an_export_keeps_what_its_source_showed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
