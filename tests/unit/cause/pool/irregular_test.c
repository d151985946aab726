/* A large pool's sums, on seeded schedules, against the same requests explained one by one. */
#include "cause/totals.h"
#include "tests/support/causes.h"

#define CPUS 2
#define WORKERS_PER_CPU 10
#define TICKS 1500

/* More requests than DEMAND_NEARBY, which come within nanoseconds. */
#define BURST 40

/* A tick gives one worker at least 10 µs of one request's wait, and a segment is rounded by 1 ns.
 */
#define LEAST_TICK_NS (200 * NS_PER_US)
#define ROUNDING_NS (5 * NS_PER_US)

enum {
	ACCEPTOR = 10,
	FIRST_WORKER = 100
};

struct worker {
	int request; /* 0 if it has none */
	bool asleep;
};

struct schedule {
	GRand *random;
	GArray *cues;
	GStringChunk *lines;
	uint64_t now_ns;
	int queued, taken;
	int holders[CPUS]; /* indexes of workers */
	struct worker workers[CPUS * WORKERS_PER_CPU];
};

static int below(struct schedule *it, int count)
{
	return g_rand_int_range(it->random, 0, count);
}

static void add_line(struct schedule *it, int cpu, int32_t tid, const char *stem, int id)
{
	g_autofree char *line = g_strdup_printf("%s%d", stem, id);

	ADD(it->cues, MARK(it->now_ns++, cpu, tid, g_string_chunk_insert(it->lines, line)));
}

static bool is_export(int id)
{
	return id % 5 == 0;
}

static void submit(struct schedule *it, int count)
{
	while (count--) {
		int id = ++it->queued;

		add_line(it, CPUS, ACCEPTOR, is_export(id) ? "S|9|export|" : "S|9|get|", id);
		add_line(it, CPUS, ACCEPTOR, "cpftrace:queue ", id);
	}
}

static void serve(struct schedule *it, int cpu)
{
	int *request = &it->workers[it->holders[cpu]].request;
	int32_t tid = FIRST_WORKER + it->holders[cpu];

	if (*request) {
		add_line(it, cpu, tid, is_export(*request) ? "F|9|export|" : "F|9|get|", *request);
		*request = 0;
	} else if (it->taken < it->queued) {
		*request = ++it->taken;
		add_line(it, cpu, tid, "cpftrace:enter ", *request);
	}
}

/* Wakes one of the CPU's workers if it sleeps, and otherwise gives it the CPU. */
static void reschedule(struct schedule *it, int cpu)
{
	int now = it->holders[cpu], next = cpu * WORKERS_PER_CPU + below(it, WORKERS_PER_CPU);

	if (it->workers[next].asleep) {
		ADD(it->cues, WAKING(it->now_ns, CPUS, ACCEPTOR, FIRST_WORKER + next, cpu));
		it->workers[next].asleep = false;
	} else if (next != now) {
		it->workers[now].asleep = !below(it, 3);
		ADD(it->cues, SWITCH(it->now_ns, cpu, FIRST_WORKER + now,
				     it->workers[now].asleep ? LEFT_SLEEPING : LEFT_RUNNABLE,
				     FIRST_WORKER + next));
		it->holders[cpu] = next;
	}
}

static void interrupt(struct schedule *it, int cpu)
{
	int32_t tid = FIRST_WORKER + it->holders[cpu];

	ADD(it->cues, ENTER(it->now_ns, cpu, tid, IRQ_DEVICE, "eth0"),
	    LEAVE(it->now_ns + LEAST_TICK_NS, cpu, tid, IRQ_DEVICE, "eth0"));
	it->now_ns += LEAST_TICK_NS;
}

static struct stage *play_seed(uint32_t seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(GArray) cues = g_array_new(FALSE, FALSE, sizeof(struct cue));
	g_autoptr(GStringChunk) lines = g_string_chunk_new(4096);
	struct schedule it = { random, cues, lines, 1, .holders = { 0, WORKERS_PER_CPU } };

	for (int cpu = 0; cpu < CPUS; cpu++)
		ADD(cues, START(1, cpu, FIRST_WORKER + it.holders[cpu]));
	for (int tick = 0; tick < TICKS; tick++) {
		int cpu = below(&it, CPUS), choice = below(&it, 20);

		it.now_ns += LEAST_TICK_NS + below(&it, 20 * LEAST_TICK_NS);
		if (tick % 700 == 100)
			submit(&it, BURST);
		else if (choice < 2)
			submit(&it, 1);
		else if (choice < 3)
			interrupt(&it, cpu);
		else if (choice < 11)
			serve(&it, cpu);
		else
			reschedule(&it, cpu);
	}
	return play((void *)cues->data, cues->len);
}

static uint64_t ns_of_end(const struct explanation *explanation, const struct cause *end)
{
	for (size_t i = 0; i < explanation->ends->len; i++) {
		const struct cause *it = &g_array_index(explanation->ends, struct cause, i);

		if (it->via == end->via && it->key == end->key)
			return it->ns;
	}
	return 0;
}

static void assert_ends_are_in(const struct explanation *some, const struct explanation *other)
{
	uint64_t sum_ns = 0;

	assert_true(some->ends->len > 3 * CPUS * WORKERS_PER_CPU);
	for (size_t i = 0; i < some->ends->len; i++) {
		const struct cause *end = &g_array_index(some->ends, struct cause, i);

		assert_in_range(ns_of_end(other, end) + ROUNDING_NS, end->ns,
				end->ns + 2 * ROUNDING_NS);
		sum_ns += end->ns;
	}
	assert_int_equal(sum_ns, other->total_ns);
}

static void every_end_has_the_time_that_the_single_requests_give_it(G_GNUC_UNUSED void **state)
{
	struct selector selector = SELECT_ALL;

	selector.span = "get";
	for (uint32_t seed = 1; seed <= 20; seed++) {
		g_autoptr(stage) stage = play_seed(seed);
		g_autoptr(selection) selection = stage_select(stage, selector);
		const struct group *group = selection_lead(selection);
		struct totals *pooled = totals_new(stage->model, (struct totals_options){ 0 });
		struct totals *single = totals_new(stage->model, (struct totals_options){ 0 });

		for (size_t i = 0; i < group->intervals->len; i++) {
			totals_add_deferred(pooled, group_interval(group, i));
			totals_add(single, group_interval(group, i));
		}

		g_autoptr(explanation) together = totals_finish(pooled);
		g_autoptr(explanation) alone = totals_finish(single);

		assert_ends_are_in(together, alone);
		assert_ends_are_in(alone, together);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_end_has_the_time_that_the_single_requests_give_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
