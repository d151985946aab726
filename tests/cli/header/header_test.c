/* cpftrace.h, with a plain file or a socket in the place of the recorder. */
#include "base/warnings.h"
#include "tests/support/test.h"
#include "trace/marker.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SUBJECT "tests/cli/header/subject.c"
#define STRICT                                                                                     \
	"-Iinclude -pthread -Werror -Wall -Wextra -pedantic -Wconversion -Wsign-conversion "       \
	"-Wshadow -Wcast-qual -Wundef -Wredundant-decls "
#define STRICT_C STRICT "-Wstrict-prototypes -Wmissing-prototypes -Wc++-compat "
#define STRICT_CXX STRICT "-xc++ -Wold-style-cast -Wuseless-cast -Wzero-as-null-pointer-constant "

static int build_subject(void **state)
{
	char *folder = g_strdup(scratch_folder());
	g_autoptr(outcome) built =
		shell("gcc -O2 -std=c89 " STRICT_C SUBJECT " -o %s/subject", folder);

	assert_status(built, 0);
	*state = folder;
	return 0;
}

static int free_folder(void **state)
{
	g_free(*state);
	return 0;
}

/* Gives the program a file as descriptor 7. What that then holds comes back as `err`. */
static struct outcome *recorded(const char *folder, const char *command)
{
	struct outcome *outcome =
		shell("cd %s && : >marks && CPFTRACE_FD=7 CPFTRACE_ID=$(stat -c %%d:%%i marks) %s "
		      "7>>marks && cat marks >&2",
		      folder, command);

	assert_status(outcome, 0);
	return outcome;
}

static void it_compiles_in_every_dialect(void **state)
{
	static const char *const compilers[] = {
		"gcc -std=c99 -D_POSIX_C_SOURCE=1 -include stdio.h " STRICT_C,
		"gcc -std=c2x -D_GNU_SOURCE -include unistd.h -include sys/sdt.h " STRICT_C,
		"gcc -std=c89 -DCPFTRACE_DISABLE " STRICT_C,
		"g++ -std=c++98 " STRICT_CXX,
		"g++ -std=c++20 " STRICT_CXX,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
		g_autoptr(outcome) built =
			shell("%s -c " SUBJECT " -o %s/subject.o", compilers[i], (char *)*state);

		assert_status(built, 0);
	}
}

static void c_and_cxx_units_link_and_mark_before_main(void **state)
{
	g_autoptr(outcome) built = shell(
		"echo 'int early = (cpf_checkpoint(\"early\"), 1);' | g++ -O2 -flto -xc++ -include "
		"include/cpftrace.h -c - -o %1$s/early.o && gcc -O2 -flto -Iinclude -Werror "
		"-Wl,--gc-sections %1$s/early.o " SUBJECT " -o %1$s/both",
		(char *)*state);

	assert_status(built, 0);

	g_autoptr(outcome) run = recorded(*state, "./both names late");

	assert_string_equal(run->err, "early\nlate\n");
}

static void the_macro_compiles_it_out(void **state G_GNUC_UNUSED)
{
	g_autoptr(outcome) code = shell("gcc -O2 -DCPFTRACE_DISABLE -Iinclude -S -o - " SUBJECT);

	assert_status(code, 0);
	assert_lacks(code->out, "cpf_");
	assert_lacks(code->out, "stapsdt");
}

/* A thread's first use of one calls malloc, on which a signal handler can deadlock. */
static void a_library_has_no_thread_local_variable(void **state)
{
	g_autoptr(outcome) segments = shell("gcc -O2 -fPIC -shared -Iinclude " SUBJECT
					    " -o %1$s/subject.so && readelf -lW %1$s/subject.so",
					    (char *)*state);

	assert_contains(segments->out, " LOAD ");
	assert_lacks(segments->out, " TLS ");
}

static void every_name_reads_back_as_one_checkpoint(void **state)
{
	static const char *const expected[] = { "plain",     "\"E\"",
						"\"E \"",    "\"B|1|x\"",
						"\"C|\"",    "\"\"",
						"two lines", "\"cpftrace: start\"",
						"End",	     "x|1|fine" };
	g_autoptr(outcome) run = recorded(*state, "./subject names plain E ' E ' 'B|1|x' 'C|' '' "
						  "'two\nlines' 'cpftrace: start' End 'x|1|fine'");
	g_auto(GStrv) lines = g_strsplit(run->err, "\n", 0);
	g_autoptr(names) table = names_new();

	assert_int_equal(g_strv_length(lines), G_N_ELEMENTS(expected) + 1);
	for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
		struct event event = { 0 };

		marker_parse(&event, table, lines[i], strlen(lines[i]));
		assert_int_equal(event.kind, EVENT_MARK);
		assert_int_equal(event.mark.role, MARK_POINT);
		assert_string_equal(names_text(table, event.mark.name), expected[i]);
	}
}

static void a_long_name_is_cut_between_characters(void **state)
{
	g_autoptr(outcome) run = recorded(*state, "./subject names $(printf %0199dé%05000d 0 0)");
	g_autofree char *whole = g_strdup_printf("%0199dé%05000d", 0, 0);
	g_autofree char *expected = marker_shorten(whole);

	assert_true(g_regex_match_simple("^0{199}\\.{3}[0-9a-f]{16}\n$", run->err, 0, 0));
	assert_string_equal(g_strchomp(run->err), expected);
}

