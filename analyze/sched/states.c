/* Switches and losses: which task is on each CPU (its holder), and what state each task is in. */
#include "sched/lookahead.h"

#define HOTPLUG_SLICES 16
#define PREFETCHED_EVENTS 24

/* A wake-up of a running task ends its next sleep only if the task was on its way into that. */
#define RACING_WAKE_NS (100 * NS_PER_US)

static GArray *ranges_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct range));
}

void cpus_extend(struct builder *builder, uint32_t cpu)
{
	struct model *model = builder->model;

	if (cpu < model->cpu_count)
		return;
	model->cpus = g_renew(struct cpu, model->cpus, cpu + 1);
	builder->cpus = g_renew(struct live_cpu, builder->cpus, cpu + 1);
	for (; model->cpu_count <= cpu; model->cpu_count++) {
		model->cpus[model->cpu_count] = (struct cpu){ .gaps = ranges_new(),
							      .lost_switches = ranges_new(),
							      .losses = ranges_new() };
		builder->cpus[model->cpu_count] = (struct live_cpu){ .tid = NO_TID,
								     .left_tid = NO_TID,
								     .silences = silences_new() };
	}
	builder->cpu_count = model->cpu_count;
}

void cpus_add_traced(struct builder *builder)
{
	const GArray *traced = builder->facts->cpus;

	for (size_t i = 0; i < traced->len; i++) {
		uint32_t cpu = g_array_index(traced, uint32_t, i);

		cpus_extend(builder, cpu);
		builder->model->cpus[cpu].present = true;
	}
}

/* The hardware prefetcher cannot follow the ends of thousands of timelines. */
static inline void prefetch_next_line(const struct steps *steps)
{
	__builtin_prefetch((void *)((uintptr_t)steps->at + sizeof(struct step) * steps->count + 64),
			   1);
}

/* One CPU's parts, which are looked up once for an event. */
struct cpu_parts {
	uint32_t number;
	struct live_cpu *live;
	struct steps *holders;
};

static inline struct cpu_parts parts_of(const struct builder *builder, uint32_t cpu)
{
	return (struct cpu_parts){ cpu, &builder->cpus[cpu], &builder->model->cpus[cpu].holders };
}

G_ALWAYS_INLINE static inline void set_holder(struct cpu_parts cpu, struct live_task *task,
					      uint64_t since_ns)
{
	cpu.live->holder = task;
	cpu.live->tid = task->record_tid;
	task->has_known_start = true;
	task->waking = false;
	prefetch_next_line(cpu.holders);
	steps_add(cpu.holders, since_ns, task->id);
	prefetch_next_line(&task->task.states);
	enter_state(task, since_ns, state_of(task, STATE_RUNNING, cpu.number));
}

/* From a time on, the CPU's holder is unknown, and so is the state of the task that held it. */
static void lose_holder(struct builder *builder, uint32_t cpu, uint64_t since_ns)
{
	struct live_cpu *live = &builder->cpus[cpu];

	if (live->holder)
		enter_state(live->holder, since_ns, state_of(live->holder, STATE_UNKNOWN, cpu));
	steps_add(&builder->model->cpus[cpu].holders, since_ns, NO_TASK);
	irq_discard_open(builder, cpu);
	live->holder = NULL;
	live->tid = NO_TID;
}

/* Whether the CPU's hotplug thread ran in its last 16 slices, as it does before going offline. */
static bool was_unplugged(const struct builder *builder, uint32_t cpu)
{
	const struct steps *holders = &builder->model->cpus[cpu].holders;

	for (uint32_t back = 1; back <= MIN(holders->count, HOTPLUG_SLICES); back++) {
		const struct live_task *task =
			live_task(builder, ID_OF(holders->at[holders->count - back].value));

		if (task->id == NO_TASK)
			break;
		if (g_str_has_prefix(model_text(builder->model, task->comm), "cpuhp/"))
			return true;
	}
	return false;
}

/* The holder left the CPU with no switch in the trace. */
static void break_chain(struct builder *builder, uint32_t cpu, uint64_t time_ns)
{
	const struct live_cpu *live = &builder->cpus[cpu];
	struct chain_break position = {
		time_ns, cpu, was_unplugged(builder, cpu),
		g_str_has_prefix(model_text(builder->model, live->holder->comm), "perf")
	};

	g_array_append_val(builder->breaks, position);
	if (builder->facts->hides_losses && !position.hotplug && !position.held_by_perf)
		builder->model->hidden_loss_ns = MAX(builder->model->hidden_loss_ns,
						     time_ns - MIN(time_ns, live->last_seen_ns));
	live->holder->has_unseen_switch = true;
	lose_holder(builder, cpu, live->last_seen_ns);
}

