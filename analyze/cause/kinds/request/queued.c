/* A request waited in a queue. Each worker's share is explained by what that worker did. */
#include "base/text.h"
#include "cause/common/blockers.h"
#include "cause/common/ending.h"
#include "cause/pool_waits.h"
#include "cause/words.h"
#include "wait/log.h"

enum {
	NO_WORKER,
	BEHIND,
	BETWEEN_REQUESTS,
	ASLEEP,
};

static bool classify(G_GNUC_UNUSED const void *log, const struct wait *wait, struct claim *claim)
{
	const struct awaited *worker = wait->awaited;

	if (!worker)
		return false;
	if (worker->sleeps_idle) {
		claim->mechanism = ASLEEP;
		claim->task = model_owner(wait->model, worker->task);
		return true;
	}
	claim->mechanism = worker->serves ? BEHIND : BETWEEN_REQUESTS;
	claim->object = worker->request;
	claim->follow = worker->task;
	return true;
}

/* A worker that takes no request in the whole trace is in no pool. These are the signs of one. */
struct missing_workers {
	uint32_t known;	    /* the workers of the pool */
	bool may_be_unseen; /* the pool is older than the trace, which shows no thread that never
			       ran */
	uint32_t silent; /* threads of its process that have a worker's name, and had no request */
	task_id example;
	const struct blocked *lock; /* the example's wait, if that is for a lock */
};

static struct leg longest_queued_leg(const struct diagnosis *diagnosis)
{
	const struct interval *interval =
		diagnosis->interval
			?: group_interval(diagnosis->group, group_worst(diagnosis->group));
	struct leg longest = { 0 };

	for (struct leg leg = { 0 }; interval_next_leg(interval, &leg);)
		if (leg_pool(&leg) && range_ns(leg.range) > range_ns(longest.range))
			longest = leg;
	return longest;
}

static bool is_silent_sibling(const struct leg *leg, task_id task, const struct task *worker)
{
	const struct request_log *log = leg->request->log;
	const struct task *it = log->model->tasks[task];

	return !log->turns[task].count && it->tgid && it->tgid == worker->tgid &&
	       it->tid != it->tgid && steps_last(&it->names) == steps_last(&worker->names) &&
	       it->born_ns <= leg->range.start_ns &&
	       (!it->died_ns || it->died_ns >= leg->range.end_ns);
}

static struct missing_workers missing_workers_of(const struct diagnosis *diagnosis)
{
	const struct model *model = diagnosis->model;
	struct leg leg = longest_queued_leg(diagnosis);
	const struct pool *pool = leg_pool(&leg);

	if (!pool || !pool->workers->len)
		return (struct missing_workers){ 0 };

	const task_id *workers = (void *)pool->workers->data;
	struct missing_workers missing = { pool->workers->len };
	g_autofree bool *in_pool = g_new0(bool, model->task_count);

	for (uint32_t i = 0; i < missing.known; i++) {
		const struct task *it = model->tasks[workers[i]];

		in_pool[workers[i]] = true;

		/* A first thread that takes from a queue is an event loop. */
		missing.may_be_unseen |= !it->parent && it->tid != it->tgid;
	}
	for (task_id task = 1; task < model->task_count; task++) {
		if (in_pool[task] || !is_silent_sibling(&leg, task, model->tasks[workers[0]]))
			continue;

		const struct blocked *sleep =
			model->waits ? wait_log_find(model->waits, task, leg.range.start_ns) : NULL;

		if (!missing.silent++)
			missing.example = task;
		if (!missing.lock && blocked_on_lock(sleep) &&
		    sleep->wait_end_ns >= leg.range.end_ns) {
			missing.example = task;
			missing.lock = sleep;
		}
	}
	return missing;
}

static char *say_missing(const struct diagnosis *diagnosis, const struct missing_workers *missing)
{
	if (!missing->silent)
		return g_strdup_printf("The trace shows %s worker%s; one that was stuck throughout "
				       "would not show, and could be the cause.",
				       text_count(missing->known).s, missing->known > 1 ? "s" : "");

	g_autofree char *thread =
		label_thread(diagnosis->model, missing->example, diagnosis->end_ns);
	GString *text = g_string_new(thread);

	if (missing->lock && missing->lock->object)
		g_string_append_printf(text, ", which waited for the lock %s,",
				       model_text(diagnosis->model, missing->lock->object));
	else if (missing->lock)
		g_string_append(text, ", which waited for a lock,");
	if (missing->silent > 1)
		g_string_append_printf(text, " and %s more of that name",
				       text_count(missing->silent - 1).s);
	g_string_append(
		text,
		" took no request in the whole trace; a worker that is stuck could be the cause.");
	return g_string_free(text, FALSE);
}

