#include "interval/request/log.h"

#include "base/appender.h"
#include "base/search.h"
#include "interval/request/legs.h"
#include "interval/request/matcher.h"

struct thread {
	bool is_selected;
	bool has_written; /* a line of a request */
	struct request_record *active;
	uint32_t turn;		  /* the change with which `active` became so */
	request_number taken_off; /* by another thread's queue line, so its own leave is stale */
	request_number latest;	  /* that it began, entered or ended */
	uint32_t open;		  /* how many of those that it began, and that have no steps */
	uint32_t pool_plus_1;	  /* the last that it was found to be in */
};

struct reader {
	struct request_log *log;
	const struct model *model;
	const struct matched_line *line; /* the one that is being read */
	struct thread *threads;		 /* by task */
	struct index_map pools, workers;

	/* By slot. A record is used again once its request has ended, and so stays in the cache. */
	GPtrArray *records;

	struct appender requests, names;
	struct detail_blocks details;
};

static const struct mark *current(const struct reader *reader)
{
	return &reader->line->mark;
}

static void record_free(void *record)
{
	if (record)
		g_free(((struct request_record *)record)->changes);
	g_free(record);
}

/* The record in the current line's slot; NULL if it has none. */
static struct request_record *current_record(const struct reader *reader)
{
	return reader->line->slot == NO_SLOT ? NULL : reader->records->pdata[reader->line->slot];
}

static struct request_record *start_request(struct reader *reader, struct request_record *request,
					    enum request_fate fate)
{
	const struct mark *first = current(reader);

	request->first = *first;
	request->last.task = request->queuer = NO_TASK;
	request->change_count = request->pool_plus_1 = 0;
	request->number = reader->log->owners[first->index] = reader->requests.count;
	request->name = first->name;
	request->fate = fate;
	request->has_steps = request->shared = request->has_thread = false;
	APPENDED(&reader->requests, struct logged_request) =
		(struct logged_request){ first->time_ns };
	APPENDED(&reader->names, name_id) = first->name;
	return request;
}

static struct request_record *add_unbegun(struct reader *reader)
{
	struct request_record *request = g_new0(struct request_record, 1);

	g_ptr_array_add(reader->log->unpaired, request);
	return start_request(reader, request, FATE_UNBEGUN);
}

static void add_change(struct reader *reader, struct request_record *request)
{
	const struct mark *mark = current(reader);

	if (request->change_count == request->change_room) {
		request->change_room = 2 * request->change_room + 1;
		request->changes =
			g_renew(struct request_change, request->changes, request->change_room);
	}
	request->changes[request->change_count++] = (struct request_change){
		mark->time_ns, { mark->ready_ns }, NO_LINE, mark->task, mark->role
	};
	request->has_thread |= reader->threads[mark->task].is_selected;
}

/* Leaves the thread's turns to the caller, who may have another request for it. */
static void close_turn(struct reader *reader, struct thread *thread)
{
	struct request_change *turn = &thread->active->changes[thread->turn];

	turn->until = current(reader)->index;
	turn->until_ns = current(reader)->time_ns;
	thread->active->inside--;
	thread->active = NULL;
}

static void take_off(struct reader *reader, task_id task)
{
	close_turn(reader, &reader->threads[task]);
	steps_add(&reader->log->turns[task], current(reader)->time_ns, NO_REQUEST);
}

static void take_all_off(struct reader *reader, const struct request_record *request)
{
	for (uint32_t change = request->inside_since; request->inside; change++) {
		task_id task = request->changes[change].task;

		if (reader->threads[task].active != request)
			continue;
		take_off(reader, task);
		reader->threads[task].taken_off = request->number;
	}
}

static void put_on(struct reader *reader, struct request_record *request, uint64_t since_ns)
{
	const struct mark *mark = current(reader);
	struct thread *thread = &reader->threads[mark->task];
	struct steps *turns = &reader->log->turns[mark->task];

	if (thread->active == request)
		return;
	if (thread->active)
		close_turn(reader, thread);
	if (!request->inside++)
		request->inside_since = request->change_count;
	request->queued = false;
	thread->active = request;
	thread->turn = request->change_count;
	thread->taken_off = NO_REQUEST;
	add_change(reader, request);
	steps_add(turns, since_ns, request->number);
	if (mark->role == MARK_REQUEST_BEGIN)
		request->first_turn = turns->count - 1;
}