void task_lose_state(struct builder *builder, struct live_task *task, uint64_t time_ns)
{
	union state_value now = state_now(task);

	if (now.state == STATE_RUNNING)
		break_chain(builder, now.cpu_plus_1 - 1, time_ns);
	else if (now.state != STATE_UNKNOWN)
		revise_state(task, state_of(task, STATE_UNKNOWN, now.cpu_plus_1 - 1));
}

/* An event shows a task on a CPU that no switch put there. That task becomes the holder. */
void correct_holder(struct builder *builder, const struct event *event)
{
	struct live_cpu *live = &builder->cpus[event->cpu];
	struct cpu *cpu = &builder->model->cpus[event->cpu];
	struct live_task *task = task_get(builder, event_holder(event));
	uint64_t since_ns = event->time_ns;

	if (event->kind == EVENT_SWITCH) {
		task->prio = event->sw.prev_prio;
		task_name(task, event->sw.prev_comm, event->time_ns);
	}
	task->has_unseen_switch |= live->holder != NULL;
	if (live->holder)
		break_chain(builder, event->cpu, event->time_ns);
	if (state_now(task).state == STATE_RUNNING)
		task_lose_state(builder, task, event->time_ns);

	/* If all tasks were traced, a switch would show when the CPU's first holder came. */
	if (!live->started && !builder->facts->some_tasks &&
	    (task->id == IDLE_TASK || !task->has_known_start)) {
		since_ns = builder->model->window.start_ns;
		steps_clear(&task->task.states);
	} else {
		if (event->kind == EVENT_RUNTIME && event->task.tid == event->tid)
			since_ns -= MIN(since_ns, event->task.runtime_ns);
		since_ns = MAX(since_ns, MAX(cpu->holders.last_ns, task->task.states.last_ns));
		since_ns = MAX(since_ns, builder->model->window.start_ns);
		if (task->task.states.count)
			enter_state(task, cpu->holders.last_ns,
				    state_of(task, STATE_UNKNOWN, event->cpu));
	}
	live->started = cpu->present = true;
	set_holder(parts_of(builder, event->cpu), task, since_ns);
}

G_ALWAYS_INLINE static inline void switch_out(struct builder *builder, struct cpu_parts cpu,
					      const struct event *event, struct live_task *task)
{
	static const struct {
		uint8_t state, ending;
	} outcomes[] = {
		[LEFT_RUNNABLE] = { STATE_RUNNABLE, ENDING_PREEMPTED },
		[LEFT_SLEEPING] = { STATE_SLEEPING, ENDING_SLEPT },
		[LEFT_BLOCKED] = { STATE_BLOCKED, ENDING_BLOCKED },
		[LEFT_DEAD] = { STATE_UNKNOWN, ENDING_EXITED },
		[LEFT_UNKNOWN] = { STATE_UNKNOWN, ENDING_UNSEEN },
	};
	enum leaving leaving = task->id == IDLE_TASK ? LEFT_RUNNABLE : event->sw.leaving;

	task->prio = event->sw.prev_prio;
	task_name(task, event->sw.prev_comm, event->time_ns);
	steps_replace_last(cpu.holders, TAGGED(task->id, outcomes[leaving].ending));

	union state_value value = state_of(task, outcomes[leaving].state, cpu.number);

	if (leaving == LEFT_RUNNABLE) {
		value.origin = event->sw.next_tid ? WAIT_PREEMPTED : WAIT_THROTTLED;
		if (G_UNLIKELY(task->prio < NORMAL_PRIO_FROM))
			builder->model->real_time_preempted = true;
		task->waking = false;
	} else if (G_UNLIKELY(leaving == LEFT_DEAD)) {
		value.bits = 0;
		task->task.died_ns = MAX(event->time_ns, 1);
	} else if (G_UNLIKELY(leaving == LEFT_UNKNOWN)) {
		builder->counts.unknown_states++;
	}
	enter_state(task, event->time_ns, value);
}

/* A task is switched in that was not waiting on this CPU's queue. */
G_GNUC_NO_INLINE static void switch_in_unqueued(struct builder *builder, const struct event *event,
						struct live_task *task)
{
	if (task->task.states.last_ns <= task->waking_ns + RACING_WAKE_NS)
		apply_pending_waking(task);

	union state_value now = state_now(task);

	if (now.state == STATE_RUNNING) {
		task_lose_state(builder, task, event->time_ns);
	} else if (now.state == STATE_RUNNABLE && (task->waking || !now.cpu_plus_1)) {
		move_queue(task, event->cpu); /* sched_waking names the task's previous CPU */
	} else if (now.state == STATE_RUNNABLE) {
		builder->counts.unseen_migrations++;
	} else if (state_is_asleep(now.state)) {
		builder->counts.unwoken++;
		task->roused_ns = event->time_ns;
		now.unwoken = true;
		revise_state(task, now);
	}
}

