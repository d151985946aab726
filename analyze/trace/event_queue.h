/*
 * Runs a sink on a thread of its own, so that reading and modelling overlap. The sink gets the same
 * events in the same order, and may share only the table of names with the source.
 */
#pragma once

#include "trace/event.h"

struct event_queue *event_queue_new(event_sink *sink, void *context);

/*
 * An event_sink whose context is the queue. A failure of the sink is reported up to 8 batches late.
 */
bool event_queue_feed(void *event_queue, const struct event *events, size_t count, GError **error);

/*
 * For a source whose own threads do its work: with only two CPUs, a third thread would just add a
 * copy. While this is on, the source's thread calls the sink there. The queue may be NULL.
 */
void event_queue_bypass(struct event_queue *event_queue, bool on);

/* Waits until the sink has had every event, and frees the queue. */
bool event_queue_finish(struct event_queue *event_queue, GError **error);
