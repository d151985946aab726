/* The library's header and binaries, as a compiler and a linker see them. */
#include "tests/support/test.h"

static void both_libraries_export_the_api_alone(G_GNUC_UNUSED void **state)
{
	g_autoptr(outcome) declared =
		shell("grep -E '^[a-z].*\\);' include/libcpftrace.h | grep -oE 'cpf_[a-z_]+\\(' | "
		      "tr -d '(' | sort");
	g_autoptr(outcome) shared =
		shell("nm -Dj --defined-only " BUILD_DIR "/libcpftrace.so.0 | "
		      "grep -v ^CPFTRACE_ | sed 's/$/ unversioned/; s/@@.*//' | sort");
	g_autoptr(outcome) archive = shell("nm -gj --defined-only " BUILD_DIR
					   "/libcpftrace.a | grep '^[^:][^:]*$' | sort");
	g_autoptr(outcome) flags = shell("pkg-config --static --libs " BUILD_DIR "/libcpftrace.pc");

	assert_contains(declared->out, "cpf_watch_open\n");
	assert_string_equal(shared->out, declared->out);
	assert_string_equal(archive->out, declared->out);
	assert_contains(flags->out, "-lcpftrace");
	assert_contains(flags->out, "-lglib-2.0");
}

static void the_header_suits_strict_c_and_cpp(G_GNUC_UNUSED void **state)
{
	g_autoptr(outcome) compiled = shell(
		"for language in 'c -std=c99' 'c++ -std=c++11'; do cc -x $language -Wall -Wextra "
		"-pedantic -Werror -fsyntax-only include/libcpftrace.h || exit; done");

	assert_status(compiled, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(both_libraries_export_the_api_alone),
		cmocka_unit_test(the_header_suits_strict_c_and_cpp),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
