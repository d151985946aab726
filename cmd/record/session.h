/* The tracefs instances of one recording. It owns every change to them, and undoes it. */
#pragma once

#include "base/error.h"

struct session;

enum scope {
	SCOPE_MACHINE, /* every task; the file's top-level buffer */

	/*
	 * The target's threads and descendants, present and future; with -a, all but the
	 * recorder's. A second instance, made on first use, and a named buffer in the file.
	 */
	SCOPE_TREE,
	SCOPES
};

/* Whether the kernel has the event. */
bool session_has_event(const char *system, const char *event);

/* Enables one event, and has its format saved. `filter` is in the kernel's syntax, or NULL. */
bool session_enable(struct session *session, enum scope scope, const char *system,
		    const char *event, const char *filter, GError **error);
