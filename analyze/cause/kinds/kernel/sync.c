/* A wait in fsync() or the like: for the file's data, for the journal's thread, or for a flush. */
#include "cause/common/device_queue.h"

enum {
	OWN,
	BEHIND
};

static bool classify(G_GNUC_UNUSED const void *log, const struct wait *wait, struct claim *claim)
{
	const struct blocked *blocked = blocked_in(wait);

	if (kernel_site_of(wait, blocked) != IN_SYNC)
		return false;
	claim->object = file_of(blocked);
	claim->follow = working_waker(wait);

	struct claim behind = *claim;

	/* What a thread of the kernel had ahead may be this very file's data. */
	if (claim->follow == NO_TASK &&
	    claim_behind(wait, awaited_request(wait->model, wait->link->task, blocked), &behind) &&
	    !wait->model->tasks[behind.task]->kernel_thread) {
		*claim = behind;
		claim->mechanism = BEHIND;
	}
	return true;
}

static void advise(G_GNUC_UNUSED const void *log, cause_key key, struct diagnosis *diagnosis)
{
	cause_key end = diagnosis->lead->key;

	/* Where the journal's thread waited behind another task, the end has the better advice. */
	if (mechanism_number(key) == BEHIND)
		advise_on_queue(diagnosis, key);
	else if (key == end || cause_family(end) != CAUSE_IO ||
		 cause_task(end) == model_owner(diagnosis->model, diagnosis->worst.victim))
		diagnosis_advise(diagnosis, "sync_less",
				 "Sync once for many writes, or from another thread; fdatasync() "
				 "on a preallocated file also spares the journal.");
}

extern const struct cause_kind sync_kind;

static void review(G_GNUC_UNUSED const void *log, struct diagnosis *diagnosis)
{
	tell_call_and_device(diagnosis, &sync_kind);
}

const struct cause_kind sync_kind = {
	.name = "sync",
	.mechanisms = {
		[OWN] = KERNEL_WAIT("sync", CAUSE_IO, "syncing[ {object}] to disk", .followed = "through {task}, which was"),
		[BEHIND] = KERNEL_WAIT("sync", CAUSE_IO, "syncing[ {object}] to disk behind the requests of {task}"),
	},
	.is_present = has_stacks,
	.situations = ASK_ASLEEP,
	.classify = classify,
	.object_name = object_is_name,
	.review = review,
	.advise = advise,
};
