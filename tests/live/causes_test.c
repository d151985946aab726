/* Records the stories of samples/causes, and expects each to be told. */
#include "tests/support/live.h"

#include <string.h>

#define MS INT64_C(1000000)

static json_t *diagnose(const char *story)
{
	need_tracing();
	return shell_json(CPFTRACE " run -o %s/trace.dat --json -- " BUILD_DIR
				   "/samples/causes/causes %s",
			  scratch_folder(), story);
}

static json_t *cause_named(json_t *causes, const char *comm)
{
	json_t *cause;
	size_t i;

	json_array_foreach(causes, i, cause)
		if (!g_strcmp0(json_string_value(json_at(cause, "comm")), comm))
			return cause;
	fail_msg("%s is not among the causes", comm);
}

static void a_periodic_hog_outranks_a_frequent_decoy(G_GNUC_UNUSED void **state)
{
	g_autoptr(json_t) root = diagnose("hog");
	json_t *causes = json_at(root, "groups.0.slow.causes");
	json_t *hog = cause_named(causes, "hog"), *decoy = cause_named(causes, "decoy");

	assert_true(number_at(hog, "extra_ns") > 5 * number_at(decoy, "extra_ns"));
	assert_in_range(number_at(decoy, "seen_typical"), 150, 200);
	assert_in_range(number_at(hog, "seen_typical"), 0, 2);
	assert_in_range(number_at(hog, "period_ns"), 57 * MS, 63 * MS);
}

static void a_chain_is_followed_through_a_pipe_and_a_mutex(G_GNUC_UNUSED void **state)
{
	g_autoptr(json_t) root = diagnose("chain");
	json_t *cache = cause_named(json_at(root, "groups.0.intervals.2.causes"), "cache");

	assert_string_equal(text_at(cache, "kind"), "waited");
	assert_true(number_at(cache, "ns") > 18 * MS);
	assert_true(g_regex_match_simple("waiting for server.*waiting for cache",
					 text_at(root, "groups.0.verdict"), 0, 0) ||
		    number_at(root, "groups.0.slow.count"));
}

static void a_timer_sleep_is_a_timer(G_GNUC_UNUSED void **state)
{
	g_autoptr(json_t) root = diagnose("timer");

	assert_string_equal(text_at(root, "groups.0.slow.causes.0.kind"), "timer");
	assert_true(number_at(root, "groups.0.slow.causes.0.extra_ns") > 50 * MS);
}

static void more_work_is_the_programs_own(G_GNUC_UNUSED void **state)
{
	g_autoptr(json_t) root = diagnose("work");

	assert_string_equal(text_at(root, "groups.0.slow.causes.0.kind"), "own");
	assert_true(number_at(root, "groups.0.slow.causes.0.extra_ns") > 90 * MS);
	assert_true(json_is_null(json_at(root, "groups.0.advice")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_periodic_hog_outranks_a_frequent_decoy),
		cmocka_unit_test(a_chain_is_followed_through_a_pipe_and_a_mutex),
		cmocka_unit_test(a_timer_sleep_is_a_timer),
		cmocka_unit_test(more_work_is_the_programs_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
