/* The signals that end or steer a recording, held so that none can interrupt its undoing. */
#pragma once

#include "base/error.h"

#include <signal.h>

struct signals {
	int fd; /* a signalfd for INT, QUIT, TERM, HUP, USR2 and CHLD; PIPE and XFSZ are blocked */
	sigset_t mask_before;
	struct sigaction child_before;
};

/* Call it before any thread starts. */
struct signals *signals_hold(GError **error);

/* Gives a forked child the signals that cpftrace was started with. */
void signals_restore(const struct signals *signals);

/* Drops what is pending, and restores the signals. */
void signals_free(struct signals *signals);
DEFINE_AUTOPTR(signals, signals_free)
