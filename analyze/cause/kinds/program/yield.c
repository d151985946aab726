/* The task gave up its CPU by calling sched_yield(), and then waited to get it back. */
#include "cause/common/ending.h"

static bool is_present(G_GNUC_UNUSED const void *log, const struct model *model)
{
	return wait_log_has_yields(model->cause_logs->waits);
}

static bool classify(G_GNUC_UNUSED const void *log, const struct wait *wait, struct claim *claim)
{
	claim->follow_cpu = true;
	return wait_log_yielded(wait->model->cause_logs->waits, wait->link->task,
				wait->range.start_ns);
}

static void advise(G_GNUC_UNUSED const void *log, G_GNUC_UNUSED cause_key key,
		   struct diagnosis *diagnosis)
{
	diagnosis_advise(diagnosis, "stop_yielding",
			 "Block on a lock or condition instead of calling sched_yield(), which "
			 "gives another task a whole turn.");
}

const struct cause_kind yield_kind = {
	.name = "yield",
	.mechanisms = { { .name = "yield",
			  .family = CAUSE_PREEMPTED,
			  .label = "yielded the CPU",
			  .clause = "yielding the CPU" } },
	.is_present = is_present,
	.situations = ASK(WHEN_RUNNABLE),
	.classify = classify,
	.advise = advise,
};
