#include "finding/excerpt/excerpt.h"

#include "base/search.h"
#include "cycle/log.h"
#include "interval/request/log.h"
#include "sched/request_marks.h"
#include "sched/walk.h"

struct range excerpt_wanted(const struct selection *selection, bool tight)
{
	struct range hull = { UINT64_MAX, 0 };

	if (selection->focus != ANY_INTERVAL)
		return group_interval(selection_lead(selection), selection->focus)->range;
	if (!tight || !selection->groups->len)
		return selection->window;
	for (size_t i = 0; i < selection->groups->len; i++) {
		const struct group *group = selection_group(selection, i);

		for (size_t k = 0; k < group->intervals->len; k++) {
			hull.start_ns =
				MIN(hull.start_ns, group_interval(group, k)->range.start_ns);
			hull.end_ns = MAX(hull.end_ns, group_interval(group, k)->range.end_ns);
		}
	}
	return hull;
}

/* By task: when it read labels for a hit that has not come by `until_ns`; else UINT64_MAX. */
static uint64_t *early_labels_at(const struct model *model, uint64_t until_ns)
{
	uint64_t *read_ns = g_new(uint64_t, model->task_count);

	for (task_id task = 0; task < model->task_count; task++)
		read_ns[task] = UINT64_MAX;
	for (struct mark_walk walk = request_marks_walk(model);
	     mark_next(&walk) && walk.mark.time_ns < until_ns;)
		if (walk.mark.role == MARK_LABEL && walk.mark.early)
			read_ns[walk.mark.task] = walk.mark.time_ns;
	for (size_t i = 0, end = array_first_from(model->marks, until_ns); i < end; i++) {
		const struct mark *mark = model_mark(model, i);

		if (mark->role == MARK_POINT && mark->time_ns >= read_ns[mark->task])
			read_ns[mark->task] = UINT64_MAX;
	}
	return read_ns;
}

struct range excerpt_with_labels(const struct model *model, const struct selection *selection,
				 struct range range)
{
	g_autofree uint64_t *read_ns = early_labels_at(model, range.start_ns);
	const struct group *group;

	for (size_t i = 0; (group = selection_group(selection, i)); i++)
		for (size_t k = 0; k < group->intervals->len; k++)
			if (selection->focus == ANY_INTERVAL ||
			    (i == selection->lead && (int64_t)k == selection->focus))
				range.start_ns = MIN(
					range.start_ns,
					read_ns[interval_first_thread(group_interval(group, k))]);
	return range_clip(range, selection->window);
}

struct range excerpt_with_periods(const struct selection *selection, struct range range)
{
	const struct group *group = selection_lead(selection);
	uint64_t period_ns = group && group->periodic ? group->periodic->rhythm.period_ns : 0;

	if (!period_ns)
		return range;
	range.start_ns -= MIN(range.start_ns, PERIODS_BEFORE * period_ns);
	range.end_ns += PERIODS_AFTER * period_ns;
	return range_clip(range, selection->window);
}

/* The range that contains the time, or NULL. `ranges` are united. */
static const struct range *range_around(const GArray *ranges, uint64_t time_ns)
{
	size_t index = ranges_find(ranges, time_ns);

	if (index == ranges->len || g_array_index(ranges, struct range, index).start_ns > time_ns)
		return NULL;
	return &g_array_index(ranges, struct range, index);
}

/*
 * The break in the CPU's chain of switches at a time, or NULL. A reader detects a break only if it
 * has the records on both sides. A loss is not a break, because it has a flag.
 */
static const struct range *break_around(const struct model *model, uint32_t cpu, uint64_t time_ns)
{
	const struct range *gap = range_around(model->cpus[cpu].gaps, time_ns);

	if (!gap || range_ns(*gap) == range_ns(model->window) ||
	    range_around(model->cpus[cpu].lost_switches, time_ns))
		return NULL;
	return gap;
}

static struct range widened(const struct model *model, struct range range)
{
	for (uint64_t before_ns = UINT64_MAX; before_ns != range_ns(range);) {
		before_ns = range_ns(range);
		for (uint32_t cpu = 0; cpu < model->cpu_count; cpu++) {
			const struct range *first = break_around(model, cpu, range.start_ns - 1);
			const struct range *last = break_around(model, cpu, range.end_ns);

			if (first)
				range.start_ns = first->start_ns;
			if (last)
				range.end_ns = last->end_ns;
		}
	}
	return range;
}

static task_id holder_at(const struct model *model, uint32_t cpu, uint64_t time_ns)
{
	return ID_OF(steps_value(&model->cpus[cpu].holders, time_ns));
}

static struct task_slice slice_at(const struct model *model, task_id task, uint64_t time_ns)
{
	struct task_walk walk;

	task_walk(&walk, model, task, (struct range){ time_ns, time_ns + 1 });
	while (task_next(&walk))
		if (range_ns(walk.slice.range))
			return walk.slice;
	return (struct task_slice){ .cpu = UNKNOWN_CPU };
}

