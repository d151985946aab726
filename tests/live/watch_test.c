/* `watch`. Planted stalls are far longer than any that a busy machine adds. */
#include "tests/support/live.h"

#include <signal.h>

#define PACER BUILD_DIR "/tests/live/cycles/pacer"
#define POOL BUILD_DIR "/samples/requests/pool"
#define STUCK BUILD_DIR "/tests/live/watch/stuck"

/* The interval of a report that a line is about. The two may place a release 1 us apart. */
static json_t *counterpart(json_t *report, json_t *line)
{
	json_t *group, *interval;
	size_t i, k;

	json_array_foreach(json_at(report, "groups"), i, group)
		json_array_foreach(json_at(group, "intervals"), k, interval)
			if (number_at(interval, "end_ns") == number_at(line, "end_ns") &&
			    number_at(interval, "tid") == number_at(line, "tid") &&
			    llabs(number_at(interval, "start_ns") - number_at(line, "start_ns")) <
				    1000)
				return interval;
	fail_msg("the report lacks %s", text_at(line, "verdict"));
}

static size_t count_slow(json_t *report)
{
	size_t count = 0, i;
	json_t *group;

	json_array_foreach(json_at(report, "groups"), i, group)
		count +=
			json_is_true(json_at(group, "judged")) ? number_at(group, "slow.count") : 0;
	return count;
}

/* Whether a timer's interrupt was late depends on the median, which a watch takes from fewer
 * cycles. */
static void drop_timer_interrupts(json_t *interval)
{
	json_t *causes = json_at(interval, "causes");

	for (size_t i = json_array_size(causes); i--;)
		if (g_str_equal(text_at(json_array_get(causes, i), "mechanism"), "timer_interrupt"))
			json_array_remove(causes, i);
}

static void assert_same(json_t *line, json_t *interval, const char *key)
{
	json_t *ours = json_object_get(line, key), *theirs = json_object_get(interval, key);

	for (size_t i = 0; i < json_array_size(ours); i++)
		if (!json_equal(json_array_get(ours, i), json_array_get(theirs, i))) {
			ours = json_array_get(ours, i);
			theirs = json_array_get(theirs, i);
		}
	if (ours != theirs && !json_equal(ours, theirs))
		fail_msg("%s\nwatch:  %s\nreport: %s", text_at(line, "verdict"),
			 json_dumps(ours, JSON_ENCODE_ANY), json_dumps(theirs, JSON_ENCODE_ANY));
}

/*
 * Watches a command, has the whole run saved, and compares each line with the report on that file.
 * Returns the lines of the intervals that ended.
 */
static json_t *compare_with_report(const char *options, const char *command)
{
	const char *folder = scratch_folder();
	g_autoptr(job) job = job_start(
		"env -C %s $PWD/" CPFTRACE " watch --json-lines -b 64M %s -- sh -c "
		"\"cd $PWD; %s >/dev/null; sleep 0.5; echo finished; cat\" 2>&1 >%s/lines",
		folder, options, command, folder);

	job_await(job, "finished");
	kill(job->pid, SIGUSR2);
	job_await(job, "on request");
	assert_int_equal(job_finish(job), 0);

	g_autoptr(json_t) report = shell_json(
		CPFTRACE " report --json --intervals all %s %s/trace.1.dat", options, folder);
	json_t *lines = shell_json(
		"grep -v '\"open\":true' %s/lines | paste -sd, | sed 's/.*/[&]/'", folder);
	json_t *line;
	size_t i;

	json_array_foreach(lines, i, line) {
		static const char *const keys[] = { "causes", "state_ns", "labels", "request_ns",
						    "release_ns" };

		drop_timer_interrupts(line);
		drop_timer_interrupts(counterpart(report, line));
		for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
			assert_same(line, counterpart(report, line), keys[k]);
	}
	assert_int_equal(json_array_size(lines), count_slow(report));
	return lines;
}

static size_t count_causes(json_t *lines, const char *key, const char *value)
{
	json_t *line, *cause;
	size_t count = 0, i, k;

	json_array_foreach(lines, i, line)
		json_array_foreach(json_at(line, "causes"), k, cause)
			count += !g_strcmp0(json_string_value(json_object_get(cause, key)), value);
	return count;
}