static inline bool is_queued_on(const struct live_task *task, uint32_t cpu)
{
	union state_value now = state_now(task);

	return (now.state == STATE_RUNNABLE && now.cpu_plus_1 == cpu + 1) || task->id == IDLE_TASK;
}

G_ALWAYS_INLINE static inline void switch_in(struct builder *builder, struct cpu_parts cpu,
					     const struct event *event, struct live_task *prev,
					     struct live_task *next)
{
	cpu.live->left_tid = event->sw.prev_tid;
	next->prio = event->sw.next_prio;
	task_name(next, event->sw.next_comm, event->time_ns);
	set_holder(cpu, next, event->time_ns);
	if (G_UNLIKELY(cpu.live->depth || next->softirq))
		irq_switch(builder, event, prev, next);
}

void on_switch(struct builder *builder, const struct event *event)
{
	struct cpu_parts cpu = parts_of(builder, event->cpu);
	struct live_cpu *live = cpu.live;

	if (G_UNLIKELY(event->sw.prev_tid < 0 || event->sw.next_tid < 0)) {
		if (live->holder)
			break_chain(builder, event->cpu, event->time_ns);
		if (event->sw.next_tid < 0)
			return;
		irq_discard_open(builder, event->cpu);
		live->started = builder->model->cpus[event->cpu].present = true;
		live->last_seen_ns = event->time_ns;
	}

	struct live_task *prev = live->holder;

	if (G_LIKELY(prev))
		switch_out(builder, cpu, event, prev);

	struct live_task *next = task_get(builder, event->sw.next_tid);

	if (G_UNLIKELY(!is_queued_on(next, cpu.number)))
		switch_in_unqueued(builder, event, next);
	switch_in(builder, cpu, event, prev, next);
}

/* False, with nothing done, if the switch contradicts the model. */
G_ALWAYS_INLINE static inline bool apply_switch(struct builder *builder, struct cpu_parts cpu,
						const struct event *event, struct live_task *prev)
{
	struct live_task *next = task_lookup(builder, event->sw.next_tid);

	if (G_LIKELY(next && is_queued_on(next, cpu.number) && !next->task.died_ns)) {
		cpu.live->last_seen_ns = event->time_ns;
		switch_out(builder, cpu, event, prev);
		switch_in(builder, cpu, event, prev, next);
	} else if (still_running_on(builder, event) == UNKNOWN_CPU) {
		cpu.live->last_seen_ns = event->time_ns;
		on_switch(builder, event);
	} else {
		return false;
	}
	return true;
}

const struct event *apply_usual(struct builder *builder, const struct event *event,
				const struct event *end)
{
	const uint32_t usual =
		builder->model->seen &
		(EVENT_BIT(EVENT_SWITCH) | EVENT_BIT(EVENT_WAKING) | EVENT_BIT(EVENT_WAKEUP));

	for (; event < end && usual >> event->kind & 1 && event->cpu < builder->cpu_count;
	     event++) {
		struct cpu_parts cpu = parts_of(builder, event->cpu);
		struct live_task *holder = cpu.live->holder;

		/* Another CPU may have written the events. */
		__builtin_prefetch((void *)((uintptr_t)event + PREFETCHED_EVENTS * sizeof(*event)));
		if (G_UNLIKELY(event_holder(event) != cpu.live->tid || cpu.live->tid < 0 ||
			       event->time_ns - cpu.live->last_seen_ns > SILENCE_NS))
			break;
		if (event->kind != EVENT_SWITCH) {
			cpu.live->last_seen_ns = event->time_ns;
			on_wake(builder, event);
		} else if (!apply_switch(builder, cpu, event, holder)) {
			break;
		}
		if (builder->listened_kinds >> event->kind & 1)
			builder_tell_listeners(builder, event, holder->id);
	}
	return event;
}

struct range loss_add(struct builder *builder, const struct event *event)
{
	struct model *model = builder->model;
	struct cpu *cpu = &model->cpus[event->cpu];
	struct range loss = { CLAMP(event->lost.since_ns, model->window.start_ns, event->time_ns),
			      event->time_ns };

	model->has_losses = cpu->present = true;
	g_array_append_val(cpu->losses, loss);
	return loss;
}

void on_lost(struct builder *builder, const struct event *event)
{
	struct model *model = builder->model;
	struct cpu *cpu = &model->cpus[event->cpu];
	struct range loss = loss_add(builder, event);

	builder->counts.losses++;
	irq_discard_open(builder, event->cpu);
	if (!event->lost.switches)
		return;

	/* Records from another buffer may have added holders inside the loss. */
	steps_cut(&cpu->holders, loss.start_ns + 1);
	lose_holder(builder, event->cpu, loss.start_ns);
	builder->cpus[event->cpu].started = true;
	if (range_ns(loss)) {
		g_array_append_val(cpu->lost_switches, loss);
		g_array_append_val(model->lost_switches, loss);
	}
}
