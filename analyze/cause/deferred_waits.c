#include "cause/deferred_waits.h"

#include "base/search.h"

/* The start or the end of a wait. */
struct edge {
	struct wait_key key;
	uint64_t time_ns;
	int change; /* in the number of waits: 1 or -1 */
};

GArray *deferred_waits_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct edge));
}

static void add_edges(GArray *deferred_waits, struct wait_key key, struct range range, int change)
{
	struct edge edges[] = { { key, range.start_ns, change }, { key, range.end_ns, -change } };

	if (range_ns(range))
		g_array_append_vals(deferred_waits, edges, 2);
}

void deferred_waits_add(GArray *deferred_waits, struct wait_key key, struct range range)
{
	add_edges(deferred_waits, key, range, 1);
}

void deferred_waits_subtract(GArray *deferred_waits, struct wait_key key, struct range range)
{
	add_edges(deferred_waits, key, range, -1);
}

static uint64_t packed(const struct wait_key *key)
{
	return (uint64_t)key->id << 32 | key->rank << 16 | key->state << 8 | key->was_preempted;
}

static int by_key_and_time(const void *a, const void *b)
{
	const struct edge *x = a, *y = b;

	if (x->key.via != y->key.via)
		return COMPARE(x->key.via, y->key.via);
	return COMPARE(packed(&x->key), packed(&y->key)) ?: COMPARE(x->time_ns, y->time_ns);
}

void deferred_waits_sweep(GArray *deferred_waits, deferred_waits_visitor *visit, void *context)
{
	int64_t weight = 0;

	g_array_sort(deferred_waits, by_key_and_time);
	for (size_t i = 0; i + 1 < deferred_waits->len; i++) {
		const struct edge *edge = &g_array_index(deferred_waits, struct edge, i);

		weight += edge->change;
		if (weight && edge[1].time_ns > edge->time_ns)
			visit(context, &edge->key, (struct range){ edge->time_ns, edge[1].time_ns },
			      weight);
	}
	g_array_set_size(deferred_waits, 0);
}
