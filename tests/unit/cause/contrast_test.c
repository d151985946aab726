#include "cause/occurrences.h"
#include "finding/verdict.h"
#include "tests/support/causes.h"

enum {
	APP = 10,
	DECOY,
	FIRST_JOB
};

/* 100 intervals of 1 ms, 10 ms apart. A decoy takes 0.1 ms of each, and every tenth loses 5 ms. */
static struct stage *play_loop(bool to_a_job)
{
	g_autoptr(GArray) cues = g_array_new(FALSE, FALSE, sizeof(struct cue));

	for (int i = 0; i < 100; i++) {
		uint64_t at = (i + 1) * 10 * NS_PER_MS, extra = i % 10 ? 0 : 5 * NS_PER_MS;
		int32_t job = FIRST_JOB + i;

		ADD(cues, MARK(at, 0, APP, "a"), PREEMPT(at + 1000, 0, APP, DECOY),
		    SLEEP(at + 101000, 0, DECOY, APP));
		if (extra && to_a_job)
			ADD(cues, FORK(at + 200000, 0, APP, job), PREEMPT(at + 200000, 0, APP, job),
			    RENAME(at + 200000, 0, job, "gzip"),
			    DIE(at + 200000 + extra, 0, job, APP));
		ADD(cues, MARK(at + NS_PER_MS + extra, 0, APP, "b"));
	}
	return play((void *)cues->data, cues->len);
}

static void extra_time_ranks_the_causes_and_short_lives_merge(G_GNUC_UNUSED void **state)
{
	g_autoptr(stage) stage = play_loop(true);
	g_autoptr(selection) selection = stage_select(stage, SELECT_ALL);
	g_autoptr(diagnosis) diagnosis =
		diagnosis_new(stage->model, selection_group(selection, 0), ANY_INTERVAL);
	g_autofree char *verdict = verdict_text(stage->model, diagnosis);
	const struct factor *first = factor_at(diagnosis->contrast, 0);

	assert_int_equal(diagnosis->contrast->slow, 10);
	assert_int_equal(first->extra_ns, 50 * NS_PER_MS);
	assert_int_equal(first->tasks, 10);
	assert_int_equal(first->seen_slow, 10);
	assert_int_equal(first->seen_typical, 0);
	assert_int_equal(first->period_ns, 100 * NS_PER_MS);
	assert_int_equal(factor_at(diagnosis->contrast, 1)->extra_ns, 0);
	assert_contains(verdict,
			"gzip (10 tasks) taking the CPU, seen in all 10 and none of the others");
	assert_string_equal(diagnosis->advice.id, "raise_priority");
}

static void more_work_gets_no_culprit_and_no_advice(G_GNUC_UNUSED void **state)
{
	g_autoptr(stage) stage = play_loop(false);
	g_autoptr(selection) selection = stage_select(stage, SELECT_ALL);
	g_autoptr(diagnosis) diagnosis =
		diagnosis_new(stage->model, selection_group(selection, 0), ANY_INTERVAL);
	g_autofree char *verdict = verdict_text(stage->model, diagnosis);

	assert_contains(verdict, "100% of their extra time is the thread's own work");
	assert_contains(verdict, "Other tasks add nothing");
	assert_null(diagnosis->advice.id);
}

#define CROWD 200
#define CROWD_TID 1000
#define CROWD_SWITCHES 2000

/* Threads start intervals on two CPUs in turn. On each, they all wait while two hogs take turns. */
static struct stage *play_crowd(void)
{
	g_autoptr(GArray) cues = g_array_new(FALSE, FALSE, sizeof(struct cue));
	int32_t holders[2] = { 0, 0 };
	uint64_t at = 0;

	for (int i = 0; i < 2 * CROWD + 2 * CROWD_SWITCHES; i++) {
		int cpu = i % 2, ending = i - CROWD - 2 * CROWD_SWITCHES;
		int32_t next = i < CROWD    ? CROWD_TID + i
			       : ending < 0 ? 100 + i % 4
					    : CROWD_TID + ending;

		at += NS_PER_US;
		ADD(cues, PREEMPT(at, cpu, holders[cpu], next));
		if (next >= CROWD_TID)
			ADD(cues, MARK(at + 1, cpu, next, i < CROWD ? "a" : "b"));
		holders[cpu] = next;
	}
	return play((void *)cues->data, cues->len);
}

static void a_sample_has_as_many_intervals_of_each_cpu(G_GNUC_UNUSED void **state)
{
	g_autoptr(stage) stage = play_crowd();
	struct selector selector = SELECT_ALL;

	selector.slower_than_ns = 1;

	g_autoptr(selection) selection = stage_select(stage, selector);
	g_autoptr(contrast) contrast = contrast_new(stage->model, selection_group(selection, 0));

	assert_in_range(contrast->examined_slow, CROWD / 4, CROWD * 3 / 4);
	for (size_t i = 0; i < 4; i++) {
		const struct factor *hog = factor_at(contrast, i);

		assert_int_equal(hog->cause.ns, CROWD / 2 * NS_PER_US * CROWD_SWITCHES);
		assert_in_range(100 * hog->seen_slow / contrast->examined_slow, 45, 55);
	}
}

static uint64_t period(const uint64_t *times, size_t count)
{
	g_autoptr(GArray) array = g_array_new(FALSE, FALSE, sizeof(uint64_t));

	return period_of(g_array_append_vals(array, times, count));
}

static void a_period_may_miss_repeats_but_needs_evidence(G_GNUC_UNUSED void **state)
{
	assert_int_equal(period((uint64_t[]){ 0, 1010, 2000, 3990, 5000, 6000 }, 6), 1000);
	assert_int_equal(period((uint64_t[]){ 0, 1000, 2000 }, 3), 0);
	assert_int_equal(period((uint64_t[]){ 370, 1410, 2500, 2510, 4680, 5100 }, 6), 0);
}

static void stolen_time_is_remarked_on(G_GNUC_UNUSED void **state)
{
	g_autoptr(stage) stage =
		PLAY(START(MS, 0, APP), MARK(MS, 0, APP, "a"), MARK(10 * MS, 0, APP, "b"));

	stage->facts->notes->steal_ns = 20 * MS;

	g_auto(diagnosed) it = stage_diagnose(stage, SELECT_ALL);
	g_auto(GStrv) remarks = remarks_text(stage->model, it.diagnosis);

	assert_contains(remarks[0], "stole 20.000 ms");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(extra_time_ranks_the_causes_and_short_lives_merge),
		cmocka_unit_test(more_work_gets_no_culprit_and_no_advice),
		cmocka_unit_test(a_sample_has_as_many_intervals_of_each_cpu),
		cmocka_unit_test(a_period_may_miss_repeats_but_needs_evidence),
		cmocka_unit_test(stolen_time_is_remarked_on),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
