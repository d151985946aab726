/* Converts the values that an event's type lists into a struct event, for every reader. */
#pragma once

#include "base/bounds.h"
#include "trace/event_table.h"

/* A converter must get each CPU's events in order, because it pairs duplicate syscall events. */
struct converter *converter_new(struct names *names);
void converter_free(struct converter *converter);

/* Sets the kind and the details of an event whose `tid` and `cpu` are set. */
void converter_fill(struct converter *converter, struct event *event, const struct typed_name *name,
		    const int64_t *values);

/* converter_fill() in two steps. Only the second, which is for calls, needs the events in order. */
void converter_fill_alone(struct converter *converter, struct event *event,
			  const struct typed_name *name, const int64_t *values);
void converter_pair_call(struct converter *converter, struct event *event);

static inline bool is_call(enum event_kind kind)
{
	return kind == EVENT_SYSCALL_ENTER || kind == EVENT_SYSCALL_EXIT;
}

/* Whether an event of this type depends on its time, which the merge may still correct. */
bool converter_needs_time(const struct typed_name *name);

static inline int16_t as_prio(int64_t value)
{
	return value >= -1 && value < UNKNOWN_PRIO ? value : UNKNOWN_PRIO;
}

static inline int32_t as_cpu(int64_t value)
{
	return value >= 0 && value < LIMIT_CPUS ? value : UNKNOWN_CPU;
}

/* converter_fill() for the two most frequent types, inline for the binary decoder's fast path. */

static inline void converter_fill_switch(struct event *event, const int64_t *values)
{
	event->sw.prev_comm = values[0];
	event->sw.prev_tid = values[1];
	event->sw.prev_prio = as_prio(values[2]);
	event->sw.leaving = values[3];
	event->sw.next_comm = values[4];
	event->sw.next_tid = values[5];
	event->sw.next_prio = as_prio(values[6]);
}

static inline void converter_fill_wake(struct event *event, const int64_t *values)
{
	event->wake.comm = values[0];
	event->wake.tid = values[1];
	event->wake.prio = as_prio(values[2]);
	event->wake.cpu = as_cpu(values[3]);
}