/* Such a thread may explain a queued request though it sleeps throughout. */
static bool serves_requests(const struct excerpt *excerpt, task_id task)
{
	const struct request_log *log = excerpt->selection->requests;
	const struct task *it = excerpt->model->tasks[task];

	return log && log->turns[task].count && it->born_ns <= excerpt->range.end_ns &&
	       (!it->died_ns || it->died_ns >= excerpt->range.start_ns);
}

bool excerpt_involves(const struct excerpt *excerpt, task_id task)
{
	const struct model *model = excerpt->model;
	struct task_slice first = slice_at(model, task, excerpt->range.start_ns - 1);

	return task == excerpt->selection->task || task == model->root ||
	       serves_requests(excerpt, task) || first.state == STATE_RUNNING ||
	       first.state == STATE_RUNNABLE ||
	       (first.whole.end_ns <= excerpt->range.end_ns &&
		first.whole.end_ns < model->window.end_ns) ||
	       excerpt->range.start_ns == model->window.start_ns;
}

/* A task as events would name it just before the excerpt starts. */
struct named_task {
	int32_t tid;
	name_id comm;
	int16_t prio;
	enum leaving leaving; /* the state in which the opening switches it out */
};

static struct named_task name_task(const struct excerpt *excerpt, task_id task,
				   enum leaving leaving)
{
	const struct model *model = excerpt->model;
	uint64_t time_ns = excerpt->range.start_ns - 1;

	if (task == IDLE_TASK)
		return (struct named_task){ 0, NO_NAME, DEFAULT_PRIO, LEFT_RUNNABLE };
	return (struct named_task){ task_tid(model, task, time_ns),
				    names_find(model->facts->names,
					       task_comm(model, task, time_ns)),
				    task_prio(model, task, time_ns), leaving };
}

static struct event *add_event(GArray *events, enum event_kind kind, uint64_t time_ns, uint32_t cpu,
			       int32_t tid)
{
	struct event event = { time_ns, tid, cpu, kind, CONTEXT_TASK };

	g_array_append_val(events, event);
	return &g_array_index(events, struct event, events->len - 1);
}

static void add_switch(struct excerpt *excerpt, uint32_t cpu, struct named_task *holder,
		       struct named_task next)
{
	struct event *event = add_event(excerpt->opening, EVENT_SWITCH, excerpt->range.start_ns,
					cpu, holder->tid);

	event->sw.prev_tid = holder->tid;
	event->sw.prev_comm = holder->comm;
	event->sw.prev_prio = holder->prio;
	event->sw.leaving = holder->leaving;
	event->sw.next_tid = next.tid;
	event->sw.next_comm = next.comm;
	event->sw.next_prio = next.prio;
	*holder = next;
}

/* Gives each event of a wake-up that the trace has: Perfetto reads only sched_waking. */
static void add_wakeup(struct excerpt *excerpt, uint32_t cpu, const struct named_task *holder,
		       struct named_task woken)
{
	for (enum event_kind kind = EVENT_WAKING; kind <= EVENT_WAKEUP; kind++) {
		if (!model_has(excerpt->model, kind))
			continue;

		struct event *event = add_event(excerpt->opening, kind, excerpt->range.start_ns,
						cpu, holder->tid);

		event->wake.tid = woken.tid;
		event->wake.comm = woken.comm;
		event->wake.prio = woken.prio;
		event->wake.cpu = cpu;
	}
}

/* Switches a task in for no time, so that the switch out of it can give its state. */
static void restate_task(struct excerpt *excerpt, task_id task, struct task_slice slice,
			 struct named_task *holder)
{
	static const enum leaving leavings[STATES] = { [STATE_RUNNABLE] = LEFT_RUNNABLE,
						       [STATE_SLEEPING] = LEFT_SLEEPING,
						       [STATE_BLOCKED] = LEFT_BLOCKED };
	struct named_task named = name_task(excerpt, task, leavings[slice.state]);
	bool wakes = model_has_wakeups(excerpt->model);
	bool waits = slice.state == STATE_RUNNABLE;

	/* A reader expects a wake-up before a switch-in. A woken task needs only the wake-up. */
	if (wakes)
		add_wakeup(excerpt, slice.cpu, holder, named);
	if (wakes && waits && slice.origin == WAIT_WOKEN)
		return;
	add_switch(excerpt, slice.cpu, holder, named);
	if (waits && slice.origin == WAIT_THROTTLED)
		add_switch(excerpt, slice.cpu, holder,
			   name_task(excerpt, IDLE_TASK, LEFT_RUNNABLE));
}

