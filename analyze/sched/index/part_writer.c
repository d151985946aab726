/* Feeds a builder, writes what changed in it after each part, and drops what is then not needed. */
#include "sched/index/codec.h"
#include "sched/lookahead.h"
#include "sched/request_marks.h"

/* The steps of a timeline that each part lists: its first ones, and its last. */
#define FIRST_STEPS 2
#define LAST_STEPS 3

/* What stays of a timeline between parts. The builder looks at a CPU's last 16 holders. */
#define KEPT_STEPS 17

/* A task takes about 100 bytes in each part in which it ran, and a look in any other. */
#define EVENTS_PER_CHANGED_TASK 256
#define EVENTS_PER_TASK 8

/* A timeline as of the last part's end. */
struct tail {
	struct steps steps; /* a copy of what stayed in the model */
	uint32_t dropped;
};

struct task_record {
	struct live_task seen;
	struct tail tails[TASK_TIMELINES];
};

struct cpu_record {
	struct tail tails[CPU_TIMELINES];
};

struct part_writer {
	struct builder *builder;
	const struct index_rows *rows;
	index_block_sink *sink;
	void *context;
	struct codec codec;
	uint64_t part_events, events_left, start_ns;
	bool refused;

	GPtrArray *tasks;   /* struct task_record */
	GArray *cpus;	    /* struct cpu_record */
	GArray *kept;	    /* struct kept_event: the candidates of this part */
	GHashTable *firsts; /* the rows and the stacks that have come */
	GArray *is_first;   /* bool, by candidate */
	uint32_t irqs, breaks;
	uint64_t marks, request_marks, slices;
};

static void task_record_free(void *pointer)
{
	struct task_record *record = pointer;

	for (int i = 0; i < TASK_TIMELINES; i++)
		steps_clear(&record->tails[i].steps);
	g_free(record);
}

static void cpu_record_clear(void *record)
{
	for (int i = 0; i < CPU_TIMELINES; i++)
		steps_clear(&((struct cpu_record *)record)->tails[i].steps);
}

static enum index_keep keep_of(const struct part_writer *writer, const struct event *event)
{
	return event->kind == EVENT_EXTRA ? writer->rows->keep[event->extra.type] : KEEP_ALL;
}

static void keep_event(void *context, const struct event *event, task_id task)
{
	struct part_writer *writer = context;
	enum index_keep keep = keep_of(writer, event);
	bool is_first = false;

	writer->refused |= keep == KEEP_NO_INDEX;
	if (keep != KEEP_ALL) {
		/* Rows are odd keys. A log may take a row's events only of tasks, or of any. */
		uint32_t key = (event->extra.type << 1 | (task > IDLE_TASK)) << 1 | 1;

		if (keep == KEEP_LAST_STACKS && task > IDLE_TASK)
			key = event->extra.words[0] << 1;
		is_first = g_hash_table_add(writer->firsts, GUINT_TO_POINTER(key));
	}
	if (keep == KEEP_FIRST && !is_first)
		return;
	g_array_append_vals(writer->kept, &(struct kept_event){ *event, task }, 1);
	g_array_append_val(writer->is_first, is_first);
}

struct part_writer *part_writer_new(struct builder *builder, const struct index_rows *rows,
				    uint64_t part_events, index_block_sink *sink, void *context)
{
	struct part_writer *writer = g_new(struct part_writer, 1);

	*writer = (struct part_writer){
		builder,
		rows,
		sink,
		context,
		.codec.out = g_byte_array_new(),
		.part_events = part_events,
		.events_left = part_events,
		.tasks = g_ptr_array_new_with_free_func(task_record_free),
		.cpus = g_array_new(FALSE, TRUE, sizeof(struct cpu_record)),
		.kept = g_array_new(FALSE, FALSE, sizeof(struct kept_event)),
		.firsts = g_hash_table_new(NULL, NULL),
		.is_first = g_array_new(FALSE, FALSE, sizeof(bool)),
		.irqs = NO_IRQ + 1,
	};
	g_array_set_clear_func(writer->cpus, cpu_record_clear);
	builder_listen(builder, (struct listener){ KEPT_KINDS, keep_event, writer });
	return writer;
}

void part_writer_free(struct part_writer *writer)
{
	if (!writer)
		return;
	g_byte_array_unref(writer->codec.out);
	g_ptr_array_unref(writer->tasks);
	g_array_unref(writer->cpus);
	g_array_unref(writer->kept);
	g_hash_table_unref(writer->firsts);
	g_array_unref(writer->is_first);
	g_free(writer);
}

