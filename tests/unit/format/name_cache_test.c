#include "format/ftrace/name_cache.h"
#include "tests/support/test.h"
#include "trace/marker.h"

static void assert_parsed_alike(struct name_cache *cache, const char *line, size_t size)
{
	struct event cached = { 0 }, parsed = { 0 };
	g_autofree char *exact = g_memdup2(line, size); /* so that reading past it is caught */

	name_cache_line(cache, &cached, exact, size);
	marker_parse(&parsed, cache->names, line, strnlen(line, size));
	assert_int_equal(cached.kind, parsed.kind);
	if (parsed.kind != EVENT_MARK)
		return;
	assert_int_equal(cached.mark.role, parsed.mark.role);
	assert_int_equal(cached.mark.name, parsed.mark.name);
	assert_int_equal(cached.mark.id, parsed.mark.id);
	assert_int_equal(cached.mark.has_id, parsed.mark.has_id);
	assert_int_equal(cached.mark.negative, parsed.mark.negative);
	assert_int_equal(cached.mark.frame, parsed.mark.frame);
}

static void lines_that_share_a_stem_are_read_as_by_the_parser(G_GNUC_UNUSED void **state)
{
	static const char *const stems[] = { "S|1000|lookup|", "S|1000|lookups|", "F|1000|lookup|",
					     "S|1|a|",	       "cpftrace:queue ", "cpftrace:enter ",
					     "cpftrace:leave " };
	static const char *const ends[] = { "7",
					    "12\n",
					    "0",
					    "007",
					    "-5",
					    "",
					    "\n",
					    "3 4",
					    "3\n\n",
					    "8x",
					    "9|2",
					    "999999999999999999",
					    "9999999999999999999",
					    "18446744073709551616" };
	g_autoptr(names) names = names_new();
	g_autofree struct name_cache *cache = g_new0(struct name_cache, 1);

	cache->names = names;
	for (size_t i = 0; i < 2 * G_N_ELEMENTS(stems); i++) {
		for (size_t k = 0; k < G_N_ELEMENTS(ends); k++) {
			g_autofree char *line =
				g_strconcat(stems[i % G_N_ELEMENTS(stems)], ends[k], NULL);

			assert_parsed_alike(cache, line, strlen(line));
			assert_parsed_alike(cache, line, strlen(line) + 1);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lines_that_share_a_stem_are_read_as_by_the_parser),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
