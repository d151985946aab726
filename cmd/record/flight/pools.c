#include "cmd/record/flight/pools.h"

#include "base/hash.h"
#include "base/search.h"

#include <string.h>

/* A table of open requests by hash, in which a newer one takes an older one's place. */
#define REQUEST_BITS 16

#define POOLS_OF_THREAD 8

struct open_request {
	uint64_t id, queued_ns; /* 0 unless it is queued */
	int32_t process;
	name_id name;
	int32_t tid; /* of the last thread that took it */
};

struct worker {
	struct mark active; /* the line that gave it its request, with that name; or zeroed */
	name_id pools[POOLS_OF_THREAD];
	uint64_t joined_ns[POOLS_OF_THREAD];
	uint64_t born_ns;
};

struct pools {
	GHashTable *workers; /* by tid */
	struct open_request *requests;
};

struct pools *pools_new(void)
{
	struct pools *pools = g_new(struct pools, 1);

	*pools = (struct pools){ g_hash_table_new_full(NULL, NULL, NULL, g_free),
				 g_new0(struct open_request, 1 << REQUEST_BITS) };
	return pools;
}

void pools_free(struct pools *pools)
{
	g_hash_table_unref(pools->workers);
	g_free(pools->requests);
	g_free(pools);
}

static void take_off(struct pools *pools, int32_t tid, uint64_t id)
{
	struct worker *worker = g_hash_table_lookup(pools->workers, GINT_TO_POINTER(tid));

	if (worker && worker->active.id == id)
		worker->active = (struct mark){ 0 };
}

static struct worker *put_on(struct pools *pools, const struct mark *mark, name_id name)
{
	struct worker *worker = g_hash_table_lookup(pools->workers, GUINT_TO_POINTER(mark->task));

	if (!worker) {
		worker = g_new0(struct worker, 1);
		g_hash_table_insert(pools->workers, GUINT_TO_POINTER(mark->task), worker);
	}
	worker->active = *mark;
	worker->active.name = name;
	return worker;
}

static void join(struct worker *worker, name_id name)
{
	size_t i = 0;

	while (i < POOLS_OF_THREAD - 1 && worker->pools[i] && worker->pools[i] != name)
		i++;
	if (worker->pools[i] != name)
		worker->joined_ns[i] = worker->active.time_ns;
	worker->pools[i] = name;
}

void pools_feed(struct pools *pools, const struct mark *mark, int32_t process, uint64_t born_ns)
{
	uint64_t hash = (mark->id + ((uint64_t)process << 40)) * GOLDEN_RATIO;
	struct open_request *request = &pools->requests[hash >> (64 - REQUEST_BITS)],
			    unknown = { 0 };

	if (mark->role == MARK_REQUEST_BEGIN)
		*request = (struct open_request){ mark->id, 0, process, mark->name };
	else if (request->id != mark->id || request->process != process)
		request = &unknown;
	if (mark->role == MARK_REQUEST_BEGIN || mark->role == MARK_ENTER) {
		struct worker *worker = put_on(pools, mark, request->name);

		/* A thread that was started for the request it takes is in no pool. */
		if (request->queued_ns && born_ns <= request->queued_ns)
			join(worker, request->name);
		worker->born_ns = born_ns;
		request->tid = mark->task;
	} else {
		take_off(pools, mark->task, mark->id);
		if (mark->role != MARK_LEAVE)
			take_off(pools, request->tid, mark->id);
	}
	request->queued_ns = mark->role == MARK_QUEUE && request->name ? mark->time_ns : 0;
}

void pools_forget_thread(struct pools *pools, int32_t tid)
{
	g_hash_table_remove(pools->workers, GINT_TO_POINTER(tid));
}

static name_id translate(name_id name, const struct names *known, struct names *names)
{
	const char *text = names_text(known, name);

	return *text ? names_intern(names, text, strlen(text)) : NO_NAME;
}

GArray *pools_restate(const struct pools *pools, uint64_t time_ns, const struct names *known,
		      struct names *names)
{
	GArray *events = g_array_new(FALSE, FALSE, sizeof(struct event));
	GHashTableIter iter;
	const struct worker *worker;
	void *tid;

	g_hash_table_iter_init(&iter, pools->workers);
	while (g_hash_table_iter_next(&iter, &tid, (void **)&worker)) {
		struct event event = { .kind = EVENT_MARK,
				       .mark = { .pid = GPOINTER_TO_INT(tid),
						 .role = MARK_WORKER } };

		for (size_t i = 0; worker->born_ns < time_ns && i < POOLS_OF_THREAD; i++) {
			event.mark.name = translate(worker->pools[i], known, names);
			event.time_ns = worker->joined_ns[i];
			if (event.mark.name)
				g_array_append_val(events, event);
		}
		if (!worker->active.time_ns || worker->active.time_ns >= time_ns)
			continue;
		event.time_ns = worker->active.time_ns;
		event.mark.role = MARK_SERVING;
		event.mark.name = translate(worker->active.name, known, names);
		event.mark.id = worker->active.id;
		event.mark.negative = worker->active.negative;
		g_array_append_val(events, event);
	}

	/* The order of a pool's workers decides which gets the odd nanosecond of a queued time. */
	g_array_sort(events, by_first_u64);
	return events;
}
