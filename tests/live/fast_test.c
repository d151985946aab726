/* record --fast-checkpoints. tests/live/fast/subject.c has the steps. */
#include "tests/support/live.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#define SUBJECT BUILD_DIR "/tests/live/fast/subject"
#define VFORKS BUILD_DIR "/tests/live/fast/vforks"
#define STATIC_VFORKS "env CPFTRACE_SECCOMP=0 " BUILD_DIR "/tests/live/fast/static-vforks"
#define BOUND_VFORKS BUILD_DIR "/tests/live/fast/bound-vforks"
#define FIXED_VFORKS BUILD_DIR "/tests/live/fast/fixed-vforks"
#define POINTER_VFORKS BUILD_DIR "/tests/live/fast/pointer-vforks"
#define PIC BUILD_DIR "/tests/live/fast/pic"
#define CONFINED BUILD_DIR "/tests/live/channel/confined"
#define FAST CPFTRACE " record --fast-checkpoints"
#define SPANS 100 /* of the step `work` */

static void need_rings(void)
{
	need_tracing();

	g_autoptr(outcome) run = shell(FAST " -o %s -- true", scratch_trace());

	if (strstr(run->err, "so checkpoints go through trace_marker"))
		skip();
}

static struct outcome *record(const char *trace, const char *options, const char *command)
{
	struct outcome *run = shell(FAST " %s -o %s -- %s", options, trace, command);

	if (run->status && !strstr(command, "crash"))
		fail_msg("%s: status %d\n%s", command, run->status, run->err);
	return run;
}

static int64_t warned(json_t *report, const char *code)
{
	int64_t count = 0;
	json_t *warning;
	size_t i;

	json_array_foreach(json_at(report, "warnings"), i, warning)
		if (!strcmp(text_at(warning, "code"), code))
			count += number_at(warning, "count");
	return count;
}

static json_t *report_span(const char *trace, const char *name)
{
	return shell_json(CPFTRACE " report --json --span %s %s", name, trace);
}

static void assert_whole(const char *trace, const char *name, int64_t count)
{
	g_autoptr(json_t) report = report_span(trace, name);

	assert_int_equal(number_at(report, "groups.0.count"), count);
	assert_int_equal(number_at(report, "groups.0.incomplete"), 0);
	assert_int_equal(warned(report, "lost_checkpoints"), 0);
}

static void assert_no_pass(const char *trace)
{
	g_autoptr(outcome) gate = shell(CPFTRACE " report --fail-if 'max>100s' %s", trace);

	assert_status(gate, 3);
}

static void every_span_arrives(G_GNUC_UNUSED void **state)
{
	static const struct {
		const char *command;
		int spans;
	} cases[] = {
		{ SUBJECT " work has-no-syscalls truncate work", 2 * SPANS },
		{ SUBJECT " work fork has-ring", 3 * SPANS },
		{ SUBJECT " work raw-fork has-ring", 3 * SPANS },
		{ SUBJECT " work exec work has-ring", 2 * SPANS },
		{ SUBJECT " work crash", SPANS },
		{ "env GLIBC_TUNABLES=glibc.pthread.rseq=0 " SUBJECT " work has-ring", SPANS },
		{ SUBJECT " close work has-ring", SPANS },
		{ SUBJECT " lock work has-sparse-ring", SPANS },
		{ SUBJECT " churn has-ring", 30 * SPANS },
		{ SUBJECT " crowd", 300 * SPANS },
		{ PIC " work fork has-ring", 3 * SPANS },
		{ PIC " work raw-fork has-no-ring", 3 * SPANS },
		{ PIC " work inherit-tid work", 2 * SPANS },
		{ PIC " churn has-ring", 30 * SPANS },
		{ PIC " crowd", 300 * SPANS },
		{ CONFINED " work only-exit work", 40 },
		{ CONFINED " work strict work", 40 },
	};
	const char *trace = scratch_trace();

	need_rings();
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(outcome) run = record(trace, "--minimal", cases[i].command);
		g_autoptr(json_t) report = shell_json(CPFTRACE " report --json %s", trace);

		if (number_at(report, "groups.0.count") != cases[i].spans ||
		    warned(report, "lost_checkpoints"))
			fail_msg("%s: checkpoints are missing\n%s", cases[i].command, run->err);
	}
}

