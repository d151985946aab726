#include "cause/common/kernel_wait.h"

#include <string.h>

enum kernel_site kernel_site_of(const struct wait *wait, const struct blocked *blocked)
{
	if (!blocked || blocked->stack->site == SITE_VFORK ||
	    (blocked->stack->site != SITE_OTHER && wait->link->state != STATE_BLOCKED))
		return IN_NOTHING;
	return blocked->stack->kernel;
}

object_id cgroup_of(const struct wait *wait)
{
	name_id path = wait_log_cgroup(wait->model->cause_logs->waits, wait->link->task,
				       wait->range.start_ns);

	return path != NO_NAME && strcmp(model_text(wait->model, path), "/") != 0 ? path
										  : NO_OBJECT;
}

task_id working_waker(const struct wait *wait)
{
	static const char *const prefixes[] = { "kworker/", "ksoftirqd/", "ktimers/", "irq/" };

	if (wait->waker.task <= IDLE_TASK)
		return NO_TASK;

	const char *name = task_comm(wait->model, wait->waker.task, wait->link->slice.end_ns);

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(name, prefixes[i]))
			return NO_TASK;
	return wait->waker.task;
}

uint32_t value_at_start(const struct steps *steps, const struct wait *wait, struct claim *claim)
{
	uint32_t next = steps_before(steps, wait->range.start_ns + 1);

	if (next < steps->count)
		claim->until_ns = MIN(claim->until_ns, steps_time(steps, next));
	return next ? steps->at[next - 1].value : 0;
}

const struct blocked *worst_sleep(const struct diagnosis *diagnosis, const struct cause_kind *kind)
{
	const struct example *worst = &diagnosis->worst;

	if (!diagnosis->lead || cause_kind_of(diagnosis->lead->key) != kind)
		return NULL;
	return wait_log_find(diagnosis->model->cause_logs->waits, worst->victim,
			     worst->range.start_ns);
}
