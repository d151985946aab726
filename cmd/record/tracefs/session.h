/* The tracefs instances of one recording. Freeing the session undoes every change to them. */
#pragma once

#include "cmd/record/tracefs/instance.h"
#include "format/ftrace/page.h"

struct session;

enum scope {
	SCOPE_MACHINE, /* every task; the file's top-level buffer */

	/*
	 * The target's threads and descendants, present and future; with -a, every task but the
	 * recorder's. This is a second instance, made on first use, and a named buffer in the file.
	 */
	SCOPE_TREE,
	SCOPES
};

/* Whether the kernel has the event. */
bool session_has_event(const char *system, const char *event);

/* Enables one event and keeps its format for the file. `filter` is in tracefs's syntax, or NULL. */
bool session_enable(struct session *session, enum scope scope, const char *system,
		    const char *event, const char *filter, GError **error);

/* Defines and enables an event probe, which goes with the session. See definitions_add(). */
bool session_add_event_probe(struct session *session, enum scope scope, const char *event,
			     const char *rest, GError **error);

/* Disables an event that session_enable() enabled. Its records and its format stay. */
bool session_disable(struct session *session, enum scope scope, const char *system,
		     const char *event, GError **error);

/* Makes both instances, and keeps the format of the stacks that a trigger writes. */
bool session_expect_stacks(struct session *session, GError **error);

/* NULL if there is no such instance. */
struct instance *session_instance(const struct session *session, enum scope scope);

/* Features use only the functions above. The rest is for the recorder itself. */

#define TRACE_CLOCK "mono"

struct enabled_event {
	char *system, *name, *format;
};

/* Creates the first instance, with tracing off. `buffer_kb` is per CPU; 0 picks a size. */
struct session *session_new(uint64_t buffer_kb, GError **error);

/* Removes the instances, with instance_free(). */
void session_free(struct session *session);
DEFINE_AUTOPTR(session, session_free)

const struct page_layout *session_layout(const struct session *session);

/* An array of struct enabled_event: every enabled event, and ftrace:print for the markers. */
const GArray *session_events(const struct session *session);

bool session_start(struct session *session, GError **error);
void session_stop(struct session *session);

/* Disables every event, so that the instances cost the machine nothing while the file is saved. */
void session_disable_events(struct session *session);