/* Only on x86-64 are the calls of vfork counted. */
#ifdef __x86_64__
#define NO_SYSCALLS " has-no-syscalls"
#else
#define NO_SYSCALLS " has-ring"
#endif

static void a_child_of_vfork_has_its_own_checkpoints(G_GNUC_UNUSED void **state)
{
	static const char *const commands[] = {
		VFORKS " work" NO_SYSCALLS " vfork work two-turns" NO_SYSCALLS,
		VFORKS " vfork work work has-ring",
		BOUND_VFORKS " work" NO_SYSCALLS " vfork work two-turns" NO_SYSCALLS,
		FIXED_VFORKS " work vfork work has-ring",
		POINTER_VFORKS " work vfork work has-ring",
		STATIC_VFORKS " work vfork work has-ring",
		SUBJECT " work library-vfork " VFORKS ".so two-turns" NO_SYSCALLS,
	};
	const char *trace = scratch_trace();

	need_rings();
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		outcome_free(record(trace, "--minimal", commands[i]));
		assert_whole(trace, "work", 2 * SPANS);
		assert_whole(trace, "child", SPANS);

		g_autoptr(json_t) parent = report_span(trace, "work");
		g_autoptr(json_t) child = report_span(trace, "child");

		assert_int_not_equal(number_at(child, "groups.0.intervals.0.tid"),
				     number_at(parent, "groups.0.intervals.0.tid"));
	}
}

/* The ring holds them all, however late the recorder comes on a loaded machine. */
static void none_is_lost_at_a_million_a_second(G_GNUC_UNUSED void **state)
{
	const char *trace = scratch_trace();

	need_rings();
	outcome_free(record(trace, "--minimal -b 24M", SUBJECT " million has-ring"));
	assert_whole(trace, "work", 250000);
}

static void a_signal_handler_may_pass_one(G_GNUC_UNUSED void **state)
{
	static const char *const commands[] = { SUBJECT " handlers has-ring",
						PIC " handlers has-ring" };
	const char *trace = scratch_trace();

	need_rings();
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		g_autoptr(outcome) run = record(trace, "--minimal", commands[i]);

		assert_whole(trace, "work", g_ascii_strtoll(run->out, NULL, 10));
		assert_whole(trace, "handler", SPANS);
	}
}

static void a_signal_handler_may_fork_in_one(G_GNUC_UNUSED void **state)
{
	static const char *const commands[] = { SUBJECT " handler-forks work has-ring",
						PIC " handler-forks work has-ring" };
	const char *trace = scratch_trace();

	need_rings();
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		g_autoptr(outcome) run = record(trace, "--minimal", commands[i]);

		assert_whole(trace, "child", g_ascii_strtoll(run->out, NULL, 10));
		assert_whole(trace, "work", SPANS);
	}
}

/* There are more loads than rings. */
static void a_library_that_is_loaded_again_maps_nothing_more(G_GNUC_UNUSED void **state)
{
	static const char *const modes[] = { "--fast-checkpoints", "--minimal", "--unprivileged" };
	const char *trace = scratch_trace();

	need_rings();
	for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
		g_autoptr(outcome) run =
			shell(CPFTRACE " record %s -o %s -- " SUBJECT " reload " VFORKS ".so %s",
			      modes[i], trace, i ? "" : "has-ring");

		assert_status(run, 0);
		assert_whole(trace, "work", 3 * SPANS);
	}
}

static void a_ring_that_only_seems_free_is_not_taken(G_GNUC_UNUSED void **state)
{
	const char *trace = scratch_trace();

	need_rings();
	outcome_free(record(trace, "--minimal", SUBJECT " work scribble-owner"));

	g_autoptr(json_t) report = report_span(trace, "bystander");

	assert_int_equal(number_at(report, "groups.0.count"), SPANS);
}

/* The lines that trace-cmd shows, without their pids. */
static char *marker_lines(const char *trace)
{
	g_autoptr(outcome) lines =
		shell("trace-cmd report %s | sed -nE 's/^ *subject-.* tracing_mark_write: +//p' | "
		      "sed -E 's/^(.)\\|[0-9]+/\\1/'",
		      trace);

	return g_steal_pointer(&lines->out);
}

