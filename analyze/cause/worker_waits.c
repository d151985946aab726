#include "cause/worker_waits.h"

#include "base/appender.h"
#include "base/sort.h"
#include "cause/logs.h"

#define ALIKE_BITS 10
#define ALIKE_SLOTS (1 << ALIKE_BITS)

/* The start of a wait for a CPU, or its end. */
struct edge {
	uint64_t time_ns;
	uint32_t line;
	uint32_t waiter; /* for a start, its index among the waiters, plus 1; else 0 */
};

struct waiting_worker {
	uint64_t end_ns;
	task_id worker;
};

/* The workers that wait alike. `wait.range` starts at the last edge, and ends with the longest. */
struct line {
	struct worker_wait wait;
	uint32_t count;
};

struct worker_waits {
	struct appender edges, waiters;
	GArray *lines;
	struct index_map vias, places;
};

/* The segments with one `via` in which one task was on a CPU. */
struct alike {
	uint64_t ns; /* 0 if the slot is free */
	task_id holder;
	uint32_t count;		    /* of the workers in the longest */
	struct worker_wait longest; /* the first, if several are as long */
	struct awaited activity;    /* if the holder is the worker itself */
};

/* A sum whose slot is needed for another is visited early. */
struct alike_sums {
	struct alike slots[ALIKE_SLOTS];
	uint16_t used[ALIKE_SLOTS], used_count;
};

/* A walk of a share. It has one of the two visitors. */
struct share_walk {
	struct worker_share *share;
	struct query_cursor *cursor;
	activity_visitor *visit_activity;
	worker_waits_visitor *visit_wait;
	void *context;

	int quiet_cpu;
	struct range quiet; /* in which that CPU had no interrupt */
};

WALK_INLINE uint64_t share_before(const struct worker_share *share, uint64_t time_ns)
{
	uint64_t ns = demand_waited_ns(&share->demand, time_ns) - share->origin_ns;

	/* Many CPUs divide 32 bits several times as fast as 64. */
	return ns <= UINT32_MAX ? (uint32_t)ns / share->workers : ns / share->workers;
}

WALK_INLINE uint64_t take(struct worker_share *share, struct range range, uint64_t count)
{
	uint64_t before_ns = range.start_ns == share->known_ns
				     ? share->known_share_ns
				     : share_before(share, range.start_ns);

	share->known_ns = range.end_ns;
	share->known_share_ns = share_before(share, range.end_ns);

	uint64_t ns = (share->known_share_ns - before_ns) * count + share->owed_ns;

	share->owed_ns = 0;
	return ns;
}

uint64_t share_take(struct worker_share *share, struct range range, uint64_t count)
{
	return take(share, range, count);
}

struct alike_sums *alike_sums_new(void)
{
	return g_new0(struct alike_sums, 1);
}

/* Visits the longest segment of a sum, which is owed the weight of the others. */
static void visit_alike(struct share_walk *walk, struct alike *sum)
{
	struct worker_share *share = walk->share;
	uint64_t owed_ns = share->owed_ns;

	share->owed_ns = 0;
	share->owed_ns = sum->ns - share_take(share, sum->longest.range, sum->count);
	if (walk->visit_wait)
		walk->visit_wait(walk->context, &sum->longest, sum->count);
	else
		walk->visit_activity(walk->context, share->state, &sum->activity,
				     sum->longest.range);
	share->owed_ns = owed_ns;
	sum->ns = 0;
}

static void visit_all_alike(struct share_walk *walk)
{
	struct alike_sums *sums = walk->share->alike;

	for (size_t i = 0; sums && i < sums->used_count; i++)
		visit_alike(walk, &sums->slots[sums->used[i]]);
	if (sums)
		sums->used_count = 0;
}

/* Adds a segment to its sum. Gives that sum if the segment is its new longest, and else NULL. */
WALK_INLINE struct alike *add_alike(struct share_walk *walk, const struct worker_wait *segment,
				    task_id holder, uint32_t count)
{
	struct alike_sums *sums = walk->share->alike;
	uint64_t ns = take(walk->share, segment->range, count);
	size_t slot = ((segment->via * UINT64_C(0x9e3779b97f4a7c15) >> 32) + holder) % ALIKE_SLOTS;
	struct alike *sum = &sums->slots[slot];

	if (!ns)
		return NULL;
	if (G_UNLIKELY(!sum->ns))
		sums->used[sums->used_count++] = slot;
	else if (G_UNLIKELY(sum->holder != holder || sum->longest.via != segment->via))
		visit_alike(walk, sum);

	bool is_longest = !sum->ns || range_ns(segment->range) > range_ns(sum->longest.range);

	sum->ns += ns;
	if (G_LIKELY(!is_longest))
		return NULL;
	*sum = (struct alike){ sum->ns, holder, count, *segment };
	return sum;
}

