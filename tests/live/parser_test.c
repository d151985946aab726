/* The recorder's parser has no privileges, and a recording outlasts it. */
#include "tests/support/confined.h"
#include "tests/support/live.h"

#include "cmd/parser/protocol.h"

#include <signal.h>
#include <unistd.h>

/* Only its owner may read it. */
static char *build(void)
{
	char *app = g_build_filename(scratch_folder(), "app", NULL);
	g_autoptr(outcome) built =
		shell("install -m 700 " BUILD_DIR "/tests/live/parser/app %s", app);

	assert_status(built, 0);
	return app;
}

static int64_t samples_under(json_t *profile, const char *function)
{
	size_t i;
	json_t *item;

	json_array_foreach(json_at(profile, "functions"), i, item)
		if (!strcmp(text_at(item, "function"), function))
			return number_at(item, "inclusive");
	return 0;
}

static void a_probe_is_looked_up_without_privileges(void **state G_GNUC_UNUSED)
{
	need_tracing();

	g_autofree char *app = build();
	const char *trace = scratch_trace();
	g_autoptr(job) recorder =
		job_start(CPFTRACE " record --func second -o %s -- %s", trace, app);

	job_await(recorder, "halfway");

	pid_t parser = child_named(recorder->pid, PARSER_NAME);

	assert_confined(parser, false);
	kill(parser, SIGKILL);
	assert_int_equal(job_finish(recorder), 0);

	g_autoptr(json_t) report = shell_json(CPFTRACE " report --json %s", trace);

	assert_int_equal(number_at(report, "groups.0.count"), 1);
}

static void a_profile_outlasts_its_parser(void **state G_GNUC_UNUSED)
{
	need_tracing();

	g_autofree char *app = build();
	const char *trace = scratch_trace();
	g_autoptr(job) recorder = job_start(CPFTRACE " record --profile -o %s -- %s", trace, app);

	job_await(recorder, "halfway");

	pid_t parser = child_named(recorder->pid, PARSER_NAME);

	assert_confined(parser, false);
	kill(parser, SIGKILL);
	assert_int_equal(job_finish(recorder), 0);

	g_autoptr(json_t) profile = shell_json(CPFTRACE " profile --json --all %s", trace);

	assert_true(samples_under(profile, "first") > 20);
	assert_true(samples_under(profile, "second") > 20);
	assert_true(samples_under(profile, "main") > samples_under(profile, "first"));
}

static void a_binary_that_ends_the_parser_is_refused_for_a_probe(void **state G_GNUC_UNUSED)
{
	static const char *const options[] = { "--func second", "--from first --to second" };

	need_tracing();

	g_autofree char *app = build();
	g_autofree char *message =
		g_strdup_printf("cannot read %s: the process that parses it", app);

	inflate_symbol_table(app);
	for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
		g_autoptr(outcome) recorded = shell(CPFTRACE " record %s -o %s -- %s </dev/null",
						    options[i], scratch_trace(), app);

		assert_status(recorded, 125);
		assert_contains(recorded->err, message);
		assert_string_equal(recorded->out, "");
	}

	g_autoptr(outcome) listed = shell(CPFTRACE " list %s", app);

	assert_status(listed, 2);
	assert_contains(listed->err, message);
}

static void a_binary_that_ends_the_parser_loses_only_its_names(void **state G_GNUC_UNUSED)
{
	need_tracing();

	g_autofree char *app = build();
	const char *trace = scratch_trace();

	inflate_symbol_table(app);

	g_autoptr(outcome) recorded =
		shell(CPFTRACE " record --profile -o %s -- %s </dev/null", trace, app);

	assert_status(recorded, 0);
	assert_contains(recorded->err, "/app: the process that parses it");

	g_autoptr(json_t) profile = shell_json(CPFTRACE " profile --json --all %s", trace);

	assert_true(samples_under(profile, "[app]") > 40);
	assert_true(samples_under(profile, "__libc_start_main") > 40);
}

/* `list` fills the pipe with the library's names and waits there, so its parser can be inspected.
 */
static void where_only_root_is_mapped_the_parser_has_no_capabilities(void **state G_GNUC_UNUSED)
{
	g_autoptr(outcome) possible = shell("unshare --map-root-user g++ --version");

	if (possible->status)
		skip();

	g_autoptr(job) lister = job_start("unshare --map-root-user " CPFTRACE
					  " list --json $(g++ -print-file-name=libstdc++.so)");

	job_await(lister, "\"stripped\"");
	assert_confined(child_named(lister->pid, PARSER_NAME), true);
	assert_int_equal(job_finish(lister), 0);
	assert_contains(lister->said->str, "std::terminate()");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_probe_is_looked_up_without_privileges),
		cmocka_unit_test(a_profile_outlasts_its_parser),
		cmocka_unit_test(a_binary_that_ends_the_parser_is_refused_for_a_probe),
		cmocka_unit_test(a_binary_that_ends_the_parser_loses_only_its_names),
		cmocka_unit_test(where_only_root_is_mapped_the_parser_has_no_capabilities),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
