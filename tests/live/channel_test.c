/* Checkpoints of programs that confine themselves, lose their descriptors or become daemons. */
#include "tests/support/live.h"

#include <string.h>
#include <unistd.h>

#define CONFINED BUILD_DIR "/tests/live/channel/confined"
#define PLUGIN " load " CONFINED ".so"
#define SPANS 20 /* of the step `work` */

#ifdef __x86_64__
#define STRICT_SPANS 0 /* without root: strict mode disables the TSC */
#else
#define STRICT_SPANS SPANS
#endif

static const char *const modes[] = { "", "--unprivileged" };

/* The command must succeed and print nothing. Returns the report on its recording. */
static json_t *record(const char *trace, const char *options, const char *command)
{
	g_autoptr(outcome) run = shell(CPFTRACE " record %s -o %s -- %s", options, trace, command);

	if (run->status || *run->out)
		fail_msg("record %s -- %s: status %d\n%s%s", options, command, run->status,
			 run->out, run->err);
	return shell_json(CPFTRACE " report --json %s", trace);
}

static int64_t lost_in(json_t *report)
{
	int64_t count = 0;
	json_t *warning;
	size_t i;

	json_array_foreach(json_at(report, "warnings"), i, warning)
		if (!strcmp(text_at(warning, "code"), "lost_checkpoints"))
			count += number_at(warning, "count");
	return count;
}

static int64_t spans_in(json_t *report)
{
	return strcmp(text_at(report, "groups.0.kind"), "span") != 0
		       ? 0
		       : number_at(report, "groups.0.count");
}

static void assert_gate(const char *trace, int status)
{
	g_autoptr(outcome) gate = shell(CPFTRACE " report --fail-if 'max>100s' %s", trace);

	assert_status(gate, status);
	if (status)
		assert_lacks(gate->out, "no events lost");
}

static const struct {
	const char *command;
	int unprivileged_spans;
	bool needs_root;
} cases[] = {
	{ CONFINED " strict work", STRICT_SPANS },
	{ CONFINED " strict-by-syscall work", STRICT_SPANS },
	{ CONFINED " only-exit work", SPANS },
	{ CONFINED " no-fstat work", SPANS },
	{ CONFINED " no-writes fork work", SPANS },
	{ CONFINED " no-writes exec work", SPANS },
	{ CONFINED " reuse work", SPANS },
	{ CONFINED " reuse chroot work", SPANS, true },
	{ CONFINED " close setuid work", SPANS, true },
	{ CONFINED " clearenv exec work", SPANS },
	{ CONFINED " close exec only-exit work", SPANS },
	{ CONFINED " daemon close work", SPANS },
	{ CONFINED "-static strict work", STRICT_SPANS },
	{ CONFINED "-host" PLUGIN " only-exit work", SPANS },
	{ CONFINED "-host" PLUGIN " work unload only-exit", SPANS },
	{ CONFINED PLUGIN " work unload strict", SPANS },
};

static void root_records_every_checkpoint(G_GNUC_UNUSED void **state)
{
	const char *trace = scratch_trace();

	need_tracing();
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(json_t) report = record(trace, "--minimal", cases[i].command);

		if (spans_in(report) != SPANS || lost_in(report))
			fail_msg("%s: checkpoints are missing", cases[i].command);
	}
}

static void a_request_for_seccomp_through_a_pointer_kills_nothing(G_GNUC_UNUSED void **state)
{
	need_tracing();

	g_autoptr(json_t) report =
		record(scratch_trace(), "--minimal", CONFINED "-pointer strict-by-pointer work");

	assert_int_equal(spans_in(report), SPANS);
}

/* Where the vDSO has no clock, as in an emulator, more are lost. */
static void without_root_each_is_recorded_or_counted(G_GNUC_UNUSED void **state)
{
	g_autoptr(outcome) clock = shell("grep -qxE 'tsc|kvm-clock|arch_sys_counter' "
					 "/sys/devices/system/clocksource/*/current_clocksource");
	const char *trace = scratch_trace();

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		if (cases[i].needs_root && geteuid())
			continue;

		g_autoptr(json_t) report = record(trace, "--unprivileged", cases[i].command);

		if (spans_in(report) + lost_in(report) / 2 != SPANS ||
		    (!clock->status && spans_in(report) != cases[i].unprivileged_spans))
			fail_msg("%s: checkpoints are missing", cases[i].command);
		assert_gate(trace, lost_in(report) ? 3 : 0);
	}
}

