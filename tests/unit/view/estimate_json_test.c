/* How many suspects the JSON of an unprivileged recording lists. */
#include "tests/support/play.h"
#include "view/estimate.h"

#include <stdlib.h>

#define APP 7
#define FIRST_RIVAL 100
#define RIVALS 12

/* APP's one interval fills the window between two snapshots, in which later rivals ran longer. */
static struct observation *observe(void)
{
	static const struct snapshot snapshots[] = { { { 1000, 1000 } }, { { 2000, 2000 } } };
	static const struct stamp stamps[] = { { 1000, 0, 0, 0, APP }, { 2000, 100, 900, 0, APP } };
	struct observation *observation = observation_new();

	observation->tick_ns = 1;
	g_array_append_vals(observation->snapshots, snapshots, G_N_ELEMENTS(snapshots));
	g_array_append_vals(observation->stamps, stamps, G_N_ELEMENTS(stamps));
	for (int i = 0; i < RIVALS; i++) {
		struct usage usage = { .cpu_ns = 10 + i, .tid = FIRST_RIVAL + i, .snapshot = 1 };

		g_array_append_val(observation->usages, usage);
	}
	return observation;
}

static json_t *first_group(bool full, struct selector selector)
{
	g_autoptr(stage) stage = PLAY(MARK(1000, 0, APP, "a"), MARK(2000, 0, APP, "b"));
	g_autoptr(selection) selection = stage_select(stage, selector);
	g_autoptr(observation) observation = observe();
	g_autofree char *text = NULL;
	size_t size;
	struct json_writer writer = { open_memstream(&text, &size) };

	estimate_adopt(stage->model, observation, stage->facts->warnings);
	json_open_top(&writer);
	estimate_json(&writer, &(struct report){ stage->model, selection, LIST_DEFAULT, full },
		      observation);
	json_close(&writer, '}');
	fclose(writer.out);

	g_autoptr(json_t) document = json_loads(text, 0, NULL);

	return json_incref(json_at(document, "groups.0"));
}

static size_t listed(json_t *group, const char *path)
{
	return json_array_size(json_at(group, path));
}

static void an_interval_lists_its_ten_busiest_and_counts_all(G_GNUC_UNUSED void **state)
{
	g_autoptr(json_t) group = first_group(false, SELECT_ALL);

	assert_int_equal(listed(group, "intervals.0.estimate.suspects"), 10);
	assert_int_equal(number_at(group, "intervals.0.estimate.suspects.0.tid"),
			 FIRST_RIVAL + RIVALS - 1);
	assert_int_equal(number_at(group, "intervals.0.estimate.suspect_count"), RIVALS);
	assert_int_equal(listed(group, "estimate.suspects"), RIVALS);
}

static void a_chosen_interval_or_a_full_report_lists_all(G_GNUC_UNUSED void **state)
{
	struct selector worst = SELECT_ALL;

	worst.interval = WORST_INTERVAL;

	g_autoptr(json_t) chosen = first_group(false, worst);
	g_autoptr(json_t) full = first_group(true, SELECT_ALL);

	assert_int_equal(listed(chosen, "intervals.0.estimate.suspects"), RIVALS);
	assert_int_equal(listed(full, "intervals.0.estimate.suspects"), RIVALS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_interval_lists_its_ten_busiest_and_counts_all),
		cmocka_unit_test(a_chosen_interval_or_a_full_report_lists_all),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
