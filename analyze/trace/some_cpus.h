/* Recordings of only some CPUs (perf record -C, trace-cmd record -M), and the tasks that also use
 * the others. */
#pragma once

#include "trace/event.h"
#include "trace/facts.h"

/* Says that the capture lacks CPUs. */
void some_cpus_begin(struct facts *facts);

/* An export notes what its source showed, since a cut may lack those events. */
void some_cpus_from_notes(struct facts *facts);

/* Notes a task that the event shows to use a CPU that is not among the LIMIT_CPUS flags. */
void some_cpus_note(struct facts *facts, const bool *traced, const struct event *event);

/*
 * For a capture that does not list its CPUs: whether the event sends a task to one that has no
 * record. A recorded one would show the task's arrival. sched_waking names only the CPU before.
 */
bool some_cpus_shown_by(const bool *has_records, const struct event *event);

void some_cpus_warn(struct facts *facts);