static void another_user_finds_the_setup_by_its_path(G_GNUC_UNUSED void **state)
{
	const char *folder = scratch_folder();
	g_autofree char *command = g_strconcat(folder, "/confined close exec strict work", NULL);

	need_tracing();
	outcome_free(shell("cp " CONFINED " %s", folder));

	g_autoptr(json_t) report = record(scratch_trace(), "-u nobody", command);

	assert_int_equal(spans_in(report), SPANS);
}

static void a_filter_may_come_while_another_thread_passes_checkpoints(G_GNUC_UNUSED void **state)
{
	need_tracing();
	for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
		g_autoptr(json_t) report =
			record(scratch_trace(), modes[i], CONFINED " thread only-exit work end");

		assert_true(spans_in(report) + lost_in(report) >= SPANS);
	}
}

static void a_flight_recording_sees_them(G_GNUC_UNUSED void **state)
{
	need_tracing();

	g_autoptr(outcome) run = shell("name=$(printf %%0300d 0); " CPFTRACE
				       " record --flight --span $name -o %s -- " CONFINED
				       " span $name strict span $name span ${name}1",
				       scratch_trace());

	assert_status(run, 0);
	assert_contains(run->out, "Intervals seen: 2");
}

static void a_process_that_outlives_the_recording_is_a_loss(G_GNUC_UNUSED void **state)
{
	const char *trace = scratch_trace();

	need_tracing();
	for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
		g_autoptr(json_t) report = record(trace, modes[i], CONFINED " work daemon outlive");

		assert_int_equal(spans_in(report), SPANS);
		assert_int_equal(lost_in(report), 1);
		assert_gate(trace, 3);
	}
}

static void
a_process_that_is_left_is_a_loss_only_with_a_sign_of_checkpoints(G_GNUC_UNUSED void **state)
{
	static const struct {
		const char *options, *script;
		int lost;
	} rows[] = { { "", ":", 0 },
		     { "", "echo a >>$CPFTRACE_MARKER", 1 },
		     { "", CONFINED, 1 },
		     { "--func libc.so.6:getdate", ":", 1 },
		     { "--unprivileged", ":", 0 },
		     { "--unprivileged", "echo a >>$CPFTRACE_MARKER", 1 } };
	const char *trace = scratch_trace();

	need_tracing();
	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		g_autofree char *command =
			g_strdup_printf("sh -c '%s; sleep 2 >/dev/null 2>&1 &'", rows[i].script);
		g_autoptr(json_t) report = record(trace, rows[i].options, command);

		assert_int_equal(lost_in(report), rows[i].lost);
		assert_gate(trace, rows[i].lost ? 3 : 0);
	}
}

static void a_writer_of_the_pipe_outlives_the_recorder(G_GNUC_UNUSED void **state)
{
	g_autoptr(outcome) run = shell(
		"d=%s; mkfifo $d/go; " CPFTRACE " record --unprivileged -o $d/t.dat -- sh -c '"
		"exec 3>>$CPFTRACE_MARKER; (read x <$0; seq 400000 >&3 && echo survived) &' $d/go; "
		"echo >$d/go",
		scratch_folder());

	assert_string_equal(run->out, "survived\n");
}

