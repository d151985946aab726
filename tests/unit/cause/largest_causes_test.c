/* The largest causes must be those of a full explanation, for hundreds of threads in two queues. */
#include "cause/largest_causes.h"
#include "tests/support/waits.h"

#include <linux/futex.h>

#define THREADS 600 /* from tid 1; each CPU has every second one */
#define ROUNDS 6
#define SLEEPERS 100 /* after those, on CPU 2 */

/* Each sleeps from a turn of its own until thread 1 has its turn in the fourth round. */
static void play_sleepers(GArray *cues, int turn, int32_t holder, uint64_t now_ns)
{
	int32_t sleeper = turn + 1;

	if (turn >= THREADS && turn < THREADS + SLEEPERS) {
		ADD(cues, START(now_ns, 2, sleeper));
		if (sleeper % 2)
			ADD(cues,
			    EXTRA(now_ns, 2, sleeper, "sys_enter_futex", 0x1000, FUTEX_WAIT_PRIVATE,
				  2),
			    SLEEP_IN(now_ns, 2, sleeper, "futex_wait;do_futex;__x64_sys_futex"));
		else
			ADD(cues, SLEEP(now_ns, 2, sleeper, 0));
	}
	if (turn / THREADS != 3 || holder != 1)
		return;
	ADD(cues, EXTRA(now_ns, 1, 1, "sys_enter_futex", 0x1000, FUTEX_WAKE_PRIVATE, SLEEPERS));
	for (sleeper = THREADS + 1; sleeper <= THREADS + SLEEPERS; sleeper++)
		ADD(cues, WOKEN(now_ns, 1, 1, sleeper, 2), SLEEP(now_ns, 2, sleeper, 0));
}

/* All sleep on one futex from the first turn, are woken by thread 1, and later by thread 3. */
static void play_two_wakers(GArray *cues, int turn, int32_t holder, uint64_t now_ns)
{
	bool wakes = (turn / THREADS == 2 && holder == 1) || (turn / THREADS == 5 && holder == 3);

	if (wakes)
		ADD(cues, EXTRA(now_ns, 1, holder, "sys_enter_futex", 0x1000, FUTEX_WAKE_PRIVATE,
				SLEEPERS));
	for (int32_t tid = THREADS + 1; wakes && tid <= THREADS + SLEEPERS; tid++)
		ADD(cues, WAKING(now_ns, 1, holder, tid, 2));
	for (int32_t tid = THREADS + 1; (wakes || !turn) && tid <= THREADS + SLEEPERS; tid++) {
		now_ns++;
		ADD(cues, START(now_ns, 2, tid),
		    EXTRA(now_ns, 2, tid, "sys_enter_futex", 0x1000, FUTEX_WAIT_PRIVATE, 2),
		    SLEEP_IN(now_ns, 2, tid, "futex_wait;do_futex;__x64_sys_futex"));
	}
}

typedef void sleepers_player(GArray *cues, int turn, int32_t holder, uint64_t now_ns);

/*
 * Turns take 1 to 3 µs, so many sums tie. With `shuffled`, each round has another order. The CPUs
 * are both busy, but for one idle turn in the middle of a round.
 */
static struct stage *play_rounds(GRand *rand, bool shuffled, uint64_t idle_ns,
				 sleepers_player *play_others)
{
	g_autoptr(GArray) cues = g_array_new(FALSE, FALSE, sizeof(struct cue));
	int32_t order[THREADS], holders[2] = { 0 };
	uint64_t now_ns = NS_PER_MS;

	for (int32_t i = 0; i < THREADS; i++)
		order[i] = i + 1;
	for (int turn = 0; turn < ROUNDS * THREADS; turn++) {
		int place = turn % THREADS, other = g_rand_int_range(rand, place, THREADS);
		int32_t next = order[shuffled ? other : place];
		int cpu = next % 2;

		order[shuffled ? other : place] = order[place];
		order[place] = next;
		now_ns += NS_PER_US * g_rand_int_range(rand, 1, 4);
		if (next == holders[cpu])
			continue;
		if (turn == 4 * THREADS + THREADS / 2) {
			ADD(cues, PREEMPT(now_ns, cpu, holders[cpu], 0));
			holders[cpu] = 0;
			now_ns += idle_ns;
		}
		if (!g_rand_int_range(rand, 0, 400) && holders[cpu])
			ADD(cues, ENTER(now_ns - 900, cpu, holders[cpu], IRQ_DEVICE, "eth0"),
			    LEAVE(now_ns - 100, cpu, holders[cpu], IRQ_DEVICE, "eth0"));
		ADD(cues, PREEMPT(now_ns, cpu, holders[cpu], next));
		holders[cpu] = next;
		play_others(cues, turn, next, now_ns);
	}
	return play((void *)cues->data, cues->len);
}

static void assert_same_causes(const struct explanation *found, const struct explanation *full)
{
	for (size_t i = 0; i < MIN(full->causes->len, 2); i++) {
		assert_int_equal(cause_at(found, i)->key, cause_at(full, i)->key);
		assert_int_equal(cause_at(found, i)->via, cause_at(full, i)->via);
		assert_int_equal(cause_at(found, i)->ns, cause_at(full, i)->ns);
		assert_int_equal(cause_at(found, i)->other_ends_ns,
				 cause_at(full, i)->other_ends_ns);
		assert_int_equal(cause_at(found, i)->followed_bits,
				 cause_at(full, i)->followed_bits);
		assert_int_equal(cause_at(found, i)->longest.first_followed,
				 cause_at(full, i)->longest.first_followed);
	}
}

