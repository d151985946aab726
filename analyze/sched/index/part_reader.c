/* Puts what the parts of an index say into a builder. Every number is checked before its use. */
#include "base/bounds.h"
#include "sched/index/codec.h"
#include "sched/lookahead.h"
#include "sched/request_marks.h"
#include "trace/timing.h"

/* Where a timeline's steps in the model lie among those of the whole trace. */
struct extent {
	uint32_t dropped, total;
};

/* The lengths of the lists that events add to. */
struct list_length {
	GArray *list;
	uint32_t length;
};

enum stage {
	STAGE_BEFORE,
	STAGE_INSIDE,
	STAGE_AFTER
};

struct part_reader {
	struct builder *builder;
	const struct index_rows *rows;
	struct codec codec;
	enum stage stage;
	uint64_t start_ns, events, lost_events;
	uint32_t names, values, task_count, cpu_count, fed_irqs;
	GArray *task_extents, *cpu_extents; /* struct extent, for each of their timelines */
	GArray *resumed;		    /* struct list_length, before the events were fed */
	struct request_marks resumed_marks; /* the same */
};

struct part_reader *part_reader_new(struct builder *builder, const struct index_rows *rows)
{
	struct part_reader *reader = g_new(struct part_reader, 1);

	*reader = (struct part_reader){
		builder,
		rows,
		.task_extents = g_array_new(FALSE, TRUE, TASK_TIMELINES * sizeof(struct extent)),
		.cpu_extents = g_array_new(FALSE, TRUE, CPU_TIMELINES * sizeof(struct extent)),
		.resumed = g_array_new(FALSE, FALSE, sizeof(struct list_length)),
	};
	return reader;
}

void part_reader_free(struct part_reader *reader)
{
	if (!reader)
		return;
	g_array_unref(reader->task_extents);
	g_array_unref(reader->cpu_extents);
	g_array_unref(reader->resumed);
	g_free(reader);
}

static struct codec *open_block(struct part_reader *reader, struct slice block)
{
	reader->codec = (struct codec){ .at = (const uint8_t *)block.at,
					.end = (const uint8_t *)block.at + block.size };
	return &reader->codec;
}

static struct slice take_text(struct codec *codec)
{
	size_t size = take_count(codec);

	codec->at += size;
	return (struct slice){ (const char *)codec->at - size, size };
}

bool part_reader_totals(struct part_reader *reader, struct slice block)
{
	struct codec *codec = open_block(reader, block);
	struct names *names = reader->builder->facts->names;

	codec_require(codec, take_varint(codec) == rows_signature(reader->rows));
	reader->events = take_varint(codec);
	reader->lost_events = take_varint(codec);
	reader->names = take_count(codec);
	for (name_id name = 1; name <= reader->names && !codec->failed; name++) {
		struct slice text = take_text(codec);

		codec_require(codec, names_intern(names, text.at, text.size) == name);
	}
	reader->values = take_count(codec);
	for (uint32_t i = 0; i < reader->values && !codec->failed; i++) {
		struct slice text = take_text(codec);

		codec_require(codec,
			      names_keep_value(names, text.at, text.size) == names_value_id(i));
	}
	return !codec->failed;
}

static bool is_name(const struct part_reader *reader, name_id name)
{
	return name <= reader->names || name - names_value_id(0) < reader->values;
}

static bool is_step_value(const struct part_reader *reader, enum timeline_kind timeline,
			  uint32_t value)
{
	union state_value state = { value };
	uint32_t irqs = reader->builder->model->irqs->len;

	switch (timeline) {
	case TIMELINE_STATES:
		return state.state < STATES && state.cpu_plus_1 <= reader->cpu_count &&
		       (state.cpu_plus_1 || state.state != STATE_RUNNING);
	case TIMELINE_WAKERS:
		return ID_OF(value) < (TAG_OF(value) == WAKER_IRQ ? irqs : reader->task_count);
	case TIMELINE_HOLDERS:
		return ID_OF(value) < reader->task_count && TAG_OF(value) <= ENDING_EXITED;
	case TIMELINE_IRQS:
		return ID_OF(value) < irqs;
	default:
		return is_name(reader, value);
	}
}

