/*
 * Sums of intervals that can be merged. One walk of an interval gives its causes and, as asked,
 * its tree, budget and delayed_by. One thread uses a struct totals at a time.
 */
#pragma once

#include "cause/explanation.h"
#include "cause/occurrences.h"

struct totals_options {
	bool tree;
	unsigned int tree_depth; /* how many wakers the tree shows */
	bool account, preemptions, occurrences;
	bool thread_only; /* as in struct chain_walk: only the account is of use */
};

/* A contrast needs the slow and the typical intervals summed apart. */
enum interval_class {
	CLASS_ANY,
	CLASS_SLOW,
	CLASS_TYPICAL,
	CLASSES
};

struct totals *totals_new(const struct model *model, struct totals_options options);
void totals_free(struct totals *totals);
DEFINE_AUTOPTR(totals, totals_free)

/* Shares kept stretches with other totals. Only before anything is added. */
void totals_use_stretches(struct totals *totals, struct stretches *stretches);

/* The intervals added from now on are of this class. At first they are of CLASS_ANY. */
void totals_set_class(struct totals *totals, enum interval_class which);

void totals_add(struct totals *totals, const struct interval *interval);

/* Gives the same sums, faster where many threads wait together: see cause/deferred_waits.h. */
void totals_add_deferred(struct totals *totals, const struct interval *interval);

/*
 * Adds a slow or a typical interval, and counts the causes that occur in it. `starts_run` says that
 * the interval before it is not slow. Gives the number of segments.
 */
uint64_t totals_add_counted(struct totals *totals, const struct interval *interval,
			    bool starts_run);

/*
 * Names two intervals that will be added soon, the second some turns after the first. Among
 * hundreds of threads, the start of a walk otherwise waits for memory three times over.
 */
void totals_expect(const struct totals *totals, const struct interval *sooner,
		   const struct interval *later);

/* Adds a later part of an interval that is counted elsewhere. Its thread last ran on `last_cpu`. */
void totals_add_rest(struct totals *totals, const struct interval *part, int last_cpu);

/* Adds totals of later time that have the same options, and frees them. */
void totals_merge(struct totals *totals, struct totals *later);

/* Whether the tree ran out of room for a waker. Merged, it could show only part of that one's time.
 */
bool totals_tree_is_full(struct totals *totals);

/* The causes of one class so far. */
struct explanation *totals_of_class(struct totals *totals, enum interval_class which);

/* The counts of totals_add_counted(); the totals own them. */
struct occurrences *totals_occurrences(struct totals *totals);

/* Gives the sums of all classes, and frees the totals. */
struct explanation *totals_finish(struct totals *totals);
