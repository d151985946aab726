#include "trace/event_queue.h"

#include "base/parallel.h"

#include <string.h>

/* Three threads share two CPUs best if none waits for another within a time slice. */
#define BATCHES 16
#define BATCH_EVENTS 4096

/* Below this many events, starting a thread costs more than it saves. */
#define THREAD_FROM_EVENTS 32768

struct batch {
	size_t count; /* 0 tells the thread to end */
	bool failed;  /* set by the sink's thread when it returns the batch */
	struct event events[BATCH_EVENTS];
};

struct event_queue {
	event_sink *sink;
	void *context;
	uint64_t fed; /* not counting what bypassed the queue */
	bool bypassed;
	GThread *thread; /* NULL: the sink is called directly */
	GAsyncQueue *full, *empty;
	struct batch *filling;
	GError *error; /* read only after the join, or after a batch came back `failed` */
};

struct event_queue *event_queue_new(event_sink *sink, void *context)
{
	return g_memdup2(&(struct event_queue){ sink, context }, sizeof(struct event_queue));
}

static void *consume(void *context)
{
	struct event_queue *event_queue = context;
	struct batch *batch;

	while ((batch = g_async_queue_pop(event_queue->full))->count) {
		batch->failed = event_queue->error ||
				!event_queue->sink(event_queue->context, batch->events,
						   batch->count, &event_queue->error);
		batch->count = 0;
		g_async_queue_push(event_queue->empty, batch);
	}
	g_free(batch);
	return NULL;
}

static void start(struct event_queue *event_queue)
{
	event_queue->full = g_async_queue_new();
	event_queue->empty = g_async_queue_new_full(g_free);
	event_queue->thread = g_thread_try_new("cpftrace-model", consume, event_queue, NULL);
	if (!event_queue->thread)
		return;
	event_queue->filling = g_new0(struct batch, 1);
	for (int i = 1; i < BATCHES; i++)
		g_async_queue_push(event_queue->empty, g_new0(struct batch, 1));
}

static void hand_over(struct event_queue *event_queue)
{
	g_async_queue_push(event_queue->full, event_queue->filling);
	event_queue->filling = g_async_queue_pop(event_queue->empty);
}

/* Waits until the thread has returned every batch. */
static void drain(struct event_queue *event_queue)
{
	struct batch *others[BATCHES - 1];

	if (event_queue->filling->count)
		hand_over(event_queue);
	for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
		others[i] = g_async_queue_pop(event_queue->empty);
	for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
		g_async_queue_push(event_queue->empty, others[i]);
}

void event_queue_bypass(struct event_queue *event_queue, bool on)
{
	if (!event_queue || on == event_queue->bypassed || parallel_cpus() > 2)
		return;
	if (on && event_queue->thread)
		drain(event_queue);
	event_queue->bypassed = on;
}

bool event_queue_feed(void *context, const struct event *events, size_t count, GError **error)
{
	struct event_queue *event_queue = context;

	if (event_queue->bypassed && event_queue->error)
		return fail(error, "%s", event_queue->error->message);
	if (event_queue->bypassed)
		return event_queue->sink(event_queue->context, events, count, error);
	if (event_queue->fed < THREAD_FROM_EVENTS &&
	    event_queue->fed + count >= THREAD_FROM_EVENTS && parallel_cpus() > 1)
		start(event_queue);
	event_queue->fed += count;
	if (!event_queue->thread)
		return event_queue->sink(event_queue->context, events, count, error);
	while (count && !event_queue->filling->failed) {
		struct batch *batch = event_queue->filling;
		size_t taken = MIN(count, BATCH_EVENTS - batch->count);

		memcpy(batch->events + batch->count, events, taken * sizeof(*events));
		batch->count += taken;
		events += taken;
		count -= taken;
		if (batch->count == BATCH_EVENTS)
			hand_over(event_queue);
	}
	return !event_queue->filling->failed || fail(error, "%s", event_queue->error->message);
}

bool event_queue_finish(struct event_queue *event_queue, GError **error)
{
	if (event_queue->thread) {
		if (event_queue->filling->count)
			hand_over(event_queue);
		g_async_queue_push(event_queue->full, event_queue->filling);
		g_thread_join(event_queue->thread);
	}

	bool ok = !event_queue->error;

	if (!ok)
		g_propagate_error(error, event_queue->error);
	g_clear_pointer(&event_queue->full, g_async_queue_unref);
	g_clear_pointer(&event_queue->empty, g_async_queue_unref);
	g_free(event_queue);
	return ok;
}