static struct extent *extent_of(const struct part_reader *reader, enum timeline_kind timeline,
				uint32_t owner)
{
	if (timeline < TASK_TIMELINES)
		return (struct extent *)reader->task_extents->data +
		       (size_t)owner * TASK_TIMELINES + timeline;
	return (struct extent *)reader->cpu_extents->data + (size_t)owner * CPU_TIMELINES +
	       timeline - TASK_TIMELINES;
}

/* The model keeps one run of steps without a hole: the latest, until the events are fed. */
static void place_step(struct part_reader *reader, struct steps *steps, struct extent *extent,
		       uint32_t index, uint64_t time_ns, uint32_t value)
{
	extent->total = MAX(extent->total, index + 1);
	if (index < extent->dropped)
		return;
	if (index - extent->dropped > steps->count && reader->stage == STAGE_BEFORE) {
		steps_cut(steps, 0);
		extent->dropped = index;
	}
	index -= extent->dropped;
	if (index < steps->count) {
		codec_require(&reader->codec, steps_time(steps, index) == time_ns);
		steps_replace(steps, index, value);
	} else if (index == steps->count) {
		codec_require(&reader->codec,
			      time_ns >= steps->last_ns && reader->stage != STAGE_INSIDE);
		steps_add(steps, time_ns, value);
	}
}

static void take_timeline(struct part_reader *reader, enum timeline_kind timeline, uint32_t owner)
{
	struct codec *codec = &reader->codec;
	struct steps *steps = timeline_steps(reader->builder->model, timeline, owner);
	struct extent *extent = extent_of(reader, timeline, owner);
	uint64_t place = 0, time_ns = reader->start_ns;

	for (uint64_t distance; (distance = take_varint(codec));) {
		time_ns += take_varint(codec);
		place += distance;

		uint32_t value = take_varint(codec);

		codec_require(codec, distance < UINT32_MAX && place < UINT32_MAX &&
					     time_ns <= LATEST_NS &&
					     is_step_value(reader, timeline, value));
		if (!codec->failed)
			place_step(reader, steps, extent, place - 1, time_ns, value);
	}
}

static bool is_tid(int32_t tid)
{
	return tid >= 0 && tid < TID_TABLE_SIZE;
}

static void take_task(struct part_reader *reader, task_id id)
{
	struct builder *builder = reader->builder;
	struct codec *codec = &reader->codec;
	bool is_new = id == builder->model->task_count;
	struct live_task read =
		is_new ? (struct live_task){ .id = id, .task.owner = id } : *live_task(builder, id);
	int32_t old_tid = read.record_tid;

	code_task(codec, &read);

	bool has_tid = take_varint(codec);

	codec_require(codec,
		      id == NO_TASK ? read.record_tid == UNKNOWN_TID : is_tid(read.record_tid));
	codec_require(codec,
		      (read.task.parent < id || !read.task.parent) && is_name(reader, read.comm));
	if (codec->failed)
		return;
	if (is_new) {
		task_id owner = builder->by_tid[read.record_tid];

		task_add(builder, read.record_tid);
		builder->by_tid[read.record_tid] = owner;
	} else if (is_tid(old_tid) && builder->by_tid[old_tid] == id) {
		builder->by_tid[old_tid] = NO_TASK;
	}
	if (has_tid && id != NO_TASK)
		builder->by_tid[read.record_tid] = id;
	*live_task(builder, id) = read;
	g_array_set_size(reader->task_extents, builder->model->task_count);
	for (enum timeline_kind timeline = 0; timeline < TASK_TIMELINES; timeline++)
		take_timeline(reader, timeline, id);
}

static void take_tasks(struct part_reader *reader)
{
	const struct model *model = reader->builder->model;

	for (uint64_t id_plus_1; (id_plus_1 = take_varint(&reader->codec));) {
		codec_require(&reader->codec, id_plus_1 <= reader->task_count &&
						      id_plus_1 - 1 <= model->task_count);
		if (!reader->codec.failed)
			take_task(reader, id_plus_1 - 1);
	}
	codec_require(&reader->codec, model->task_count >= reader->task_count);
}

