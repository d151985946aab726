/* What trigger.c, trigger_feed.c and trigger_open.c share. */
#pragma once

#include "cmd/record/flight/filter.h"
#include "cmd/record/flight/paths.h"
#include "cmd/record/flight/pools.h"
#include "cmd/record/flight/trigger.h"
#include "interval/pairing/pairing.h"

struct thread {
	int32_t process; /* 0 until it is needed */
	uint64_t born_ns, seen_ns;
	struct thread_path *path; /* NULL until it is needed */
};

/* A pair or a span that the notes name. */
struct watch {
	struct trigger *trigger;
	struct selection_note names;
	struct pairing_rule rule;
	struct pairing *pairing;
	uint64_t spans_open; /* written begins less their ends */
	bool begun_again;
};

struct trigger {
	const struct notes *notes;
	live_interval_sink *sink;
	void *context;
	struct filter *filter; /* NULL without --where */
	bool takes_all, sees_starts;

	struct names *names; /* of the marks that are fed to the pairings */
	name_id other_name;
	size_t name_count;
	GHashTable
		*next_points; /* with takes_all: where a checkpoint leads; NO_NAME if ever back */

	struct watch *watches;
	size_t watch_count;
	struct pools *pools;
	GHashTable *threads; /* struct thread, by tid */
	GHashTable *scopes;  /* the processes that have had ids or goroutines */
	uint64_t swept_ns;   /* when silent threads were last looked for */
	uint64_t now_ns, intact_since_ns, incomplete, ambiguous, filtered;
	struct live_interval longest_at_exit; /* of those that were open when their thread exited */
	bool forgetting; /* an exit is no sign that what was open had been abandoned */
	struct loghist durations;
};

/* Adds the thread if it is new. */
struct thread *trigger_thread(struct trigger *trigger, task_id tid);

/* A thread older than the recording is looked up in /proc; one that has gone is its own process. */
int32_t trigger_process_of(struct trigger *trigger, task_id tid);

/* `to` counts only for checkpoints. */
struct live_interval trigger_interval(const struct trigger *trigger, const struct mark *first,
				      name_id to, uint64_t end_ns, enum live_state state);

/* The checkpoint that would end an interval; NO_NAME if that is not known. */
name_id watch_expected_end(const struct watch *watch, const struct mark *first);

/* Notes the longest interval that a thread leaves open; with `is_scope`, its process's too. */
void watch_note_exit(const struct watch *watch, const struct mark *exit, bool is_scope);
