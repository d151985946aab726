/* Kept stretches and repeated slices must give what a plain walk gives, for random schedules. */
#include "cause/explanation.h"
#include "cause/totals_private.h"
#include "interval/budget_series.h"
#include "interval/cpu_use.h"
#include "tests/support/play.h"
#include "tests/support/same_sums.h"

#define BUSY 4	  /* threads that preempt, wake and migrate, from tid 1 */
#define WAITERS 6 /* threads that wait for those, or for one another */
#define FIRST_WAITER (REAL_TIME_TID - WAITERS / 2)
#define TURNS 3000
#define QUESTIONS 150

struct schedule {
	GArray *cues;
	GRand *rand;
	uint64_t now_ns;
	int32_t holders[2];
	bool asleep[BUSY + 1];
};

static uint64_t later(struct schedule *it)
{
	return it->now_ns += NS_PER_US * g_rand_int_range(it->rand, 0, 4);
}

static void add_cue(struct schedule *it, struct cue cue)
{
	g_array_append_val(it->cues, cue);
}

static void run_next(struct schedule *it, int cpu, bool sleeps, int32_t next)
{
	int32_t last = it->holders[cpu];
	uint64_t now_ns = later(it);

	add_cue(it, (struct cue)SWITCH(now_ns, cpu, last, sleeps ? LEFT_SLEEPING : LEFT_RUNNABLE,
				       next));
	it->holders[cpu] = next;
}

static void take_turn(struct schedule *it)
{
	int cpu = g_rand_int_range(it->rand, 0, 2), luck = g_rand_int_range(it->rand, 0, 1000);
	int32_t last = it->holders[cpu],
		next = luck < 2 ? 0 : g_rand_int_range(it->rand, 1, BUSY + 1);
	uint64_t now_ns = later(it);

	if (next == last || next == it->holders[!cpu])
		return;
	if (luck == 2)
		add_cue(it, (struct cue)LOST(now_ns, cpu, now_ns - 1));
	if (luck > 950) {
		add_cue(it, (struct cue)ENTER(now_ns, cpu, last, IRQ_DEVICE, "eth0"));
		add_cue(it, (struct cue)LEAVE(later(it), cpu, last, IRQ_DEVICE, "eth0"));
	}
	if (it->asleep[next])
		add_cue(it, (struct cue)WAKING(it->now_ns, cpu, last, next, cpu));
	it->asleep[next] = false;
	it->asleep[last] = last && luck % 3 == 0;
	run_next(it, cpu, it->asleep[last], next);
}

/* Odd waiters sleep, each until the one before wakes it. Even ones wait for CPU 0. */
static struct stage *play_random(uint32_t seed)
{
	g_autoptr(GArray) cues = g_array_new(FALSE, FALSE, sizeof(struct cue));
	g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
	struct schedule it = { cues, rand, NS_PER_MS };

	for (int32_t tid = FIRST_WAITER; tid < FIRST_WAITER + WAITERS; tid++)
		run_next(&it, 0, it.holders[0] % 2, tid);
	run_next(&it, 0, it.holders[0] % 2, 1);
	for (int turn = 0; turn < TURNS; turn++)
		take_turn(&it);
	for (int32_t tid = FIRST_WAITER; tid < FIRST_WAITER + WAITERS; tid++) {
		if (tid % 2)
			add_cue(&it, (struct cue)WAKING(later(&it), 0, it.holders[0], tid, 0));
		run_next(&it, 0, false, tid);
	}
	return play((void *)cues->data, cues->len);
}

static struct range random_range(const struct stage *stage, GRand *rand)
{
	struct range window = stage->model->window;
	int32_t half_ns = (int32_t)range_ns(window) / 2;

	return (struct range){ window.start_ns + g_rand_int_range(rand, 0, half_ns),
			       window.end_ns - g_rand_int_range(rand, 0, half_ns) };
}

static struct interval random_interval(const struct stage *stage, GRand *rand)
{
	int32_t pick = g_rand_int_range(rand, 0, BUSY + WAITERS);
	task_id task = stage_task(stage, pick < BUSY ? 1 + pick : FIRST_WAITER + pick - BUSY);

	return interval_on_thread(task, random_range(stage, rand));
}

static void assert_same_shares(const GArray *a, const GArray *b)
{
	assert_int_equal(a->len, b->len);
	for (size_t i = 0; i < a->len; i++) {
		assert_int_equal(share_at(a, i)->key, share_at(b, i)->key);
		assert_int_equal(share_at(a, i)->ns, share_at(b, i)->ns);
	}
}

