/* The one place where an event becomes a mark, for the model and for the trigger of `watch`. */
#pragma once

#include "sched/model.h"

/* `name` and `value` are ids in the event's table of names. `index` is left to the caller. */
static inline struct mark mark_of_event(const struct event *event, task_id task)
{
	return (struct mark){ .time_ns = event->time_ns,
			      .frame = event->mark.frame,
			      .id = event->mark.id,
			      .task = task,
			      .name = event->mark.name,
			      .cpu = event->cpu,
			      .role = event->mark.role,
			      .probe = event->mark.probe,
			      .early = event->mark.early,
			      .has_id = event->mark.has_id,
			      .goroutine = event->mark.goroutine,
			      .unwinds = event->mark.unwinds,
			      .negative = event->mark.negative,
			      .of_end = event->mark.of_end };
}