static void trace_cmd_shows_the_same_lines_as_without(G_GNUC_UNUSED void **state)
{
	const char *trace = scratch_trace();

	need_rings();

	g_autoptr(outcome) usual =
		shell(CPFTRACE " record -o %s -- " SUBJECT " work requests", trace);
	g_autofree char *ordinary = marker_lines(trace);

	assert_status(usual, 0);
	assert_contains(ordinary, "B|work");
	outcome_free(record(trace, "", SUBJECT " work requests has-ring"));

	g_autofree char *fast = marker_lines(trace);
	g_autoptr(json_t) report =
		shell_json(CPFTRACE " report --json --span get --where route=/home %s", trace);

	assert_contains(fast, "S|get|99\ncpftrace:label route=/cart\ncpftrace:queue 99\n");
	assert_contains(fast, "B|work");
	assert_string_equal(strstr(fast, "B|work"), strstr(ordinary, "B|work"));
	assert_int_equal(number_at(report, "groups.0.count"), SPANS / 4);
}

/*
 * Reads trace-cmd's lines, and counts the markers, and those of a thread that another CPU holds or
 * that lie between two records of other threads. A switch that the kernel left out does neither.
 */
#define COUNT_MISPLACED                                                                            \
	"awk '{ tid = $1; sub(/.*-/, \"\", tid); cpu = $2 }"                                       \
	" !/tracing_mark_write/ { if (cpu in odd && odd[cpu] != tid) bad++; delete odd[cpu] }"     \
	" /tracing_mark_write/ { marks++; if (cpu in on && on[cpu] != tid) odd[cpu] = tid;"        \
	"   for (c in on) if (c != cpu && on[c] == tid) bad++ }"                                   \
	" / sched_switch: / { on[cpu] = $(NF - 1); sub(/next_pid=/, \"\", on[cpu]) }"              \
	" END { print marks, bad + 0 }'"

static void a_moved_thread_marks_only_where_it_runs(G_GNUC_UNUSED void **state)
{
	const char *trace = scratch_trace();

	need_rings();
	outcome_free(record(trace, "--minimal", SUBJECT " migrate"));
	assert_whole(trace, "work", 600 * SPANS);

	g_autoptr(outcome) counts = shell("trace-cmd report -N -t %s | grep -v 'cpftrace: start' | "
					  "sed -E 's/^.*-([0-9]+) +\\[/\\1 [/' | " COUNT_MISPLACED,
					  trace);

	assert_string_equal(counts->out, "120000 0\n");
}

static void the_time_is_that_of_the_call(G_GNUC_UNUSED void **state)
{
	const char *trace = scratch_trace();
	char *end;

	need_rings();

	g_autoptr(outcome) run = record(trace, "--minimal", SUBJECT " slow stamp has-ring");
	g_autoptr(outcome) line = shell(
		"trace-cmd report -t %s | sed -nE 's/.* ([0-9]+)\\.([0-9]+): .* stamp$/\\1\\2/p'",
		trace);
	uint64_t before_ns = g_ascii_strtoull(run->out, &end, 10);

	assert_in_range(g_ascii_strtoull(line->out, NULL, 10), before_ns,
			g_ascii_strtoull(end, NULL, 10));
}

static void other_namespaces_use_the_marker(G_GNUC_UNUSED void **state)
{
	static const char *const commands[] = {
		"unshare --pid --fork " SUBJECT " work has-no-ring",
		"unshare --pid --fork --mount-proc " SUBJECT " work has-no-ring",
		"unshare --time --monotonic 1000 --fork " SUBJECT " work has-no-ring",
	};
	g_autoptr(outcome) allowed = shell("unshare --pid --time --fork --mount-proc true");
	const char *trace = scratch_trace();

	if (allowed->status)
		skip();
	need_rings();
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		g_autoptr(outcome) run = record(trace, "--minimal -u root", commands[i]);

		assert_contains(run->err, "--fast-checkpoints had no effect");
		assert_whole(trace, "work", SPANS);
	}
}

static void the_marker_is_the_default(G_GNUC_UNUSED void **state)
{
	need_tracing();

	g_autoptr(outcome) run =
		shell(CPFTRACE " record -o %s -- " SUBJECT " work has-no-ring", scratch_trace());

	assert_status(run, 0);
}