static void assert_same_sums(const struct explanation *a, const struct explanation *b)
{
	assert_same_ends(a, b);
	assert_memory_equal(&a->account.budget, &b->account.budget, sizeof(struct budget));
	assert_same_shares(a->account.delayed_by, b->account.delayed_by);
}

static void assert_same_trees(const struct node *a, const struct node *b)
{
	assert_int_equal(!a, !b);
	if (!a || !b)
		return;
	assert_int_equal(a->id, b->id);
	assert_int_equal(a->ns, b->ns);
	assert_int_equal(a->cpu, b->cpu);
	for (size_t i = 0; node_child(a, i) || node_child(b, i); i++)
		assert_same_trees(node_child(a, i), node_child(b, i));
}

/* Counting preemptions takes every segment, so these totals use no stretch. */
static struct explanation *walk_plainly(const struct stage *stage, const struct interval *intervals,
					size_t count)
{
	struct totals *totals =
		totals_new(stage->model, (struct totals_options){ true, TREE_DEPTH, .account = true,
								  .preemptions = true });

	for (size_t i = 0; i < count; i++)
		totals_add(totals, &intervals[i]);
	return totals_finish(totals);
}

static void each_interval_has_its_own_causes(G_GNUC_UNUSED void **state)
{
	for (uint32_t seed = 1; seed <= 4; seed++) {
		g_autoptr(stage) stage = play_random(seed);
		g_autoptr(stretches) stretches = stretches_new(stage->model);
		g_autoptr(GRand) rand = g_rand_new_with_seed(seed);

		for (int i = 0; i < QUESTIONS; i++) {
			struct interval interval = random_interval(stage, rand);
			g_autoptr(explanation) plain = walk_plainly(stage, &interval, 1);
			g_autoptr(explanation) kept =
				stretches_explain_interval(stretches, &interval, EXPLAIN_ACCOUNT);
			struct budget budget = stretches_budget(
				stretches, &(struct query_cursor){ stage->model }, &interval);

			assert_memory_equal(&budget, &plain->account.budget, sizeof(budget));
			assert_same_sums(kept, plain);
			assert_same_examples(kept, plain);
		}
		assert_true(stretches_used(stretches) > QUESTIONS);
	}
}

static void a_group_has_the_sums_of_its_intervals(G_GNUC_UNUSED void **state)
{
	g_autoptr(stage) stage = play_random(5);
	g_autoptr(stretches) stretches = stretches_new(stage->model);
	g_autoptr(GRand) rand = g_rand_new_with_seed(5);

	for (int round = 0; round < 8; round++) {
		g_autoptr(GArray) intervals = g_array_new(FALSE, FALSE, sizeof(struct interval));
		enum explain which = EXPLAIN_ALL | EXPLAIN_ACCOUNT | (round % 2 ? EXPLAIN_TREE : 0);

		for (int i = 0; i < 30; i++) {
			struct interval interval = random_interval(stage, rand);

			g_array_append_val(intervals, interval);
		}

		g_autoptr(explanation) plain =
			walk_plainly(stage, (void *)intervals->data, intervals->len);
		g_autoptr(explanation) kept = stretches_explain_group(
			stretches, &(struct group){ .intervals = intervals }, which);

		assert_same_sums(kept, plain);
		if (kept->tree)
			assert_same_trees(kept->tree, plain->tree);
	}
	assert_true(stretches_used(stretches));
}

static void assert_same_times(const struct node *a, const struct node *b)
{
	assert_int_equal(a->times, b->times);
	assert_memory_equal(&a->longest.range, &b->longest.range, sizeof(struct range));
	for (size_t i = 0; node_child(a, i); i++)
		assert_same_times(node_child(a, i), node_child(b, i));
}

static void assert_same_preemptions(const struct explanation *a, const struct explanation *b)
{
	for (size_t i = 0; i < a->causes->len; i++) {
		cause_key key = cause_at(a, i)->key;
		g_autoptr(GArray) x = preemptions_longest(a->preemptions, key);
		g_autoptr(GArray) y = preemptions_longest(b->preemptions, key);
		bool over_half[2];
		const struct example *worst = preemptions_worst(a->preemptions, key, &over_half[0]);
		const struct example *other = preemptions_worst(b->preemptions, key, &over_half[1]);

		assert_int_equal(x->len, y->len);
		assert_memory_equal(x->data, y->data, x->len * sizeof(struct range));
		assert_int_equal(over_half[0], over_half[1]);
		assert_int_equal(worst ? worst->victim : NO_TASK, other ? other->victim : NO_TASK);
	}
}

