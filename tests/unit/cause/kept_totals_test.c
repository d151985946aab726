/* Sums in bulk must give what a plain walk gives, for threads that pass tokens round a ring. */
#include "cause/kept_segments.h"
#include "cause/totals_private.h"
#include "tests/support/same_sums.h"
#include "tests/support/waits.h"

#include <linux/futex.h>

#define THREADS 40	 /* from tid 1 */
#define NEWCOMER THREADS /* forked when it is first given a token */
#define NEIGHBOUR 100	 /* two tasks, from this tid, that only take turns on a CPU */
#define TURNS 4000
#define FUTEX_OF(thread) (INT64_C(0x1000) * (thread))

/* The trace crosses this time, at which the steps begin a new epoch. */
#define EPOCH_NS (UINT64_C(1) << 32)

struct ring {
	GArray *cues;
	GRand *rand;
	bool with_futexes, with_real_time;
	uint64_t now_ns;
	int holders[2]; /* threads; 0 for idle */
	int tokens[THREADS + 1];
	bool asleep[THREADS + 1], has_newcomer;
	uint64_t slept_ns[THREADS + 1];
	GArray *waits; /* struct ring_wait, by end */
};

struct ring_wait {
	int32_t tid;
	struct range range;
};

static int32_t tid_of(const struct ring *ring, int thread)
{
	return ring->with_real_time && thread == THREADS / 2 ? REAL_TIME_TID : thread;
}

static bool one_in(struct ring *ring, int32_t times)
{
	return !g_rand_int_range(ring->rand, 0, times);
}

static uint64_t later(struct ring *ring)
{
	return ring->now_ns += one_in(ring, 50) ? 0 : g_rand_int_range(ring->rand, 1, 200000);
}

static void pass_token(struct ring *ring, int cpu, int thread)
{
	int next = thread % THREADS + 1;
	int32_t by = tid_of(ring, thread), whom = tid_of(ring, next);

	ring->tokens[thread]--;
	ring->tokens[next]++;
	later(ring);
	if (next == NEWCOMER && !ring->has_newcomer)
		ADD(ring->cues, FORK(ring->now_ns, cpu, by, whom));
	ring->has_newcomer |= next == NEWCOMER;
	if (ring->asleep[next] && ring->with_futexes)
		ADD(ring->cues, EXTRA(ring->now_ns, cpu, by, "sys_enter_futex", FUTEX_OF(next),
				      FUTEX_WAKE_PRIVATE, 1));
	if (ring->asleep[next])
		ADD(ring->cues, WAKING(ring->now_ns, cpu, by, whom, next % 2));
	ring->asleep[next] = false;
}

static void interrupt_cpu(struct ring *ring, int cpu, int32_t tid)
{
	uint64_t start_ns = later(ring), end_ns = later(ring);

	ADD(ring->cues, ENTER(start_ns, cpu, tid, IRQ_DEVICE, "eth0"),
	    LEAVE(end_ns, cpu, tid, IRQ_DEVICE, "eth0"));
}

/* Some of these runs are too long to be kept, and some are long enough to be deferred. */
static int32_t run_neighbours(struct ring *ring, int cpu, int32_t last)
{
	for (int left = one_in(ring, 20) ? 200 : g_rand_int_range(ring->rand, 1, 12); left;
	     left--) {
		uint64_t now_ns = later(ring);
		int32_t next = NEIGHBOUR + 2 * cpu + left % 2;

		ADD(ring->cues, PREEMPT(now_ns, cpu, last, next));
		last = next;
	}
	return last;
}

/* A runnable thread of the CPU, or 0. */
static int pick_next(struct ring *ring, int cpu)
{
	int first = g_rand_int_range(ring->rand, 0, THREADS);

	for (int i = 0; i < THREADS && !one_in(ring, 1000); i++) {
		int thread = (first + i) % THREADS + 1;

		if (thread % 2 == cpu && !ring->asleep[thread] && thread != ring->holders[cpu] &&
		    (thread != NEWCOMER || ring->has_newcomer))
			return thread;
	}
	return 0;
}

