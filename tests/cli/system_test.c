#include "tests/support/rows.h"

#define SYSTEM CPFTRACE " system "
#define PREEMPTED DATA "preempted.v7.dat --from checkpoint1 --to checkpoint2"

static void check_sums(json_t *root, int64_t selected_ns)
{
	static const char *const uses[] = { "application_ns",	 "syscalls_ns", "unsplit_ns",
					    "kernel_threads_ns", "hardirq_ns",	"softirq_ns",
					    "idle_ns",		 "unknown_ns" };
	json_t *row;
	size_t i;

	assert_int_equal(column_sum(root, "total", "ns"), selected_ns * rows_in(root, "cpus"));
	json_array_foreach(json_at(root, "cpus"), i, row) {
		int64_t sum = 0;

		for (size_t use = 0; use < G_N_ELEMENTS(uses); use++)
			sum += number_at(row, uses[use]);
		assert_int_equal(sum, selected_ns);
	}
	assert_int_equal(column_sum(root, "interrupts", "total_ns"),
			 column_sum(root, "cpus", "hardirq_ns") +
				 column_sum(root, "cpus", "softirq_ns"));
	assert_int_equal(column_sum(root, "kernel_threads", "total_ns"),
			 column_sum(root, "cpus", "kernel_threads_ns"));
	assert_int_equal(column_sum(root, "threads", "cpu_ns") -
				 column_sum(root, "threads", "irq_ns"),
			 number_at(root, "busy_ns") - column_sum(root, "interrupts", "total_ns"));
	assert_int_equal(column_sum(root, "processes", "cpu_ns"),
			 column_sum(root, "threads", "cpu_ns"));
}

static void everything_adds_up(G_GNUC_UNUSED void **state)
{
	static const char *const traces[] = { "preempted.v7.dat",	"preempted.trace.txt",
					      "syscalls.dat",		"hotplug.dat",
					      "lost-events-stream.dat", "odd-names.dat",
					      "lost-events-marker.dat", "tid-reuse.dat" };

	for (size_t i = 0; i < 2 * G_N_ELEMENTS(traces); i++) {
		g_autoptr(json_t) root =
			shell_json(SYSTEM DATA "%s --json %s", traces[i / 2], i % 2 ? "--all" : "");

		check_sums(root, number_at(root, "selection.selected_ns"));
	}
}

static void a_thread_has_the_figures_of_its_budget(G_GNUC_UNUSED void **state)
{
	g_autoptr(json_t) root = shell_json(SYSTEM PREEMPTED " --json");
	g_autoptr(json_t) expected = json_load_file(DATA "preempted.expected.json", 0, NULL);
	json_t *victim = row_with(root, "threads", "comm", "victim"), *interval;
	int64_t running_ns = 0, runnable_ns = 0;
	size_t i;

	json_array_foreach(json_at(expected, "intervals"), i, interval) {
		running_ns += number_at(interval, "state_ns.running");
		runnable_ns += number_at(interval, "state_ns.runnable");
	}
	assert_int_equal(number_at(root, "selection.intervals"), 20);
	assert_int_equal(number_at(victim, "cpu_ns"), running_ns);
	assert_int_equal(number_at(victim, "wait_ns"), runnable_ns);
	assert_true(json_is_null(json_at(victim, "user_ns")));
	assert_true(json_is_null(json_at(victim, "requests")));
	assert_non_null(row_with(root, "limits", "code", "no_syscalls"));
}

static void a_series_adds_up_to_the_whole(G_GNUC_UNUSED void **state)
{
	static const char *const columns[][2] = {
		{ "threads", "cpu_ns" },     { "threads", "wait_ns" },	{ "threads", "switches" },
		{ "threads", "migrations" }, { "latency", "total_ns" }, { "interrupts", "count" },
	};
	g_autoptr(json_t) root = shell_json(SYSTEM PREEMPTED " --every 7ms --json");
	json_t *step;
	size_t i;

	assert_true(rows_in(root, "series") > 20);
	assert_int_equal(column_sum(root, "series", "selected_ns"),
			 number_at(root, "selection.selected_ns"));
	json_array_foreach(json_at(root, "series"), i, step)
		check_sums(step, number_at(step, "selected_ns"));
	for (size_t column = 0; column < G_N_ELEMENTS(columns); column++) {
		int64_t sum = 0;

		json_array_foreach(json_at(root, "series"), i, step)
			sum += column_sum(step, columns[column][0], columns[column][1]);
		assert_int_equal(sum, column_sum(root, columns[column][0], columns[column][1]));
	}
}

static void sort_and_top_reach_every_table(G_GNUC_UNUSED void **state)
{
	static const char *const times[][2] = {
		{ "cpus", "busy_ns" },	      { "processes", "cpu_ns" },
		{ "threads", "cpu_ns" },      { "latency", "total_ns" },
		{ "interrupts", "total_ns" }, { "kernel_threads", "total_ns" },
	};
	g_autoptr(json_t) all = shell_json(SYSTEM PREEMPTED " --json");
	g_autoptr(json_t) top = shell_json(SYSTEM PREEMPTED " --json --sort time --top 1");
	g_autoptr(json_t) named =
		shell_json(SYSTEM PREEMPTED " --json --sort name --table threads");
	json_t *row;
	size_t i;

	for (size_t table = 0; table < G_N_ELEMENTS(times); table++) {
		int64_t most_ns = 0;

		json_array_foreach(json_at(all, times[table][0]), i, row)
			most_ns = MAX(most_ns, number_at(row, times[table][1]));
		assert_int_equal(rows_in(top, times[table][0]), 1);
		assert_int_equal(column_sum(top, times[table][0], times[table][1]), most_ns);
	}
	assert_true(strcmp(text_at(named, "threads.0.comm"), text_at(named, "threads.1.comm")) < 0);
	assert_null(json_object_get(named, "cpus"));
}

