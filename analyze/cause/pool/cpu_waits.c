#include "cause/pool/cpu_waits.h"

#include "base/appender.h"
#include "base/hash.h"
#include "base/index_map.h"
#include "base/sort.h"
#include "sched/walk.h"

#define HOLDER_SLOTS 1024

struct wait_start {
	uint64_t time_ns;
	uint32_t waiter; /* its index in the line's `waiters` */
};

struct waiting_worker {
	uint64_t end_ns;
	task_id worker;
};

/* The waits that differ only in their worker and range. */
struct line {
	struct worker_wait like;
	uint32_t slot; /* of the sum for holder 0 */
	struct appender starts, waiters;
};

/* The segments with one `via` in which workers waited behind one task. */
struct turn_sum {
	uint64_t ns; /* 0 if the slot is free */
	task_id holder;
	uint32_t count;		    /* of the workers in the longest */
	struct worker_wait longest; /* the first, if several are as long */
};

/* A sum whose slot is needed for another is visited early. */
struct turn_sums {
	struct turn_sum slots[HOLDER_SLOTS];
	uint16_t used[HOLDER_SLOTS], used_count;
};

struct cpu_waits {
	GArray *lines;
	GArray *used; /* uint32_t: the lines that have waits */
	GArray *ends; /* uint64_t: of the line that is being swept */
	struct index_map vias, places;
	struct turn_sums *sums; /* NULL until a sweep needs them */
};

struct sweep {
	struct share_meter *meter;
	struct query_cursor *cursor;
	cpu_wait_visitor *visit;
	void *context;
	struct turn_sums *sums;
};

static void line_clear(void *line)
{
	g_array_unref(((struct line *)line)->starts.array);
	g_array_unref(((struct line *)line)->waiters.array);
}

struct cpu_waits *cpu_waits_new(void)
{
	struct cpu_waits *waits = g_new0(struct cpu_waits, 1);

	waits->lines = g_array_new(FALSE, FALSE, sizeof(struct line));
	waits->used = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	waits->ends = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	g_array_set_clear_func(waits->lines, line_clear);
	return waits;
}

void cpu_waits_free(struct cpu_waits *waits)
{
	g_array_unref(waits->lines);
	g_array_unref(waits->used);
	g_array_unref(waits->ends);
	index_map_clear(&waits->vias);
	index_map_clear(&waits->places);
	g_free(waits->sums);
	g_free(waits);
}

static uint32_t hash_of(uint64_t via)
{
	return via * GOLDEN_RATIO >> 32;
}

uint32_t cpu_waits_line(struct cpu_waits *waits, const struct worker_wait *wait)
{
	uint64_t via = index_map_get(&waits->vias, wait->via);
	uint32_t line =
		index_map_get(&waits->places, via << 32 | wait->cpu << 1 | wait->was_preempted);

	if (line == waits->lines->len)
		g_array_append_vals(waits->lines,
				    &(struct line){ *wait, hash_of(wait->via),
						    appender_new(sizeof(struct wait_start)),
						    appender_new(sizeof(struct waiting_worker)) },
				    1);
	return line;
}

void cpu_waits_join(struct cpu_waits *waits, uint32_t line, task_id worker, struct range range)
{
	struct line *it = &g_array_index(waits->lines, struct line, line);

	if (G_UNLIKELY(!it->starts.count))
		g_array_append_val(waits->used, line);
	APPENDED(&it->starts, struct wait_start) =
		(struct wait_start){ range.start_ns, it->waiters.count };
	APPENDED(&it->waiters, struct waiting_worker) =
		(struct waiting_worker){ range.end_ns, worker };
}

static void visit_turn_sum(struct sweep *sweep, struct turn_sum *sum)
{
	uint64_t owed_ns =
		share_meter_stand_for(sweep->meter, sum->longest.range, sum->count, sum->ns);

	sweep->visit(sweep->context, &sum->longest, sum->count);
	sweep->meter->owed_ns = owed_ns;
	sum->ns = 0;
}

/* A line's stretches: the times in which the same workers wait, and some do. */
struct stretch_walk {
	struct range range;
	uint32_t count;
	const struct waiting_worker *longest; /* of those that have started, the last to end */

	const struct wait_start *start, *starts_over;
	const uint64_t *end, *ends_over;
	const struct waiting_worker *waiters;
};

static struct stretch_walk stretch_walk(struct line *line, GArray *ends)
{
	GArray *starts = appender_close(&line->starts);
	const struct waiting_worker *waiters = (void *)line->waiters.array->data;

	g_array_set_size(ends, starts->len);
	for (size_t i = 0; i < ends->len; i++)
		g_array_index(ends, uint64_t, i) = waiters[i].end_ns;
	sort_by_key(starts, offsetof(struct wait_start, time_ns));
	sort_by_key(ends, 0);

	const struct wait_start *start = (void *)starts->data;
	const uint64_t *end = (void *)ends->data;

	return (struct stretch_walk){ .longest = &waiters[start->waiter],
				      start,
				      start + starts->len,
				      end,
				      end + ends->len,
				      waiters };
}

WALK_INLINE bool stretch_next(struct stretch_walk *walk)
{
	uint64_t now_ns = walk->range.end_ns;

	for (; walk->count && *walk->end == now_ns; walk->end++)
		walk->count--;
	if (!walk->count && walk->start == walk->starts_over)
		return false;
	now_ns = walk->count ? now_ns : walk->start->time_ns;
	for (; walk->start < walk->starts_over && walk->start->time_ns == now_ns; walk->start++) {
		const struct waiting_worker *waiter = &walk->waiters[walk->start->waiter];

		walk->longest = waiter->end_ns > walk->longest->end_ns ? waiter : walk->longest;
		walk->count++;
	}
	walk->range = (struct range){ now_ns, walk->start < walk->starts_over
						      ? MIN(walk->start->time_ns, *walk->end)
						      : *walk->end };
	return true;
}

