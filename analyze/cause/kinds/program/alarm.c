/* A wait that SIGALRM only interrupted is explained by the task that ended it afterwards. */
#include "cause/common/ending.h"

static bool is_present(G_GNUC_UNUSED const void *log, const struct model *model)
{
	return !alarm_log_is_empty(wait_log_alarms(model->cause_logs->waits));
}

static bool classify(G_GNUC_UNUSED const void *log, const struct wait *wait, struct claim *claim)
{
	const struct model *model = wait->model;
	struct blocked whole = { wait->link->slice };

	/* pause() and sigsuspend() wait for the alarm itself, and nanosleep() for no task. */
	enum wait_site site = site_of_wait(blocked_in(wait));

	if (wait->waker.irq == NO_IRQ || site == SITE_SIGNAL || site == SITE_SLEEP)
		return false;
	whole.wait_end_ns = alarm_log_wait_end(wait_log_alarms(model->cause_logs->waits), model,
					       wait->link->task, whole.range.end_ns);
	if (whole.wait_end_ns == whole.range.end_ns)
		return false;
	follow_ender(wait, &whole, claim);
	claim->plain = true;
	return claim->follow != NO_TASK;
}

const struct cause_kind alarm_kind = {
	.name = "alarm",
	.mechanisms = { { .name = "unknown",
			  .family = CAUSE_SLEEP,
			  .label = "in a wait that an alarm interrupted",
			  .clause = "in a wait that an alarm interrupted" } },
	.is_present = is_present,
	.situations = ASK(WHEN_NO_WAKING_TASK),
	.classify = classify,
	.advise = no_advice,
};
