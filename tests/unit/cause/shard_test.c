/* Work that is long enough to be divided must give what one pass over it gives. */
#include "cause/contrast.h"
#include "cause/shard.h"
#include "tests/support/play.h"

#define ROUNDS 9000
#define ROUND_NS NS_PER_MS
#define SLOW_EVERY 10

enum {
	APP = REAL_TIME_TID,
	WAKER = 10,
	HOG = 20,
	HOGS = 5
};

/*
 * In each round APP is interrupted, is preempted and changes CPUs, and then waits for a waker that
 * is preempted itself. Each tenth round, the waker takes longer.
 */
static struct stage *play_rounds(void)
{
	g_autoptr(GArray) cues = g_array_new(FALSE, FALSE, sizeof(struct cue));

	ADD(cues, START(1, 0, APP), SEEN(1, 1, 0), START(1, 2, WAKER));
	for (int i = 0; i < ROUNDS; i++) {
		uint64_t at = (i + 1) * ROUND_NS, woken = at + 900 + (i % SLOW_EVERY ? 0 : 500000);
		int32_t hog = HOG + i % HOGS, cpu = i % 2, other = 1 - cpu;

		ADD(cues, MARK(at, cpu, APP, "a"),
		    ENTER(at + 10, cpu, APP, IRQ_VECTOR, "local_timer"),
		    LEAVE(at + 20, cpu, APP, IRQ_VECTOR, "local_timer"),
		    PREEMPT(at + 100, cpu, APP, hog),
		    MIGRATE(at + 200 + i % 97, cpu, hog, APP, other), SLEEP(at + 300, cpu, hog, 0),
		    START(at + 310, other, APP), SLEEP(at + 400, other, APP, 0),
		    PREEMPT(at + 500, 2, WAKER, hog), SLEEP(at + 600 + i % 89, 2, hog, WAKER),
		    WAKING(woken, 2, WAKER, APP, other), START(woken + 10, other, APP),
		    MARK(woken + 20, other, APP, "b"));
	}
	return play((void *)cues->data, cues->len);
}

#define EVERYTHING                                                                                 \
	((struct totals_options){ true, TREE_DEPTH, .account = true, .preemptions = true })

static void add_each(struct totals *totals, const struct interval *intervals, size_t count,
		     G_GNUC_UNUSED const void *context)
{
	for (size_t i = 0; i < count; i++)
		totals_add(totals, &intervals[i]);
}

static struct explanation *explain_in_one_pass(const struct model *model,
					       const struct interval *intervals, size_t count)
{
	struct totals *totals = totals_new(model, EVERYTHING);

	add_each(totals, intervals, count, NULL);
	return totals_finish(totals);
}

static cause_key preemption_by(const struct explanation *explanation, task_id task)
{
	for (size_t i = 0; i < explanation->causes->len; i++)
		if (cause_task(cause_at(explanation, i)->key) == task)
			return cause_at(explanation, i)->key;
	return NO_CAUSE;
}

static void assert_same_tree(const struct node *node, const struct node *expected)
{
	size_t i = 0;

	assert_non_null(node);
	assert_int_equal(node->id, expected->id);
	assert_int_equal(node->ns, expected->ns);
	assert_int_equal(node->cpu, expected->cpu);
	assert_int_equal(node->times, expected->times);
	assert_int_equal(node->longest.range.start_ns, expected->longest.range.start_ns);
	for (; node_child(expected, i); i++)
		assert_same_tree(node_child(node, i), node_child(expected, i));
	assert_null(node_child(node, i));
}

static void assert_same_sums(const struct explanation *sums, const struct explanation *expected)
{
	assert_int_equal(sums->intervals, expected->intervals);
	assert_int_equal(sums->total_ns, expected->total_ns);
	assert_int_equal(sums->migrations, expected->migrations);
	assert_int_equal(sums->causes->len, expected->causes->len);
	for (size_t i = 0; i < sums->causes->len; i++) {
		const struct cause *cause = cause_at(sums, i), *other = cause_at(expected, i);

		assert_int_equal(cause->key, other->key);
		assert_int_equal(cause->ns, other->ns);
		assert_int_equal(cause->inversion_ns, other->inversion_ns);
		assert_int_equal(cause->longest.range.start_ns, other->longest.range.start_ns);
	}
	assert_same_tree(sums->tree, expected->tree);
}