static void put_items(struct codec *codec, GArray *items, size_t from, item_codec *code)
{
	put_varint(codec, items->len - from);
	for (size_t i = from; i < items->len; i++)
		code(codec, items->data + i * g_array_get_element_size(items));
}

static void move_ranges(struct codec *codec, GArray *ranges)
{
	put_items(codec, ranges, 0, code_range);
	g_array_set_size(ranges, 0);
}

/* Whether a part lists a step. A new one may be dated before the part, and those do not count. */
static bool is_listed(const struct steps *steps, const struct steps *old, uint32_t index,
		      uint32_t first_end)
{
	if (index < old->count)
		return steps->at[index].value != old->at[index].value;
	return index < first_end || index + LAST_STEPS >= steps->count;
}

/* A step is its distance from the one before in the list, which is never 0, a time and a value. */
static void put_steps(struct part_writer *writer, const struct steps *steps,
		      const struct tail *tail, bool whole)
{
	const struct steps *old = &tail->steps;
	uint32_t first_end = MAX(old->count, steps_before(steps, writer->start_ns)) + FIRST_STEPS;
	uint64_t place = 0, previous_ns = writer->start_ns;

	for (uint32_t i = 0; i < steps->count; i++) {
		if (!whole && i >= first_end && i + LAST_STEPS < steps->count)
			i = steps->count - LAST_STEPS;
		if (!is_listed(steps, old, i, whole ? UINT32_MAX : first_end))
			continue;

		uint64_t time_ns = steps_time(steps, i);

		put_varint(&writer->codec, (uint64_t)tail->dropped + i + 1 - place);
		put_varint(&writer->codec, time_ns - previous_ns);
		put_varint(&writer->codec, steps->at[i].value);
		place = (uint64_t)tail->dropped + i + 1;
		previous_ns = time_ns;
	}
	put_varint(&writer->codec, 0);
}

/* Later events may change a step's value. A loss may also remove steps, which no part can say. */
static bool has_old_steps(const struct steps *steps, const struct steps *old)
{
	return !old->count ||
	       (steps->count >= old->count && steps_time(steps, 0) == steps_time(old, 0) &&
		steps_time(steps, old->count - 1) == old->last_ns);
}

/* A late sched_waking changes the step before a time up to SKEW_NS ago. */
static void trim(struct steps *steps, struct tail *tail, uint64_t roused_ns)
{
	uint32_t dropped = steps->count - MIN(steps->count, KEPT_STEPS);

	if (roused_ns)
		dropped = MIN(dropped, MAX(steps_before(steps, roused_ns), 1) - 1);
	if (dropped)
		steps_drop(steps, dropped);
	tail->dropped += dropped;
	steps_clear(&tail->steps);
	for (uint32_t i = 0; i < steps->count; i++)
		steps_add(&tail->steps, steps_time(steps, i), steps->at[i].value);
}

static void put_timeline(struct part_writer *writer, enum timeline_kind timeline, uint32_t owner,
			 struct tail *tail, uint64_t roused_ns)
{
	struct steps *steps = timeline_steps(writer->builder->model, timeline, owner);

	writer->refused |= !has_old_steps(steps, &tail->steps) ||
			   (uint64_t)tail->dropped + steps->count > UINT32_MAX;
	if (writer->refused)
		return;
	put_steps(writer, steps, tail, timeline < TIMELINE_STATES);
	trim(steps, tail, roused_ns);
}

static void put_task(struct part_writer *writer, struct live_task *task, struct task_record *record)
{
	const struct builder *builder = writer->builder;
	bool is_recent = builder->model->window.end_ns - task->roused_ns <= SKEW_NS;

	if (task->task.parent != NO_TASK && task->task.states.count &&
	    !record->tails[TIMELINE_STATES].dropped)
		task->task.born_ns = steps_time(&task->task.states, 0);
	put_varint(&writer->codec, task->id + 1);
	code_task(&writer->codec, task);
	put_varint(&writer->codec, task_lookup(builder, task->record_tid) == task);
	for (enum timeline_kind timeline = 0; timeline < TASK_TIMELINES; timeline++)
		put_timeline(writer, timeline, task->id, &record->tails[timeline],
			     timeline == TIMELINE_STATES && is_recent ? task->roused_ns : 0);
	memcpy(&record->seen, task, sizeof(*task));
}