/* Returns the index of the first new item. */
static size_t take_items(struct codec *codec, GArray *items, item_codec *code)
{
	size_t from = items->len, count = take_count(codec), size = g_array_get_element_size(items);

	if (!count)
		return from;
	g_array_set_size(items, from + count);
	memset(items->data + from * size, 0, count * size);
	for (size_t i = from; i < items->len; i++)
		code(codec, items->data + i * size);
	return from;
}

static void take_ranges(struct codec *codec, GArray *ranges)
{
	for (size_t i = take_items(codec, ranges, code_range); i < ranges->len; i++) {
		struct range range = g_array_index(ranges, struct range, i);

		codec_require(codec, range.start_ns <= range.end_ns && range.end_ns <= LATEST_NS);
	}
}

static void take_irqs(struct part_reader *reader)
{
	GArray *irqs = reader->builder->model->irqs;

	for (size_t i = take_items(&reader->codec, irqs, code_irq); i < irqs->len; i++) {
		const struct irq *irq = &g_array_index(irqs, struct irq, i);

		codec_require(&reader->codec, is_name(reader, irq->name) && irq->class <= IRQ_SOFT);
		if (reader->stage == STAGE_BEFORE)
			irq_register(reader->builder, i);
	}
}

static void take_cpu(struct part_reader *reader, uint32_t number)
{
	struct codec *codec = &reader->codec;
	struct cpu *cpu = &reader->builder->model->cpus[number];
	struct live_cpu *live = &reader->builder->cpus[number];

	code_cpu(codec, cpu, live);

	uint64_t holder = take_varint(codec);

	codec_require(codec, holder < reader->task_count);
	live->holder = holder && !codec->failed ? live_task(reader->builder, holder) : NULL;
	take_ranges(codec, cpu->gaps);
	take_ranges(codec, cpu->losses);
	take_ranges(codec, cpu->lost_switches);
	for (enum timeline_kind timeline = TASK_TIMELINES; timeline < TIMELINES; timeline++)
		take_timeline(reader, timeline, number);
}

static void take_breaks(struct part_reader *reader)
{
	GArray *breaks = reader->builder->breaks;

	for (size_t i = take_items(&reader->codec, breaks, code_break); i < breaks->len; i++)
		codec_require(&reader->codec,
			      g_array_index(breaks, struct chain_break, i).cpu < reader->cpu_count);
}

static inline bool is_valid_mark(const struct part_reader *reader, const struct mark *mark,
				 uint64_t least_ns)
{
	return mark->time_ns >= least_ns && mark->time_ns <= LATEST_NS && mark->task > IDLE_TASK &&
	       mark->task < reader->task_count && mark->cpu < reader->cpu_count &&
	       is_name(reader, mark->name) && mark->role < MARK_ROLES && mark->role != MARK_START &&
	       (mark->role != MARK_LABEL || is_name(reader, mark->value));
}

static void take_marks(struct part_reader *reader, GArray *marks)
{
	struct codec codec = reader->codec; /* a copy, which can stay in registers */
	size_t from = marks->len, count = take_count(&codec);
	uint64_t previous_ns = reader->start_ns;
	uint64_t least_ns = from ? g_array_index(marks, struct mark, from - 1).time_ns : 0;
	bool valid = count < UINT32_MAX - from;

	g_array_set_size(marks, valid ? from + count : from);
	for (size_t i = from; i < marks->len; i++) {
		struct mark mark = { .index = i };

		code_mark(&codec, &mark, previous_ns);
		valid &= is_valid_mark(reader, &mark, least_ns) && !is_request_or_label(mark.role);
		least_ns = previous_ns = mark.time_ns;
		g_array_index(marks, struct mark, i) = mark;
	}
	reader->codec = codec;
	codec_require(&reader->codec, valid);
}

static void take_request_marks(struct part_reader *reader, struct request_marks *marks)
{
	struct codec codec = reader->codec;
	size_t count = take_count(&codec);
	uint64_t previous_ns = reader->start_ns;
	bool valid = count < UINT32_MAX - marks->count;

	for (size_t i = 0; valid && i < count; i++) {
		struct mark mark = { 0 };

		code_mark(&codec, &mark, previous_ns);
		valid = is_valid_mark(reader, &mark, marks->last_ns) &&
			is_request_or_label(mark.role);
		previous_ns = mark.time_ns;
		if (valid)
			request_marks_add(marks, &mark);
	}
	reader->codec = codec;
	codec_require(&reader->codec, valid);
}

