/*
 * A writer waits for the readers of a read-write lock. Only the last to leave makes a system call,
 * so the trace does not tell since when that one held it, nor who else did.
 */
#include "cause/common/ending.h"
#include "cause/words.h"

static bool classify(G_GNUC_UNUSED const void *log, const struct wait *wait, struct claim *claim)
{
	const struct blocked *blocked = blocked_in(wait);

	if (!blocked || blocked->futex_use != FUTEX_USE_READERS ||
	    follow_ender(wait, blocked, claim) == ENDED_BY_TIMER)
		return false;
	claim->object = blocked->object;
	return true;
}

static void advise(G_GNUC_UNUSED const void *log, cause_key key, struct diagnosis *diagnosis)
{
	g_autofree char *task = awaited_task(diagnosis, key);

	if (task)
		diagnosis_advise(
			diagnosis, "shorten_lock",
			"Have the readers of %s hold it more briefly. Others may have held it "
			"before %s: a span around each reader's use would show that.",
			cause_object_name(diagnosis->model, key) ?: "the lock", task);
}

const struct cause_kind readers_kind = {
	.name = "readers",
	.mechanisms = { { .name = "futex",
			  .family = CAUSE_SLEEP,
			  .label = "waiting for the readers of the read-write lock[ {object}]",
			  .clause = "waiting for the readers of the read-write lock[ {object}]",
			  .followed = "of which {task} left last, after it was" } },
	.is_present = has_stacks,
	.situations = ASK(WHEN_SLEEPING),
	.classify = classify,
	.object_name = object_is_name,
	.advise = advise,
};
