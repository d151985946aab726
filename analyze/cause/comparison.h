/* Two runs of one group: which causes account for the change. Incomplete intervals are left out. */
#pragma once

#include "cause/explanation.h"

enum run {
	OLD,
	NEW,
	RUNS
};

/* Tids differ between runs, so causes are matched by kind and name. */
struct change {
	enum run named_in; /* whose model `key` belongs to */
	cause_key key;
	double mean_ns[RUNS]; /* per interval */
	double tail_ns[RUNS]; /* per interval, of those at or above the run's 99th percentile */
};

struct comparison {
	const struct model *model[RUNS];
	const struct group *group[RUNS]; /* NULL in a run that lacks it */
	GArray *changes; /* struct change, the largest shift first; empty unless both can be judged
			  */
};

/* An array of struct comparison: the old run's groups in order, then those that are new. */
GArray *compare_runs(const struct model *const models[RUNS],
		     const struct selection *const selections[RUNS]);

/* Whether both runs have a complete interval. */
bool comparison_holds(const struct comparison *comparison);
