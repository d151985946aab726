#include "finding/lanes/rows.h"

#include "base/search.h"
#include "base/sort.h"
#include "finding/label.h"
#include "finding/lanes/slices.h"
#include "interval/request/log.h"
#include "sched/request_marks.h"
#include "trace/marker.h"

/* One lane while its rows are written. */
struct lane_output {
	const struct model *model;
	struct query_cursor *cursor;
	const struct lane_writer *writer;
	void *context;
	uint64_t title_ns; /* the title has the task's name as of this time */

	struct lane lane;
	bool is_open;
	const GArray *marks; /* the lane's checkpoints; may be NULL */
	size_t marks_done;
	const struct request_log *log; /* may be NULL */
	uint64_t *ranges_left_out;     /* as in struct lane_writer */
};

static void open_lane(const struct lane_output *output)
{
	const struct model *model = output->model;
	uint32_t id = output->lane.id;
	bool is_cpu = output->lane.type == LANE_CPU;
	g_autofree char *title =
		is_cpu ? g_strdup_printf("CPU %u", id) : label_thread(model, id, output->title_ns);
	struct lane_heading heading = { id, UNKNOWN_TID, NULL, title };

	if (!is_cpu)
		heading = (struct lane_heading){ UNKNOWN_CPU, model->tasks[id]->tid,
						 task_comm(model, id, UINT64_MAX), title };
	output->writer->open(output->context, &heading);
}

static void write_row(struct lane_output *output, const struct lane_row *row)
{
	if (!output->is_open && output->writer->open)
		open_lane(output);
	output->is_open = true;
	output->writer->row(output->context, row);
}

static void close_lane(const struct lane_output *output)
{
	if (output->is_open && output->writer->close)
		output->writer->close(output->context);
}

static struct lane_row row_of(const struct model *model, const struct lane_slice *slice)
{
	struct lane_row row = { slice->range, state_name(slice->state), slice->cpu,
				UNKNOWN_TID,  .tgid = UNKNOWN_TID,	.prio = slice->prio };

	if (slice->task == NO_TASK)
		return row;
	row.tid = task_tid(model, slice->task, slice->range.end_ns);
	row.comm = task_comm(model, slice->task, slice->range.end_ns);
	if (model->tasks[slice->task]->tgid)
		row.tgid = model->tasks[slice->task]->tgid;
	return row;
}

static char *label_mark(const struct lane_output *output, const struct mark *mark,
			const struct lane_row *row)
{
	GString *label = g_string_new("* ");

	if (mark->role != MARK_POINT)
		g_string_append_printf(label, "%s%s", row->kind, *row->name ? " " : "");
	g_string_append(label, row->name);
	if (row->id)
		g_string_append_printf(label, " (id %s)", row->id);
	if (output->lane.type == LANE_CPU) {
		g_autofree char *thread = label_thread(output->model, mark->task, mark->time_ns);

		g_string_append_printf(label, ", by %s", thread);
	}
	return g_string_free(label, FALSE);
}

static void write_mark(struct lane_output *output, const struct mark *mark)
{
	static const char *const kinds[MARK_ROLES] = {
		[MARK_POINT] = "checkpoint",	[MARK_BEGIN] = "begin",	    [MARK_END] = "end",
		[MARK_REQUEST_BEGIN] = "begin", [MARK_REQUEST_END] = "end", [MARK_QUEUE] = "queue",
		[MARK_ENTER] = "enter",		[MARK_LEAVE] = "leave",
	};
	struct word id =
		mark->has_id ? marker_id_text(mark->id, mark->negative) : (struct word){ "" };
	struct lane_slice instant = {
		{ mark->time_ns, mark->time_ns }, mark->task, mark->cpu, UNKNOWN_PRIO
	};
	struct lane_row row = row_of(output->model, &instant);

	row.kind = kinds[mark->role];
	row.name = model_text(output->model, mark->name);
	if (is_request_or_label(mark->role)) {
		name_id name = output->log->names[output->log->owners[mark->index]];

		row.name = model_text(output->model, mark->name ?: name);
		row.id = id.s;
	}

	g_autofree char *label =
		output->writer->wants_labels ? label_mark(output, mark, &row) : NULL;

	row.label = label;
	write_row(output, &row);
}

static void write_marks_until(struct lane_output *output, uint64_t time_ns)
{
	for (; output->marks && output->marks_done < output->marks->len; output->marks_done++) {
		const struct mark *mark =
			&g_array_index(output->marks, struct mark, output->marks_done);

		if (mark->time_ns > time_ns)
			return;
		write_mark(output, mark);
	}
}