static void assert_request_lines(const char *folder, const char *argument, const char *name,
				 const char *key)
{
	g_autofree char *command =
		g_strdup_printf("sh -c 'printf $$; exec ./subject request \"$0\"' %s", argument);
	g_autoptr(outcome) run = recorded(folder, command);
	g_autofree char *expected = g_strdup_printf(
		"S|%1$s|%2$s|18446744073709551615\ncpftrace:label %3$s=%2$s\n"
		"cpftrace:queue 18446744073709551615\ncpftrace:enter 1\ncpftrace:leave 0\n"
		"F|%1$s|%2$s|18446744073709551615\n",
		run->out, name, key);

	assert_string_equal(run->err, expected);
}

static void requests_and_labels_are_one_line_each(void **state)
{
	g_autofree char *whole = g_strdup_printf("%05000d", 0);
	g_autofree char *cut = marker_shorten(whole);

	assert_request_lines(*state, "' a=b\nc|d'", "a=b c|d", "a_b c|d");
	assert_request_lines(*state, "''", "", "");
	assert_request_lines(*state, whole, cut, cut);
}

static void only_a_cut_with_no_hash_is_warned_of(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *format;
		uint64_t cut;
	} lines[] = { { "%0200d...", 1 }, { "B|1|%0197d...", 1 },
		      { "%01024d\n", 1 }, { "%04060d", 1 },
		      { "%0203d", 0 },	  { "%0200d...0123456789abcdef", 0 },
		      { "%d...", 0 } };

	for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
		g_autoptr(names) table = names_new();
		g_autoptr(GArray) warnings = warnings_new();
		g_autoptr(outcome) line = shell("printf '%s' 0", lines[i].format);

		marker_parse(&(struct event){ 0 }, table, line->out, strlen(line->out));
		marker_warn_of_cuts(table, warnings);
		assert_int_equal(warnings_count(warnings, "cut_names"), lines[i].cut);
	}
}

static void threads_write_whole_lines(void **state)
{
	g_autoptr(outcome) run = recorded(*state, "./subject threads");
	g_autoptr(GString) rest = g_string_new(run->err);

	assert_int_equal(g_string_replace(rest, "from a thread\n", "", 0), 3000);
	assert_int_equal(rest->len, 0);
}

static void a_child_writes_its_own_pid(void **state)
{
	g_autoptr(outcome) run = recorded(*state, "./subject fork");
	g_autofree char *expected = g_strdup_printf("B|%s|child\nE|%s\n", run->out, run->out);

	assert_string_equal(run->err, expected);
}

static void a_reused_descriptor_gets_nothing(void **state)
{
	g_autoptr(outcome) run = recorded(*state, "./subject reuse lost >own && cat own");

	assert_string_equal(run->out, "");
	assert_string_equal(run->err, "");
}

static void the_path_stands_in_only_for_the_same_file(void **state)
{
	g_autoptr(outcome) same = recorded(*state, "CPFTRACE_MARKER=marks ./subject close a b");
	g_autoptr(outcome) other =
		recorded(*state, "CPFTRACE_MARKER=data ./subject close a >data && cat data");

	assert_string_equal(same->err, "a\nb\n");
	assert_string_equal(other->out, "");
}

/* Runs 3,000 checkpoints, more than a socket holds, with the socket as descriptor 7. */
static void send_to(const char *folder, int fd)
{
	g_autofree char *subject = g_build_filename(folder, "subject", NULL);
	struct stat file;
	GPid pid;
	int status;

	assert_int_equal(fstat(fd, &file), 0);

	g_autofree char *id = g_strdup_printf("CPFTRACE_ID=%ju:%ju", (uintmax_t)file.st_dev,
					      (uintmax_t)file.st_ino);

	assert_true(g_spawn_async_with_pipes_and_fds(
		NULL, (const char *[]){ subject, "threads", NULL },
		(const char *[]){ "CPFTRACE_FD=7", id, NULL }, G_SPAWN_DO_NOT_REAP_CHILD, NULL,
		NULL, -1, -1, -1, &fd, &(int){ 7 }, 1, &pid, NULL, NULL, NULL, NULL));
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_int_equal(status, 0);
}

static void a_socket_gets_clocks_and_never_blocks_or_kills(void **state)
{
	char message[512] = "";
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), 0);
	send_to(*state, ends[1]);
	assert_true(recv(ends[0], message, sizeof(message) - 1, MSG_DONTWAIT) > 0);
	assert_true(g_regex_match_simple("^cpftrace:v1( \\d+){4} (\\d+|-) 0 from a thread\n$",
					 message, 0, 0));
	close(ends[0]);
	send_to(*state, ends[1]);
	close(ends[1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_compiles_in_every_dialect),
		cmocka_unit_test(c_and_cxx_units_link_and_mark_before_main),
		cmocka_unit_test(the_macro_compiles_it_out),
		cmocka_unit_test(a_library_has_no_thread_local_variable),
		cmocka_unit_test(every_name_reads_back_as_one_checkpoint),
		cmocka_unit_test(a_long_name_is_cut_between_characters),
		cmocka_unit_test(requests_and_labels_are_one_line_each),
		cmocka_unit_test(only_a_cut_with_no_hash_is_warned_of),
		cmocka_unit_test(threads_write_whole_lines),
		cmocka_unit_test(a_child_writes_its_own_pid),
		cmocka_unit_test(a_reused_descriptor_gets_nothing),
		cmocka_unit_test(the_path_stands_in_only_for_the_same_file),
		cmocka_unit_test(a_socket_gets_clocks_and_never_blocks_or_kills),
	};

	return cmocka_run_group_tests(tests, build_subject, free_folder);
}