static void add_opening(struct excerpt *excerpt)
{
	const struct model *model = excerpt->model;
	uint64_t before_ns = excerpt->range.start_ns - 1;
	g_autofree struct named_task *holders = g_new(struct named_task, model->cpu_count);

	for (uint32_t cpu = 0; cpu < model->cpu_count; cpu++) {
		holders[cpu] = name_task(excerpt, IDLE_TASK, LEFT_RUNNABLE);
		if (holder_at(model, cpu, before_ns) != NO_TASK)
			add_event(excerpt->opening, EVENT_OTHER, excerpt->range.start_ns, cpu, 0);
	}
	for (task_id task = IDLE_TASK + 1; task < model->task_count; task++) {
		struct task_slice slice = slice_at(model, task, before_ns);

		if (slice.state != STATE_UNKNOWN && slice.state != STATE_RUNNING &&
		    holder_at(model, slice.cpu, before_ns) != NO_TASK &&
		    excerpt_involves(excerpt, task))
			restate_task(excerpt, task, slice, &holders[slice.cpu]);
	}
	for (uint32_t cpu = 0; cpu < model->cpu_count; cpu++) {
		task_id task = holder_at(model, cpu, before_ns);

		if (task != NO_TASK)
			add_switch(excerpt, cpu, &holders[cpu],
				   name_task(excerpt, task, LEFT_RUNNABLE));
	}
}

/* `like` has the time and a CPU whose holder is known. */
static void add_restating(struct excerpt *excerpt, struct event like, enum mark_role role,
			  task_id task, name_id name, struct request_id id)
{
	like.mark = (__typeof__(like.mark)){ .pid = task_tid(excerpt->model, task, like.time_ns),
					     .id = id.number,
					     .name = name,
					     .role = role,
					     .negative = id.negative };
	g_array_append_val(excerpt->opening, like);
}

/* A task that is born in the excerpt cannot be named before then, so its own lines must do. */
static void restate_pools(struct excerpt *excerpt, struct event like)
{
	const struct request_log *log = excerpt->selection->requests;

	for (size_t i = 0; i < log->pools->len; i++) {
		const struct pool *pool = &g_array_index(log->pools, struct pool, i);

		for (size_t k = 0; k < pool->workers->len; k++) {
			task_id task = g_array_index(pool->workers, task_id, k);

			if (serves_requests(excerpt, task) &&
			    excerpt->model->tasks[task]->born_ns < like.time_ns)
				add_restating(excerpt, like, MARK_WORKER, task, pool->name,
					      (struct request_id){ 0 });
		}
	}
}

static void restate_requests(struct excerpt *excerpt)
{
	const struct model *model = excerpt->model;
	const struct request_log *log = excerpt->selection->requests;
	uint64_t before_ns = excerpt->range.start_ns - 1;
	uint32_t cpu = 0;

	while (cpu < model->cpu_count && holder_at(model, cpu, before_ns) == NO_TASK)
		cpu++;
	if (!log || cpu == model->cpu_count)
		return;

	struct event like = { excerpt->range.start_ns,
			      task_tid(model, holder_at(model, cpu, before_ns), before_ns), cpu,
			      EVENT_MARK, CONTEXT_TASK };

	restate_pools(excerpt, like);
	for (task_id task = IDLE_TASK + 1; task < model->task_count; task++) {
		request_number number = steps_value(&log->turns[task], before_ns);

		if (number && serves_requests(excerpt, task))
			add_restating(excerpt, like, MARK_SERVING, task, log->names[number],
				      request_id_of(log, number));
	}
}

/* Ends each CPU with a marker, or with a loss flag if a loss continues past the end. */
static void add_closing(struct excerpt *excerpt)
{
	const struct model *model = excerpt->model;
	uint64_t end_ns = excerpt->range.end_ns;

	for (uint32_t cpu = 0; cpu < model->cpu_count; cpu++) {
		task_id task = holder_at(model, cpu, end_ns);

		if (range_around(model->cpus[cpu].lost_switches, end_ns))
			add_event(excerpt->closing, EVENT_LOST, end_ns, cpu, UNKNOWN_TID)
				->lost.switches = true;
		else if (task != NO_TASK)
			add_event(excerpt->closing, EVENT_OTHER, end_ns, cpu,
				  task_tid(model, task, end_ns));
	}
}

struct excerpt *excerpt_new(const struct model *model, const struct selection *selection,
			    struct range range)
{
	struct excerpt *excerpt = g_new(struct excerpt, 1);

	*excerpt = (struct excerpt){ model, selection, widened(model, range),
				     g_array_new(FALSE, FALSE, sizeof(struct event)),
				     g_array_new(FALSE, FALSE, sizeof(struct event)) };
	if (excerpt->range.start_ns > model->window.start_ns) {
		add_opening(excerpt);
		restate_requests(excerpt);
	}
	if (excerpt->range.end_ns < model->window.end_ns)
		add_closing(excerpt);
	return excerpt;
}

void excerpt_free(struct excerpt *excerpt)
{
	if (!excerpt)
		return;
	g_array_unref(excerpt->opening);
	g_array_unref(excerpt->closing);
	g_free(excerpt);
}
