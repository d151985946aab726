#include "tests/support/test.h"

#include <string.h>

/* The capture comes through a pipe, and only once the terminal has shown that it is waited for. */
static void the_line_is_wiped_before_the_answer(G_GNUC_UNUSED void **state)
{
	g_autoptr(outcome) run =
		shell("d=%s; mkfifo $d/pipe; "
		      "script -qfec \"" CPFTRACE " report --json $d/pipe\" $d/log </dev/null & "
		      "timeout 300 sh -c \"until grep -qs Reading: $d/log; do sleep 0.1; done\"; "
		      "cat " DATA "outliers.dat >$d/pipe; wait $!",
		      scratch_folder());

	assert_status(run, 0);
	assert_true(g_str_has_prefix(run->out, "Reading: 0 MB\033[K\r"));
	assert_contains(run->out, "\033[K{");
	assert_lacks(strchr(run->out, '{'), "\033[K");
}

static void there_is_none_in_a_file(G_GNUC_UNUSED void **state)
{
	g_autoptr(outcome) run =
		shell("(sleep 1; cat " DATA "outliers.dat) | " CPFTRACE " report -");

	assert_status(run, 0);
	assert_string_equal(run->err, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_line_is_wiped_before_the_answer),
		cmocka_unit_test(there_is_none_in_a_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
