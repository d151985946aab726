#include "interval/request/matcher.h"

#include "base/appender.h"
#include "base/parallel.h"
#include "interval/pairing/pairing.h"
#include "sched/request_marks.h"
#include "sched/walk.h"

/* Lines are passed on in so many batches of this length, which together stay in the cache. */
#define BATCHES 4
#define BATCH_LINES 4096

struct matcher {
	const struct model *model;
	struct mark_walk walk;
	struct pairing *pairing;   /* its copy of a begin has the slot as its `index` */
	struct matched_line *line; /* the one that is being matched */

	int32_t *processes;	/* by task */
	struct mark_walk ahead; /* how far find_process() has read */
	int32_t only_process;	/* of all that it has read; UNKNOWN_TID if there are several */

	uint32_t slot_count;
	struct appender free_slots; /* uint32_t */

	struct appender batches[BATCHES]; /* struct matched_line */
	struct appender *given;		  /* the batch that the caller has */
	GThread *thread;		  /* may be NULL */
	GAsyncQueue *empty, *full;
};

static void end(struct matcher *matcher, const struct mark *first, enum request_fate fate)
{
	matcher->line->slot = first->index;
	matcher->line->fate = fate;
	APPENDED(&matcher->free_slots, uint32_t) = first->index;
}

static void on_pair(void *context, const struct mark *first, G_GNUC_UNUSED const struct mark *last)
{
	end(context, first, FATE_ENDED);
}

static void on_mismatch(void *context, enum mismatch why, const struct mark *first,
			G_GNUC_UNUSED const struct mark *last)
{
	if (!first)
		((struct matcher *)context)->line->at_edge = why == MISMATCH_EDGE;
	else if (why == MISMATCH_REUSED_ID)
		end(context, first, FATE_REUSED);
	else
		end(context, first, why == MISMATCH_LOST_END ? FATE_END_LOST : FATE_ABANDONED);
}

static int32_t process_of(void *context, task_id task)
{
	return ((struct matcher *)context)->processes[task];
}

static bool has_all_marks(void *context, G_GNUC_UNUSED task_id task)
{
	const struct model *model = ((struct matcher *)context)->model;

	return !model->has_losses && (range_ns(model->life) || model->marks_only);
}

static bool has_loss(void *context, task_id task, struct range range)
{
	return task_touched_by_loss(((struct matcher *)context)->model, task, range);
}

/*
 * Where a capture does not give a thread's process, the PID that the thread writes does. One that
 * writes none is in the process of all the others, if they have only one.
 */
static void find_process(struct matcher *matcher, task_id task)
{
	const struct mark *mark = &matcher->ahead.mark;
	int32_t *processes = matcher->processes, *only = &matcher->only_process;

	while (!processes[task] && mark_next(&matcher->ahead)) {
		if (mark->role != MARK_REQUEST_BEGIN && mark->role != MARK_REQUEST_END)
			continue;
		processes[mark->task] = processes[mark->task] ?: mark->pid;
		*only = !*only || *only == processes[mark->task] ? processes[mark->task]
								 : UNKNOWN_TID;
	}
	if (!processes[task] && *only > 0)
		processes[task] = *only;
}

static void begin(struct matcher *matcher, struct appender *lines)
{
	struct appender *free_slots = &matcher->free_slots;
	struct matched_line *line = matcher->line;
	uint32_t index = line->mark.index;
	uint32_t slot = free_slots->count
				? g_array_index(free_slots->array, uint32_t, --free_slots->count)
				: matcher->slot_count++;

	line->mark.index = slot;
	pairing_feed(matcher->pairing, &line->mark);
	line->mark.index = index;
	if (line->fate != FATE_OPEN) {
		struct matched_line own = { line->mark, slot, line->process, FATE_OPEN };

		APPENDED(lines, struct matched_line) = own;
	} else {
		line->slot = slot;
	}
}