static void begin(struct reader *reader)
{
	struct thread *thread = &reader->threads[current(reader)->task];
	GPtrArray *records = reader->records;
	uint32_t slot = reader->line->slot;

	if (slot >= records->len)
		g_ptr_array_set_size(records, slot + 1);
	records->pdata[slot] = records->pdata[slot] ?: g_new0(struct request_record, 1);

	struct request_record *request = start_request(reader, records->pdata[slot], FATE_OPEN);

	thread->latest = request->number;
	request->shared = thread->open++;
	put_on(reader, request, current(reader)->time_ns);
}

/* The index, plus 1, of the pool for a name in the current thread's process. */
static uint32_t pool_for(struct reader *reader, name_id name)
{
	uint64_t key = (uint64_t)reader->line->process << 32 | name;
	uint32_t index = index_map_get(&reader->pools, key);
	GArray *pools = reader->log->pools;

	if (index == pools->len)
		g_array_append_vals(
			pools, &(struct pool){ name, g_array_new(FALSE, FALSE, sizeof(task_id)) },
			1);
	return index + 1;
}

/* A thread that queues a request twice in a row hands out parts of it, and stops no worker. */
static void queue(struct reader *reader, struct request_record *request)
{
	task_id task = current(reader)->task;

	if (reader->threads[task].active == request)
		take_off(reader, task);
	else if (request->queuer != task)
		take_all_off(reader, request);
	request->queuer = task;
	if (request->inside || request->queued)
		return;
	add_change(reader, request);
	request->queued = true;
	if (!request->pool_plus_1 && request->name)
		request->pool_plus_1 = pool_for(reader, request->name);
}

static void join_pool(struct reader *reader, uint32_t pool_plus_1)
{
	task_id task = current(reader)->task;
	struct thread *thread = &reader->threads[task];
	uint32_t known = reader->workers.count;

	if (thread->pool_plus_1 == pool_plus_1)
		return;
	thread->pool_plus_1 = pool_plus_1;
	if (index_map_get(&reader->workers, (uint64_t)pool_plus_1 << 32 | task) == known)
		g_array_append_val(
			g_array_index(reader->log->pools, struct pool, pool_plus_1 - 1).workers,
			task);
}

/* A thread that was started for the request it takes is in no pool. */
static void enter(struct reader *reader, struct request_record *request)
{
	const struct task *task = reader->model->tasks[current(reader)->task];

	if (request->queued && request->pool_plus_1 &&
	    (!task->born_ns ||
	     task->born_ns <= request->changes[request->change_count - 1].time_ns))
		join_pool(reader, request->pool_plus_1);
	put_on(reader, request, current(reader)->time_ns);
}

static void leave(struct reader *reader, struct request_record *request)
{
	task_id task = current(reader)->task;

	if (reader->threads[task].active == request) {
		take_off(reader, task);
	} else if (request->queued && reader->threads[task].taken_off != request->number) {
		add_change(reader, request);
		request->queued = false;
	}
}

/* The thread's active request, if that was never begun and has the current line's id. */
static struct request_record *unbegun_in_hand(const struct reader *reader)
{
	struct request_record *request = reader->threads[current(reader)->task].active;
	bool fits = request && request->fate == FATE_UNBEGUN &&
		    request->first.id == current(reader)->id;

	return fits ? request : NULL;
}

/*
 * A thread that is older than the trace, and whose first line lets go of an unknown request, has
 * been serving that.
 */
static void adopt_earlier(struct reader *reader)
{
	task_id task = current(reader)->task;

	if (reader->threads[task].has_written || reader->model->tasks[task]->parent ||
	    range_ns(reader->model->life))
		return;
	put_on(reader, add_unbegun(reader), reader->model->window.start_ns);
}