static void review(const void *log, struct diagnosis *diagnosis)
{
	tell_blockers(log, diagnosis);
	if (diagnosis->is_second || !diagnosis->lead || diagnosis->lead->via == NO_CAUSE ||
	    cause_kind_of(diagnosis->lead->via)->classify != classify)
		return;

	struct missing_workers missing = missing_workers_of(diagnosis);

	/* A worker that never ran matters only if the others were busy with requests. */
	if (!missing.silent &&
	    !(missing.may_be_unseen && cause_mechanism(diagnosis->lead->via)->behind_request))
		return;

	g_autofree char *before = diagnosis->meaning;
	g_autofree char *doubt = say_missing(diagnosis, &missing);

	diagnosis->meaning = g_strconcat(before ?: "", before ? " " : "", doubt, NULL);
}

static void advise_on_busy_pool(struct diagnosis *diagnosis)
{
	struct missing_workers missing = missing_workers_of(diagnosis);
	const char *remedy =
		"add workers, make the longest requests shorter, or admit fewer at once";

	if (missing.silent || missing.may_be_unseen)
		diagnosis_advise(diagnosis, "add_workers",
				 "If the pool should have more workers than %s, find what holds up "
				 "the others. If not, %s.",
				 text_count(missing.known).s, remedy);
	else
		diagnosis_advise(diagnosis, "add_workers",
				 "The workers were busy when more requests came: %s.", remedy);
}

static void advise_on_pool(struct diagnosis *diagnosis, cause_key key)
{
	g_auto(blockers) found = blockers_of(diagnosis);
	const char *name = cause_object_name(diagnosis->model, key);

	if (!name || g_str_equal(name, diagnosis->group->from))
		advise_on_busy_pool(diagnosis);
	else if (found.workers > 1)
		diagnosis_advise(
			diagnosis, "separate_pool",
			"Give the %s requests a pool of their own, or keep some workers free "
			"of them for %s.",
			name, diagnosis->group->from);
	else
		advise_on_handler(diagnosis, key);
}

static void advise(G_GNUC_UNUSED const void *log, cause_key key, struct diagnosis *diagnosis)
{
	ptrdiff_t mechanism = cause_mechanism(key) - cause_kind_of(key)->mechanisms;

	if (mechanism == BEHIND)
		advise_on_pool(diagnosis, key);
	else if (mechanism == ASLEEP)
		diagnosis_advise(
			diagnosis, "wake_worker",
			"Wake a worker for each request that is queued, and let an idle one "
			"take it from any queue: workers slept while there was work.");
	else if (mechanism == BETWEEN_REQUESTS)
		advise_on_awaited(diagnosis, key);
}

const struct cause_kind queued_kind = {
	.name = "queued",
	.mechanisms = {
		[NO_WORKER] = { .name = "queued",
				.family = CAUSE_SLEEP,
				.label = "queued, with no worker known",
				.clause = "queued, and no thread is known to have served that queue" },
		[BEHIND] = { .name = "queued",
			     .family = CAUSE_SLEEP,
			     .label = "queued behind [{object} ]requests",
			     .clause = "queued behind [{object} ]requests",
			     .followed = "in which {task} was",
			     .behind_request = true },
		[BETWEEN_REQUESTS] = { .name = "queued",
				       .family = CAUSE_SLEEP,
				       .label = "queued while a worker was between requests",
				       .clause = "queued",
				       .followed = "while {task} had no request and was" },
		[ASLEEP] = { .name = "queued",
			     .family = CAUSE_SLEEP,
			     .label = "queued while {task} slept",
			     .clause = "queued while {task} slept with work waiting" },
	},
	.without_thread = true,
	.situations = ASK(WHEN_QUEUED),
	.takes_rest = ASK(WHEN_QUEUED),
	.classify = classify,
	.object_name = object_is_name,
	.review = review, /* for suspended requests too */
	.advise = advise,
};
