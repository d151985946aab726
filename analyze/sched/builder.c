/* Passes each event to the handler for its kind, and then to the listeners. */
#include "base/bounds.h"
#include "base/prefault.h"
#include "sched/event_mark.h"
#include "sched/lookahead.h"
#include "sched/request_marks.h"
#include "trace/observation.h"

static void add_mark(struct builder *builder, const struct event *event, task_id task)
{
	struct model *model = builder->model;

	if (event->mark.role != MARK_START) {
		struct mark mark = mark_of_event(event, task);

		mark.index = model->marks->len;
		if (mark.role == MARK_LABEL)
			mark.id = model->marks->len;
		if (is_request_or_label(mark.role)) {
			request_marks_add(&model->request_marks, &mark);
		} else {
			g_array_append_val(model->marks, mark);
			array_prefault(model->marks);
		}
	} else if (model->root == NO_TASK) {
		model->root = builder->main_task = task;
		model->life.start_ns = event->time_ns;
	}
}

static void on_mark(struct builder *builder, const struct event *event)
{
	const struct live_task *task = builder->cpus[event->cpu].holder;

	if (G_UNLIKELY(event->mark.role >= MARK_WORKER))
		task = task_get(builder, event->mark.pid);
	else if (G_UNLIKELY(event->mark.unplaced))
		task = event->tid > 0 ? task_get(builder, event->tid) : NULL;
	if (task && task->id != IDLE_TASK && event->tid != UNKNOWN_TID)
		add_mark(builder, event, task->id);
}

static void on_activity(struct builder *builder, const struct event *event)
{
	struct live_task *task = builder->cpus[event->cpu].holder;

	if (!task)
		return;
	if (event->kind == EVENT_FAULT)
		steps_add(&task->task.faults, event->time_ns, 0);
	else
		steps_add(&task->task.work, event->time_ns,
			  event->kind == EVENT_WORK_START ? event->work.function : NO_NAME);
}

static void (*const handlers[EVENT_KINDS])(struct builder *, const struct event *) = {
	[EVENT_LOST] = on_lost,		  [EVENT_SWITCH] = on_switch,
	[EVENT_WAKING] = on_wake,	  [EVENT_WAKEUP] = on_wake,
	[EVENT_WAKEUP_NEW] = on_wake,	  [EVENT_MIGRATE] = on_migrate,
	[EVENT_FORK] = on_fork,		  [EVENT_EXEC] = on_exec,
	[EVENT_EXIT] = on_named,	  [EVENT_RENAME] = on_named,
	[EVENT_MARK] = on_mark,		  [EVENT_IRQ_ENTER] = on_irq_enter,
	[EVENT_IRQ_EXIT] = on_irq_exit,	  [EVENT_FAULT] = on_activity,
	[EVENT_WORK_START] = on_activity, [EVENT_WORK_END] = on_activity,
};

void builder_tell_listeners(struct builder *builder, const struct event *event, task_id task)
{
	for (size_t i = 0; i < builder->listeners->len; i++) {
		struct listener *it = &g_array_index(builder->listeners, struct listener, i);

		if (it->kinds & EVENT_BIT(event->kind))
			it->on_event(it->context, event, task);
		if (event->kind == EVENT_EXTRA && it->more_kinds)
			builder->listened_kinds |= it->kinds |= it->more_kinds(it->context);
	}
}

static void call_listeners(struct builder *builder, const struct event *event, task_id task)
{
	/* After a switch, the task of an extra event's record is no longer the CPU's holder. */
	if (event->kind == EVENT_EXTRA) {
		const struct live_task *writer = task_lookup(builder, event->tid);

		task = writer ? writer->id : NO_TASK;
	}
	builder_tell_listeners(builder, event, task);
}

G_ALWAYS_INLINE static inline void apply(struct builder *builder, const struct event *event)
{
	struct live_cpu *live = &builder->cpus[event->cpu];
	const struct live_task *holder = NULL;

	if (G_LIKELY(names_holder(builder, event))) {
		if (G_UNLIKELY(event_holder(event) != live->tid))
			correct_holder(builder, event);
		if (G_UNLIKELY(event->time_ns - live->last_seen_ns > SILENCE_NS))
			silence_note(builder, event->cpu, event->time_ns);
		live->last_seen_ns = event->time_ns;
		holder = live->holder;
	}
	builder->model->seen |= EVENT_BIT(event->kind);
	if (handlers[event->kind])
		handlers[event->kind](builder, event);
	if (G_UNLIKELY(builder->listened_kinds & EVENT_BIT(event->kind)))
		call_listeners(builder, event, holder ? holder->id : NO_TASK);
}

void builder_apply(struct builder *builder, const struct event *event)
{
	apply(builder, event);
}

/* Returns how many events it applied. */
static size_t apply_until_contradiction(struct builder *builder, const struct event *events,
					size_t count)
{
	const struct event *event = events, *end = events + count;

	for (; (event = apply_usual(builder, event, end)) < end; event++) {
		if (G_UNLIKELY(event->cpu >= builder->cpu_count))
			cpus_extend(builder, event->cpu);
		if (G_UNLIKELY(contradicts(builder, event)))
			break;
		apply(builder, event);
	}
	return event - events;
}

