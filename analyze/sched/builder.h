/* Makes a model from a stream of events. docs/accounting.md has the rules. */
#pragma once

#include "sched/model.h"

/*
 * Gets the events of some kinds after the model has, to keep what the model does not. An
 * EVENT_EXTRA changes nothing in the model, and goes only to listeners.
 */
struct listener {
	uint32_t kinds; /* EVENT_BIT of each */

	/* `task` was on the CPU, or left it in a switch. It may be NO_TASK or IDLE_TASK. */
	void (*on_event)(void *context, const struct event *event, task_id task);
	void *context;

	/*
	 * May be NULL. Asked after each EVENT_EXTRA for more kinds that it wants from then on,
	 * since calls for every switch and wake-up are costly.
	 */
	uint32_t (*more_kinds)(const void *context);
};

/* `facts` holds the events' names, receives the model's warnings, and must outlive the model. */
struct builder *builder_new(struct facts *facts);
void builder_free(struct builder *builder);
DEFINE_AUTOPTR(builder, builder_free)

void builder_listen(struct builder *builder, struct listener listener);

/* An event_sink whose context is the builder. Fails only on too many tasks or names. */
bool builder_feed(void *builder, const struct event *events, size_t count, GError **error);

/*
 * Makes the model final before a time, or as near to it as the events so far allow, and returns it
 * with that time in `sealed_ns`. The model may be queried until the next builder_feed().
 *
 * A loss is announced only when it ends, so the seal stops at the last record of the CPU that is
 * furthest behind. It also stops at a held event, an open interrupt handler, and the first long
 * silence of a capture that may prove to be filtered. With several buffers for one CPU, the caller
 * must not ask for a time past the last record of any.
 *
 * Final are the CPUs' timelines, gaps and losses, and each task's timeline up to the last time
 * that it ran. A wait that is still going on may yet be reclassified. What only the whole trace
 * tells is left to builder_finish(): tgid, cgroup, kernel_thread, traced, saved names, the
 * command's life and the warnings.
 */
const struct model *builder_seal(struct builder *builder, uint64_t time_ns);

/* Ends and seals all timelines, and returns the model. Call once, after the last event. */
struct model *builder_finish(struct builder *builder, GError **error);
