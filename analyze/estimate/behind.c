#include "estimate/behind.h"

#include "base/search.h"
#include "interval/request/log.h"

/* A moment at which the number of queued requests changes. */
struct queue_change {
	uint64_t time_ns;
	int64_t queued;	  /* first the change, and after sum_changes() the number from then on */
	double waited_ns; /* by all of them, up to then */
};

static void sum_changes(GArray *changes)
{
	struct queue_change *all = (struct queue_change *)changes->data;

	g_array_sort(changes, by_first_u64);
	for (size_t i = 1; i < changes->len; i++) {
		all[i].queued += all[i - 1].queued;
		all[i].waited_ns =
			all[i - 1].waited_ns +
			(double)all[i - 1].queued * (double)(all[i].time_ns - all[i - 1].time_ns);
	}
}

/* The time must not lie before the first change. */
static double waited_until(const GArray *changes, uint64_t time_ns)
{
	const struct queue_change *last = &g_array_index(
		changes, struct queue_change, array_first_from(changes, time_ns + 1) - 1);

	return last->waited_ns + (double)last->queued * (double)(time_ns - last->time_ns);
}

static void add_queued_legs(GHashTable *pools, const struct interval *interval)
{
	struct request_facts request = interval_request(interval);
	void *pool = (void *)request_pool(request.log, request.pool_plus_1);

	if (pool && !g_hash_table_contains(pools, pool))
		g_hash_table_insert(pools, pool,
				    g_array_new(FALSE, FALSE, sizeof(struct queue_change)));
	for (struct leg leg = { 0 }; pool && interval_next_leg(interval, &leg);) {
		struct queue_change ends[] = { { leg.range.start_ns, 1 },
					       { leg.range.end_ns, -1 } };

		if (leg.state == LEG_QUEUED && !leg.awaited)
			g_array_append_vals(g_hash_table_lookup(pools, pool), ends, 2);
	}
}

/* Adds to `sums`, which has a double for each name_id. */
static void add_pool(GArray *sums, const struct request_log *log, const struct pool *pool,
		     GArray *changes)
{
	sum_changes(changes);

	const struct queue_change *all = (struct queue_change *)changes->data;
	struct range range = { all->time_ns, all[changes->len - 1].time_ns };
	struct step_walk turn;

	for (size_t i = 0; i < pool->workers->len; i++) {
		steps_walk(&turn, &log->turns[g_array_index(pool->workers, task_id, i)], range);
		while (steps_next(&turn)) {
			name_id name = log->names[turn.value];

			g_array_set_size(sums, MAX(sums->len, name + 1));
			g_array_index(sums, double, name) +=
				(waited_until(changes, turn.range.end_ns) -
				 waited_until(changes, turn.range.start_ns)) /
				pool->workers->len;
		}
	}
}

struct behind behind_find(const struct thread_range *ranges, size_t count)
{
	g_autoptr(GHashTable) pools =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	g_autoptr(GArray) sums = g_array_new(FALSE, TRUE, sizeof(double));
	const struct request_log *log = NULL;
	struct behind most = { NO_NAME };
	GHashTableIter each;
	void *pool, *changes;

	for (size_t i = 0; i < count; i++) {
		if (ranges[i].request && interval_request(ranges[i].request).log) {
			log = interval_request(ranges[i].request).log;
			add_queued_legs(pools, ranges[i].request);
		}
	}
	g_hash_table_iter_init(&each, pools);
	while (log && g_hash_table_iter_next(&each, &pool, &changes))
		if (((GArray *)changes)->len)
			add_pool(sums, log, pool, changes);
	for (name_id name = NO_NAME + 1; name < sums->len; name++)
		if (g_array_index(sums, double, name) > (double)most.ns)
			most = (struct behind){ name, (uint64_t)g_array_index(sums, double, name) };
	return most;
}
