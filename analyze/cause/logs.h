/*
 * What the kinds of cause keep of one trace's events, and which kinds are asked about it. Give
 * cause_event_types() to the reader and the listener to the builder, then finish the logs.
 */
#pragma once

#include "cause/kind.h"
#include "sched/builder.h"
#include "trace/extra.h"
#include "wait/log.h"

struct argument_log;
struct syscall_log;
struct block_log;
struct cycle_log;

struct asked_kind {
	const struct cause_kind *kind; /* NULL ends a list */
	const void *log;
	cause_key keys[MAX_MECHANISMS];
};

/* The cause that a kind has claimed, without its task. */
static inline cause_key claim_key(const struct asked_kind *asked, const struct claim *claim)
{
	return asked->keys[claim->mechanism] | (cause_key)claim->object << KEY_OBJECT_SHIFT;
}

struct cause_logs {
	/* Finished, and owned by the caller. Either may be NULL. */
	const struct syscall_log *syscalls;
	const struct block_log *blocks;

	struct wait_log *waits;		/* finished before any kind is; NULL in the default logs */
	struct argument_log *arguments; /* the same */
	struct cycle_log *cycles; /* the same, but finished only if `wants_cycles` is set by then */
	bool wants_cycles;
	uint32_t core_events; /* EVENT_BIT of each event that some kind wants */
	uint8_t core_rows[MAX_KINDS], core_row_count; /* the kinds that want any */

	/* By row of the table of kinds. */
	void *logs[MAX_KINDS];
	bool present[MAX_KINDS]; /* until the logs are finished: one of its events has come */

	struct asked_kind *asked[SITUATIONS]; /* those present, by precedence; NULL for none */
	cause_key rest[SITUATIONS]; /* of the kind that takes what those leave; or NO_CAUSE */

	/* The kinds' events, end to end: const struct event_type *, and who lists each. */
	GPtrArray *event_types;
	GArray *event_owners;
};

struct cause_logs *cause_logs_new(const struct facts *facts);
void cause_logs_free(struct cause_logs *logs);
DEFINE_AUTOPTR(cause_logs, cause_logs_free)

/* For capture_options. They live as long as the logs. */
struct extra_types cause_event_types(const struct cause_logs *logs);

struct listener cause_logs_listener(struct cause_logs *logs);

/* Sets model->cause_logs. The logs must then outlive every question to the model. */
void cause_logs_finish(struct cause_logs *logs, struct model *model,
		       const struct syscall_log *syscalls, const struct block_log *blocks);

/* For a model that was built without logs, these have only the kinds that need none. */
const struct cause_logs *cause_logs_default(void);

static inline const struct cause_logs *cause_logs_of(const struct model *model)
{
	return G_LIKELY(model->cause_logs) ? model->cause_logs : cause_logs_default();
}

static inline const void *cause_log(const struct model *model, size_t row)
{
	return cause_logs_of(model)->logs[row];
}

/* What the task of a wait was blocked in; NULL if it was not asleep, or the sleep has no stack. */
static inline const struct blocked *blocked_in(const struct wait *wait)
{
	const struct wait_log *waits = cause_logs_of(wait->model)->waits;

	return waits ? wait_log_find(waits, wait->link->task, wait->range.start_ns) : NULL;
}

/* The is_present() of a kind that needs only the stacks. */
bool has_stacks(const void *log, const struct model *model);

/* The object_name() of a kind whose objects are name_ids, as those of struct blocked are. */
const char *object_is_name(const void *log, const struct model *model, object_id object);