/* Gives the event the reader's number for its row. */
static bool restore_extra(const struct part_reader *reader, struct event *event)
{
	const struct index_rows *rows = reader->rows;
	int64_t values[MAX_VALUES];

	if (event->extra.type >= rows->in_file->len)
		return false;

	uint16_t row = g_array_index(rows->in_file, uint16_t, event->extra.type);
	const struct value_type *fields = rows->types.rows[row]->values;

	memset(values, 0, sizeof(values));
	if (event->extra.wide != extra_event(event, &rows->types, row, values).extra.wide)
		return false;
	event->extra.type = row;
	for (size_t i = 0; i < MAX_VALUES && fields[i].field; i++) {
		int64_t value = extra_value(event, i);

		if (value == ABSENT ? !fields[i].optional
				    : fields[i].kind >= VALUE_COMM && !is_name(reader, value))
			return false;
	}
	return true;
}

static void take_kept_events(struct part_reader *reader)
{
	struct codec *codec = &reader->codec;
	uint64_t previous_ns = reader->start_ns;

	for (size_t count = take_count(codec); count && !codec->failed; count--) {
		struct kept_event kept = { 0 };
		struct event *event = &kept.event;

		code_kept_event(codec, &kept, previous_ns);
		codec_require(
			codec,
			event->kind < EVENT_KINDS && KEPT_KINDS & EVENT_BIT(event->kind) &&
				event->time_ns >= previous_ns && event->time_ns <= LATEST_NS &&
				event->cpu < reader->cpu_count && kept.task < reader->task_count);
		codec_require(codec, event->kind != EVENT_EXTRA || restore_extra(reader, event));
		codec_require(codec,
			      event->kind != EVENT_EXEC || is_name(reader, event->exec.path));
		previous_ns = event->time_ns;
		if (!codec->failed && reader->stage != STAGE_INSIDE)
			builder_tell_listeners(reader->builder, event, kept.task);
	}
}

bool part_reader_take(struct part_reader *reader, struct slice block)
{
	struct codec *codec = open_block(reader, block);
	struct builder *builder = reader->builder;
	struct model *model = builder->model;

	reader->start_ns = take_varint(codec);

	uint64_t tasks = take_varint(codec), cpus = take_varint(codec);

	if (tasks < MAX(reader->task_count, IDLE_TASK + 1) || tasks > LIMIT_TASKS ||
	    cpus < reader->cpu_count || cpus > LIMIT_CPUS)
		return false;
	reader->task_count = tasks;
	reader->cpu_count = cpus;
	if (cpus)
		cpus_extend(builder, cpus - 1);
	g_array_set_size(reader->cpu_extents, model->cpu_count);
	g_array_set_size(reader->task_extents, model->task_count);
	take_irqs(reader);
	take_tasks(reader);
	for (uint32_t cpu = 0; cpu < cpus && !codec->failed; cpu++)
		take_cpu(reader, cpu);
	take_breaks(reader);
	take_ranges(codec, model->lost_switches);
	code_builder(codec, builder);
	codec_require(codec, model->root < tasks && builder->main_task < tasks &&
				     model->window.start_ns <= model->window.end_ns &&
				     model->window.end_ns <= LATEST_NS);
	take_request_marks(reader, &model->request_marks);
	take_marks(reader, model->marks);
	take_kept_events(reader);
	return !codec->failed;
}

static void note_length(struct part_reader *reader, GArray *list)
{
	g_array_append_vals(reader->resumed, &(struct list_length){ list, list->len }, 1);
}

/* Whether the CPUs and the running tasks name each other, as the builder relies on. */
static bool holders_agree(const struct builder *builder)
{
	const struct model *model = builder->model;

	for (uint32_t cpu = 0; cpu < model->cpu_count; cpu++) {
		const struct live_cpu *live = &builder->cpus[cpu];

		if (live->holder ? !model->cpus[cpu].holders.count : live->tid != NO_TID)
			return false;
	}
	for (task_id id = 0; id < model->task_count; id++) {
		union state_value now = state_now(live_task(builder, id));

		if (now.state == STATE_RUNNING &&
		    builder->cpus[now.cpu_plus_1 - 1].holder != live_task(builder, id))
			return false;
	}
	return true;
}

