/*
 * What cpftrace found about a group of intervals, or about one of them: sentences, and sections of
 * rows. Text, JSON, CSV and the page all render it. Its text is raw: a renderer makes it safe.
 */
#pragma once

#include "finding/analysis.h"
#include "finding/section.h"

struct group;

enum section_kind {
	SECTION_END, /* ends an outline */

	SECTION_VALUES,		  /* with --by, the groups of the label's values */
	SECTION_HISTOGRAM,	  /* the wall times of the complete intervals */
	SECTION_RELEASE,	  /* the parts of a periodic thread's latency */
	SECTION_FACTORS,	  /* each cause in the slow intervals against the typical ones */
	SECTION_SLOWEST,	  /* the slowest intervals, each with its main cause */
	SECTION_BUDGET,		  /* the thread's states, as a tree with the chains of waits */
	SECTION_SUSPECTS,	  /* of an unprivileged recording: the other tasks that ran */
	SECTION_SLEEP_CALLS,	  /* the time asleep, by syscall */
	SECTION_SLEEPS,		  /* the longest sleeps, with their stacks */
	SECTION_PROFILE,	  /* has no rows: see finding_profile() */
	SECTION_CPUS,		  /* what ran on each CPU */
	SECTION_OTHER_GROUPS,	  /* the rest of the selection */
	SECTION_INTERVALS,	  /* everything about each interval, with nested values */
	SECTION_INTERVALS_FLAT,	  /* each interval's budget and largest cause, for CSV */
	SECTION_INTERVAL_BUDGETS, /* each interval's budget alone, which follows no wait */
	SECTION_INTERVAL_CAUSES,  /* each interval's causes, as nested rows */
	SECTION_KINDS
};

#define LIST_DEFAULT (SIZE_MAX - 1)
#define LIST_ALL SIZE_MAX

enum listed_part {
	ENDED_AND_OPEN,
	ONLY_ENDED, /* but for a chosen interval */
	ONLY_OPEN,
};

struct row_limits {
	size_t listed; /* the slowest N intervals, LIST_ALL in order of start, or LIST_DEFAULT */
	bool full;     /* no CPU, task or cause is left out */
	bool scrolls; /* for the page: no CPU strips, and a budget of any length, with its wakers */
	enum listed_part part;
};

#define DEFAULT_LIMITS ((struct row_limits){ .listed = LIST_DEFAULT })

struct finding_options {
	int64_t focus; /* the number of one interval, or ANY_INTERVAL for the whole group */

	/* Skips the diagnosis, and so the sentences, the outline and the budget. */
	bool figures_only;

	/* Follows wakers in the budget even if the verdict is about factors, which costs more. */
	bool all_wakers;

	struct stretches *stretches; /* of another finding on the analysis; may be NULL */
};

struct finding {
	char *verdict;	     /* NULL with figures_only */
	char *advice;	     /* NULL where the evidence supports none */
	GStrv remarks;	     /* NULL unless causes were diagnosed */
	char *failing_calls; /* a sentence on a burst of failing syscalls, or NULL */
	json_t *failing_calls_json;
	const enum section_kind *outline; /* the sections that support the verdict, in order */

	/* The rest is not for renderers. */
	const struct analysis *analysis;
	const struct group *group; /* NULL if the selected time has no interval */
	int64_t focus;
	const struct interval *interval; /* the focus, the only one or a hang; else NULL */
	const struct finding_method *method;
	struct stretches *stretches;
	struct largest_causes *largest_causes;
	struct diagnosis *diagnosis;	   /* of a traced recording, unless figures_only */
	struct account *account;	   /* of a traced group, once finding_totals() ran */
	struct estimate_summary *estimate; /* of an unprivileged recording, unless figures_only */
	struct cycle_finding *cycles;	   /* of a periodic thread, unless figures_only */
	GArray *separations;		   /* struct separation; NULL unless they were looked for */
};

/* The analysis must outlive the finding. `group` may be NULL, for the selected time. */
struct finding *finding_new(const struct analysis *analysis, const struct group *group,
			    struct finding_options options);
struct finding *finding_ref(struct finding *finding);
void finding_unref(struct finding *finding);
DEFINE_AUTOPTR(finding, finding_unref)

/* A new section, which must not outlive the finding. NULL if the finding has none of the kind. */
struct section *finding_section(const struct finding *finding, enum section_kind kind,
				struct row_limits limits);

/* The group's names, counts and wall times, as a new object. */
json_t *finding_group(const struct finding *finding);

/* The sums over all of the group's intervals, whatever the focus, as a new object. */
json_t *finding_totals(struct finding *finding);

/* Where the CPU time went, if stacks were sampled and own work dominates; else NULL. */
struct profile_finding *finding_profile(const struct finding *finding);

/* The command to run next, or NULL. `arguments` repeat the selection: " FILE --span x". */
char *finding_next_command(const struct finding *finding, const char *arguments);
