/*
 * The largest causes of one interval after another, for rows that show no more. Where thousands of
 * threads queue for a CPU, each interval has thousands of causes, but nearly those of an earlier
 * one. So the sums of long waits for a CPU are kept, and only the difference is walked.
 */
#pragma once

#include "cause/explanation.h"

struct largest_causes *largest_causes_new(struct stretches *stretches);
void largest_causes_free(struct largest_causes *largest);
DEFINE_AUTOPTR(largest_causes, largest_causes_free)

/*
 * As stretches_explain_interval() without a tree, but for preemptions: those after the first two
 * causes and the first of delayed_by may be missing, `ends` may give one task the time of many,
 * and an example may have only its `first_followed`, or NO_TASK there if several tasks were
 * followed.
 */
struct explanation *largest_causes_of(struct largest_causes *largest,
				      const struct interval *interval, enum explain which);

/* The same with no account, where the first two causes must have their `first_followed`. */
struct explanation *largest_causes_to_name(struct largest_causes *largest,
					   const struct interval *interval);

/* How many intervals were explained with kept sums. */
uint64_t largest_causes_reused(const struct largest_causes *largest);
