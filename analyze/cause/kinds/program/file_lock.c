/* A wait in flock() or fcntl() for a lock on a file. The holder wakes the waiter as it lets go. */
#include "cause/common/ending.h"
#include "cause/words.h"

static bool classify(G_GNUC_UNUSED const void *log, const struct wait *wait, struct claim *claim)
{
	const struct blocked *blocked = blocked_in(wait);

	if (site_of_wait(blocked) != SITE_FILE_LOCK)
		return false;
	claim->object = blocked->object;
	return follow_ender(wait, blocked, claim) != ENDED_BY_TIMER;
}

static void advise(G_GNUC_UNUSED const void *log, cause_key key, struct diagnosis *diagnosis)
{
	g_autofree char *holder = awaited_task(diagnosis, key);

	if (holder)
		diagnosis_advise(diagnosis, "shorten_file_lock",
				 "Have %s hold its lock on %s more briefly, or lock only the part "
				 "that it needs.",
				 holder, cause_object_name(diagnosis->model, key) ?: "the file");
}

const struct cause_kind file_lock_kind = {
	.name = "file_lock",
	.mechanisms = { { .name = "file_lock",
			  .family = CAUSE_SLEEP,
			  .label = "waiting for a file lock[ on {object}]",
			  .clause = "waiting for a file lock[ on {object}]",
			  .followed = "which {task} held while it was" } },
	.is_present = has_stacks,
	.situations = ASK(WHEN_SLEEPING),
	.classify = classify,
	.object_name = object_is_name,
	.advise = advise,
};
