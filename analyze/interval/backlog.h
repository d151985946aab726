/*
 * Long waits, put off so that those which overlap on a CPU are summed in one pass. Without it, N
 * threads queued on one CPU would each walk the slices of all N.
 */
#pragma once

#include "base/range.h"

/* A wait is worth putting off once it has crossed this many slices. */
#define BACKLOG_SLICES 32

GArray *backlog_new(void);

/* Only waits with the same cpu and tag are summed together. */
void backlog_add(GArray *backlog, uint16_t cpu, uint16_t tag, struct range range);

/* `weight` waits cover the whole of `range`. */
typedef void backlog_visitor(void *context, uint16_t cpu, uint16_t tag, struct range range,
			     uint64_t weight);

void backlog_sweep(GArray *backlog, backlog_visitor *visit, void *context);
