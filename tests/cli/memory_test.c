/* The limit on memory changes no answer, and running out is a message. */
#include "tests/support/synth.h"
#include "tests/support/test.h"

#include <glob.h>
#include <string.h>

#define ALL_SPILLED "CPFTRACE_MEMORY=1K "

/* Any `ulimit -v` makes cpftrace show its files in windows. */
#define IN_WINDOWS "ulimit -v 4000000; "

/* The long trace has 1.5 million events, which take 45 MiB on the heap. */
#define CPUS 2
#define INTERVALS 50000
#define PREEMPTIONS 6

static const char *long_trace(void)
{
	static char path[PATH_MAX];

	if (*path)
		return path;

	g_autoptr(synth) synth = synth_new(
		(struct synth_shape){ .version = 7, .compression = "zstd", .cpus = CPUS });

	g_snprintf(path, sizeof(path), "%s/long.dat", scratch_folder());
	synth_play(synth, (struct synth_load){ 4, INTERVALS, PREEMPTIONS });
	synth_save(synth, path);
	return path;
}

/* The checksum of the output, the messages and the status. */
static char *result_of(const char *setting, const char *verb, const char *trace)
{
	g_autoptr(outcome) run =
		shell("t=%s; { (%s" CPFTRACE " %s); echo $? >&2; } | cksum", trace, setting, verb);

	return g_strconcat(run->out, run->err, NULL);
}

static void compare_verbs(const char *pattern, const char *setting, const char *const *verbs)
{
	glob_t traces;

	assert_int_equal(glob(pattern, GLOB_BRACE, NULL, &traces), 0);
	for (char **trace = traces.gl_pathv; *trace; trace++) {
		for (const char *const *verb = verbs; *verb; verb++) {
			g_autofree char *plain = result_of("", *verb, *trace);
			g_autofree char *spilled = result_of(setting, *verb, *trace);

			if (strcmp(plain, spilled) != 0)
				fail_msg("%s%s on %s gives\n%s\nand not\n%s", setting, *verb,
					 *trace, spilled, plain);
		}
	}
	globfree(&traces);
}

static const char *const every_verb[] = {
	"report $t",
	"report --json --intervals all $t",
	"report - <$t",
	"timeline $t",
	"system --json $t",
	"syscalls --json $t",
	"profile $t",
	"diff --json $t $t",
	"export --format ftrace -o - $t",
	"export --format dat -o - $t",
	"events --interval worst $t",
	NULL,
};

static void every_verb_answers_alike_from_the_scratch_file(G_GNUC_UNUSED void **state)
{
	compare_verbs(DATA "{*.dat,*.trace.txt,recorded/*.dat}", ALL_SPILLED, every_verb);
}

static void other_formats_and_requests_answer_alike(G_GNUC_UNUSED void **state)
{
	static const char *const verbs[] = { "report --json --intervals all $t", "system $t",
					     "export --format perfetto -o - $t", NULL };
	static const char traces[] = "{" DATA "perf/{sched,zstd,stacks}.data," DATA
				     "recorded/*.pftrace,samples/requests/pool.dat}";

	compare_verbs(traces, ALL_SPILLED, verbs);
	compare_verbs(traces, IN_WINDOWS ALL_SPILLED, verbs);
}

static void every_verb_answers_alike_through_windows(G_GNUC_UNUSED void **state)
{
	compare_verbs(DATA "{preempted.v6.dat,preempted.trace.txt,stacks-v1.dat,syscalls.dat}",
		      IN_WINDOWS ALL_SPILLED, every_verb);
}

static void the_page_is_alike(G_GNUC_UNUSED void **state)
{
	static const char *const verbs[] = { "report --html /dev/stdout $t", NULL };

	compare_verbs(DATA "{lock-chain.dat,stacks-v1.dat}", ALL_SPILLED, verbs);
	compare_verbs(DATA "lock-chain.dat", IN_WINDOWS ALL_SPILLED, verbs);
}

/* The least `ulimit -v` or `-d` under which the program and its libraries load. */
static int loaded_kib(char option)
{
	int too_little = 0, enough = 1 << 20;

	while (enough - too_little > 256) {
		int tried = (too_little + enough) / 2;
		g_autoptr(outcome) run =
			shell("ulimit -%c %d; " CPFTRACE " --version", option, tried);

		*(run->status ? &too_little : &enough) = tried;
	}
	return enough;
}

static void check_long_report(const char *setting)
{
	g_autoptr(json_t) root =
		shell_json("%s" CPFTRACE " report --json %s", setting, long_trace());

	assert_int_equal(number_at(root, "groups.0.count"), CPUS * INTERVALS);
	assert_int_equal(number_at(root, "groups.0.state_ns.runnable"),
			 (int64_t)CPUS * INTERVALS * PREEMPTIONS * SYNTH_WAIT_NS);
}

