/* Makes a model from a stream of events. docs/accounting.md has the rules. */
#pragma once

#include "sched/model.h"

/* Sees events of some kinds once the model has taken them, to keep what the model does not. */
struct listener {
	uint32_t kinds; /* EVENT_BIT of each */

	/* `task` was on the CPU, for a switch until then; it may be NO_TASK or IDLE_TASK. */
	void (*hear)(void *context, const struct event *event, task_id task);
	void *context;
};

/* The facts name the events, get the model's warnings, and must outlive the model. */
struct builder *builder_new(struct facts *facts);
void builder_free(struct builder *builder);
DEFINE_AUTOPTR(builder, builder_free)

void builder_listen(struct builder *builder, struct listener listener);

/* An event_sink whose context is the builder. Fails only past a limit. */
bool builder_feed(void *builder, const struct event *events, size_t count, GError **error);

/* Call once, after the last event. */
struct model *builder_finish(struct builder *builder, GError **error);