static void intervals_have_the_causes_of_the_report(G_GNUC_UNUSED void **state)
{
	need_tracing();

	g_autoptr(json_t) lines =
		compare_with_report("--slower-than 20ms",
				    ACTOR " quick 2000 compete 60 sleep 300 quick 2000 thread 30");

	assert_true(count_causes(lines, "comm", "competitor") >= 1);
	assert_true(count_causes(lines, "kind", "timer") >= 1);
}

static void requests_have_the_causes_of_the_report(G_GNUC_UNUSED void **state)
{
	need_tracing();

	g_autoptr(json_t) lines = compare_with_report("--slower-than 200ms", POOL);

	assert_true(count_causes(lines, "behind", "export") >= 10);
}

static void a_worker_that_was_stuck_long_before_is_still_named(G_GNUC_UNUSED void **state)
{
	need_tracing();

	g_autoptr(json_t) lines = compare_with_report("--slower-than 20ms", STUCK);

	assert_true(count_causes(lines, "behind", "export") >= 1);
}

/* A cut of a file restates the pool that the file gives. One worker takes gets only at first. */
static void a_saved_file_keeps_the_stuck_worker_in_its_pool(G_GNUC_UNUSED void **state)
{
	need_tracing();

	const char *folder = scratch_folder();
	g_autoptr(outcome) recorded = shell(
		CPFTRACE " record --flight --span get --slower-than 20ms -o %s/f.dat -- " STUCK,
		folder);
	g_autoptr(outcome) workers =
		shell("for file in $(ls -v %s/f.*.dat | tail -n +2); do " CPFTRACE
		      " export $file --span get --interval worst -f ftrace -o - | "
		      "grep -c 'cpftrace:worker.*|get|'; done | sort | tail -1",
		      folder);

	assert_status(recorded, 0);
	assert_string_equal(workers->out, "2\n");
}

static void cycles_have_the_causes_of_the_report(G_GNUC_UNUSED void **state)
{
	need_tracing();

	g_autoptr(json_t) lines =
		compare_with_report("--periodic --slower-than 2500us", PACER " absolute 300 200");

	assert_true(count_causes(lines, "kind", "own") >= 1);
}

static void order(struct job *job, const char *line)
{
	job_tell(job, line);
	job_await(job, "done");
}

static void slow_is_judged_by_the_median_and_a_hang_is_told_while_open(G_GNUC_UNUSED void **state)
{
	need_tracing();

	const char *folder = scratch_folder();
	g_autoptr(job) job = job_start("env -C %s $PWD/" CPFTRACE " watch -- $PWD/" ACTOR, folder);

	order(job, "quick 100");
	g_usleep(500000); /* on the way back, which is no hang */
	job_tell(job, "sleep 1500");
	assert_lacks(job_await(job, "checkpoint1 → checkpoint2 was still open"), "trace ended");
	assert_contains(job_await(job, "checkpoint1 → checkpoint2 took 15"), "slept");
	assert_int_equal(job_finish(job), 0);
	assert_contains(job->said->str, "checkpoint1..checkpoint2: 101 intervals");
	assert_lacks(job->said->str, "checkpoint2 → checkpoint1");

	g_autoptr(outcome) files = shell("ls -A %s", folder);

	assert_string_equal(files->out, "");
}

static void on_save_gets_the_file_as_one_word_and_is_not_waited_for(G_GNUC_UNUSED void **state)
{
	need_tracing();

	const char *folder = scratch_folder();
	g_autoptr(outcome) made = shell(
		"cd %s; mkfifo go; printf '%%s\\n' '#!/bin/sh' 'echo \"got $# $1 as $(id -un)\"' "
		"'exec timeout 20 cat %s/go >/dev/null 2>&1' >hook; chmod 755 hook; chmod 666 go",
		folder, folder);
	g_autoptr(job) job = job_start(CPFTRACE " watch -u nobody --slower-than 50ms --cooldown 0s "
						"-o '%s/a b;$(c)' --on-save %s/hook -- " ACTOR,
				       folder, folder);
	g_autofree char *got = g_strdup_printf("got 1 %s/a b;$(c).1 as nobody", folder);

	assert_status(made, 0);
	job_tell(job, "sleep 60");
	job_await(job, got);
	while (!strstr(job->said->str, "is not run for")) {
		job_tell(job, "sleep 60");
		job_await(job, "Saved as");
	}

	g_autoptr(outcome) released = shell(": >%s/go", folder);

	assert_status(released, 0);
	assert_int_equal(job_finish(job), 0);
}

