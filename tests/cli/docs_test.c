/* What the manual quotes is what the program prints, and its links lead somewhere. */
#include "tests/support/test.h"

#include <glob.h>
#include <string.h>

/* A command that reads a bundled trace, and the lines up to the next command or the block's end. */
#define EXAMPLE                                                                                    \
	"^\\$ cpftrace ((?:report|timeline|diff|system|syscalls|profile) "                         \
	".*(?:samples|tests/data)/.*)\n((?:(?!\\$ |```).*\n)*)"
#define LINK "\\]\\(([^):#]+)[^):]*\\)"

/* Calls `check` for each match on each page, and returns how many there were. */
static size_t for_each_match(const char *pattern,
			     void (*check)(const char *page, GMatchInfo *match))
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
	size_t count = 0;
	glob_t pages;

	assert_int_equal(glob("{README.md,docs/*.md}", GLOB_BRACE, NULL, &pages), 0);
	for (size_t i = 0; i < pages.gl_pathc; i++) {
		g_autoptr(GMatchInfo) match = NULL;
		g_autofree char *text = NULL;

		assert_true(g_file_get_contents(pages.gl_pathv[i], &text, NULL, NULL));
		for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
		     g_match_info_next(match, NULL)) {
			check(pages.gl_pathv[i], match);
			count++;
		}
	}
	globfree(&pages);
	return count;
}

static void check_example(const char *page, GMatchInfo *match)
{
	g_autofree char *arguments = g_match_info_fetch(match, 1);
	g_autofree char *quoted = g_match_info_fetch(match, 2);
	g_autoptr(outcome) ran = shell(CPFTRACE " 2>&1 %s", arguments);
	g_auto(GStrv) lines = g_strsplit(quoted, "\n", 0);

	for (size_t i = 0; lines[i]; i++)
		if (strcmp(g_strstrip(lines[i]), "...") != 0 && !strstr(ran->out, lines[i]))
			fail_msg("%s quotes \"%s\", but '%s' prints:\n%s", page, lines[i],
				 arguments, ran->out);
}

static void check_link(const char *page, GMatchInfo *match)
{
	g_autofree char *target = g_match_info_fetch(match, 1);
	g_autofree char *folder = g_path_get_dirname(page);
	g_autofree char *path = g_build_filename(folder, target, NULL);

	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		fail_msg("%s links to %s, which is not there", page, target);
}

static void examples_print_what_is_quoted(G_GNUC_UNUSED void **state)
{
	assert_true(for_each_match(EXAMPLE, check_example) > 10);
}

static void links_lead_somewhere(G_GNUC_UNUSED void **state)
{
	assert_true(for_each_match(LINK, check_link) > 10);
}

/* The codes that the source gives literally to warnings_add(). */
static void every_warning_is_explained(G_GNUC_UNUSED void **state)
{
	g_autoptr(outcome) codes = shell("cat analyze/*/*.c cmd/*.c | tr -d '\\n\\t ' | "
					 "grep -o 'warnings_add([^,]*,\"[a-z_]*' | cut -d'\"' -f2");
	g_autoptr(outcome) pages = shell(
		"cd docs && cat warnings.md captures.md system.md profiling.md unprivileged.md");
	g_auto(GStrv) list = g_strsplit(g_strstrip(codes->out), "\n", 0);

	assert_true(g_strv_length(list) > 20);
	for (size_t i = 0; list[i]; i++) {
		g_autofree char *quoted = g_strdup_printf("`%s`", list[i]);

		if (!strstr(pages->out, quoted))
			fail_msg("neither warnings.md nor a page that it names explains %s",
				 quoted);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(examples_print_what_is_quoted),
		cmocka_unit_test(links_lead_somewhere),
		cmocka_unit_test(every_warning_is_explained),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
