/* The task slept by its own choice, in nanosleep() or the like. */
#include "cause/common/ending.h"
#include "cause/words.h"

/* WHEN_SLEEPING claims only a sleep that a signal cut short, so the sender is not followed. */
static bool classify(G_GNUC_UNUSED const void *log, const struct wait *wait,
		     G_GNUC_UNUSED struct claim *claim)
{
	return (wait->situation != WHEN_SLEEPING || wait->waker.task > IDLE_TASK) &&
	       wait->link->state == STATE_SLEEPING && site_of_wait(blocked_in(wait)) == SITE_SLEEP;
}

static void advise(G_GNUC_UNUSED const void *log, cause_key key, struct diagnosis *diagnosis)
{
	g_autofree char *sleeper = task_at_end(diagnosis, key);

	diagnosis_advise(diagnosis, "shorten_sleep",
			 "Shorten the sleep of %s, or have it wait for the event itself.", sleeper);
	suggest_profile(diagnosis, key, "where it sleeps");
}

const struct cause_kind sleep_kind = {
	.name = "sleep",
	.mechanisms = { { .name = "sleep",
			  .family = CAUSE_TIMER,
			  .label = "asleep by its own choice",
			  .clause = "asleep by its own choice" } },
	.clears_other_tasks = true,
	.is_present = has_stacks,
	.situations = ASK(WHEN_SLEEPING) | ASK(WHEN_NO_WAKING_TASK),
	.classify = classify,
	.advise = advise,
};