static void cutting_a_long_interval_changes_no_sum(G_GNUC_UNUSED void **state)
{
	g_autoptr(stage) stage = play_rounds();

	/* Another start moves the cuts to other moments of a round. */
	for (uint64_t start_ns = ROUND_NS; start_ns < 4 * ROUND_NS; start_ns += ROUND_NS / 2 + 77) {
		struct interval life =
			interval_on_thread(stage_task(stage, APP),
					   (struct range){ start_ns, stage->model->window.end_ns });
		g_autoptr(explanation) sums = explain_interval(stage->model, &life, EXPLAIN_TREE);
		g_autoptr(explanation) expected = explain_in_one_pass(stage->model, &life, 1);
		cause_key hog = preemption_by(expected, stage_task(stage, HOG));
		g_autoptr(GArray) waits = preemptions_longest(sums->preemptions, hog);
		g_autoptr(GArray) expected_waits = preemptions_longest(expected->preemptions, hog);
		bool over_half, expected_over_half;

		assert_same_sums(sums, expected);
		assert_in_range(sums->migrations, ROUNDS - 4, ROUNDS);
		assert_int_equal(
			preemptions_worst(sums->preemptions, hog, &over_half)->range.start_ns,
			preemptions_worst(expected->preemptions, hog, &expected_over_half)
				->range.start_ns);
		assert_int_equal(over_half, expected_over_half);
		assert_int_equal(waits->len, LONGEST_PREEMPTIONS);
		assert_memory_equal(waits->data, expected_waits->data,
				    LONGEST_PREEMPTIONS * sizeof(struct range));
	}
}

static void many_intervals_are_summed_and_counted_as_in_one_pass(G_GNUC_UNUSED void **state)
{
	g_autoptr(stage) stage = play_rounds();
	g_autoptr(selection) selection = stage_select(stage, SELECT_ALL);
	const struct group *group = selection_group(selection, 0);
	g_autoptr(explanation) expected =
		explain_in_one_pass(stage->model, group_interval(group, 0), ROUNDS);
	g_autoptr(explanation) sums =
		explain_group(stage->model, group, EXPLAIN_ALL | EXPLAIN_TREE);
	g_autoptr(explanation) all = NULL;
	g_autoptr(contrast) contrast = contrast_explain(stage->model, group, TREE_DEPTH, &all);
	const struct factor *first = factor_at(contrast, 0);

	assert_same_sums(sums, expected);
	assert_int_equal(all->total_ns, expected->total_ns);
	assert_int_equal(cause_at(all, 0)->ns, cause_at(expected, 0)->ns);
	assert_int_equal(node_state(all->tree, STATE_SLEEPING)->ns,
			 node_state(expected->tree, STATE_SLEEPING)->ns);
	assert_int_equal(cause_family(first->cause.key), CAUSE_WAITED);
	assert_int_equal(cause_task(first->cause.key), stage_task(stage, WAKER));
	assert_int_equal(first->seen_slow, ROUNDS / SLOW_EVERY);
	assert_int_equal(first->seen_typical, ROUNDS - ROUNDS / SLOW_EVERY);
	assert_int_equal(first->period_ns, SLOW_EVERY * ROUND_NS);
}

static void assert_same_account(const struct account *account, const struct account *expected)
{
	assert_memory_equal(&account->budget, &expected->budget, sizeof(struct budget));
	assert_int_equal(account->migrations, expected->migrations);
	assert_int_equal(account->delayed_by->len, expected->delayed_by->len);
	for (size_t i = 0; i < expected->delayed_by->len; i++) {
		assert_int_equal(share_at(account->delayed_by, i)->key,
				 share_at(expected->delayed_by, i)->key);
		assert_int_equal(share_at(account->delayed_by, i)->ns,
				 share_at(expected->delayed_by, i)->ns);
	}
}

static void a_pool_of_any_size_gives_the_same_sums(G_GNUC_UNUSED void **state)
{
	g_autoptr(stage) stage = play_rounds();
	g_autoptr(selection) selection = stage_select(stage, SELECT_ALL);
	const struct interval *intervals = group_interval(selection_group(selection, 0), 0);
	g_autoptr(explanation) expected = explain_in_one_pass(stage->model, intervals, ROUNDS);
	g_auto(account) alone = account_of(stage->model, intervals, ROUNDS);
	struct shard_job job = { intervals, ROUNDS, EVERYTHING, add_each };

	assert_int_equal(alone.delayed_by->len, HOGS + 1);
	assert_same_account(&alone, &expected->account);
	for (job.threads = 1; job.threads <= 9; job.threads += 2) {
		g_autoptr(explanation) sums = totals_finish(shards_sum(stage->model, &job));

		assert_same_sums(sums, expected);
		assert_same_account(&sums->account, &expected->account);
	}
}