static void on_save_is_no_orphan_of_the_command(G_GNUC_UNUSED void **state)
{
	need_tracing();

	g_autoptr(job) job =
		job_start(CPFTRACE " watch --slower-than 50ms -o %s --on-save false -- " ACTOR,
			  scratch_trace());

	job_tell(job, "sleep 60");
	assert_contains(job_await(job, "warning: --on-save"), "exited with code 1");
	assert_int_equal(job_finish(job), 0);
}

/* Nothing reads the pipe, which cpftrace itself holds open. */
static void a_stalled_reader_and_a_full_disk_cost_only_lines(G_GNUC_UNUSED void **state)
{
	need_tracing();

	const char *folder = scratch_folder();
	const char *const outputs[] = { "1<>fifo", ">/dev/full" };

	for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
		g_autoptr(outcome) outcome =
			shell("top=$PWD; cd %s; rm -f fifo; mkfifo fifo; $top/" CPFTRACE
			      " watch --json-lines "
			      "--slower-than 1ns -- $top/" ACTOR " quick 20000 %s",
			      folder, outputs[i]);

		assert_status(outcome, 0);
		assert_contains(outcome->err, ": 20,000 intervals; 20,000 slow");
		assert_contains(outcome->err, "Slow, and not explained: ");
		assert_contains(outcome->err, "lines were dropped");
	}
}

/* The watch is stopped while a long interval's events overflow the kernel's buffer. */
static void no_verdict_is_given_across_a_gap(G_GNUC_UNUSED void **state)
{
	need_tracing();

	g_autoptr(job) job = job_start(
		CPFTRACE " watch --minimal -b 1M --span outer --slower-than 1ms -- sh -c '"
			 "say() { echo \"$1\" >&$CPFTRACE_FD; }; say \"B|$$|outer\"; "
			 "read x; i=0; "
			 "while [ $((i += 1)) -le 100000 ]; do say noise; done; say "
			 "\"E|$$\"; echo ended; cat'");

	job_await(job, "still open");
	job_tell_stopped(job, "go", "ended");
	assert_int_equal(job_finish(job), 0);
	assert_lacks(job->said->str, " took ");
	assert_contains(job->said->str, "Left out for lost events: 1\n");
	assert_contains(job->said->str, "events were lost");
}

/* The second request is read, but too young for a line, when the loss comes. Under load it is not.
 */
static void a_hang_across_a_gap_gets_a_line(G_GNUC_UNUSED void **state)
{
	need_tracing();

	g_autoptr(job) job = job_start(
		CPFTRACE " watch --minimal -b 1M --json-lines --slower-than 1s -- sh -c '"
			 "say() { echo \"$1\" >&$CPFTRACE_FD; }; say \"S|$$|first|1\"; sleep 0.8; "
			 "say \"S|$$|second|2\"; read x; i=0; "
			 "while [ $((i += 1)) -le 100000 ]; do say \"C|$$|noise|1\"; done; "
			 "sleep 1; echo flooded; cat'");

	job_await(job, "\"first\"");
	job_tell_stopped(job, "go", "flooded");
	job_await(job, "\"from\":\"second\"");
	assert_int_equal(job_finish(job), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(intervals_have_the_causes_of_the_report),
		cmocka_unit_test(requests_have_the_causes_of_the_report),
		cmocka_unit_test(a_worker_that_was_stuck_long_before_is_still_named),
		cmocka_unit_test(a_saved_file_keeps_the_stuck_worker_in_its_pool),
		cmocka_unit_test(cycles_have_the_causes_of_the_report),
		cmocka_unit_test(slow_is_judged_by_the_median_and_a_hang_is_told_while_open),
		cmocka_unit_test(on_save_gets_the_file_as_one_word_and_is_not_waited_for),
		cmocka_unit_test(on_save_is_no_orphan_of_the_command),
		cmocka_unit_test(a_stalled_reader_and_a_full_disk_cost_only_lines),
		cmocka_unit_test(no_verdict_is_given_across_a_gap),
		cmocka_unit_test(a_hang_across_a_gap_gets_a_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