static void repeated_slices_give_the_tree_of_a_plain_walk(G_GNUC_UNUSED void **state)
{
	uint64_t repeated_ns = 0;

	for (uint32_t seed = 7; seed <= 10; seed++) {
		g_autoptr(stage) stage = play_random(seed);
		g_autoptr(GRand) rand = g_rand_new_with_seed(seed);

		for (int i = 0; i < 20; i++) {
			struct interval interval = random_interval(stage, rand);
			struct totals *totals = totals_new(
				stage->model,
				(struct totals_options){ true, TREE_DEPTH, .preemptions = true });

			totals_add(totals, &interval);
			repeated_ns += totals->repeated_ns;

			g_autoptr(explanation) found = totals_finish(totals);
			g_autoptr(explanation) plain = walk_plainly(stage, &interval, 1);

			assert_same_ends(found, plain);
			assert_same_examples(found, plain);
			assert_same_trees(found->tree, plain->tree);
			assert_same_times(found->tree, plain->tree);
			assert_same_preemptions(found, plain);
		}
	}
	assert_true(repeated_ns > 10 * NS_PER_MS);
}

/* The last sleep and the last wait look like the longer ones before, but for their causes. */
static void a_throttled_wait_or_a_sleep_with_a_gap_is_no_repeat(G_GNUC_UNUSED void **state)
{
	g_autoptr(GArray) cues = g_array_new(FALSE, FALSE, sizeof(struct cue));
	uint64_t at = 100;

	ADD(cues, START(1, 0, 1), START(1, 1, 3));
	for (int i = 0; i < 3 * LONGEST_PREEMPTIONS; i++, at += 500)
		ADD(cues, SLEEP(at, 0, 1, 2), WAKING(at + 100, 1, 3, 1, 0),
		    PREEMPT(at + 200, 0, 2, 1));
	ADD(cues, PREEMPT(at, 0, 1, 0), START(at, 0, 2), PREEMPT(at + 50, 0, 2, 1),
	    SLEEP(at + 100, 0, 1, 2), LOST(at + 120, 0, at + 110), SEEN(at + 120, 0, 2),
	    WAKING(at + 150, 1, 3, 1, 0), PREEMPT(at + 200, 0, 2, 1), SEEN(at + 300, 1, 3));

	g_autoptr(stage) stage = play((void *)cues->data, cues->len);
	struct interval interval = interval_on_thread(stage_task(stage, 1), stage->model->window);
	struct totals *totals = totals_new(
		stage->model, (struct totals_options){ true, TREE_DEPTH, .preemptions = true });

	totals_add(totals, &interval);

	g_autoptr(explanation) found = totals_finish(totals);
	g_autoptr(explanation) plain = walk_plainly(stage, &interval, 1);

	assert_same_ends(found, plain);
	assert_same_trees(found->tree, plain->tree);
}

static void each_range_has_its_own_use_of_the_cpus(G_GNUC_UNUSED void **state)
{
	g_autoptr(stage) stage = play_random(6);
	g_autoptr(stretches) stretches = stretches_new(stage->model);
	g_autoptr(GRand) rand = g_rand_new_with_seed(6);

	for (int i = 0; i < QUESTIONS; i++) {
		struct range range = random_range(stage, rand);
		g_autoptr(GArray) plain = cpu_uses(stage->model, &range, 1);
		g_autoptr(GArray) kept = stretches_cpu_uses(stretches, &range, 1);

		for (size_t cpu = 0; cpu < plain->len; cpu++) {
			const struct cpu_use *x = &g_array_index(kept, struct cpu_use, cpu);
			const struct cpu_use *y = &g_array_index(plain, struct cpu_use, cpu);

			assert_int_equal(x->unknown_ns, y->unknown_ns);
			assert_same_shares(x->tasks, y->tasks);
		}
	}
	assert_true(stretches_used(stretches) > QUESTIONS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_interval_has_its_own_causes),
		cmocka_unit_test(a_group_has_the_sums_of_its_intervals),
		cmocka_unit_test(repeated_slices_give_the_tree_of_a_plain_walk),
		cmocka_unit_test(a_throttled_wait_or_a_sleep_with_a_gap_is_no_repeat),
		cmocka_unit_test(each_range_has_its_own_use_of_the_cpus),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
