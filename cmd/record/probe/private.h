/* The state of the probes' feature, shared by feature.c and following.c. */
#pragma once

#include "cmd/record/probe/choice.h"
#include "cmd/record/probe/cost_limit.h"
#include "cmd/record/probe/lookup.h"

struct probes {
	struct probe_choice choice;
	const struct record_target *target;
	pid_t pid; /* whose binaries are searched; 0 for a command's */
	struct program *program;
	GPtrArray *list; /* struct probe */
	struct definitions *definitions;
	struct cost_limit *cost_limit; /* NULL without probes */
	struct following *following;   /* NULL unless the target is a service */
	GArray *gaps;		       /* as the notes' `probe_gaps` */
};

/* Opens the program and fills the list. */
bool probes_find(struct probes *probes, GError **error);

/* Defines and enables one probe of the list. */
bool probes_install(struct probes *probes, guint index, struct session *session, GError **error);

/* Keeps probes in whatever programs a service runs, through its restarts and upgrades. */
struct following *following_new(struct probes *probes, struct session *session, GError **error);
void following_update(struct following *following);

/* Call it once the probes are removed. NULL is allowed. */
void following_free(struct following *following);
