/*
 * Long waits, put off so that those which overlap on one CPU, or for one task, are summed in one
 * pass. Without this, each of N threads that wait together would walk the same slices.
 */
#pragma once

#include "cause/key.h"

/* A wait for a CPU is worth deferring once it has crossed this many of that CPU's slices. */
#define DEFERRED_SLICES 32

/* All that a wait's segments depend on. Only waits with equal keys are summed together. */
struct wait_key {
	cause_key via; /* the mechanism and object, or NO_CAUSE */
	uint32_t id;   /* the CPU that is waited for, or the task to follow */
	uint8_t rank;  /* how far the thread's priority is above the normal ones */
	uint8_t state; /* enum state */
	bool was_preempted;
};

GArray *deferred_waits_new(void);
void deferred_waits_add(GArray *deferred_waits, struct wait_key key, struct range range);

/* Cancels an equal wait. Where there is none, the sweep gives a weight below 0, modulo 2^64. */
void deferred_waits_subtract(GArray *deferred_waits, struct wait_key key, struct range range);

/* `weight` waits cover the whole of `range`. */
typedef void deferred_waits_visitor(void *context, const struct wait_key *key, struct range range,
				    uint64_t weight);

/* Visits each stretch over which the number of equal waits is constant, and empties the array. */
void deferred_waits_sweep(GArray *deferred_waits, deferred_waits_visitor *visit, void *context);
