/*
 * --fast-checkpoints. Stands between the drain and its sink, which gets pages that hold the
 * checkpoints from the threads' rings as ordinary markers, and cannot tell the difference.
 */
#pragma once

#include "cmd/record/fast/thread_rings.h"
#include "cmd/record/tracefs/drain.h"

/* The size of half a ring, for a kernel buffer of that size; 0, with a message, if none can work.
 */
uint64_t fast_half_bytes(const struct instance *machine);

/* Call it before drain_start(), and free it after the drain. The rings are borrowed. */
struct fast *fast_new(struct thread_rings *rings, struct session *session, struct drain *drain,
		      uint64_t marker_address, GError **error);
void fast_free(struct fast *fast);

/* Where the pages go. Call it before drain_start(). */
void fast_set_sink(struct fast *fast, page_sink *sink, void *context);

/* Takes a page of SCOPE_MACHINE from the drain. */
bool fast_take_page(struct fast *fast, const struct cpu_buffer *buffer, const void *page,
		    GError **error);

/* Call it once tracing is off: later checkpoints are left out. */
void fast_stop(struct fast *fast);

/* Measures the least that a checkpoint costs: reading the clock. */
uint64_t fast_cost_ns(void);