/* Returns how many have changed. */
static uint32_t put_tasks(struct part_writer *writer)
{
	const struct model *model = writer->builder->model;
	uint32_t changed = 0;

	for (task_id id = 0; id < model->task_count; id++) {
		struct live_task *task = live_task(writer->builder, id);

		if (id == writer->tasks->len)
			g_ptr_array_add(writer->tasks, g_new0(struct task_record, 1));

		struct task_record *record = writer->tasks->pdata[id];

		/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a copy of all its bytes */
		if (memcmp(&record->seen, task, sizeof(*task)) != 0) {
			put_task(writer, task, record);
			changed++;
		}
	}
	put_varint(&writer->codec, 0);
	return changed;
}

/* As builder_seal() would list them, for the new steps. */
static void find_gaps(const struct model *model, struct cpu *cpu, const struct tail *tail)
{
	const struct steps *holders = &cpu->holders;

	for (uint32_t i = tail->steps.count; i < holders->count; i++) {
		if (i && holders->at[i - 1].value != NO_TASK)
			continue;

		struct range gap = { i ? steps_time(holders, i - 1) : model->window.start_ns,
				     steps_time(holders, i) };

		if (gap.start_ns < gap.end_ns)
			g_array_append_val(cpu->gaps, gap);
	}
}

static void put_cpu(struct part_writer *writer, uint32_t number)
{
	struct model *model = writer->builder->model;
	struct cpu *cpu = &model->cpus[number];
	struct live_cpu *live = &writer->builder->cpus[number];
	struct tail *tails = g_array_index(writer->cpus, struct cpu_record, number).tails;

	code_cpu(&writer->codec, cpu, live);
	put_varint(&writer->codec, live->holder ? live->holder->id : NO_TASK);
	find_gaps(model, cpu, tails);
	move_ranges(&writer->codec, cpu->gaps);
	move_ranges(&writer->codec, cpu->losses);
	move_ranges(&writer->codec, cpu->lost_switches);
	g_array_set_size(live->silences, 0);
	writer->slices += cpu->holders.count - tails->steps.count;
	for (int i = 0; i < CPU_TIMELINES; i++)
		put_timeline(writer, TASK_TIMELINES + i, number, &tails[i], 0);
}

static uint64_t move_marks(struct part_writer *writer, GArray *marks)
{
	uint64_t previous_ns = writer->start_ns, count = marks->len;

	put_varint(&writer->codec, count);
	for (size_t i = 0; i < count; i++) {
		struct mark *mark = &g_array_index(marks, struct mark, i);

		code_mark(&writer->codec, mark, previous_ns);
		previous_ns = mark->time_ns;
	}
	g_array_set_size(marks, 0);
	return count;
}

static uint64_t move_request_marks(struct part_writer *writer, struct model *model)
{
	uint64_t previous_ns = writer->start_ns, count = model->request_marks.count;

	put_varint(&writer->codec, count);
	for (struct mark_walk walk = request_marks_walk(model); mark_next(&walk);) {
		struct mark mark = walk.mark;

		if (mark.role == MARK_LABEL)
			mark.id += writer->marks;
		code_mark(&writer->codec, &mark, previous_ns);
		previous_ns = mark.time_ns;
	}
	request_marks_rewind(&model->request_marks, &(struct request_marks){ 0 });
	return count;
}

/* Returns how many of the candidates stay, which are then the last ones. */
static size_t choose_kept_events(struct part_writer *writer)
{
	struct kept_event *all = (struct kept_event *)writer->kept->data;
	g_autofree uint8_t *later = g_malloc0_n(writer->builder->model->task_count, KEEP_RULES);
	size_t count = 0;

	for (size_t i = writer->kept->len; i-- > 0;) {
		enum index_keep keep = keep_of(writer, &all[i].event);
		uint8_t *alike = &later[(size_t)all[i].task * KEEP_RULES + keep];

		if (keep >= KEEP_LAST_STACKS && *alike < 2)
			++*alike;
		else if (keep != KEEP_ALL && !g_array_index(writer->is_first, bool, i))
			continue;
		all[writer->kept->len - ++count] = all[i];
	}
	return count;
}

static void move_kept_events(struct part_writer *writer)
{
	const GArray *in_file = writer->rows->in_file;
	size_t count = choose_kept_events(writer);
	uint64_t previous_ns = writer->start_ns;

	put_varint(&writer->codec, count);
	for (size_t i = writer->kept->len - count; i < writer->kept->len; i++) {
		struct kept_event *kept = &g_array_index(writer->kept, struct kept_event, i);
		uint16_t place = 0;

		if (kept->event.kind == EVENT_EXTRA) {
			while (place < in_file->len &&
			       g_array_index(in_file, uint16_t, place) != kept->event.extra.type)
				place++;
			kept->event.extra.type = place;
		}
		code_kept_event(&writer->codec, kept, previous_ns);
		previous_ns = kept->event.time_ns;
	}
	g_array_set_size(writer->kept, 0);
	g_array_set_size(writer->is_first, 0);
}