static void without_uprobes_a_recording_works_and_counts_its_losses(G_GNUC_UNUSED void **state)
{
	static const char *const steps[] = { "work", "only-exit work" };
	const char *trace = scratch_trace();

	need_tracing();
	for (size_t confined = 0; confined < G_N_ELEMENTS(steps); confined++) {
		g_autofree char *line =
			g_strdup_printf("touch %1$s.empty && mount --bind -o ro %1$s.empty "
					"dynamic_events && cd $OLDPWD "
					"&& " CPFTRACE " record -o %1$s -- " CONFINED " %2$s",
					trace, steps[confined]);
		g_autoptr(outcome) run = in_tracefs(line);

		assert_status(run, 0);
		assert_true(!strstr(run->err, "uprobe") == !confined);

		g_autoptr(json_t) report = shell_json(CPFTRACE " report --json %s", trace);

		assert_int_equal(spans_in(report), confined ? 0 : SPANS);
		assert_int_equal(lost_in(report), confined ? 2 * SPANS : 0);
	}
}

static void a_full_socket_and_ring_are_counted(G_GNUC_UNUSED void **state)
{
	const char *trace = scratch_trace();
	g_autoptr(json_t) report = record(trace, "--unprivileged", CONFINED " flood");

	assert_in_range(spans_in(report), 16384 / 2, 1000 * SPANS - 1);
	assert_in_range(2 * spans_in(report) + lost_in(report), 2000 * SPANS - 1, 2000 * SPANS);
	assert_gate(trace, 3);
}

static void overwriting_the_shared_memory_is_a_loss_and_no_more(G_GNUC_UNUSED void **state)
{
	const char *trace = scratch_trace();

	need_tracing();
	for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
		g_autoptr(json_t) report = record(trace, modes[i], CONFINED " work scribble");

		assert_int_equal(spans_in(report), SPANS);
		assert_int_equal(lost_in(report), 1);
	}
}

static void a_kill_by_seccomp_is_named(G_GNUC_UNUSED void **state)
{
	g_autoptr(outcome) run = shell("ulimit -c 0; CPFTRACE_SECCOMP=0 " CPFTRACE
				       " record --unprivileged -o %s -- " CONFINED " strict work",
				       scratch_trace());

	assert_status(run, 137);
	assert_contains(run->err, "seccomp killed the command");
}

static void long_names_stay_apart_and_can_be_selected(G_GNUC_UNUSED void **state)
{
	static const struct {
		const char *options, *command;
	} ways[] = {
		{ "", CONFINED " span ${n}a span ${n}b span ${n}b" },
		{ "--unprivileged", CONFINED " span ${n}a span ${n}b span ${n}b" },
		{ "--unprivileged", "sh -c 'for s; do printf \"B|1|$s\\nE\\n\" >&$CPFTRACE_FD; "
				    "done' - ${n}a ${n}b ${n}b" },
	};
	g_autofree char *name = g_strnfill(2000, 'x');
	const char *trace = scratch_trace();

	need_tracing();
	g_setenv("n", name, TRUE);
	for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
		g_autoptr(json_t) all = record(trace, ways[i].options, ways[i].command);
		g_autoptr(json_t) one =
			shell_json(CPFTRACE " report --json --span ${n}b %s", trace);

		assert_int_equal(json_array_size(json_at(all, "groups")), 2);
		assert_int_equal(spans_in(one), 2);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(root_records_every_checkpoint),
		cmocka_unit_test(a_request_for_seccomp_through_a_pointer_kills_nothing),
		cmocka_unit_test(without_root_each_is_recorded_or_counted),
		cmocka_unit_test(another_user_finds_the_setup_by_its_path),
		cmocka_unit_test(a_filter_may_come_while_another_thread_passes_checkpoints),
		cmocka_unit_test(a_flight_recording_sees_them),
		cmocka_unit_test(a_process_that_outlives_the_recording_is_a_loss),
		cmocka_unit_test(a_process_that_is_left_is_a_loss_only_with_a_sign_of_checkpoints),
		cmocka_unit_test(a_writer_of_the_pipe_outlives_the_recorder),
		cmocka_unit_test(without_uprobes_a_recording_works_and_counts_its_losses),
		cmocka_unit_test(a_full_socket_and_ring_are_counted),
		cmocka_unit_test(overwriting_the_shared_memory_is_a_loss_and_no_more),
		cmocka_unit_test(a_kill_by_seccomp_is_named),
		cmocka_unit_test(long_names_stay_apart_and_can_be_selected),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
