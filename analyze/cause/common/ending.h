/* What the kinds for a program's own waits share: who ended a wait, and when to advise on it. */
#pragma once

#include "cause/diagnosis.h"
#include "cause/logs.h"

enum wait_ending {
	ENDED_OTHERWISE,
	ENDED_BY_TASK,
	ENDED_BY_TIMER,
	ENDED_BY_PACKET,      /* from a task, or from a source that the trace does not show */
	ENDED_BY_CARD,	      /* a packet from a network card */
	ENDED_BY_LATE_PACKET, /* one that a timer of the kernel sent */
};

/* Where the task of a wait was asleep; SITE_OTHER if `blocked` is NULL. */
static inline enum wait_site site_of_wait(const struct blocked *blocked)
{
	return blocked ? blocked->stack->site : SITE_OTHER;
}

/*
 * Tells what ended the whole wait, through any retries, and has the claim follow the task that woke
 * the sleeper or sent the packet. `blocked` may be NULL.
 */
enum wait_ending follow_ender(const struct wait *wait, const struct blocked *blocked,
			      struct claim *claim);

/*
 * The label of the task that the thread waited for, if advice should be about that wait; else NULL.
 * It should not where the task was only kept from running, which has advice of its own.
 */
char *awaited_task(const struct diagnosis *diagnosis, cause_key key);

/* The label of the task that a chain ends in: the one that the key names, or else the thread. */
char *task_at_end(const struct diagnosis *diagnosis, cause_key key);

/* Asks for --profile, unless the trace has samples or that task would not be sampled. */
void suggest_profile(struct diagnosis *diagnosis, cause_key key, const char *reason);

/* Advises to look into the task at the chain's end, where that task was at work. */
void advise_on_awaited(struct diagnosis *diagnosis, cause_key key);

/* advise_on_awaited(), as the `advise` of a kind. */
void advise_on_peer(const void *log, cause_key key, struct diagnosis *diagnosis);

/* For waits that ENDED_BY_CARD, where `peer` may be NULL, and that ENDED_BY_LATE_PACKET. */
void advise_on_remote(struct diagnosis *diagnosis, const char *peer);
void advise_on_late_packet(struct diagnosis *diagnosis);
