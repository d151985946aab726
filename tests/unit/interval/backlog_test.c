#include "cause/explanation.h"
#include "interval/backlog.h"
#include "interval/budget.h"
#include "tests/support/play.h"

#define THREADS (3 * BACKLOG_SLICES)
#define ROUNDS 4

/* Threads take turns of 10 ns on one CPU, each inside one long interval. */
static void waits_that_are_put_off_give_the_same_sums(G_GNUC_UNUSED void **state)
{
	g_autoptr(GArray) cues = g_array_new(FALSE, FALSE, sizeof(struct cue));

	for (int turn = 0; turn < THREADS * ROUNDS; turn++) {
		int32_t tid = 1 + turn % THREADS, next = 1 + (turn + 1) % THREADS;

		if (turn < THREADS || turn >= THREADS * (ROUNDS - 1))
			g_array_append_vals(cues,
					    &(struct cue)MARK(10 * turn + 5, 0, tid,
							      turn < THREADS ? "a" : "b"),
					    1);
		g_array_append_vals(cues, &(struct cue)PREEMPT(10 * turn + 10, 0, tid, next), 1);
	}

	g_autoptr(stage) stage = play((void *)cues->data, cues->len);
	g_autoptr(selection) selection = stage_select(stage, SELECT_ALL);
	const struct group *group = selection_group(selection, 0);
	g_auto(account) account = account_of(stage->model, group_interval(group, 0), THREADS);
	g_autoptr(explanation) explanation = explain_group(stage->model, group, EXPLAIN_ALL);
	uint64_t each_ns = (THREADS - 1) * (ROUNDS - 1) * 10;

	assert_int_equal(account.delayed_by->len, THREADS);
	assert_int_equal(explanation->causes->len, THREADS + 1);
	for (size_t i = 0; i < THREADS; i++) {
		assert_int_equal(share_at(account.delayed_by, i)->ns, each_ns);
		assert_int_equal(cause_at(explanation, i + 1)->ns, each_ns);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		waits_that_are_put_off_give_the_same_sums) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