static void take_turn(struct ring *ring, int cpu)
{
	int thread = ring->holders[cpu];
	int32_t last = tid_of(ring, thread);

	if (thread && ring->slept_ns[thread])
		g_array_append_vals(
			ring->waits,
			&(struct ring_wait){ last, { ring->slept_ns[thread] - 1, later(ring) } },
			1);
	ring->slept_ns[thread] = 0;
	if (one_in(ring, 20))
		interrupt_cpu(ring, cpu, last);
	if (one_in(ring, 2000) && later(ring))
		ADD(ring->cues, LOST(ring->now_ns, cpu, ring->now_ns - 1));
	while (thread && ring->tokens[thread] && !one_in(ring, 10))
		pass_token(ring, cpu, thread);

	bool sleeps = thread && !ring->tokens[thread],
	     on_futex = sleeps && ring->with_futexes && thread % 3;
	int next = pick_next(ring, cpu);
	int32_t first = one_in(ring, 3) ? NEIGHBOUR + 4 + cpu : tid_of(ring, next);
	uint64_t now_ns = later(ring);

	if (!thread && !first)
		return;
	if (on_futex)
		ADD(ring->cues, EXTRA(now_ns, cpu, last, "sys_enter_futex", FUTEX_OF(thread),
				      FUTEX_WAIT_PRIVATE, 2));
	ADD(ring->cues, SWITCH(now_ns, cpu, last, sleeps ? LEFT_SLEEPING : LEFT_RUNNABLE, first));
	if (on_futex)
		ADD(ring->cues, STACK(now_ns, cpu, last,
				      "futex_wait_queue;futex_wait;do_futex;__x64_sys_futex"));
	ring->asleep[thread] = sleeps;
	ring->slept_ns[thread] = sleeps ? now_ns : 0;
	ring->holders[cpu] = next;
	if (first == tid_of(ring, next))
		return;
	last = run_neighbours(ring, cpu, first);
	now_ns = later(ring);
	ADD(ring->cues, PREEMPT(now_ns, cpu, last, tid_of(ring, next)));
}

/* Each wait for a token is an interval. */
static struct stage *play_ring(uint32_t seed, GArray *intervals)
{
	g_autoptr(GArray) cues = g_array_new(FALSE, FALSE, sizeof(struct cue));
	g_autoptr(GArray) waits = g_array_new(FALSE, FALSE, sizeof(struct ring_wait));
	g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
	struct ring ring = { cues,
			     rand,
			     seed & 1,
			     seed & 2,
			     EPOCH_NS - NS_PER_S / 2,
			     .tokens = { [1] = 2, [9] = 1 },
			     .waits = waits };

	for (int turn = 0; turn < TURNS; turn++)
		take_turn(&ring, g_rand_int_range(rand, 0, 2));
	assert_true(ring.now_ns > EPOCH_NS);

	struct stage *stage = play((void *)cues->data, cues->len);

	for (size_t i = 0; i < waits->len; i++) {
		const struct ring_wait *wait = &g_array_index(waits, struct ring_wait, i);
		struct interval interval =
			interval_on_thread(stage_task(stage, wait->tid), wait->range);

		g_array_append_val(intervals, interval);
	}
	return stage;
}

/* An account needs every segment, so totals with one add nothing in bulk. */
static struct totals *sum(const struct stage *stage, const GArray *intervals, bool in_bulk,
			  bool counted)
{
	struct totals *totals =
		totals_new(stage->model, (struct totals_options){ true, .account = !in_bulk,
								  .occurrences = true });

	for (enum interval_class which = CLASS_SLOW; which <= CLASS_TYPICAL; which++) {
		totals_set_class(totals, which);
		for (size_t i = 0; i < intervals->len; i++) {
			const struct interval *interval =
				&g_array_index(intervals, struct interval, i);

			if ((i % 7 == 0) != (which == CLASS_TYPICAL))
				continue;
			if (counted)
				totals_add_counted(totals, interval, i % 50 == 1);
			else if (in_bulk)
				totals_add_deferred(totals, interval);
			else
				totals_add(totals, interval);
		}
	}
	assert_int_equal(totals->kept != NULL, in_bulk);
	return totals;
}