/* A request that was never begun still keeps its thread from others. */
static void step(struct reader *reader)
{
	const struct mark *mark = current(reader);
	struct request_record *begun = current_record(reader);

	if (!begun && mark->role == MARK_LEAVE)
		adopt_earlier(reader);

	struct request_record *request = begun ?: unbegun_in_hand(reader);

	reader->log->has_steps = true;
	if (!request && mark->role == MARK_ENTER)
		request = add_unbegun(reader);
	if (!request)
		return;
	if (mark->role == MARK_ENTER)
		reader->threads[mark->task].latest = request->number;
	if (begun && !request->has_steps)
		reader->threads[request->first.task].open--;
	reader->log->owners[mark->index] = request->number;
	request->has_steps = true;
	if (mark->role == MARK_QUEUE)
		queue(reader, request);
	else if (mark->role == MARK_ENTER)
		enter(reader, request);
	else
		leave(reader, request);
}

/* Keeps only the legs of a request that has ended, and no changes of one that is left out. */
static void retire(struct reader *reader, struct request_record *request)
{
	if (request->fate != FATE_ENDED) {
		g_clear_pointer(&request->changes, g_free);
		request->change_count = request->change_room = 0;
		g_ptr_array_add(reader->log->unpaired,
				g_steal_pointer(&reader->records->pdata[reader->line->slot]));
		return;
	}
	g_array_index(reader->requests.array, struct logged_request, request->number).detail =
		request_draft(reader->log, request, request->last.time_ns, &reader->details);
}

/* With only two ends and anything between them, the first thread may not have served it at all. */
static void end(struct reader *reader, enum request_fate fate)
{
	struct request_record *request = current_record(reader);
	const struct mark *first = &request->first, *last = current(reader);
	struct thread *thread = &reader->threads[first->task];
	bool has_end = fate == FATE_ENDED || fate == FATE_REUSED;
	bool stayed = has_end && last->task == first->task && thread->latest == request->number;

	request->shared |= thread->latest != request->number;
	thread->open -= !request->has_steps;
	if (!request->has_steps && !stayed)
		steps_replace(&reader->log->turns[first->task], request->first_turn, NO_REQUEST);
	take_all_off(reader, request);
	request->fate = fate;
	if (has_end) {
		request->last = *last;
		request->has_thread |= reader->threads[last->task].is_selected;
		reader->threads[last->task].latest = request->number;
	}
	retire(reader, request);
}

static void end_unbegun(struct reader *reader, bool at_edge)
{
	adopt_earlier(reader);

	const struct mark *last = current(reader);
	struct request_record *request = unbegun_in_hand(reader);
	struct stray_end end = { *last, at_edge,
				 at_edge ? reader->model->window.start_ns
					 : (request ? &request->first : last)->time_ns };

	g_array_append_val(reader->log->stray_ends, end);
	reader->threads[last->task].latest = request ? request->number : NO_REQUEST;
	if (!request)
		return;
	request->name = g_array_index(reader->names.array, name_id, request->number) = last->name;
	request->last = *last;
	take_all_off(reader, request);
}

static void note_open(void *context, uint32_t slot, bool reused)
{
	struct reader *reader = context;
	struct request_record *request = g_steal_pointer(&reader->records->pdata[slot]);

	request->fate = reused ? FATE_OPEN_REUSED : FATE_OPEN;
	request->shared |= reader->threads[request->first.task].latest != request->number;
	g_ptr_array_add(reader->log->unpaired, request);
}

static void read_line(struct reader *reader)
{
	const struct mark *mark = current(reader);
	struct thread *thread = &reader->threads[mark->task];

	if (mark->role == MARK_LABEL) {
		reader->log->owners[mark->index] =
			thread->active ? thread->active->number : NO_REQUEST;
		reader->log->has_labels |= thread->active != NULL;
		return;
	}
	if (reader->line->fate != FATE_OPEN)
		end(reader, reader->line->fate);
	else if (mark->role == MARK_REQUEST_BEGIN)
		begin(reader);
	else if (mark->role == MARK_REQUEST_END)
		end_unbegun(reader, reader->line->at_edge);
	else if (mark->role == MARK_WORKER)
		join_pool(reader, pool_for(reader, mark->name));
	else if (mark->role == MARK_SERVING)
		put_on(reader, add_unbegun(reader), mark->time_ns);
	else
		step(reader);
	thread->has_written = true;
}