/* An unprivileged recording's marks do not say which CPU they were on, or that nothing else ran. */
static void apply_marks_only(struct builder *builder, const struct event *event)
{
	cpus_extend(builder, event->cpu);
	builder->model->cpus[event->cpu].present = true;
	builder->model->seen |= EVENT_BIT(event->kind);
	if (event->kind == EVENT_LOST) {
		loss_add(builder, event);
	} else if (event->tid > 0) {
		task_id task = task_get(builder, event->tid)->id;

		if (event->kind == EVENT_MARK)
			add_mark(builder, event, task);
	}
}

static bool check_limits(const struct builder *builder, GError **error)
{
	if (builder->over_limit)
		return fail(error, "the trace has more than %d tasks, which is the limit",
			    LIMIT_TASKS);
	if (builder->fed > LIMIT_EVENTS)
		return fail(error, "the trace has more than %llu events, which is the limit",
			    LIMIT_EVENTS);
	if (names_overflowed(builder->facts->names))
		return fail(error, "the trace has more than %d different names, which is the limit",
			    LIMIT_NAMES);
	return true;
}

bool builder_feed(void *context, const struct event *events, size_t count, GError **error)
{
	struct builder *builder = context;
	struct model *model = builder->model;
	size_t done = 0;

	if (!count)
		return true;
	if (!model->seen && !builder->held->len) {
		model->window.start_ns = events[0].time_ns;
		model->marks_only =
			attachments_find(builder->facts->attachments, OBSERVATION_ATTACHMENT);
	}
	model->window.end_ns = events[count - 1].time_ns;
	builder->fed += count;
	if (model->marks_only)
		for (; done < count; done++)
			apply_marks_only(builder, &events[done]);
	else if (!builder->held->len)
		done = apply_until_contradiction(builder, events, count);

	if (done < count)
		lookahead_hold(builder, events + done, count - done);
	return check_limits(builder, error);
}

/* Nothing is known after the last event, so every timeline ends there. */
void builder_end(struct builder *builder)
{
	struct model *model = builder->model;

	cpus_add_traced(builder);
	for (uint32_t cpu = 0; cpu < model->cpu_count; cpu++) {
		irq_discard_open(builder, cpu);
		steps_add(&model->cpus[cpu].holders, model->window.end_ns, NO_TASK);
	}
	for (task_id id = IDLE_TASK + 1; id < model->task_count; id++)
		if (steps_last(&model->tasks[id]->states))
			steps_add(&model->tasks[id]->states, model->window.end_ns, 0);
	if (builder->main_task != NO_TASK) {
		uint64_t died_ns = model->tasks[builder->main_task]->died_ns;

		model->life.end_ns = died_ns ? died_ns : model->window.end_ns;
	}
	builder->ended = true;
}

struct model *builder_finish(struct builder *builder, GError **error)
{
	if (!builder->ended) {
		lookahead_flush(builder);
		silences_finish(builder);
		some_cpus_finish(builder);
		restated_finish(builder);
		builder_end(builder);
	}
	builder_seal(builder, UINT64_MAX);
	identity_finish(builder);
	anomalies_report(builder);
	builder->model->has_losses |= builder->facts->notes->probe_gaps->len > 0;
	if (builder->facts->notes->some_faults)
		builder->model->seen &= ~EVENT_BIT(EVENT_FAULT);
	if (builder->facts->notes->some_requests)
		builder->model->seen &=
			~(EVENT_BIT(EVENT_BLOCK_QUEUE) | EVENT_BIT(EVENT_BLOCK_DONE));
	return check_limits(builder, error) ? g_steal_pointer(&builder->model) : NULL;
}

struct builder *builder_new(struct facts *facts)
{
	struct builder *builder = g_new0(struct builder, 1);
	struct model *model = g_new0(struct model, 1);

	model->facts = facts;
	model->irqs = g_array_new(FALSE, TRUE, sizeof(struct irq));
	model->marks = g_array_new(FALSE, FALSE, sizeof(struct mark));
	model->lost_switches = g_array_new(FALSE, FALSE, sizeof(struct range));
	g_array_set_size(model->irqs, 1);

	builder->model = model;
	builder->facts = facts;
	builder->by_tid = g_new0(task_id, TID_TABLE_SIZE);
	builder->by_large_tid = g_hash_table_new(NULL, NULL);
	builder->irq_ids = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	builder->listeners = g_array_new(FALSE, FALSE, sizeof(struct listener));
	builder->held = g_array_new(FALSE, FALSE, sizeof(struct event));
	builder->breaks = g_array_new(FALSE, FALSE, sizeof(struct chain_break));
	task_add(builder, UNKNOWN_TID); /* NO_TASK */
	task_add(builder, 0);		/* IDLE_TASK */
	return builder;
}

void builder_free(struct builder *builder)
{
	if (!builder)
		return;
	model_free(builder->model);
	for (uint32_t cpu = 0; cpu < builder->cpu_count; cpu++)
		g_array_unref(builder->cpus[cpu].silences);
	g_free(builder->cpus);
	g_free(builder->by_tid);
	g_hash_table_unref(builder->by_large_tid);
	g_hash_table_unref(builder->irq_ids);
	g_array_unref(builder->listeners);
	g_array_unref(builder->held);
	g_queue_clear_full(&builder->held_execs, g_free);
	g_array_unref(builder->breaks);
	g_free(builder);
}

void builder_listen(struct builder *builder, struct listener listener)
{
	g_array_append_val(builder->listeners, listener);
	builder->listened_kinds |= listener.kinds;
}