static char *label_slice(const struct lane_output *output, const struct lane_slice *slice)
{
	if (output->lane.type == LANE_CPU && slice->task)
		return label_thread(output->model, slice->task, slice->range.end_ns);
	if (slice->state == STATE_RUNNING)
		return g_strdup_printf("running on CPU %d", slice->cpu);
	if (slice->state == STATE_RUNNABLE)
		return g_strdup_printf("waiting for CPU %d", slice->cpu);
	return g_strdup(state_name(slice->state));
}

/* NULL if the trace does not say who the waker was. */
static char *label_waker(const struct model *model, struct waker waker, uint64_t time_ns)
{
	if (waker.task)
		return label_thread(model, waker.task, time_ns);
	if (waker.irq)
		return label_irq(model, waker.irq);
	return waker.interrupt ? g_strdup("an interrupt") : NULL;
}

static void write_slice(void *context, const struct lane_slice *slice)
{
	struct lane_output *output = context;
	struct lane_row row = row_of(output->model, slice);
	struct lane_end end = lane_slice_end(output->cursor, output->lane, slice);
	g_autofree char *waker = label_waker(output->model, end.waker, slice->range.end_ns);
	g_autofree char *label = output->writer->wants_labels ? label_slice(output, slice) : NULL;

	row.ended = end.reason;
	row.woken_by = waker;
	row.label = label;
	write_marks_until(output, slice->range.start_ns);
	write_row(output, &row);
}

/* When a task's lane next has something to show: `time_ns` itself if the task is running. */
static uint64_t next_activity(const struct lane_output *output, uint64_t time_ns)
{
	struct step_walk walk;

	steps_walk(&walk, &output->model->tasks[output->lane.id]->states,
		   (struct range){ time_ns, time_ns + 1 });
	steps_next(&walk);
	if ((union state_value){ walk.value }.state == STATE_RUNNING ||
	    walk.whole.start_ns == time_ns)
		return time_ns;
	if (!output->marks || output->marks_done == output->marks->len)
		return walk.whole.end_ns;

	const struct mark *mark = &g_array_index(output->marks, struct mark, output->marks_done);

	return MIN(walk.whole.end_ns, mark->time_ns);
}

/* The first range from `index` on that the lane lists, or the number of ranges. */
static size_t next_listed(const struct lane_output *output, const GArray *ranges, size_t index,
			  struct range life)
{
	while (output->ranges_left_out && index < ranges->len) {
		struct range range = g_array_index(ranges, struct range, index);
		uint64_t time_ns = next_activity(output, range.start_ns);

		if (time_ns <= range.end_ns)
			break;

		size_t next = ranges_find(ranges, time_ns - 1);
		size_t born = MAX(index, ranges_find(ranges, life.start_ns));
		size_t dead = MIN(next, ranges_find(ranges, life.end_ns));

		*output->ranges_left_out += dead > born ? dead - born : 0;
		index = next;
	}
	return index;
}

/* `marks` is from marks_by_lane(). A task's slices are limited to its life. */
static void write_lane(struct lane_output output, struct lane lane, const GArray *ranges,
		       GHashTable *marks)
{
	struct range life = ALL_TIME;

	if (lane.type == LANE_TASK) {
		const struct task *task = output.model->tasks[lane.id];

		life = (struct range){ task->born_ns, task->died_ns ? task->died_ns : UINT64_MAX };
	}
	output.lane = lane;
	output.marks = g_hash_table_lookup(marks, GUINT_TO_POINTER(lane.id));

	/* A short-lived task has no slice or mark in most ranges. */
	for (size_t i = ranges_find(ranges, MAX(life.start_ns, 1) - 1);
	     (i = next_listed(&output, ranges, i, life)) < ranges->len; i++) {
		struct range range = g_array_index(ranges, struct range, i);

		if (range.start_ns > life.end_ns &&
		    (!output.marks || output.marks_done == output.marks->len))
			break;
		output.title_ns = g_array_index(ranges, struct range, ranges->len - 1).end_ns;
		lane_walk(output.cursor, lane, range_clip(range, life), write_slice, &output);
		write_marks_until(&output, range.end_ns);
	}
	close_lane(&output);
}

/* Adds a mark to its lane if it is selected. `range` is where the search for earlier ones ended. */
static void add_mark(GHashTable *lanes, const struct lane_request *request, const struct mark *mark,
		     size_t *range)
{
	const GArray *ranges = request->selection->ranges;
	void *key = GUINT_TO_POINTER(request->by_task ? mark->task : mark->cpu);

	while (*range < ranges->len &&
	       g_array_index(ranges, struct range, *range).end_ns < mark->time_ns)
		++*range;
	if (*range == ranges->len || mark->role >= MARK_LABEL ||
	    g_array_index(ranges, struct range, *range).start_ns > mark->time_ns)
		return;
	if (!g_hash_table_contains(lanes, key))
		g_hash_table_insert(lanes, key, g_array_new(FALSE, FALSE, sizeof(struct mark)));
	g_array_append_vals(g_hash_table_lookup(lanes, key), mark, 1);
}

