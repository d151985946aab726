#include "tests/support/test.h"

#define LIST CPFTRACE " list "
#define PROBED BUILD_DIR "/tests/live/probes/"

static void a_glob_picks_names_as_they_are_typed(void **state G_GNUC_UNUSED)
{
	static const char *const cases[][2] = {
		{ PROBED "plain 'checkpoint*'", "function  checkpoint1\nfunction  checkpoint2\n" },
		{ PROBED "throws shop::serve",
		  "function  shop::serve(char const*)\nfunction  shop::serve(int)\n" },
		{ PROBED "marked 'cpftrace:[be]*'",
		  "header    cpftrace:begin\nheader    cpftrace:end\n" },
		{ "/usr/bin/python3 'gc__*'",
		  "usdt      python:gc__done\nusdt      python:gc__start\n" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(outcome) run = shell(LIST "%s", cases[i][0]);

		assert_status(run, 0);
		assert_string_equal(run->out, cases[i][1]);
	}
}

static void json_has_the_same_entries(void **state G_GNUC_UNUSED)
{
	g_autoptr(json_t) listed = shell_json(LIST "--json " PROBED "plain checkpoint2");

	assert_int_equal(json_array_size(json_at(listed, "probes")), 1);
	assert_string_equal(text_at(listed, "probes.0.name"), "checkpoint2");
	assert_true(json_is_false(json_at(listed, "stripped")));
}

static void control_bytes_in_a_symbol_stay_text(void **state G_GNUC_UNUSED)
{
	g_autoptr(outcome) run = shell("objcopy --redefine-sym 'descend=x\033[2J' " PROBED
				       "plain %1$s/odd && " LIST "%1$s/odd 'x*'",
				       scratch_folder());

	assert_string_equal(run->out, "function  x\\x1b[2J\n");
}

static void bad_input_is_named(void **state G_GNUC_UNUSED)
{
	static const char *const cases[][2] = {
		{ "", "takes a binary" },
		{ "no/such", "No such file" },
		{ "tests", "not a regular file" },
		{ "Makefile", "not an ELF program" },
		{ BUILD_DIR "/obj/cmd/list.o", "not a program or shared library" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(outcome) run = shell(LIST "%s", cases[i][0]);

		assert_status(run, 2);
		assert_contains(run->err, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_glob_picks_names_as_they_are_typed),
		cmocka_unit_test(json_has_the_same_entries),
		cmocka_unit_test(control_bytes_in_a_symbol_stay_text),
		cmocka_unit_test(bad_input_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
