/* The task waited for something that did not come, until a timer ended the wait. */
#include "cause/common/ending.h"

enum {
	ON_OTHER,
	ON_FUTEX,
	ON_SOCKET,
	IN_POLL,
};

static bool classify(G_GNUC_UNUSED const void *log, const struct wait *wait, struct claim *claim)
{
	const struct blocked *blocked = blocked_in(wait);
	enum wait_site site = site_of_wait(blocked);

	if (site == SITE_OTHER || site == SITE_SLEEP || wait->link->state != STATE_SLEEPING ||
	    wait->waker.irq == NO_IRQ || !irq_is_timer(wait->model, wait->waker.irq))
		return false;
	if (site == SITE_FUTEX)
		claim->mechanism = ON_FUTEX;
	else if (site == SITE_POLL)
		claim->mechanism = IN_POLL;
	else if (site >= SITE_RECEIVE && site <= SITE_CONNECT)
		claim->mechanism = ON_SOCKET;
	claim->object = blocked->object;
	return true;
}

static void advise(G_GNUC_UNUSED const void *log, cause_key key, struct diagnosis *diagnosis)
{
	g_autofree char *waiter = task_at_end(diagnosis, key);

	if (cause_mechanism(key) == &cause_kind_of(key)->mechanisms[IN_POLL])
		diagnosis_advise(
			diagnosis, "check_timeout",
			"If %s runs an event loop, look for a timer that it set (setTimeout, "
			"asyncio.sleep); otherwise find out why nothing woke it in time.",
			waiter);
	else
		diagnosis_advise(
			diagnosis, "check_timeout",
			"Find out why nothing woke %s in time; if that is normal, shorten the "
			"timeout.",
			waiter);
	suggest_profile(diagnosis, key, "where it waits");
}

#define TIMEOUT(what)                                                                              \
	{                                                                                          \
		.name = "timeout", .family = CAUSE_TIMER, .label = "timed out" what,               \
		.clause = "waiting" what " until the wait timed out"                               \
	}

const struct cause_kind timeout_kind = {
	.name = "timeout",
	.mechanisms = { [ON_OTHER] = TIMEOUT("[ on {object}]"),
			[ON_FUTEX] = TIMEOUT(" on a lock or condition[ ({object})]"),
			[ON_SOCKET] = TIMEOUT(" on a socket[ ({object})]"),
			[IN_POLL] = TIMEOUT(" in poll") },
	.is_present = has_stacks,
	.situations = ASK(WHEN_NO_WAKING_TASK),
	.classify = classify,
	.object_name = object_is_name,
	.advise = advise,
};