static void assert_same_leaders(const struct explanation *found, const struct explanation *full)
{
	assert_same_causes(found, full);
	assert_memory_equal(&found->account.budget, &full->account.budget, sizeof(struct budget));
	if (!full->account.delayed_by->len)
		return;
	assert_int_equal(share_at(found->account.delayed_by, 0)->key,
			 share_at(full->account.delayed_by, 0)->key);
	assert_int_equal(share_at(found->account.delayed_by, 0)->ns,
			 share_at(full->account.delayed_by, 0)->ns);
}

/* Each interval is two rounds long. The threads of CPU 0 come first, and then those of CPU 1. */
static void compare_rows(uint32_t seed, bool shuffled)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
	g_autoptr(stage) stage = play_rounds(rand, shuffled, NS_PER_MS, play_sleepers);
	g_autoptr(stretches) stretches = stretches_new(stage->model);
	g_autoptr(largest_causes) largest = largest_causes_new(stretches);
	struct range window = stage->model->window;
	uint64_t round_ns = range_ns(window) / ROUNDS;

	for (int32_t i = 0; i < THREADS; i++) {
		uint64_t start_ns = window.start_ns + round_ns + 3 * round_ns * i / THREADS;
		struct interval interval = interval_on_thread(
			stage_task(stage, 1 + (2 * i + 1) % THREADS - 2 * i / THREADS),
			(struct range){ start_ns, start_ns + 2 * round_ns });
		g_autoptr(explanation) found =
			largest_causes_of(largest, &interval, EXPLAIN_ACCOUNT);
		g_autoptr(explanation) full =
			explain_interval(stage->model, &interval, EXPLAIN_ACCOUNT);

		assert_same_leaders(found, full);
	}
	assert_in_range(largest_causes_reused(largest), THREADS / 4, THREADS - 2);
}

static void threads_in_a_fixed_order_share_their_sums(G_GNUC_UNUSED void **state)
{
	compare_rows(1, false);
	compare_rows(2, false);
}

static void threads_in_any_order_share_their_sums(G_GNUC_UNUSED void **state)
{
	compare_rows(3, true);
	compare_rows(4, true);
}

static void sleepers_share_the_sums_of_their_wakers_waits(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(5);
	g_autoptr(stage) stage = play_rounds(rand, false, NS_PER_MS, play_sleepers);
	g_autoptr(stretches) stretches = stretches_new(stage->model);
	g_autoptr(largest_causes) largest = largest_causes_new(stretches);
	unsigned int behind_futex = 0;

	for (int32_t tid = THREADS + 1; tid <= THREADS + SLEEPERS; tid++) {
		struct interval interval =
			interval_on_thread(stage_task(stage, tid), stage->model->window);
		g_autoptr(explanation) found =
			largest_causes_of(largest, &interval, EXPLAIN_ACCOUNT);
		g_autoptr(explanation) full =
			explain_interval(stage->model, &interval, EXPLAIN_ACCOUNT);

		assert_same_leaders(found, full);
		behind_futex +=
			cause_at(found, 0)->via != NO_CAUSE || cause_at(found, 1)->via != NO_CAUSE;
	}
	assert_int_equal(behind_futex, SLEEPERS / 2);
	assert_int_equal(largest_causes_reused(largest), SLEEPERS - 1);
}

static void of_several_wakers_a_row_names_that_of_the_example(G_GNUC_UNUSED void **state)
{
	for (uint32_t seed = 6; seed < 10; seed++) {
		g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
		g_autoptr(stage) stage = play_rounds(rand, true, NS_PER_MS, play_two_wakers);
		g_autoptr(stretches) stretches = stretches_new(stage->model);
		g_autoptr(largest_causes) largest = largest_causes_new(stretches);

		for (int32_t tid = THREADS + 1; tid <= THREADS + SLEEPERS; tid++) {
			struct interval interval =
				interval_on_thread(stage_task(stage, tid), stage->model->window);
			g_autoptr(explanation) found = largest_causes_to_name(largest, &interval);
			g_autoptr(explanation) full = explain_interval(stage->model, &interval, 0);

			assert_same_causes(found, full);
			assert_true(cause_at(full, 0)->via != NO_CAUSE);
			assert_int_equal(__builtin_popcountll(cause_at(full, 0)->followed_bits), 2);
		}
	}
}

/* The holders of a throttled wait are looked up late, and count towards the largest delay. */
static void a_throttled_wait_adds_to_the_delays_of_the_others(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(10);
	g_autoptr(stage) stage = play_rounds(rand, false, NS_PER_US, play_sleepers);
	g_autoptr(stretches) stretches = stretches_new(stage->model);
	g_autoptr(largest_causes) largest = largest_causes_new(stretches);
	task_id before_idle = stage_task(stage, THREADS / 2 - 1);
	struct range range = stage->model->window;

	for (int i = 0; i < 80; i++, range.start_ns += 50 * NS_PER_US) {
		struct interval interval = interval_on_thread(before_idle, range);
		g_autoptr(explanation) found =
			largest_causes_of(largest, &interval, EXPLAIN_ACCOUNT);
		g_autoptr(explanation) full =
			explain_interval(stage->model, &interval, EXPLAIN_ACCOUNT);

		assert_same_leaders(found, full);
	}
	assert_true(largest_causes_reused(largest) > 25);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(threads_in_a_fixed_order_share_their_sums),
		cmocka_unit_test(threads_in_any_order_share_their_sums),
		cmocka_unit_test(sleepers_share_the_sums_of_their_wakers_waits),
		cmocka_unit_test(of_several_wakers_a_row_names_that_of_the_example),
		cmocka_unit_test(a_throttled_wait_adds_to_the_delays_of_the_others),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