static void a_tid_narrows_the_tasks_and_not_the_cpus(G_GNUC_UNUSED void **state)
{
	g_autoptr(json_t) all = shell_json(SYSTEM DATA "syscalls.dat --all --json");
	g_autoptr(json_t) one = shell_json(SYSTEM DATA "syscalls.dat --all --tid 346 --json");

	assert_int_equal(rows_in(one, "threads"), 1);
	assert_true(
		json_equal(json_at(one, "threads.0"), row_with(all, "threads", "comm", "victim")));
	assert_true(json_equal(json_at(one, "cpus"), json_at(all, "cpus")));
}

static void csv_is_one_table(G_GNUC_UNUSED void **state)
{
	g_autoptr(outcome) threads = shell(SYSTEM DATA "syscalls.dat --csv");
	g_autoptr(outcome) series =
		shell(SYSTEM DATA "syscalls.dat --csv --table cpus --every 5ms");
	g_auto(GStrv) lines = g_strsplit(series->out, "\n", 0);

	assert_true(g_str_has_prefix(threads->out, "comm,tid,pid,cpu_ns,user_ns,kernel_ns,"));
	assert_contains(threads->out, "\nvictim,346,346,");
	assert_true(g_str_has_prefix(lines[0], "start_ns,end_ns,cpu,busy_ns,"));
	assert_int_equal(g_strv_length(lines), 1 + 2 * 4 + 1);
}

static void top_alone_keeps_the_largest_rows(G_GNUC_UNUSED void **state)
{
	const char *command =
		SYSTEM "samples/journal/journal.dat --json --table total,cpus --top 1";
	g_autoptr(json_t) top = shell_json("%s", command);
	g_autoptr(json_t) sorted = shell_json("%s --sort time", command);

	assert_string_equal(text_at(top, "total.0.use"), "idle");
	assert_true(json_equal(top, sorted));
}

static void odd_names_stay_text(G_GNUC_UNUSED void **state)
{
	g_autoptr(outcome) run = shell(SYSTEM DATA "odd-names.dat --top 0");

	assert_status(run, 0);
	assert_true(g_utf8_validate(run->out, -1, NULL));
	assert_lacks(run->out, "\033");
	assert_contains(run->out, "\\x0a");
}

static void the_journal_thread_is_named(G_GNUC_UNUSED void **state)
{
	g_autoptr(outcome) run = shell(SYSTEM "samples/journal/journal.dat | tr '\\n' ' '");
	g_autoptr(json_t) root = shell_json(SYSTEM "samples/journal/journal.dat --json");
	json_t *writer = row_with(root, "io", "comm", "journal");

	assert_contains(run->out, "led by jbd2/nvme0n1-8");
	check_sums(root, number_at(root, "selection.selected_ns"));
	assert_int_equal(number_at(writer, "written_bytes"), 200 * 4096);
	assert_in_range(number_at(writer, "io_wait_ns"), 1, number_at(writer, "blocked_ns"));
}

static void grouping_keeps_the_sums(G_GNUC_UNUSED void **state)
{
	g_autoptr(json_t) apart = shell_json(SYSTEM "samples/journal/journal.dat --json");
	g_autoptr(json_t) root =
		shell_json(SYSTEM "samples/journal/journal.dat --json --group-by cgroup");

	assert_true(rows_in(root, "cgroups") < rows_in(root, "processes"));
	assert_true(rows_in(root, "processes") < rows_in(root, "threads"));
	assert_int_equal(column_sum(root, "cgroups", "cpu_ns"),
			 column_sum(apart, "threads", "cpu_ns"));
	assert_int_equal(column_sum(root, "latency", "count"),
			 column_sum(apart, "latency", "count"));
}

static void bad_usage_names_its_cause(G_GNUC_UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "--sort colour", "the columns are" },
		{ "--table cpus --sort p99", "the columns are" },
		{ "--table nothing", "the tables are" },
		{ "--table cgroups", "--group-by cgroup" },
		{ "--csv --table cpus,io", "one table" },
		{ "--csv --json", "not both" },
		{ "--top -1", "--top takes" },
		{ "--every 0ms", "above 0" },
		{ "--every 5", "--every" },
		{ "--every 1ns", "100,000 steps" },
		{ "--all --interval 0", "--all ignores checkpoints" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(outcome) run = shell(SYSTEM DATA "syscalls.dat %s", cases[i][0]);

		assert_status(run, 2);
		assert_contains(run->err, cases[i][1]);
		assert_string_equal(run->out, "");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(everything_adds_up),
		cmocka_unit_test(a_thread_has_the_figures_of_its_budget),
		cmocka_unit_test(a_series_adds_up_to_the_whole),
		cmocka_unit_test(sort_and_top_reach_every_table),
		cmocka_unit_test(a_tid_narrows_the_tasks_and_not_the_cpus),
		cmocka_unit_test(csv_is_one_table),
		cmocka_unit_test(top_alone_keeps_the_largest_rows),
		cmocka_unit_test(odd_names_stay_text),
		cmocka_unit_test(the_journal_thread_is_named),
		cmocka_unit_test(grouping_keeps_the_sums),
		cmocka_unit_test(bad_usage_names_its_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