static inline struct worker_wait wait_in(const struct line *line,
					 const struct stretch_walk *stretch, struct range range)
{
	return (struct worker_wait){ range, line->like.via, stretch->longest->worker,
				     line->like.cpu, line->like.was_preempted };
}

WALK_INLINE void visit_stretch(struct sweep *sweep, const struct line *line,
			       const struct stretch_walk *stretch, struct range range)
{
	struct worker_wait wait = wait_in(line, stretch, range);

	sweep->visit(sweep->context, &wait, stretch->count);
}

WALK_INLINE void add_turn(struct sweep *sweep, const struct line *line,
			  const struct stretch_walk *stretch, task_id holder, struct range range)
{
	struct turn_sums *sums = sweep->sums;
	uint64_t ns = share_meter_take(sweep->meter, range, stretch->count);
	size_t slot = (line->slot + holder) % HOLDER_SLOTS;
	struct turn_sum *sum = &sums->slots[slot];

	if (!ns)
		return;
	if (G_UNLIKELY(!sum->ns))
		sums->used[sums->used_count++] = slot;
	else if (G_UNLIKELY(sum->holder != holder || sum->longest.via != line->like.via))
		visit_turn_sum(sweep, sum);
	if (G_UNLIKELY(!sum->ns || range_ns(range) > range_ns(sum->longest.range)))
		*sum = (struct turn_sum){ sum->ns, holder, stretch->count,
					  wait_in(line, stretch, range) };
	sum->ns += ns;
}

/* Sums a line's stretches by the CPU's holders, and visits the turns that are not plain. */
static void sum_line(struct sweep *sweep, const struct line *line, struct stretch_walk stretch)
{
	struct query_cursor *cursor = sweep->cursor;
	uint64_t end_ns = stretch.ends_over[-1];
	int cpu = line->like.cpu;
	struct cpu_walk holders = { 0 };

	for (struct range part = { 0 }; stretch_next(&stretch);) {
		if (stretch.range.start_ns != part.end_ns || !part.end_ns) {
			part.end_ns = stretch.range.start_ns;
			cursor_cpu_walk(&holders, cursor, cpu,
					(struct range){ part.end_ns, end_ns });
		}
		while (part.end_ns < stretch.range.end_ns) {
			while (holders.steps.range.end_ns <= part.end_ns)
				cpu_next(&holders);
			part = (struct range){ part.end_ns, MIN(holders.steps.range.end_ns,
								stretch.range.end_ns) };
			if (holders.slice.task > IDLE_TASK && cursor_is_quiet(cursor, cpu, part))
				add_turn(sweep, line, &stretch,
					 model_owner(cursor->model, holders.slice.task), part);
			else
				visit_stretch(sweep, line, &stretch, part);
		}
	}
}

void cpu_waits_sweep(struct cpu_waits *waits, struct share_meter *meter,
		     struct query_cursor *cursor, cpu_wait_visitor *visit, void *context)
{
	if (!waits->used->len)
		return;
	waits->sums = waits->sums ?: g_new0(struct turn_sums, 1);

	struct sweep sweep = { meter, cursor, visit, context, waits->sums };

	for (size_t i = 0; i < waits->used->len; i++) {
		struct line *line = &g_array_index(waits->lines, struct line,
						   g_array_index(waits->used, uint32_t, i));
		struct stretch_walk stretch = stretch_walk(line, waits->ends);

		if (cursor)
			sum_line(&sweep, line, stretch);
		while (!cursor && stretch_next(&stretch))
			visit_stretch(&sweep, line, &stretch, stretch.range);
		line->starts.count = line->waiters.count = 0;
	}
	for (size_t i = 0; i < sweep.sums->used_count; i++)
		visit_turn_sum(&sweep, &sweep.sums->slots[sweep.sums->used[i]]);
	sweep.sums->used_count = 0;
	g_array_set_size(waits->used, 0);
}

static bool has_holders(struct query_cursor *cursor, const struct worker_wait *wait)
{
	struct cpu_walk holders;

	for (cursor_cpu_walk(&holders, cursor, wait->cpu, wait->range); cpu_next(&holders);)
		if (holders.slice.task <= IDLE_TASK)
			return false;
	return true;
}

bool like_waits_join(struct like_waits *waits, struct share_meter *meter,
		     struct query_cursor *cursor, const struct worker_wait *wait)
{
	const struct model *model = cursor->model;
	uint32_t slot = hash_of(wait->via) + 2 * wait->cpu + wait->was_preempted;
	struct like_wait *like = &waits->slots[slot % LIKE_WAIT_SLOTS];

	if (like->first.worker == NO_TASK)
		*like = (struct like_wait){ *wait, .is_plain = has_holders(cursor, wait) };
	if (!like->is_plain || like->first.via != wait->via || like->first.cpu != wait->cpu ||
	    like->first.was_preempted != wait->was_preempted ||
	    model_owner(model, like->first.worker) == model_owner(model, wait->worker))
		return false;
	like->others++;
	like->owed_ns += meter->owed_ns;
	meter->owed_ns = 0;
	return true;
}

void like_waits_finish(struct like_waits *waits, struct share_meter *meter, cpu_wait_visitor *visit,
		       void *context)
{
	for (struct like_wait *like = waits->slots; like < waits->slots + LIKE_WAIT_SLOTS; like++) {
		if (like->others) {
			meter->owed_ns += like->owed_ns;
			visit(context, &like->first, like->others);
		}
		*like = (struct like_wait){ 0 };
	}
}