/* The marks in the selected ranges, both ends included: a GArray for each lane's id. */
static GHashTable *marks_by_lane(const struct lane_request *request)
{
	const struct model *model = request->model;
	GHashTable *lanes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	GHashTableIter iter;
	size_t range = 0;
	void *marks;

	for (size_t i = 0; i < model->marks->len; i++)
		add_mark(lanes, request, model_mark(model, i), &range);
	if (!request->selection->requests)
		return lanes;
	range = 0;
	for (struct mark_walk walk = request_marks_walk(model); mark_next(&walk);)
		add_mark(lanes, request, &walk.mark, &range);
	for (g_hash_table_iter_init(&iter, lanes); g_hash_table_iter_next(&iter, NULL, &marks);)
		sort_by_key(marks, offsetof(struct mark, time_ns));
	return lanes;
}

static bool is_cpu_requested(const struct lane_request *request, uint32_t cpu)
{
	return request->model->cpus[cpu].present &&
	       (request->cpu == UNKNOWN_CPU || (uint32_t)request->cpu == cpu);
}

static void flag_holder(void *flags, const struct lane_slice *slice)
{
	((bool *)flags)[slice->task] = true;
}

/* A flag for each task_id: the selection names the task, or names none and the task ran in it. */
static bool *tasks_requested(const struct lane_request *request)
{
	const struct model *model = request->model;
	const struct selection *selection = request->selection;
	struct query_cursor cursor = { model };
	bool *flags = g_new0(bool, model->task_count);

	flags[selection->task] = true;
	for (uint32_t cpu = 0; cpu < model->cpu_count && selection->task == NO_TASK; cpu++)
		for (size_t i = 0; is_cpu_requested(request, cpu) && i < selection->ranges->len;
		     i++)
			lane_walk(&cursor, (struct lane){ LANE_CPU, cpu },
				  g_array_index(selection->ranges, struct range, i), flag_holder,
				  flags);
	return flags;
}

void lanes_of_selection(const struct lane_request *request, const struct lane_writer *writer,
			void *context)
{
	const struct model *model = request->model;
	const struct selection *selection = request->selection;
	struct query_cursor cursor = { model };
	struct lane_output output = { model, &cursor, writer, context, .log = selection->requests };
	g_autoptr(GHashTable) marks = marks_by_lane(request);

	if (!request->by_task) {
		for (uint32_t cpu = 0; cpu < model->cpu_count; cpu++)
			if (is_cpu_requested(request, cpu))
				write_lane(output, (struct lane){ LANE_CPU, cpu },
					   selection->ranges, marks);
		return;
	}

	g_autofree bool *requested = tasks_requested(request);
	const struct group *group = selection_lead(selection);
	task_id first =
		group ? interval_thread(group_interval(group, MAX(selection->focus, 0))) : NO_TASK;

	if (selection->task == NO_TASK)
		output.ranges_left_out = writer->ranges_left_out;

	/* The thread that passed the checkpoints comes first. */
	if (first > IDLE_TASK && requested[first])
		write_lane(output, (struct lane){ LANE_TASK, first }, selection->ranges, marks);
	for (task_id task = IDLE_TASK + 1; task < model->task_count; task++)
		if (task != first && requested[task])
			write_lane(output, (struct lane){ LANE_TASK, task }, selection->ranges,
				   marks);
}

static void write_distinct_slice(void *context, const struct lane_slice *slice)
{
	struct lane_output *output = context;
	bool is_in_task_lane = output->lane.type == LANE_CPU && slice->task > IDLE_TASK;

	/* The time before the trace first shows a task, and after the task's death. */
	bool is_absent = slice->state == STATE_UNKNOWN && slice->cpu == UNKNOWN_CPU;

	if (!range_ns(slice->range) || is_in_task_lane || is_absent)
		return;

	struct lane_row row = row_of(output->model, slice);

	write_row(output, &row);
}

static void write_distinct_lane(struct lane_output output, struct lane lane, struct range range)
{
	output.lane = lane;
	lane_walk(output.cursor, lane, range, write_distinct_slice, &output);
	close_lane(&output);
}

void lanes_of_range(const struct lane_request *request, struct range range,
		    const struct lane_writer *writer, void *context)
{
	const struct model *model = request->model;
	struct query_cursor cursor = { model };
	struct lane_output output = { model, &cursor, writer, context, range.end_ns };
	task_id only = request->selection->task;

	for (uint32_t cpu = 0; !only && cpu < model->cpu_count; cpu++)
		if (model->cpus[cpu].present)
			write_distinct_lane(output, (struct lane){ LANE_CPU, cpu }, range);
	for (task_id task = IDLE_TASK + 1; task < model->task_count; task++)
		if (!only || task == only)
			write_distinct_lane(output, (struct lane){ LANE_TASK, task }, range);
}