static void read_all(struct reader *reader)
{
	g_autoptr(matcher) matcher = matcher_new(reader->model);
	const struct matched_line *lines;

	for (size_t count; (count = matcher_next(matcher, &lines));)
		for (reader->line = lines; reader->line < lines + count; reader->line++) {
			__builtin_prefetch(lines_ahead(reader->line));
			read_line(reader);
		}
	matcher_each_open(matcher, note_open, reader);
}

static int by_number(const void *a, const void *b)
{
	return COMPARE((*(struct request_record *const *)a)->number,
		       (*(struct request_record *const *)b)->number);
}

static int by_tid(const void *a, const void *b, void *context)
{
	const struct model *model = context;

	return COMPARE(model->tasks[*(const task_id *)a]->tid,
		       model->tasks[*(const task_id *)b]->tid);
}

static void pool_clear(void *pool)
{
	g_array_unref(((struct pool *)pool)->workers);
}

static void read_lines(struct request_log *log, int32_t tid)
{
	const struct model *model = log->model;
	g_autofree struct thread *threads = g_new0(struct thread, model->task_count);
	g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func(record_free);
	struct reader reader = { log,
				 model,
				 .threads = threads,
				 .records = records,
				 .requests = appender_new(sizeof(struct logged_request)),
				 .names = appender_new(sizeof(name_id)),
				 .details.all = log->details };

	APPENDED(&reader.requests, struct logged_request) = (struct logged_request){ 0 };
	APPENDED(&reader.names, name_id) = NO_NAME;
	for (task_id task = 0; task < model->task_count; task++)
		threads[task].is_selected = task_has_tid(model->tasks[task], tid);
	read_all(&reader);
	g_ptr_array_sort(log->unpaired, by_number);
	log->requests = appender_close(&reader.requests);
	log->names = (void *)g_array_free(reader.names.array, FALSE);
	index_map_clear(&reader.pools);
	index_map_clear(&reader.workers);
}

struct request_log *request_log_new(const struct model *model, int32_t tid)
{
	if (!(model->request_marks.roles & ~(1U << MARK_LABEL)))
		return NULL;

	struct request_log *log = g_new(struct request_log, 1);

	*log = (struct request_log){
		.model = model,
		.unpaired = g_ptr_array_new_with_free_func(record_free),
		.details = g_ptr_array_new_with_free_func(g_free),
		.owners = g_new0(request_number, model->request_marks.count),
		.turns = g_new0(struct steps, model->task_count),
		.pools = g_array_new(FALSE, FALSE, sizeof(struct pool)),
		.stray_ends = g_array_new(FALSE, FALSE, sizeof(struct stray_end)),
		.task_count = model->task_count,
	};
	g_array_set_clear_func(log->pools, pool_clear);
	read_lines(log, tid);
	for (size_t i = 0; i < log->pools->len; i++)
		g_array_sort_with_data(g_array_index(log->pools, struct pool, i).workers, by_tid,
				       (void *)model);
	return log;
}

struct request_id request_id_of(const struct request_log *log, request_number number)
{
	const struct interval_detail *detail = logged_request(log, number)->detail;
	const struct request_record *key = &(struct request_record){ .number = number };

	if (detail)
		return (struct request_id){ detail->id, detail->request.negative };

	struct request_record *const *found =
		bsearch(&key, log->unpaired->pdata, log->unpaired->len, sizeof(void *), by_number);

	return (struct request_id){ (*found)->first.id, (*found)->first.negative };
}

void request_log_free(struct request_log *log)
{
	if (!log)
		return;
	for (task_id task = 0; task < log->task_count; task++)
		steps_clear(&log->turns[task]);
	g_free(log->turns);
	g_free(log->names);
	g_ptr_array_unref(log->unpaired);
	g_ptr_array_unref(log->details);
	g_free(log->owners);
	g_array_unref(log->requests);
	g_array_unref(log->pools);
	g_array_unref(log->stray_ends);
	g_free(log);
}