static void a_long_trace_fits_a_small_data_limit(G_GNUC_UNUSED void **state)
{
	check_long_report("ulimit -d 20000; ");
}

static void a_long_trace_fits_a_small_address_space(G_GNUC_UNUSED void **state)
{
	g_autofree char *setting = g_strdup_printf("ulimit -v %d; ", loaded_kib('v') + 24000);

	check_long_report(setting);
}

/* `ulimit -f` stands in for a full disk: both make fallocate() fail. */
static void without_disk_space_the_heap_is_used(G_GNUC_UNUSED void **state)
{
	g_autoptr(outcome) plain = shell(CPFTRACE " report " DATA "outliers.dat");
	g_autoptr(outcome) full = shell("(ulimit -f 256; " ALL_SPILLED CPFTRACE " report " DATA
					"outliers.dat) | cat");

	assert_contains(full->err, "warning: no room for a scratch file in ");
	assert_string_equal(full->out, plain->out);
}

static void without_disk_or_memory_each_verb_says_so(G_GNUC_UNUSED void **state)
{
	static const char *const verbs[] = { "report",
					     "system",
					     "timeline",
					     "syscalls",
					     "diff $t",
					     "events",
					     "export --format ftrace -o $t.txt" };
	static const int more_kib[] = { 500, 3000, 9000 };

	for (const char *option = "dv"; *option; option++) {
		int loaded = loaded_kib(*option);

		for (size_t i = 0; i < G_N_ELEMENTS(verbs) * G_N_ELEMENTS(more_kib); i++) {
			g_autoptr(outcome) run = shell(
				"t=%s; ulimit -f 256; ulimit -%c %d; " CPFTRACE " %s $t",
				long_trace(), *option, loaded + more_kib[i / G_N_ELEMENTS(verbs)],
				verbs[i % G_N_ELEMENTS(verbs)]);

			assert_status(run, 2);
			assert_contains(run->err, "cpftrace: out of memory: 'ulimit -");
		}
	}
}

/* These verbs read the file again as they write, and a pipe holds only the start of their output.
 */
static void a_file_that_is_cut_meanwhile_is_an_error(G_GNUC_UNUSED void **state)
{
	static const char *const commands[] = { CPFTRACE " events", CPFTRACE " export -f ftrace",
						ALL_SPILLED CPFTRACE " export -f ftrace" };
	g_autofree char *whole = g_build_filename(scratch_folder(), "whole.dat", NULL);
	g_autoptr(synth) synth = synth_new((struct synth_shape){ .version = 6, .cpus = CPUS });

	synth_play(synth, (struct synth_load){ 4, 1000, PREEMPTIONS });
	synth_save(synth, whole);
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		g_autoptr(outcome) run =
			shell("t=%1$s.cut; cp %1$s $t; { %2$s $t; echo status $? >&2; } | "
			      "{ read -r line; : >$t; cat >/dev/null; }",
			      whole, commands[i]);

		assert_contains(run->err, "was cut short while it was being read");
		assert_contains(run->err, "status 2");
	}
}

static void a_bad_limit_is_refused(G_GNUC_UNUSED void **state)
{
	static const char *const limits[] = { "256", "0M", "-1G", "1.5G", "8GB", "99999999T" };

	for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
		g_autoptr(outcome) run = shell(
			"CPFTRACE_MEMORY=%s " CPFTRACE " report " DATA "outliers.dat", limits[i]);

		assert_status(run, 2);
		assert_contains(run->err, "CPFTRACE_MEMORY takes a size such as 64M or 8G");
	}
}

/* Status 2 could be the command's own. */
static void a_bad_limit_is_a_recorders_own_failure(G_GNUC_UNUSED void **state)
{
	static const char *const verbs[] = { "record", "run", "watch", "top" };

	for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
		g_autoptr(outcome) run =
			shell("CPFTRACE_MEMORY=8GB " CPFTRACE " %s -- true", verbs[i]);

		assert_status(run, 125);
		assert_contains(run->err, "CPFTRACE_MEMORY takes a size");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_verb_answers_alike_from_the_scratch_file),
		cmocka_unit_test(every_verb_answers_alike_through_windows),
		cmocka_unit_test(other_formats_and_requests_answer_alike),
		cmocka_unit_test(the_page_is_alike),
		cmocka_unit_test(a_long_trace_fits_a_small_data_limit),
		cmocka_unit_test(a_long_trace_fits_a_small_address_space),
		cmocka_unit_test(without_disk_space_the_heap_is_used),
		cmocka_unit_test(without_disk_or_memory_each_verb_says_so),
		cmocka_unit_test(a_file_that_is_cut_meanwhile_is_an_error),
		cmocka_unit_test(a_bad_limit_is_refused),
		cmocka_unit_test(a_bad_limit_is_a_recorders_own_failure),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