static void assert_same_counts(struct totals *bulk, struct totals *plain)
{
	struct occurrences *all = totals_occurrences(plain), *found = totals_occurrences(bulk);

	assert_int_equal(found->by_place->len, all->by_place->len);
	for (uint32_t i = 0; i < all->by_place->len; i++) {
		const struct occurrence *x = occurrences_at(all, i);
		const struct occurrence *y =
			occurrences_at(found, index_map_find(&found->places, x->key));

		assert_memory_equal(y->seen, x->seen, sizeof(x->seen));
		assert_int_equal(!y->hits, !x->hits);
		if (x->hits && y->hits)
			assert_memory_equal(y->hits->data, x->hits->data,
					    x->hits->len * sizeof(uint64_t));
	}
}

/* The thread's states, and who held the CPU that it waited for. */
static void assert_same_rows(const struct node *bulk, const struct node *plain)
{
	const struct node *state, *row;

	for (size_t i = 0; (state = node_child(plain, i)); i++) {
		assert_int_equal(node_child(bulk, i)->ns, state->ns);
		for (size_t k = 0; (row = node_child(state, k)); k++) {
			assert_int_equal(node_child(node_child(bulk, i), k)->id, row->id);
			assert_int_equal(node_child(node_child(bulk, i), k)->ns, row->ns);
		}
	}
}

static void assert_has_every_case(const struct explanation *all, uint32_t seed)
{
	bool has_via = false, has_inversion = false;
	unsigned int depth = 0;

	for (size_t i = 0; i < all->ends->len; i++) {
		const struct cause *end = &g_array_index(all->ends, struct cause, i);

		has_via |= end->via != NO_CAUSE && end->key & KEY_FOLLOWED;
		has_inversion |= end->inversion_ns;
		depth = MAX(depth, end->longest.depth);
	}
	assert_int_equal(depth, CHAIN_DEPTH);
	assert_int_equal(has_via, seed & 1);
	assert_int_equal(has_inversion, (seed & 2) != 0);
	assert_true(explanation_family_ns(all, CAUSE_INTERRUPT, NO_TASK));
	assert_true(explanation_family_ns(all, CAUSE_IDLE_CPU, NO_TASK));
}

static void compare_sums(uint32_t seed, bool counted)
{
	g_autoptr(GArray) intervals = g_array_new(FALSE, FALSE, sizeof(struct interval));
	g_autoptr(stage) stage = play_ring(seed, intervals);
	struct totals *in_bulk = sum(stage, intervals, true, counted);
	struct totals *one_by_one = sum(stage, intervals, false, counted);
	g_autoptr(explanation) bulk_slow = totals_of_class(in_bulk, CLASS_SLOW);
	g_autoptr(explanation) plain_slow = totals_of_class(one_by_one, CLASS_SLOW);

	assert_same_ends(bulk_slow, plain_slow);
	if (counted) {
		assert_same_examples(bulk_slow, plain_slow);
		assert_same_counts(in_bulk, one_by_one);
	}

	g_autoptr(explanation) bulk = totals_finish(in_bulk);
	g_autoptr(explanation) plain = totals_finish(one_by_one);

	assert_has_every_case(plain, seed);
	assert_same_ends(bulk, plain);
	assert_same_rows(bulk->tree, plain->tree);
}

static void
counted_intervals_have_the_sums_counts_and_examples_of_a_plain_walk(G_GNUC_UNUSED void **state)
{
	for (uint32_t seed = 0; seed < 8; seed++)
		compare_sums(seed, true);
}

static void deferred_intervals_have_the_sums_of_a_plain_walk(G_GNUC_UNUSED void **state)
{
	for (uint32_t seed = 8; seed < 16; seed++)
		compare_sums(seed, false);
}

/* With two segments an interrupt, a waker overflows its list, and all of them the lists' memory. */
#define WAKERS 200
#define INTERRUPTS 600
#define SLEEPERS 3