static void a_full_ring_is_a_loss_of_that_thread(G_GNUC_UNUSED void **state)
{
	const char *trace = scratch_trace();

	need_rings();

	g_autoptr(job) job = job_start(FAST " --minimal -b 1M -o %s -- " SUBJECT
					    " await flood bystander await end-flood work",
				       trace);

	job_await(job, "waiting");
	kill(job->pid, SIGSTOP);
	waitpid(job->pid, NULL, WUNTRACED);
	job_tell(job, "");
	job_await(job, "waiting");
	kill(job->pid, SIGCONT);
	job_tell(job, "");
	assert_int_equal(job_finish(job), 0);
	assert_contains(job->said->str, "could not be recorded");

	g_autoptr(json_t) across = report_span(trace, "across");
	g_autoptr(json_t) flood = report_span(trace, "flood");
	g_autoptr(json_t) bystander = report_span(trace, "bystander");
	g_autoptr(outcome) saved =
		shell("trace-cmd report %s | grep -c 'tracing_mark_write: [BE]|'", trace);

	assert_int_equal(g_ascii_strtoll(saved->out, NULL, 10) + warned(across, "lost_checkpoints"),
			 2 * (100000 + 2 + 2 * SPANS));
	assert_true(warned(across, "lost_events"));

	/* The first end after the loss meets whichever span was innermost before it. */
	assert_int_equal(number_at(json_array_size(json_at(across, "groups")) ? across : flood,
				   "groups.0.incomplete"),
			 1);
	assert_int_equal(number_at(bystander, "groups.0.count"), SPANS);
	assert_no_pass(trace);
}

static void a_scribble_harms_only_that_ring(G_GNUC_UNUSED void **state)
{
	static const char *const commands[] = {
		SUBJECT " work bystander scribble-entries bystander",
		SUBJECT " work bystander scribble-head bystander",
		SUBJECT " work bystander scribble-turn bystander",
	};
	const char *trace = scratch_trace();

	need_rings();
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		g_autoptr(outcome) run = record(trace, "--minimal", commands[i]);
		g_autoptr(json_t) report = report_span(trace, "bystander");

		assert_contains(run->err, "overwrote the memory");
		assert_int_equal(number_at(report, "groups.0.count"), 2 * SPANS);
		assert_no_pass(trace);
	}

	g_autoptr(outcome) run = record(trace, "--minimal", SUBJECT " work scribble-table");

	assert_contains(run->err, "overwrote the memory");
	assert_no_pass(trace);
}

static void a_flight_recording_and_run_see_them(G_GNUC_UNUSED void **state)
{
	need_rings();

	g_autoptr(outcome) flight =
		record(scratch_trace(), "--flight --span work --slower-than 100ms",
		       SUBJECT " work slow work has-ring");
	g_autoptr(json_t) report = shell_json(
		CPFTRACE " run --fast-checkpoints --json -o %s -- " SUBJECT " work has-ring",
		scratch_trace());

	assert_contains(flight->out, "Intervals seen: 201;");
	assert_contains(flight->out, ".1.dat: work took");
	assert_int_equal(number_at(report, "groups.0.count"), SPANS);
}

static void it_needs_a_command_and_the_right_to_trace(G_GNUC_UNUSED void **state)
{
	g_autoptr(outcome) attached = shell(FAST " -p $$");
	g_autoptr(outcome) unprivileged = shell(FAST " --unprivileged -- true");

	assert_status(attached, 125);
	assert_contains(attached->err, "--fast-checkpoints goes with a command");
	assert_status(unprivileged, 125);
	assert_contains(unprivileged->err, "--fast-checkpoints needs the right to trace");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_span_arrives),
		cmocka_unit_test(a_child_of_vfork_has_its_own_checkpoints),
		cmocka_unit_test(none_is_lost_at_a_million_a_second),
		cmocka_unit_test(a_signal_handler_may_pass_one),
		cmocka_unit_test(a_signal_handler_may_fork_in_one),
		cmocka_unit_test(a_library_that_is_loaded_again_maps_nothing_more),
		cmocka_unit_test(a_ring_that_only_seems_free_is_not_taken),
		cmocka_unit_test(trace_cmd_shows_the_same_lines_as_without),
		cmocka_unit_test(a_moved_thread_marks_only_where_it_runs),
		cmocka_unit_test(the_time_is_that_of_the_call),
		cmocka_unit_test(other_namespaces_use_the_marker),
		cmocka_unit_test(the_marker_is_the_default),
		cmocka_unit_test(a_full_ring_is_a_loss_of_that_thread),
		cmocka_unit_test(a_scribble_harms_only_that_ring),
		cmocka_unit_test(a_flight_recording_and_run_see_them),
		cmocka_unit_test(it_needs_a_command_and_the_right_to_trace),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
