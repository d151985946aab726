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

/* Moves on to the turn at a time that lies in the walk. False if it was there already. */
WALK_INLINE bool seek_turn(struct step_walk *turns, uint64_t time_ns)
{
	if (turns->range.end_ns > time_ns)
		return false;
	while (steps_next(turns) && turns->range.end_ns <= time_ns)
		continue;
	return true;
}

/* Moves `part` on in its slice, up to where the turn changes. */
WALK_INLINE void cut_part(struct range *part, const struct task_slice *slice,
			  const struct step_walk *turns)
{
	*part = (struct range){ part->end_ns, MIN(turns->range.end_ns, slice->range.end_ns) };
}

WALK_INLINE struct awaited awaited_in_turn(const struct worker_share *share, request_number number)
{
	return (struct awaited){ share->worker, .request = share->log->names[number],
				 .serves = number != NO_REQUEST };
}

/* Of a worker that has no request. */
WALK_INLINE bool sleeps_idle(const struct worker_share *share, const struct task_slice *slice)
{
	const struct wait_log *waits = share->log->model->waits;

	return slice->state == STATE_SLEEPING &&
	       (!waits ||
		!blocked_on_lock(wait_log_find(waits, share->worker, slice->range.start_ns)));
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
			      const struct task_slice *slice, struct range part)
{
	uint32_t cpu = slice->cpu;
	bool preempted = slice_was_preempted(slice);

	if (G_UNLIKELY(activity->lines[preempted].cpu_plus_1 != cpu + 1)) {
		activity->lines[preempted].cpu_plus_1 = cpu + 1;
		activity->lines[preempted].index = cpu_waits_line(
			share->cpu_waits, &(struct worker_wait){ .via = activity->via,
								 .cpu = cpu,
								 .was_preempted = preempted });
	}
	cpu_waits_join(share->cpu_waits, activity->lines[preempted].index, share->worker, part);
}

/* The parts of a worker's slices, which are cut where its turns change. */
struct part_walk {
	struct range range;
	struct activity *activity; /* unless the worker sleeps idle */
	struct step_walk turns;
};

/* False at the end of the slice. */
WALK_INLINE bool part_next(struct share_walk *walk, struct part_walk *parts,
			   const struct task_slice *slice)
{
	if (parts->range.end_ns == slice->range.end_ns)
		return false;
	if (seek_turn(&parts->turns, parts->range.end_ns))
		parts->activity =
			activity_for(walk, awaited_in_turn(walk->share, parts->turns.value));
	cut_part(&parts->range, slice, &parts->turns);
	return true;
}

WALK_INLINE void sum_part(struct worker_share *share, struct activity *activity, struct range part)
{
	uint64_t ns = share_meter_take(&share->meter, part, 1);

	activity->ns += ns;
	if (G_UNLIKELY(range_ns(part) > range_ns(activity->longest)) && ns)
		activity->longest = part;
}

static void visit_part(struct share_walk *walk, struct activity *activity, struct range part)
{
	activity->awaited.task = walk->share->worker;
	walk->visit(walk->context, walk->share->state, &activity->awaited, part);
}

WALK_INLINE void sum_running(struct share_walk *walk, struct part_walk *parts,
			     const struct task_slice *slice)
{
	bool is_quiet = cursor_is_quiet(walk->cursor, slice->cpu, slice->range);

	while (part_next(walk, parts, slice)) {
		if (G_LIKELY(is_quiet) || cursor_is_quiet(walk->cursor, slice->cpu, parts->range))
			sum_part(walk->share, parts->activity, parts->range);
		else
			visit_part(walk, parts->activity, parts->range);
	}
}

WALK_INLINE void sum_other(struct share_walk *walk, struct part_walk *parts,
			   const struct task_slice *slice)
{
	while (part_next(walk, parts, slice)) {
		if (parts->turns.value == NO_REQUEST && sleeps_idle(walk->share, slice))
			sum_part(walk->share,
				 activity_for(walk, (struct awaited){ walk->share->worker,
								      .sleeps_idle = true }),
				 parts->range);
		else
			visit_part(walk, parts->activity, parts->range);
	}
}

/* Visits only the parts of which a kind of cause could say more, and then the sums of the rest. */
static void sum_worker(struct share_walk *walk)
{
	struct worker_share *share = walk->share;
	const struct cause_logs *logs = cause_logs_of(walk->cursor->model);
	struct part_walk parts = { .range.end_ns = share->range.start_ns };
	struct task_walk slices;
	const struct task_slice *slice = &slices.slice;

	steps_walk(&parts.turns, &share->log->turns[share->worker], share->range);
	for (cursor_task_walk(&slices, walk->cursor, share->worker, share->range);
	     task_next(&slices);) {
		if (slice->state == STATE_RUNNING && !logs->asked[WHEN_FOLLOWED_RUNNING]) {
			sum_running(walk, &parts, slice);
		} else if (share->cpu_waits && is_plain_wait(logs, slice)) {
			while (part_next(walk, &parts, slice))
				put_off_part(share, parts.activity, slice, parts.range);
		} else {
			sum_other(walk, &parts, slice);
		}
	}
	for (size_t i = 0; i < ACTIVITIES; i++)
		visit_activity_sum(walk, &share->sums->activities[i]);
}

/* Counts a wait for a CPU that lasts throughout the share, if an earlier worker's was like it. */
static bool joins_like_waits(struct share_walk *walk, const struct awaited *awaited,
			     const struct task_slice *slice, struct range part)
{
	const struct model *model = walk->cursor->model;
	const struct cause_logs *logs = cause_logs_of(model);
	struct worker_share *share = walk->share;

	return share->like_waits && range_ns(part) == range_ns(share->range) &&
	       is_plain_wait(logs, slice) && !logs->asked[WHEN_BEHIND_TASK] &&
	       like_waits_join(share->like_waits, &share->meter, walk->cursor,
			       &(struct worker_wait){ part, via_of(model, awaited), share->worker,
						      slice->cpu, slice_was_preempted(slice) });
}

static void visit_worker(struct share_walk *walk)
{
	struct worker_share *share = walk->share;
	struct range part = { .end_ns = share->range.start_ns };
	struct step_walk turns;
	struct task_walk slices;
	const struct task_slice *slice = &slices.slice;

	steps_walk(&turns, &share->log->turns[share->worker], share->range);
	for (cursor_task_walk(&slices, walk->cursor, share->worker, share->range);
	     task_next(&slices);) {
		while (part.end_ns < slice->range.end_ns) {
			seek_turn(&turns, part.end_ns);
			cut_part(&part, slice, &turns);

			struct awaited awaited = awaited_in_turn(share, turns.value);

			awaited.sleeps_idle = !awaited.serves && sleeps_idle(share, slice);
			if (!joins_like_waits(walk, &awaited, slice, part))
				walk->visit(walk->context, share->state, &awaited, part);
		}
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
		awaited = awaited_in_turn(share, turns.value);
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
