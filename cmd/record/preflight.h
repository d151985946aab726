/* Reaching tracefs, and what earlier recordings left in it. */
#pragma once

#include "base/error.h"

/* An instance is named INSTANCE_PREFIX, the recorder's pid, a dash and a suffix. */
#define INSTANCE_PREFIX "cpftrace-"

/*
 * Points libtracefs at a tracefs in which this process may make instances; call it before any
 * other function of that library. If none is mounted, the mount is attached to no namespace and
 * lives in a close-on-exec descriptor, which a forked child must keep open to use libtracefs.
 * The error tells unmounted, forbidden and locked down apart, each with its remedy.
 */
bool preflight_tracefs(GError **error);

/* Whether the pids of this process's namespace are those that traces hold. */
bool preflight_global_pids(void);

/* The names of the instances whose recorder is dead. Changes nothing. */
GStrv preflight_leftovers(void);

/* Removes those of them that no surviving program holds open. */
void preflight_sweep(void);