bool part_reader_start_events(struct part_reader *reader)
{
	const struct model *model = reader->builder->model;

	note_length(reader, model->irqs);
	note_length(reader, model->marks);
	reader->resumed_marks = model->request_marks;
	note_length(reader, model->lost_switches);
	note_length(reader, reader->builder->breaks);
	for (uint32_t cpu = 0; cpu < model->cpu_count; cpu++) {
		note_length(reader, model->cpus[cpu].losses);
		note_length(reader, model->cpus[cpu].lost_switches);
	}
	return holders_agree(reader->builder);
}

/* The lists come from the index alone, so they lose what the events added. */
void part_reader_end_events(struct part_reader *reader, bool ends_trace)
{
	struct builder *builder = reader->builder;
	struct model *model = builder->model;

	lookahead_flush(builder);
	if (ends_trace)
		builder_end(builder);
	reader->fed_irqs = model->irqs->len;
	for (uint32_t cpu = reader->cpu_count; cpu < model->cpu_count; cpu++) {
		g_array_set_size(model->cpus[cpu].losses, 0);
		g_array_set_size(model->cpus[cpu].lost_switches, 0);
	}
	for (size_t i = 0; i < reader->resumed->len; i++) {
		const struct list_length *it =
			&g_array_index(reader->resumed, struct list_length, i);

		g_array_set_size(it->list, it->length);
	}
	request_marks_rewind(&model->request_marks, &reader->resumed_marks);
	reader->stage = STAGE_INSIDE;
}

typedef bool timeline_visitor(struct part_reader *reader, struct steps *steps,
			      const struct extent *extent);

static bool all_timelines(struct part_reader *reader, timeline_visitor *holds)
{
	const struct model *model = reader->builder->model;

	for (enum timeline_kind timeline = 0; timeline < TIMELINES; timeline++) {
		uint32_t owners = timeline < TASK_TIMELINES ? model->task_count : model->cpu_count;

		for (uint32_t owner = 0; owner < owners; owner++)
			if (!holds(reader, timeline_steps(model, timeline, owner),
				   extent_of(reader, timeline, owner)))
				return false;
	}
	return true;
}

static bool is_up_to_date(G_GNUC_UNUSED struct part_reader *reader, struct steps *steps,
			  const struct extent *extent)
{
	return extent->dropped + steps->count == extent->total;
}

bool part_reader_check_events(struct part_reader *reader)
{
	const struct model *model = reader->builder->model;

	reader->stage = STAGE_AFTER;
	return model->task_count == reader->task_count && model->cpu_count == reader->cpu_count &&
	       model->irqs->len == reader->fed_irqs && all_timelines(reader, is_up_to_date);
}

static bool mark_missing_steps(struct part_reader *reader, struct steps *steps,
			       const struct extent *extent)
{
	steps->lacks_start = extent->dropped;
	steps->lacks_end = extent->dropped + steps->count < extent->total;
	steps->reach = reader->builder->model->reach;
	return steps->count || !extent->total;
}

bool part_reader_finish(struct part_reader *reader, struct range range)
{
	struct builder *builder = reader->builder;
	struct model *model = builder->model;

	for (struct mark_walk walk = request_marks_walk(model);
	     request_marks_have(model, MARK_LABEL) && mark_next(&walk);)
		if (walk.mark.role == MARK_LABEL && walk.mark.id > model->marks->len)
			return false;
	for (uint32_t cpu = 0; cpu < model->cpu_count; cpu++)
		ranges_unite(model->cpus[cpu].gaps);
	builder->facts->events = reader->events;
	builder->facts->lost_events = reader->lost_events;
	builder->ended = true;
	model->reach = g_memdup2(&(struct reach){ range }, sizeof(struct reach));
	return !names_dropped_values(builder->facts->names) &&
	       all_timelines(reader, mark_missing_steps);
}
