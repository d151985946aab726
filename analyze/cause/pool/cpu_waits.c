#include "cause/pool/cpu_waits.h"

#include "base/appender.h"
#include "base/hash.h"
#include "base/index_map.h"
#include "base/sort.h"
#include "sched/walk.h"

#define HOLDER_SLOTS 1024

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
	uint32_t slot;		  /* of the sum for holder 0 */
	struct share_point known; /* as in the meter */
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
	struct appender edges, waiters;
	GArray *lines;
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

struct cpu_waits *cpu_waits_new(void)
{
	struct cpu_waits *waits = g_new0(struct cpu_waits, 1);

	waits->edges = appender_new(sizeof(struct edge));
	waits->waiters = appender_new(sizeof(struct waiting_worker));
	waits->lines = g_array_new(FALSE, FALSE, sizeof(struct line));
	return waits;
}

void cpu_waits_free(struct cpu_waits *waits)
{
	g_array_unref(waits->edges.array);
	g_array_unref(waits->waiters.array);
	g_array_unref(waits->lines);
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
				    &(struct line){ *wait, .slot = hash_of(wait->via) }, 1);
	return line;
}

void cpu_waits_join(struct cpu_waits *waits, uint32_t line, task_id worker, struct range range)
{
	APPENDED(&waits->waiters, struct waiting_worker) =
		(struct waiting_worker){ range.end_ns, worker };
	APPENDED(&waits->edges, struct edge) =
		(struct edge){ range.start_ns, line, waits->waiters.count };
	APPENDED(&waits->edges, struct edge) = (struct edge){ range.end_ns, line };
}

static void visit_turn_sum(struct sweep *sweep, struct turn_sum *sum)
{
	uint64_t owed_ns =
		share_meter_stand_for(sweep->meter, sum->longest.range, sum->count, sum->ns);

	sweep->visit(sweep->context, &sum->longest, sum->count);
	sweep->meter->owed_ns = owed_ns;
	sum->ns = 0;
}

static void visit_stretch(struct sweep *sweep, const struct line *line, struct range range)
{
	struct worker_wait stretch = line->wait;

	stretch.range = range;
	sweep->visit(sweep->context, &stretch, line->count);
}

WALK_INLINE void add_turn(struct sweep *sweep, const struct line *line, task_id holder,
			  struct range range)
{
	struct turn_sums *sums = sweep->sums;
	uint64_t ns = share_meter_take(sweep->meter, range, line->count);
	size_t slot = (line->slot + holder) % HOLDER_SLOTS;
	struct turn_sum *sum = &sums->slots[slot];

	if (!ns)
		return;
	if (G_UNLIKELY(!sum->ns))
		sums->used[sums->used_count++] = slot;
	else if (G_UNLIKELY(sum->holder != holder || sum->longest.via != line->wait.via))
		visit_turn_sum(sweep, sum);
	if (G_UNLIKELY(!sum->ns || range_ns(range) > range_ns(sum->longest.range))) {
		*sum = (struct turn_sum){ sum->ns, holder, line->count, line->wait };
		sum->longest.range = range;
	}
	sum->ns += ns;
}

/* Sums a stretch of a line by the CPU's holders, and visits the turns that are not plain. */
WALK_INLINE void sum_stretch(struct sweep *sweep, struct line *line, struct range range)
{
	struct cpu_walk holders;

	if (line->known.time_ns == range.start_ns)
		sweep->meter->known = line->known;
	for (cursor_cpu_walk(&holders, sweep->cursor, line->wait.cpu, range); cpu_next(&holders);) {
		struct range turn = holders.slice.range;

		if (G_UNLIKELY(!range_ns(turn)))
			continue;
		if (holders.slice.task > IDLE_TASK &&
		    cursor_is_quiet(sweep->cursor, line->wait.cpu, turn))
			add_turn(sweep, line, model_owner(sweep->cursor->model, holders.slice.task),
				 turn);
		else
			visit_stretch(sweep, line, turn);
	}
	line->known = sweep->meter->known;
}

static void join_line(struct line *line, const struct waiting_worker *waiter)
{
	if (!line->count++ || waiter->end_ns > line->wait.range.end_ns) {
		line->wait.range.end_ns = waiter->end_ns;
		line->wait.worker = waiter->worker;
	}
}

void cpu_waits_sweep(struct cpu_waits *waits, struct share_meter *meter,
		     struct query_cursor *cursor, cpu_wait_visitor *visit, void *context)
{
	if (!waits->edges.count)
		return;
	waits->sums = waits->sums ?: g_new0(struct turn_sums, 1);

	struct sweep sweep = { meter, cursor, visit, context, waits->sums };
	GArray *edges = appender_close(&waits->edges);

	sort_by_key(edges, offsetof(struct edge, time_ns));
	for (size_t i = 0; i < edges->len; i++) {
		const struct edge *edge = &g_array_index(edges, struct edge, i);
		struct line *line = &g_array_index(waits->lines, struct line, edge->line);
		struct range stretch = { line->wait.range.start_ns, edge->time_ns };

		if (!line->count)
			line->known = (struct share_point){ 0 }; /* it may be of another demand */
		else if (range_ns(stretch) && cursor)
			sum_stretch(&sweep, line, stretch);
		else if (range_ns(stretch))
			visit_stretch(&sweep, line, stretch);
		if (edge->waiter)
			join_line(line, &g_array_index(waits->waiters.array, struct waiting_worker,
						       edge->waiter - 1));
		else
			line->count--;
		line->wait.range.start_ns = edge->time_ns;
	}
	for (size_t i = 0; i < sweep.sums->used_count; i++)
		visit_turn_sum(&sweep, &sweep.sums->slots[sweep.sums->used[i]]);
	waits->edges.count = waits->waiters.count = sweep.sums->used_count = 0;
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
