/* A wait for a child process: in wait() for its end, or in vfork() for its exec. */
#include "cause/common/ending.h"

static bool classify(G_GNUC_UNUSED const void *log, const struct wait *wait, struct claim *claim)
{
	const struct blocked *blocked = blocked_in(wait);
	enum wait_site site = site_of_wait(blocked);

	claim->mechanism = site == SITE_VFORK;
	return site == (wait->situation == WHEN_BLOCKED ? SITE_VFORK : SITE_CHILD) &&
	       follow_ender(wait, blocked, claim) != ENDED_BY_TIMER;
}

const struct cause_kind child_kind = {
	.name = "child",
	.mechanisms = { { .name = "child",
			  .family = CAUSE_SLEEP,
			  .label = "waiting for a child process",
			  .clause = "waiting for a child process",
			  .followed = "{task}, which was" },
			{ .name = "child",
			  .family = CAUSE_SLEEP,
			  .label = "waiting for a child to start",
			  .clause = "waiting for a child process to start its program",
			  .followed = "{task}, which was" } },
	.is_present = has_stacks,
	.situations = ASK_ASLEEP,
	.classify = classify,
	.advise = advise_on_peer,
};
