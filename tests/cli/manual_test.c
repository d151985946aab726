/* --help, the man pages and the bash completion say the same. */
#include "tests/support/test.h"

#define PAGES "docs/man/"

static int compare(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

/* What the pattern's first group matches in the text: sorted, each once. */
static GStrv matches(const char *pattern, const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	GPtrArray *found = g_ptr_array_new();

	for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *word = g_match_info_fetch(match, 1);

		if (!g_ptr_array_find_with_equal_func(found, word, g_str_equal, NULL))
			g_ptr_array_add(found, g_steal_pointer(&word));
	}
	g_ptr_array_sort(found, compare);
	g_ptr_array_add(found, NULL);
	return (GStrv)g_ptr_array_free(found, FALSE);
}

static GStrv in_help(const char *verb, const char *pattern)
{
	g_autoptr(outcome) help = shell(CPFTRACE " %s --help", verb);
	GStrv found = matches(pattern, help->out);

	assert_status(help, 0);
	assert_non_null(found[0]);
	return found;
}

static GStrv list_verbs(void)
{
	return in_help("", "^  ([a-z]+)  ");
}

static GStrv list_options(const char *verb)
{
	return in_help(verb, "^  (?:-., )?(--[a-z0-9-]+)");
}

static char *read_page(const char *verb)
{
	g_autofree char *path =
		g_strconcat(PAGES "cpftrace", *verb ? "-" : "", verb, ".1.scd", NULL);
	char *text = NULL;

	if (!g_file_get_contents(path, &text, NULL, NULL))
		fail_msg("there is no %s", path);
	return text;
}

static void assert_among(GStrv words, GStrv others, const char *verb, const char *complaint)
{
	for (size_t i = 0; words[i]; i++)
		if (strcmp(words[i], "--help") != 0 &&
		    !g_strv_contains((const char **)others, words[i]))
			fail_msg("cpftrace %s: %s %s", verb, words[i], complaint);
}

static void each_verb_has_a_page_and_each_page_a_verb(G_GNUC_UNUSED void **state)
{
	g_auto(GStrv) verbs = list_verbs();
	g_autoptr(outcome) files = shell("ls " PAGES);
	g_auto(GStrv) pages = matches("^cpftrace-(\\w+)\\.1\\.scd$", files->out);
	g_autofree char *overview = read_page("");
	g_auto(GStrv) referred = matches("\\*cpftrace-(\\w+)\\*\\(1\\)", overview);

	assert_among(verbs, pages, "", "has no man page");
	assert_among(pages, verbs, "", "has a man page, but is no verb");
	assert_among(verbs, referred, "", "is not referred to in cpftrace(1)");
}

static void a_page_has_the_options_of_its_verb(G_GNUC_UNUSED void **state)
{
	g_auto(GStrv) verbs = list_verbs();

	for (size_t i = 0; verbs[i]; i++) {
		g_auto(GStrv) options = list_options(verbs[i]);
		g_autofree char *page = read_page(verbs[i]);
		g_auto(GStrv) named = matches("\\*(--[a-z0-9-]+)", page);
		g_auto(GStrv) described =
			matches("^(?:\\*-.\\*, )?\\*(--[a-z0-9-]+)\\*.*\\n\\t", page);

		assert_among(options, named, verbs[i], "is not in the man page");
		assert_among(described, options, verbs[i], "is in the man page, not in --help");
	}
}

/* What bash offers at the end of "cpftrace LINE", sorted. */
static GStrv complete(const char *line)
{
	g_autoptr(outcome) offered =
		shell("COMP_LINE='" CPFTRACE " %s' bash -c '"
		      ". /usr/share/bash-completion/bash_completion; . cmd/cpftrace.bash; "
		      "read -ra COMP_WORDS <<<\"${COMP_LINE/=/ = }\"; "
		      "[[ $COMP_LINE != *\" \" ]] || COMP_WORDS+=(\"\"); "
		      "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)) COMP_POINT=${#COMP_LINE}; "
		      "_cpftrace " CPFTRACE "; printf \"%%s\\n\" \"${COMPREPLY[@]}\"'",
		      line);

	assert_status(offered, 0);
	return matches("^(.+)$", offered->out);
}

static void completion_offers_the_verbs_and_their_options(G_GNUC_UNUSED void **state)
{
	g_auto(GStrv) verbs = list_verbs(), first = complete("");

	assert_among(verbs, first, "", "is not completed");
	for (size_t i = 0; verbs[i]; i++) {
		g_autofree char *line = g_strconcat(verbs[i], " --", NULL);
		g_auto(GStrv) options = list_options(verbs[i]), offered = complete(line);

		assert_among(options, offered, verbs[i], "is not completed");
		assert_among(offered, options, verbs[i], "is completed, but not in --help");
	}
}

static void completion_offers_the_choices_that_help_lists(G_GNUC_UNUSED void **state)
{
	static const char *const options[][2] = {
		{ "export", "--format" },
		{ "export", "--table" },
		{ "report", "--group-by" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
		const char *verb = options[i][0];
		g_autofree char *pattern = g_strdup_printf("^  (?:-., )?%s=(.*)", options[i][1]);
		g_auto(GStrv) text = in_help(verb, pattern);
		g_auto(GStrv) listed = matches("(\\w+(?=,| or | \\()|(?<= or )\\w+)", text[0]);
		g_autofree char *line = g_strdup_printf("%s %s ", verb, options[i][1]);
		g_auto(GStrv) offered = complete(line);

		assert_among(listed, offered, verb, "is not completed");
		assert_among(offered, listed, verb, "is completed, but not in --help");
	}
}

static void completion_knows_values_files_and_commands(G_GNUC_UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "help ti", "timeline" },
		{ "timeline --by ", "cpu task" },
		{ "report --interval=w", "worst" },
		{ "report --from ", "" },
		{ "export -f fo", "folded" },
		{ "report Makef", "Makefile" },
		{ "report --json Makef", "Makefile" },
		{ "record -o LICEN", "LICENSE" },
		{ "record -u roo", "root" },
		{ "record --minimal -- whoam", "whoami" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_auto(GStrv) offered = complete(cases[i][0]);
		g_autofree char *joined = g_strjoinv(" ", offered);

		assert_string_equal(joined, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_verb_has_a_page_and_each_page_a_verb),
		cmocka_unit_test(a_page_has_the_options_of_its_verb),
		cmocka_unit_test(completion_offers_the_verbs_and_their_options),
		cmocka_unit_test(completion_offers_the_choices_that_help_lists),
		cmocka_unit_test(completion_knows_values_files_and_commands),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