static void fill(struct matcher *matcher, struct appender *lines)
{
	struct mark_walk walk = matcher->walk; /* a copy, which stays in registers */

	for (lines->count = 0; lines->count < BATCH_LINES && mark_next(&walk);) {
		struct matched_line *line = matcher->line = &APPENDED(lines, struct matched_line);

		__builtin_prefetch(lines_ahead(line), 1);
		if (!matcher->processes[walk.mark.task])
			find_process(matcher, walk.mark.task);
		*line = (struct matched_line){ walk.mark, NO_SLOT,
					       matcher->processes[walk.mark.task], FATE_OPEN };
		if (walk.mark.role == MARK_REQUEST_BEGIN) {
			begin(matcher, lines);
		} else if (walk.mark.role == MARK_REQUEST_END) {
			pairing_feed(matcher->pairing, &line->mark);
		} else if (walk.mark.role < MARK_LABEL) {
			const struct mark *first =
				pairing_request_of(matcher->pairing, &line->mark);

			line->slot = first ? first->index : NO_SLOT;
		}
	}
	matcher->walk = walk;
}

/* False after the last line. */
static bool fill_next(struct matcher *matcher)
{
	struct appender *batch = g_async_queue_pop(matcher->empty);

	fill(matcher, batch);

	bool has_lines = batch->count;

	g_async_queue_push(matcher->full, batch);
	return has_lines;
}

static void *fill_all(void *matcher)
{
	while (fill_next(matcher))
		continue;
	return NULL;
}

struct matcher *matcher_new(const struct model *model)
{
	struct matcher *matcher = g_new(struct matcher, 1);
	struct pairing_client client = { on_pair,    matcher,	    on_mismatch,
					 process_of, has_all_marks, has_loss };

	*matcher = (struct matcher){ model,
				     request_marks_walk(model),
				     pairing_new((struct pairing_rule){ 0 }, client),
				     .processes = g_new(int32_t, model->task_count),
				     .ahead = request_marks_walk(model),
				     .free_slots = appender_new(sizeof(uint32_t)) };
	for (task_id task = 0; task < model->task_count; task++)
		matcher->processes[task] = model->tasks[task]->tgid;
	matcher->empty = g_async_queue_new();
	matcher->full = g_async_queue_new();
	for (size_t i = 0; i < BATCHES; i++) {
		matcher->batches[i] = appender_new(sizeof(struct matched_line));
		g_async_queue_push(matcher->empty, &matcher->batches[i]);
	}
	if (model->request_marks.count >= PARALLEL_STEPS && parallel_cpus() > 1)
		matcher->thread = g_thread_try_new("cpftrace-match", fill_all, matcher, NULL);
	return matcher;
}

void matcher_free(struct matcher *matcher)
{
	if (matcher->thread)
		g_thread_join(matcher->thread);
	for (size_t i = 0; i < BATCHES; i++)
		g_array_unref(matcher->batches[i].array);
	g_async_queue_unref(matcher->empty);
	g_async_queue_unref(matcher->full);
	pairing_free(matcher->pairing);
	g_free(matcher->processes);
	g_array_unref(matcher->free_slots.array);
	g_free(matcher);
}

size_t matcher_next(struct matcher *matcher, const struct matched_line **lines)
{
	if (matcher->given)
		g_async_queue_push(matcher->empty, matcher->given);
	if (!matcher->thread)
		fill_next(matcher);
	matcher->given = g_async_queue_pop(matcher->full);
	*lines = (void *)matcher->given->array->data;
	return matcher->given->count;
}

struct open_visit {
	void (*visit)(void *context, uint32_t slot, bool reused);
	void *context;
};

static void visit_open(void *context, const struct mark *first, bool doubtful)
{
	const struct open_visit *it = context;

	it->visit(it->context, first->index, doubtful);
}

void matcher_each_open(struct matcher *matcher,
		       void (*visit)(void *context, uint32_t slot, bool reused), void *context)
{
	pairing_each_open(matcher->pairing, visit_open, &(struct open_visit){ visit, context });
}
