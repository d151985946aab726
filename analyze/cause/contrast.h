/* A group's slow intervals against its typical ones: which causes add the extra time. */
#pragma once

#include "cause/explanation.h"

struct factor {
	struct cause
		cause;	/* in the slow intervals; for merged tasks, keyed by the first of them */
	uint32_t tasks; /* more than 1 where short-lived tasks of one name are merged */
	uint64_t typical_ns;
	int64_t extra_ns; /* (mean in slow - mean in typical) x the number of slow */

	uint64_t seen_slow, seen_typical; /* of the intervals examined */
	uint64_t period_ns;		  /* at which it hits slow intervals; 0 if it has none */
};

struct contrast {
	uint64_t slow, typical;
	int64_t extra_ns; /* of the slow intervals' wall time, likewise */
	GArray *factors;  /* struct factor, the most extra time first; empty if none is slow */

	/*
	 * Times are of all intervals. `seen` is too, unless so many long intervals overlap that the
	 * work would outgrow the trace: then it is of an evenly spread sample.
	 */
	uint64_t examined_slow, examined_typical;
};

struct contrast *contrast_new(const struct model *model, const struct group *group);

/* For a group with slow intervals. The same pass explains `all`, with a tree of so many wakers. */
struct contrast *contrast_explain(const struct model *model, const struct group *group,
				  unsigned int tree_depth, struct explanation **all);
void contrast_free(struct contrast *contrast);
DEFINE_AUTOPTR(contrast, contrast_free)

static inline const struct factor *factor_at(const struct contrast *contrast, size_t index)
{
	return &g_array_index(contrast->factors, struct factor, index);
}
