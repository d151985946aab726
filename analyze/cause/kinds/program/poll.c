/* A wait on several descriptors at once. The trace tells who ended it, but not through which. */
#include "cause/common/ending.h"

enum {
	LOCAL,
	REMOTE,
	HELD_BACK,
};

static bool classify(G_GNUC_UNUSED const void *log, const struct wait *wait, struct claim *claim)
{
	const struct blocked *blocked = blocked_in(wait);

	if (site_of_wait(blocked) != SITE_POLL)
		return false;

	enum wait_ending ending = follow_ender(wait, blocked, claim);

	claim->mechanism = ending == ENDED_BY_CARD	    ? REMOTE
			   : ending == ENDED_BY_LATE_PACKET ? HELD_BACK
							    : LOCAL;

	/* A device's interrupt, as for asynchronous I/O, says more than the call does. */
	return ending != ENDED_BY_TIMER && (ending != ENDED_OTHERWISE || wait->waker.irq == NO_IRQ);
}

static void advise(G_GNUC_UNUSED const void *log, cause_key key, struct diagnosis *diagnosis)
{
	ptrdiff_t mechanism = cause_mechanism(key) - cause_kind_of(key)->mechanisms;

	if (mechanism == REMOTE)
		advise_on_remote(diagnosis, NULL);
	else if (mechanism == HELD_BACK)
		advise_on_late_packet(diagnosis);
	else
		advise_on_awaited(diagnosis, key);
}

const struct cause_kind poll_kind = {
	.name = "poll",
	.mechanisms = { [LOCAL] = { .name = "poll",
				    .family = CAUSE_SLEEP,
				    .label = "waiting in poll",
				    .clause = "waiting in poll",
				    .followed = "for {task}, which was" },
			[REMOTE] = { .name = "poll",
				     .family = CAUSE_IO,
				     .label = "waiting in poll for another machine",
				     .clause = "waiting in poll for another machine" },
			[HELD_BACK] = { .name = "poll",
					.family = CAUSE_IO,
					.label = "waiting in poll for a delayed packet",
					.clause = "waiting in poll for a packet that a timer of "
						  "TCP held back" } },
	.is_present = has_stacks,
	.situations = ASK(WHEN_SLEEPING),
	.classify = classify,
	.advise = advise,
};
