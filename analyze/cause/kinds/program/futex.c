/* A wait on a futex: a lock, a condition, a semaphore, a barrier, a join or Python's GIL. */
#include "cause/common/ending.h"
#include "cause/words.h"

/* Whether a release after a timeout came while the waiter did nothing but ask for the GIL. */
static bool answers_request(const struct wait *wait, const struct blocked *blocked,
			    struct release release)
{
	return release.task != wait->link->task &&
	       wait_log_only_asked_for_gil(wait->model->waits, wait->link->task,
					   (struct range){ blocked->wait_end_ns, release.time_ns });
}

static bool classify(G_GNUC_UNUSED const void *log, const struct wait *wait, struct claim *claim)
{
	const struct blocked *blocked = blocked_in(wait);

	if (site_of_wait(blocked) != SITE_FUTEX || blocked->futex_use == FUTEX_USE_READERS)
		return false;

	bool timed_out = follow_ender(wait, blocked, claim) == ENDED_BY_TIMER;

	/* A waiter for the GIL times out every 5 ms, only to ask the holder for it. */
	if (timed_out && blocked->futex_use != FUTEX_USE_GIL)
		return false;
	claim->mechanism = blocked->futex_use;
	claim->object = blocked->object;
	if (!blocked_on_lock(blocked))
		return true;

	/* A lock may change hands while a task sleeps. Each holder wakes a waiter when it lets go.
	 */
	struct release release = wait_log_next_release(
		wait->model->cause_logs->waits, wait->link->task, blocked, wait->range.start_ns);

	if (release.task != NO_TASK && (release.time_ns <= blocked->wait_end_ns ||
					(timed_out && answers_request(wait, blocked, release)))) {
		claim->follow = release.task;
		claim->until_ns = MIN(claim->until_ns, release.time_ns);
	}
	return true;
}

static void advise_on_lock(struct diagnosis *diagnosis, const char *holder, const char *lock)
{
	const struct cause *lead = diagnosis->lead;

	if (cause_family(lead->key) != CAUSE_WAITED)
		diagnosis_advise(diagnosis, "unlock_before_waiting",
				 "Have %s release %s before it sleeps, does I/O or waits.", holder,
				 lock);
	else if (lead->followed_bits & (lead->followed_bits - 1))
		diagnosis_advise(
			diagnosis, "split_lock",
			"Split %s, or do less work under it: several threads queue for it.", lock);
	else
		diagnosis_advise(diagnosis, "shorten_lock",
				 "Have %s do less work while it holds %s, or split the lock.",
				 holder, lock);
}

static void advise(G_GNUC_UNUSED const void *log, cause_key key, struct diagnosis *diagnosis)
{
	g_autofree char *task = awaited_task(diagnosis, key);
	enum futex_use use = cause_mechanism(key) - cause_kind_of(key)->mechanisms;

	if (!task)
		return;
	if (use == FUTEX_USE_GIL)
		diagnosis_advise(
			diagnosis, "avoid_gil",
			"Move the work of %s to another process (multiprocessing), or into "
			"code that releases the GIL.",
			task);
	else if (use == FUTEX_USE_MUTEX || use == FUTEX_USE_RWLOCK)
		advise_on_lock(diagnosis, task,
			       cause_object_name(diagnosis->model, key) ?: "the lock");
	else
		advise_on_awaited(diagnosis, key);
}

#define USE(what, words)                                                                           \
	{                                                                                          \
		.name = "futex", .family = CAUSE_SLEEP, .label = "waiting " what,                  \
		.clause = "waiting " what, .followed = (words)                                     \
	}
#define HELD "which {task} held while it was"

const struct cause_kind futex_kind = {
	.name = "futex",
	.mechanisms = {
		[FUTEX_USE_UNKNOWN] = USE("on a lock or condition[ ({object})]", NULL),
		[FUTEX_USE_MUTEX] = USE("for the mutex[ {object}]", HELD),
		[FUTEX_USE_RWLOCK] = USE("for the read-write lock[ {object}]", HELD),
		[FUTEX_USE_CONDITION] = USE("on the condition[ {object}]", "which {task} signalled after it was"),
		[FUTEX_USE_SEMAPHORE] = USE("on the semaphore[ {object}]", "which {task} posted after it was"),
		[FUTEX_USE_BARRIER] = USE("at the barrier[ {object}]", "which {task} reached last because it was"),
		[FUTEX_USE_JOIN] = USE("to join a thread", "{task}, which was"),
		[FUTEX_USE_GIL] = USE("for Python's global interpreter lock (GIL)", HELD),
	},
	.is_present = has_stacks,
	.situations = ASK(WHEN_SLEEPING),
	.classify = classify,
	.object_name = object_is_name,
	.advise = advise,
};
