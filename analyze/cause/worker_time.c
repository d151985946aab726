#include "cause/worker_time.h"

#include "cause/logs.h"

#define NAME_SLOTS 16

/* What a worker does for its queue, and the sum of its plain segments in that. */
struct activity {
	struct awaited awaited;
	cause_key via; /* NO_CAUSE until the slot is used */
	uint64_t ns;
	struct range longest; /* the first, if several are as long */

	/* By `was_preempted`: the line of its last wait for a CPU. */
	struct {
		uint32_t cpu_plus_1, index;
	} lines[2];
};

enum {
	BETWEEN_REQUESTS = NAME_SLOTS,
	ASLEEP,
	ACTIVITIES
};

/* A sum whose slot is needed for another is visited early. */
struct activity_sums {
	struct activity activities[ACTIVITIES]; /* first those that serve a request, by its name */
};

struct share_walk {
	struct worker_share *share;
	struct query_cursor *cursor;
	activity_visitor *visit;
	void *context;
};

uint64_t share_take(struct worker_share *share, struct range range, uint64_t count)
{
	return share_meter_take(&share->meter, range, count);
}

struct activity_sums *activity_sums_new(void)
{
	return g_new0(struct activity_sums, 1);
}

/* The key under which the chain sums the time that a queue spent on a worker's activity. */
static cause_key via_of(const struct model *model, const struct awaited *activity)
{
	const struct asked_kind *queued = cause_logs_of(model)->asked[WHEN_QUEUED];
	struct claim claim = { 0 };

	queued->kind->classify(queued->log,
			       &(struct wait){ model, WHEN_QUEUED, .awaited = activity }, &claim);
	return claim_key(queued, &claim);
}

/* A worker's slices, cut where its turns change. */
struct part_walk {
	struct task_walk slices;
	struct step_walk turns;
	struct range range;
};

WALK_INLINE void part_walk(struct part_walk *parts, const struct share_walk *walk)
{
	const struct worker_share *share = walk->share;

	cursor_task_walk(&parts->slices, walk->cursor, share->worker, share->range);
	steps_walk(&parts->turns, &share->log->turns[share->worker], share->range);
	parts->range.end_ns = share->range.start_ns;
	parts->slices.slice = (struct task_slice){ 0 };
}

WALK_INLINE bool part_next(struct part_walk *parts)
{
	uint64_t now_ns = parts->range.end_ns;

	while (parts->turns.range.end_ns <= now_ns)
		if (!steps_next(&parts->turns))
			return false;
	while (parts->slices.slice.range.end_ns <= now_ns)
		if (!task_next(&parts->slices))
			return false;
	parts->range = (struct range){ now_ns, MIN(parts->turns.range.end_ns,
						   parts->slices.slice.range.end_ns) };
	return true;
}

WALK_INLINE struct awaited activity_in(const struct worker_share *share,
				       const struct part_walk *parts)
{
	const struct wait_log *waits = share->log->model->waits;
	struct awaited awaited = { share->worker, .serves = parts->turns.value != NO_REQUEST };

	if (awaited.serves)
		awaited.request = share->log->names[parts->turns.value];
	else if (parts->slices.slice.state == STATE_SLEEPING)
		awaited.sleeps_idle =
			!waits ||
			!blocked_on_lock(wait_log_find(waits, share->worker,
						       parts->slices.slice.range.start_ns));
	return awaited;
}

/* Whether a slice is a wait for a CPU that only the CPU's holders explain. */
WALK_INLINE bool is_plain_wait(const struct cause_logs *logs, const struct task_slice *slice)
{
	return slice->state == STATE_RUNNABLE && !logs->asked[WHEN_RUNNABLE] &&
	       slice->origin != WAIT_THROTTLED && slice->prio >= NORMAL_PRIO_FROM;
}

static void visit_activity_sum(struct share_walk *walk, struct activity *sum)
{
	struct worker_share *share = walk->share;

	if (!sum->ns)
		return;

	uint64_t owed_ns = share_meter_stand_for(&share->meter, sum->longest, 1, sum->ns);

	sum->awaited.task = share->worker;
	walk->visit(walk->context, share->state, &sum->awaited, sum->longest);
	share->meter.owed_ns = owed_ns;
	sum->ns = 0;
	sum->longest = (struct range){ 0 };
}

static void start_activity(struct share_walk *walk, struct activity *sum, struct awaited awaited)
{
	visit_activity_sum(walk, sum);
	*sum = (struct activity){ awaited, via_of(walk->cursor->model, &awaited) };
}