/* Sleeper 1 is woken in the middle of the waker's longest segment, and the others later. */
static void play_waker(GArray *cues, int32_t waker, uint64_t now_ns)
{
	const int wakes_before[SLEEPERS] = { 10, 20, INTERRUPTS - 1 };

	ADD(cues, PREEMPT(now_ns, 0, waker > NEIGHBOUR ? waker - 1 : 0, waker));
	for (int32_t i = 0, sleeper = 1; i < INTERRUPTS; i++) {
		now_ns += i == wakes_before[0] ? 100 + waker : 10;
		if (i == wakes_before[sleeper - 1]) {
			ADD(cues, WOKEN(now_ns, 0, waker, sleeper, 1),
			    SLEEP(now_ns + 1, 1, sleeper, 0));
			now_ns += sleeper++ == 1 ? 100 : 10;
		}
		if (i % 50 == 49) /* or the run would have too many interrupts to be kept */
			ADD(cues, PREEMPT(now_ns - 4, 0, waker, NEIGHBOUR - 1),
			    PREEMPT(now_ns - 2, 0, NEIGHBOUR - 1, waker));
		ADD(cues, ENTER(now_ns, 0, waker, IRQ_DEVICE, "eth0"),
		    LEAVE(now_ns + 2, 0, waker, IRQ_DEVICE, "eth0"));
	}
}

static void lists_that_are_extended_full_or_dropped_change_no_sum(G_GNUC_UNUSED void **state)
{
	g_autoptr(GArray) cues = g_array_new(FALSE, FALSE, sizeof(struct cue));
	g_autoptr(GArray) intervals = g_array_new(FALSE, FALSE, sizeof(struct interval));
	const uint64_t turn_ns = 10 * NS_PER_US;

	for (int32_t sleeper = 1; sleeper <= SLEEPERS; sleeper++)
		ADD(cues, START(2 * sleeper, 1, sleeper), SLEEP(2 * sleeper + 1, 1, sleeper, 0));
	for (int32_t i = 0; i < WAKERS; i++)
		play_waker(cues, NEIGHBOUR + i, (i + 1) * turn_ns);

	g_autoptr(stage) stage = play((void *)cues->data, cues->len);

	for (int32_t i = 0; i < WAKERS * SLEEPERS; i++) {
		uint64_t start_ns = (i / SLEEPERS + 1) * turn_ns;
		struct interval interval =
			interval_on_thread(stage_task(stage, 1 + i % SLEEPERS),
					   (struct range){ start_ns, start_ns + turn_ns });

		g_array_append_val(intervals, interval);
	}

	g_autoptr(explanation) bulk = totals_finish(sum(stage, intervals, true, true));
	g_autoptr(explanation) plain = totals_finish(sum(stage, intervals, false, true));

	assert_same_ends(bulk, plain);
	assert_same_examples(bulk, plain);
}

/* Each waiter that began earlier than the last would walk them all again. */
static void a_run_with_many_interrupts_is_left_to_the_chain(G_GNUC_UNUSED void **state)
{
	g_autoptr(GArray) cues = g_array_new(FALSE, FALSE, sizeof(struct cue));
	struct kept_segments kept;

	ADD(cues, START(1, 0, 1));
	for (uint64_t i = 1; i <= INTERRUPTS; i++)
		ADD(cues, ENTER(10 * i, 0, 1, IRQ_DEVICE, "eth0"),
		    LEAVE(10 * i + 2, 0, 1, IRQ_DEVICE, "eth0"));

	g_autoptr(stage) stage = play((void *)cues->data, cues->len);
	struct query_cursor cursor = { stage->model };

	kept_segments_init(&kept, &cursor);

	struct kept_task *task = kept_task(&kept, stage_task(stage, 1));

	kept_task_cover(&kept, task, stage->model->window, NO_CAUSE);
	assert_int_equal(task->count, 1);
	assert_int_equal(task->segments[0].key, NOT_KEPT);
	kept_segments_clear(&kept);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			counted_intervals_have_the_sums_counts_and_examples_of_a_plain_walk),
		cmocka_unit_test(deferred_intervals_have_the_sums_of_a_plain_walk),
		cmocka_unit_test(lists_that_are_extended_full_or_dropped_change_no_sum),
		cmocka_unit_test(a_run_with_many_interrupts_is_left_to_the_chain),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
