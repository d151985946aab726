/* An uninterruptible sleep that no other kind knows, named by the kernel's function that began it.
 */
#include "cause/common/kernel_wait.h"

static bool classify(G_GNUC_UNUSED const void *log, const struct wait *wait, struct claim *claim)
{
	const struct blocked *blocked = blocked_in(wait);

	if (kernel_site_of(wait, blocked) == IN_NOTHING)
		return false;
	claim->object = blocked->stack->waiter_name;
	claim->follow = wait->waker.task > IDLE_TASK ? wait->waker.task : NO_TASK;
	return claim->object != NO_OBJECT;
}

extern const struct cause_kind uninterruptible_kind;

/* A chain that goes on has its own end, so the thread's sleep is looked up at the same time. */
static void review(G_GNUC_UNUSED const void *log, struct diagnosis *diagnosis)
{
	const struct cause *lead = diagnosis->lead;

	if (!lead || diagnosis->meaning ||
	    cause_kind_of(cause_reason(lead)) != &uninterruptible_kind)
		return;

	const struct blocked *sleep =
		wait_log_find(diagnosis->model->cause_logs->waits,
			      lead->via ? diagnosis->thread : diagnosis->worst.victim,
			      diagnosis->worst.range.start_ns);

	if (sleep && sleep->call)
		diagnosis->meaning =
			g_strdup_printf("The longest of these waits was in %s().", sleep->call);
}

const struct cause_kind uninterruptible_kind = {
	.name = "uninterruptible",
	.mechanisms = { KERNEL_WAIT("unknown", CAUSE_SLEEP, "blocked in the kernel's {object}()") },
	.is_present = has_stacks,
	.situations = ASK(WHEN_BLOCKED),
	.classify = classify,
	.object_name = object_is_name,
	.review = review,
	.advise = no_advice,
};