static void send_block(struct part_writer *writer, uint64_t end_ns)
{
	GByteArray *out = writer->codec.out;

	writer->sink(writer->context, end_ns, (struct slice){ (char *)out->data, out->len });
	g_byte_array_set_size(out, 0);
}

static void put_part(struct part_writer *writer, uint64_t end_ns)
{
	struct builder *builder = writer->builder;
	struct model *model = builder->model;
	struct codec *codec = &writer->codec;

	put_varint(codec, writer->start_ns);
	put_varint(codec, model->task_count);
	put_varint(codec, model->cpu_count);
	put_items(codec, model->irqs, writer->irqs, code_irq);
	writer->irqs = model->irqs->len;

	uint64_t changed = put_tasks(writer);

	g_array_set_size(writer->cpus, model->cpu_count);
	for (uint32_t cpu = 0; cpu < model->cpu_count; cpu++)
		put_cpu(writer, cpu);
	put_items(codec, builder->breaks, writer->breaks, code_break);
	writer->breaks = builder->breaks->len;
	move_ranges(codec, model->lost_switches);
	code_builder(codec, builder);
	writer->request_marks += move_request_marks(writer, model);
	writer->marks += move_marks(writer, model->marks);
	move_kept_events(writer);
	send_block(writer, end_ns);

	/* Parts that were asked to be shorter than usual are for tests, and stay so. */
	uint64_t least = MAX((changed + model->cpu_count) * EVENTS_PER_CHANGED_TASK,
			     (uint64_t)model->task_count * EVENTS_PER_TASK);

	writer->start_ns = end_ns;
	writer->events_left =
		MAX(writer->part_events, writer->part_events < USUAL_PART_EVENTS ? 0 : least);
}

/* A part ends between two times, where the builder waits for nothing that is to come. */
static bool may_end_before(const struct builder *builder, const struct event *next)
{
	const struct model *model = builder->model;

	if (next->time_ns <= model->window.end_ns || builder->held->len)
		return false;
	for (uint32_t cpu = 0; cpu < model->cpu_count; cpu++)
		if (builder->cpus[cpu].depth)
			return false;
	for (task_id id = 0; id < model->task_count; id++)
		if (live_task(builder, id)->softirq)
			return false;
	return true;
}

static bool check(const struct part_writer *writer, GError **error)
{
	/* The table of large tids always holds that of NO_TASK. */
	return (!writer->refused && !writer->builder->model->marks_only &&
		g_hash_table_size(writer->builder->by_large_tid) == 1) ||
	       fail(error, "its events cannot be read in parts");
}

bool part_writer_feed(void *context, const struct event *events, size_t count, GError **error)
{
	struct part_writer *writer = context;

	while (count) {
		if (!writer->events_left && may_end_before(writer->builder, events))
			put_part(writer, events->time_ns);
		else if (!writer->events_left)
			writer->events_left = 1 + writer->builder->model->task_count;

		size_t taken = MIN(count, writer->events_left);

		if (!builder_feed(writer->builder, events, taken, error))
			return false;
		writer->events_left -= taken;
		events += taken;
		count -= taken;
	}
	return check(writer, error);
}

static void put_text(struct codec *codec, const char *text)
{
	put_varint(codec, strlen(text));
	g_byte_array_append(codec->out, (const uint8_t *)text, strlen(text));
}

static void put_totals(struct part_writer *writer)
{
	const struct facts *facts = writer->builder->facts;
	uint32_t names = names_last(facts->names), values = names_value_count(facts->names);
	struct codec *codec = &writer->codec;

	put_varint(codec, rows_signature(writer->rows));
	put_varint(codec, facts->events);
	put_varint(codec, facts->lost_events);
	put_varint(codec, names);
	for (name_id name = 1; name <= names; name++)
		put_text(codec, names_text(facts->names, name));
	put_varint(codec, values);
	for (uint32_t i = 0; i < values; i++)
		put_text(codec, names_text(facts->names, names_value_id(i)));
	send_block(writer, UINT64_MAX);
}

bool part_writer_finish(struct part_writer *writer, GError **error)
{
	struct builder *builder = writer->builder;

	lookahead_flush(builder);
	if (silences_may_be_unknown(builder, writer->slices) ||
	    names_dropped_values(builder->facts->names))
		writer->refused = true;
	if (!check(writer, error))
		return false;
	builder_end(builder);
	put_part(writer, UINT64_MAX);
	put_totals(writer);
	return check(writer, error);
}