#define STORM_TASKS 110
#define STORM_ROUNDS (STORM_TASKS * STORM_TASKS)

/* APP sleeps, `first` wakes `second`, and that wakes APP. */
static void add_two_wakers(GArray *cues, uint64_t at, int32_t first, int32_t second)
{
	ADD(cues, MARK(at, 0, APP, "a"), SLEEP(at + 10, 0, APP, first),
	    WAKING(at + 20, 0, first, second, 0), SLEEP(at + 30, 0, first, second),
	    WAKING(at + 40, 0, second, APP, 0), SLEEP(at + 50, 0, second, APP),
	    MARK(at + 60, 0, APP, "b"));
}

/*
 * The first eighth has more pairs of wakers than a tree holds. A last waker comes when that is
 * full, and stays for the other shards, whose trees have room for it.
 */
static struct stage *play_storm(void)
{
	g_autoptr(GArray) cues = g_array_new(FALSE, FALSE, sizeof(struct cue));

	ADD(cues, START(1, 0, APP));
	for (int i = 0; i < 8 * STORM_ROUNDS; i++) {
		bool storm = i < STORM_ROUNDS - STORM_TASKS;

		add_two_wakers(cues, (i + 1) * NS_PER_US, 100 + (storm ? i % STORM_TASKS : 0),
			       storm ? 300 + i / STORM_TASKS : WAKER);
	}
	return play((void *)cues->data, cues->len);
}

static void a_waker_that_one_shard_leaves_out_is_not_shown_in_part(G_GNUC_UNUSED void **state)
{
	g_autoptr(stage) stage = play_storm();
	g_autoptr(selection) selection = stage_select(stage, SELECT_ALL);
	const struct group *group = selection_group(selection, 0);
	struct interval life = interval_on_thread(stage_task(stage, APP), stage->model->window);
	g_autoptr(explanation) of_life = explain_interval(stage->model, &life, EXPLAIN_TREE);
	g_autoptr(explanation) expected_of_life = explain_in_one_pass(stage->model, &life, 1);
	g_autoptr(explanation) sums =
		explain_group(stage->model, group, EXPLAIN_ALL | EXPLAIN_TREE);
	g_autoptr(explanation) expected =
		explain_in_one_pass(stage->model, group_interval(group, 0), group->intervals->len);
	const struct node *sleep = node_state(sums->tree, STATE_SLEEPING), *child;

	assert_same_sums(of_life, expected_of_life);
	assert_same_sums(sums, expected);
	assert_int_equal(sleep->ns, 8 * STORM_ROUNDS * 30);
	for (size_t i = 0; (child = node_child(sleep, i)); i++)
		assert_false(child->type == NODE_TASK && child->id == stage_task(stage, WAKER));
}

static void intervals_are_counted_once_when_a_tree_overflows(G_GNUC_UNUSED void **state)
{
	g_autoptr(stage) stage = play_storm();
	struct selector selector = SELECT_ALL;

	selector.slower_than_ns = 1;

	g_autoptr(selection) selection = stage_select(stage, selector);
	g_autoptr(explanation) all = NULL;
	g_autoptr(contrast) contrast =
		contrast_explain(stage->model, selection_group(selection, 0), TREE_DEPTH, &all);

	assert_int_equal(all->intervals, 8 * STORM_ROUNDS);
	assert_int_equal(contrast->examined_slow, 8 * STORM_ROUNDS);
	assert_int_equal(cause_family(factor_at(contrast, 0)->cause.key), CAUSE_OWN);
	assert_int_equal(factor_at(contrast, 0)->seen_slow, 8 * STORM_ROUNDS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cutting_a_long_interval_changes_no_sum),
		cmocka_unit_test(many_intervals_are_summed_and_counted_as_in_one_pass),
		cmocka_unit_test(a_pool_of_any_size_gives_the_same_sums),
		cmocka_unit_test(a_waker_that_one_shard_leaves_out_is_not_shown_in_part),
		cmocka_unit_test(intervals_are_counted_once_when_a_tree_overflows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