static void find_quiet(struct share_walk *walk, int cpu, struct range range)
{
	struct irq_walk irqs;

	cursor_irq_walk(&irqs, walk->cursor, cpu, range);
	walk->quiet_cpu = cpu;
	walk->quiet = irq_next(&irqs) && irqs.slice.irq == NO_IRQ ? irqs.steps.whole
								  : (struct range){ 0 };
}

/* Whether a CPU had no interrupt in a range. */
WALK_INLINE bool is_quiet(struct share_walk *walk, int cpu, struct range range)
{
	if (!walk->cursor->model->cpus[cpu].irqs.count && !walk->cursor->model->reach)
		return true;
	if (cpu != walk->quiet_cpu || range.start_ns < walk->quiet.start_ns ||
	    range.end_ns > walk->quiet.end_ns)
		find_quiet(walk, cpu, range);
	return range.end_ns <= walk->quiet.end_ns;
}

struct worker_waits *worker_waits_new(void)
{
	struct worker_waits *waits = g_new0(struct worker_waits, 1);

	waits->edges = appender_new(sizeof(struct edge));
	waits->waiters = appender_new(sizeof(struct waiting_worker));
	waits->lines = g_array_new(FALSE, FALSE, sizeof(struct line));
	return waits;
}

void worker_waits_free(struct worker_waits *waits)
{
	g_array_unref(waits->edges.array);
	g_array_unref(waits->waiters.array);
	g_array_unref(waits->lines);
	index_map_clear(&waits->vias);
	index_map_clear(&waits->places);
	g_free(waits);
}

WALK_INLINE void put_off(struct worker_waits *waits, const struct worker_wait *wait)
{
	uint64_t via = index_map_get(&waits->vias, wait->via);
	uint32_t line =
		index_map_get(&waits->places, via << 32 | wait->cpu << 1 | wait->was_preempted);

	if (line == waits->lines->len)
		g_array_append_vals(waits->lines, &(struct line){ *wait }, 1);
	APPENDED(&waits->waiters, struct waiting_worker) =
		(struct waiting_worker){ wait->range.end_ns, wait->worker };
	APPENDED(&waits->edges, struct edge) =
		(struct edge){ wait->range.start_ns, line, waits->waiters.count };
	APPENDED(&waits->edges, struct edge) = (struct edge){ wait->range.end_ns, line };
}

void worker_waits_add(struct worker_waits *waits, const struct worker_wait *wait)
{
	put_off(waits, wait);
}

/* The key under which the chain sums the time that a queue spent on a worker's activity. */
static cause_key via_of(const struct model *model, const struct awaited *activity)
{
	const struct asked_kind *queued = cause_logs_of(model)->asked[WHEN_QUEUED];
	struct claim claim = { 0 };

	queued->kind->classify(queued->log,
			       &(struct wait){ model, WHEN_QUEUED, .awaited = activity }, &claim);
	return queued->keys[claim.mechanism] | (cause_key)claim.object << KEY_OBJECT_SHIFT;
}

/* What a worker is doing for its queue. */
struct activity {
	struct awaited awaited;
	cause_key via; /* only if alike segments are summed */
};

/* Whether a part of a worker's slice is known to be a wait to put off, or one plain segment. */
WALK_INLINE bool is_plain(struct share_walk *walk, const struct task_slice *slice,
			  struct range range)
{
	struct asked_kind *const *asked = cause_logs_of(walk->cursor->model)->asked;

	if (slice->state == STATE_RUNNABLE)
		return walk->share->cpu_waits && !asked[WHEN_RUNNABLE] &&
		       slice->origin != WAIT_THROTTLED && slice->prio >= NORMAL_PRIO_FROM;
	return slice->state == STATE_RUNNING && !asked[WHEN_FOLLOWED_RUNNING] &&
	       is_quiet(walk, slice->cpu, range);
}

/* Sums or puts off a part that is plain, or an idle sleep. */
WALK_INLINE void take_part(struct share_walk *walk, const struct activity *activity,
			   const struct task_slice *slice, struct range range)
{
	struct worker_wait part = { range, activity->via, walk->share->worker, slice->cpu,
				    slice->origin == WAIT_PREEMPTED && !slice->continued };
	struct alike *sum;

	if (slice->state == STATE_RUNNABLE)
		put_off(walk->share->cpu_waits, &part);
	else if ((sum = add_alike(walk, &part, part.worker, 1)))
		sum->activity = activity->awaited;
}

static bool is_idle_sleep(const struct model *model, task_id worker, const struct task_slice *slice)
{
	return slice->state == STATE_SLEEPING &&
	       !(model->waits &&
		 blocked_on_lock(wait_log_find(model->waits, worker, slice->range.start_ns)));
}

static struct activity activity_of(const struct worker_share *share, struct awaited awaited)
{
	awaited.task = share->worker;
	return (struct activity){ awaited,
				  share->alike ? via_of(share->log->model, &awaited) : NO_CAUSE };
}

