/* Whom each preempting task delayed, and its longest segments. */
#pragma once

#include "cause/chain.h"

#define LONGEST_PREEMPTIONS 64

struct preemptions *preemptions_new(void);
void preemptions_free(struct preemptions *preemptions);
DEFINE_AUTOPTR(preemptions, preemptions_free)

/* A segment_visitor whose context is the preemptions. Other families of cause are ignored. */
void preemptions_add(void *context, const struct segment *segment);

/*
 * The place of a segment that was added; NO_PLACE if it is no preemption. Lowers `short_ns` to the
 * length up to which another like it is only time, for preemptions_add_short().
 */
uint32_t preemptions_place(struct preemptions *preemptions, const struct segment *segment,
			   uint64_t *short_ns);
void preemptions_add_short(struct preemptions *preemptions, uint32_t place, uint64_t ns);

void preemptions_merge(struct preemptions *preemptions, const struct preemptions *later);

/*
 * The longest segment against the task that a cause delayed most, and whether that task bore over
 * half of it. The threads of the intervals count as one task. NULL if the cause had no segment.
 */
const struct example *preemptions_worst(const struct preemptions *preemptions, cause_key cause,
					bool *over_half);

/* The cause's longest segments, as up to LONGEST_PREEMPTIONS of struct range. */
GArray *preemptions_longest(const struct preemptions *preemptions, cause_key cause);