WALK_INLINE struct activity *activity_for(struct share_walk *walk, struct awaited awaited)
{
	struct activity *sum =
		&walk->share->sums->activities[awaited.serves	     ? awaited.request % NAME_SLOTS
					       : awaited.sleeps_idle ? ASLEEP
								     : BETWEEN_REQUESTS];

	if (G_UNLIKELY(sum->via == NO_CAUSE || sum->awaited.request != awaited.request))
		start_activity(walk, sum, awaited);
	return sum;
}

WALK_INLINE void put_off_part(struct worker_share *share, struct activity *activity,
			      const struct part_walk *parts)
{
	uint32_t cpu = parts->slices.slice.cpu;
	bool preempted = slice_was_preempted(&parts->slices.slice);

	if (G_UNLIKELY(activity->lines[preempted].cpu_plus_1 != cpu + 1)) {
		activity->lines[preempted].cpu_plus_1 = cpu + 1;
		activity->lines[preempted].index = cpu_waits_line(
			share->cpu_waits, &(struct worker_wait){ .via = activity->via,
								 .cpu = cpu,
								 .was_preempted = preempted });
	}
	cpu_waits_join(share->cpu_waits, activity->lines[preempted].index, share->worker,
		       parts->range);
}

/* Visits only the parts of which a kind of cause could say more, and then the sums of the rest. */
static void sum_worker(struct share_walk *walk)
{
	struct worker_share *share = walk->share;
	const struct cause_logs *logs = cause_logs_of(walk->cursor->model);
	struct part_walk parts;

	for (part_walk(&parts, walk); part_next(&parts);) {
		const struct task_slice *slice = &parts.slices.slice;
		struct activity *activity = activity_for(walk, activity_in(share, &parts));

		if (slice->state == STATE_RUNNING
			    ? !logs->asked[WHEN_FOLLOWED_RUNNING] &&
				      cursor_is_quiet(walk->cursor, slice->cpu, parts.range)
			    : activity->awaited.sleeps_idle) {
			uint64_t ns = share_meter_take(&share->meter, parts.range, 1);

			activity->ns += ns;
			if (G_UNLIKELY(range_ns(parts.range) > range_ns(activity->longest)) && ns)
				activity->longest = parts.range;
		} else if (share->cpu_waits && is_plain_wait(logs, slice)) {
			put_off_part(share, activity, &parts);
		} else {
			activity->awaited.task = share->worker;
			walk->visit(walk->context, share->state, &activity->awaited, parts.range);
		}
	}
	for (size_t i = 0; i < ACTIVITIES; i++)
		visit_activity_sum(walk, &share->sums->activities[i]);
}

static void visit_worker(struct share_walk *walk)
{
	const struct model *model = walk->cursor->model;
	const struct cause_logs *logs = cause_logs_of(model);
	struct worker_share *share = walk->share;
	struct part_walk parts;

	for (part_walk(&parts, walk); part_next(&parts);) {
		const struct task_slice *slice = &parts.slices.slice;
		struct awaited awaited = activity_in(share, &parts);

		if (!share->like_waits || range_ns(parts.range) < range_ns(share->range) ||
		    !is_plain_wait(logs, slice) || logs->asked[WHEN_BEHIND_TASK] ||
		    !like_waits_join(share->like_waits, &share->meter, walk->cursor,
				     &(struct worker_wait){ parts.range, via_of(model, &awaited),
							    share->worker, slice->cpu,
							    slice_was_preempted(slice) }))
			walk->visit(walk->context, share->state, &awaited, parts.range);
	}
}

void share_each_activity(struct worker_share *share, struct query_cursor *cursor,
			 activity_visitor *visit, void *context)
{
	struct awaited awaited = { share->worker };
	struct step_walk turns;

	if (!share->worker || !share->log || !share->by_turns) {
		visit(context, share->state, share->worker ? &awaited : NULL, share->range);
		return;
	}
	if (share->in_pool) {
		(share->sums ? sum_worker
			     : visit_worker)(&(struct share_walk){ share, cursor, visit, context });
		return;
	}
	for (steps_walk(&turns, &share->log->turns[share->worker], share->range);
	     steps_next(&turns);) {
		awaited.serves = turns.value != NO_REQUEST;
		awaited.request = share->log->names[turns.value];
		if (range_ns(turns.range))
			visit(context, share->state, &awaited, turns.range);
	}
}

void share_each_cpu_wait(struct worker_share *share, struct query_cursor *cursor,
			 cpu_wait_visitor *visit, void *context)
{
	bool sums = share->sums && !cause_logs_of(cursor->model)->asked[WHEN_BEHIND_TASK];

	if (share->cpu_waits)
		cpu_waits_sweep(share->cpu_waits, &share->meter, sums ? cursor : NULL, visit,
				context);
	if (share->like_waits)
		like_waits_finish(share->like_waits, &share->meter, visit, context);
}