/* Visits what take_part() has left of an activity, up to a time. */
static inline void visit_rest(struct share_walk *walk, const struct activity *activity,
			      uint64_t from_ns, uint64_t until_ns)
{
	if (from_ns < until_ns)
		walk->visit_activity(walk->context, walk->share->state, &activity->awaited,
				     (struct range){ from_ns, until_ns });
}

/* Reads the worker's slices in step with its turns. */
static void walk_pool_worker(struct share_walk *walk)
{
	struct worker_share *share = walk->share;
	const struct request_log *log = share->log;
	const struct activity between = activity_of(share, (struct awaited){ 0 });
	const struct activity asleep = activity_of(share, (struct awaited){ .sleeps_idle = true });
	struct activity serving = activity_of(share, (struct awaited){ .serves = true });
	struct task_walk slices = { 0 };
	const struct task_slice *slice = &slices.slice;
	struct step_walk turns;

	cursor_task_walk(&slices, walk->cursor, share->worker, share->range);
	for (steps_walk(&turns, &log->turns[share->worker], share->range); steps_next(&turns);) {
		const struct activity *awake = turns.value ? &serving : &between;
		uint64_t done_ns = turns.range.start_ns;

		if (turns.value && log->names[turns.value] != serving.awaited.request)
			serving = activity_of(
				share, (struct awaited){ .serves = true,
							 .request = log->names[turns.value] });
		for (struct range part, rest = turns.range; range_ns(part = rest);
		     rest.start_ns = part.end_ns) {
			while (slice->range.end_ns <= rest.start_ns && task_next(&slices))
				continue;
			part.end_ns = MIN(rest.end_ns, slice->range.end_ns);

			bool idle = !turns.value && is_idle_sleep(log->model, share->worker, slice);

			if (!idle && !(share->alike && is_plain(walk, slice, part)))
				continue;
			visit_rest(walk, awake, done_ns, part.start_ns);
			if (share->alike)
				take_part(walk, idle ? &asleep : awake, slice, part);
			else
				visit_rest(walk, &asleep, part.start_ns, part.end_ns);
			done_ns = part.end_ns;
		}
		visit_rest(walk, awake, done_ns, turns.range.end_ns);
	}
	visit_all_alike(walk);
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
		walk_pool_worker(&(struct share_walk){ share, cursor, visit, NULL, context });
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

/* Sums a stretch by the CPU's holders, and visits the turns that are not plain. */
WALK_INLINE void sum_holders(struct share_walk *walk, struct worker_wait stretch, uint32_t count)
{
	const struct model *model = walk->cursor->model;
	struct cpu_walk holders;

	for (cursor_cpu_walk(&holders, walk->cursor, stretch.cpu, stretch.range);
	     cpu_next(&holders);) {
		stretch.range = holders.slice.range;
		if (!range_ns(stretch.range))
			continue;
		if (holders.slice.task > IDLE_TASK && is_quiet(walk, stretch.cpu, stretch.range)) {
			add_alike(walk, &stretch, model_owner(model, holders.slice.task), count);
		} else {
			struct worker_wait turn = stretch;

			walk->visit_wait(walk->context, &turn, count);
		}
	}
}

static void join_line(struct line *line, const struct waiting_worker *waiter)
{
	if (!line->count++ || waiter->end_ns > line->wait.range.end_ns) {
		line->wait.range.end_ns = waiter->end_ns;
		line->wait.worker = waiter->worker;
	}
}

void share_each_cpu_wait(struct worker_share *share, struct query_cursor *cursor,
			 worker_waits_visitor *visit, void *context)
{
	struct share_walk walk = { share, cursor, NULL, visit, context };
	struct worker_waits *waits = share->cpu_waits;
	GArray *edges = appender_close(&waits->edges);
	bool sums = share->alike && !cause_logs_of(cursor->model)->asked[WHEN_BEHIND_TASK];

	sort_by_key(edges, offsetof(struct edge, time_ns));
	for (size_t i = 0; i < edges->len; i++) {
		const struct edge *edge = &g_array_index(edges, struct edge, i);
		struct line *line = &g_array_index(waits->lines, struct line, edge->line);

		if (line->count && line->wait.range.start_ns < edge->time_ns) {
			struct worker_wait stretch = line->wait;

			stretch.range.end_ns = edge->time_ns;
			if (sums)
				sum_holders(&walk, stretch, line->count);
			else
				visit(context, &stretch, line->count);
		}
		if (edge->waiter)
			join_line(line, &g_array_index(waits->waiters.array, struct waiting_worker,
						       edge->waiter - 1));
		else
			line->count--;
		line->wait.range.start_ns = edge->time_ns;
	}
	visit_all_alike(&walk);
	waits->edges.count = waits->waiters.count = 0;
}
