/* Private to the builder: the state of each task and CPU as of the latest event. */
#pragma once

#include "sched/builder.h"
#include "sched/walk.h"

#define NO_TID (-2)
#define TID_TABLE_SIZE (1 << 22) /* the kernel's PID_MAX_LIMIT */
#define IRQ_NESTING 8
#define SKEW_NS NS_PER_MS	    /* the most by which two CPUs' clocks are taken to disagree */
#define SILENCE_NS (10 * NS_PER_MS) /* the longest timer tick, at HZ=100 */

/* A task while the model is being built. The model's pointers are to the first member. */
struct live_task {
	struct task task;
	task_id id;
	name_id comm;
	int32_t record_tid; /* the tid that its records carry now */
	int16_t prio;
	bool has_known_start;	/* was seen on a CPU or forked, so cannot be backdated */
	bool has_unseen_switch; /* came to a CPU, or left one, with no switch in the trace */
	bool is_thread, is_process;
	bool waking;	     /* has had sched_waking and not yet sched_wakeup */
	uint16_t waking_cpu; /* the CPU that recorded the sched_waking */
	irq_id softirq;	     /* the handler that it was preempted in, as PREEMPT_RT allows */
	uint64_t waking_ns;  /* the time of its latest wake-up event */
	uint64_t
		roused_ns; /* when its last sleep ended, if that was without a sched_waking; or 0 */
};

struct live_cpu {
	struct live_task *holder; /* NULL if not known */
	int32_t tid;		  /* the holder's, or NO_TID */
	uint64_t last_seen_ns;	  /* the time of the holder's latest record */
	int32_t left_tid;	  /* the tid that was switched out last */
	bool started;		  /* has had a record or a loss */
	GArray *silences;	  /* see filtered.c */

	/* The handlers that have started and not yet returned, outermost first. */
	struct {
		irq_id irq;
		uint32_t first_step;
	} open[IRQ_NESTING];
	unsigned int depth;
};

/* A place where a switch is missing. A loss that is announced later may explain it. */
struct chain_break {
	uint64_t time_ns;
	uint32_t cpu;
	bool hotplug;
	bool held_by_perf;
};

struct builder {
	struct model *model;
	struct facts *facts;
	struct live_cpu *cpus;
	uint32_t cpu_count; /* as in the model, which builder_finish() gives away */
	uint32_t task_capacity;
	task_id *by_tid;	  /* TID_TABLE_SIZE entries, mostly in untouched pages */
	GHashTable *by_large_tid; /* tids outside that table */
	GHashTable *irq_ids;
	task_id main_task;  /* whose exit ends the command: the root, or a thread that exec'ed */
	bool softirqs_exit; /* the trace has softirq_exit events */
	uint64_t fed;	    /* events */
	bool over_limit;
	bool ended; /* the last event has been applied */

	GArray *listeners;
	uint32_t listened_kinds;

	GArray *held; /* struct event, from `held_from` on; see lookahead.h */
	size_t held_from;
	GQueue held_execs; /* copies of the held execs from a secondary thread */

	GArray *breaks; /* struct chain_break */
	struct {
		uint64_t losses, reused_tids, thread_execs, unwoken, unseen_migrations;
		uint64_t skews, unsure_wakers, unknown_states, silences;
	} counts;
};

static inline struct live_task *live_task(const struct builder *builder, task_id id)
{
	return (struct live_task *)builder->model->tasks[id];
}

static inline union state_value state_now(const struct live_task *task)
{
	return (union state_value){ steps_last(&task->task.states) };
}

static inline union state_value state_of(const struct live_task *task, enum state state, int cpu)
{
	bool prio_known = task->prio >= -1 && task->prio < UNKNOWN_PRIO - 2;

	return (union state_value){ .state = state,
				    .cpu_plus_1 = cpu + 1,
				    .prio_plus_2 = prio_known ? task->prio + 2 : 0 };
}

static inline void enter_state(struct live_task *task, uint64_t time_ns, union state_value value)
{
	if (task->id != IDLE_TASK)
		steps_add(&task->task.states, time_ns, value.bits);
}

static inline void revise_state(struct live_task *task, union state_value value)
{
	steps_replace_last(&task->task.states, value.bits);
}

/* If a wake-up had begun as the task left its CPU, its sleep was really a wait for a CPU. */
static inline void apply_pending_waking(struct live_task *task)
{
	union state_value now = state_now(task);

	if (task->waking && state_is_asleep(now.state))
		revise_state(task, state_of(task, STATE_RUNNABLE, now.cpu_plus_1 - 1));
}

static inline void move_queue(struct live_task *task, int cpu)
{
	union state_value now = state_now(task);

	now.cpu_plus_1 = cpu + 1;
	revise_state(task, now);
}

/* The tid that was on the CPU when an event was recorded. */
static inline int32_t event_holder(const struct event *event)
{
	return event->kind == EVENT_SWITCH ? event->sw.prev_tid : event->tid;
}

/* builder.c: applies one event without looking for contradictions. */

void builder_apply(struct builder *builder, const struct event *event);

/* For sched/index/: gives an event to the listeners alone; and ends the timelines. */
void builder_tell_listeners(struct builder *builder, const struct event *event, task_id task);
void builder_end(struct builder *builder);

/* identity.c: which task a tid means, and its names. */

__attribute__((cold)) struct live_task *task_add(struct builder *builder, int32_t tid);
__attribute__((cold)) struct live_task *task_with_large_tid(const struct builder *builder,
							    int32_t tid);

/* The latest task with a tid, perhaps dead; NULL if none. */
static inline struct live_task *task_lookup(const struct builder *builder, int32_t tid)
{
	if (G_UNLIKELY((uint32_t)tid >= TID_TABLE_SIZE))
		return task_with_large_tid(builder, tid);
	return builder->by_tid[tid] ? live_task(builder, builder->by_tid[tid]) : NULL;
}

/* The living task with a tid, which is added if there is none. */
static inline struct live_task *task_get(struct builder *builder, int32_t tid)
{
	struct live_task *task = task_lookup(builder, tid);

	return G_LIKELY(task && !task->task.died_ns) ? task : task_add(builder, tid);
}

void task_rename(struct live_task *task, name_id comm, uint64_t time_ns);

static inline void task_name(struct live_task *task, name_id comm, uint64_t time_ns)
{
	if (G_UNLIKELY(comm != task->comm) && task->id != IDLE_TASK)
		task_rename(task, comm, time_ns);
}

void identity_swap_tids(struct builder *builder, const struct event *exec, uint64_t time_ns);
void on_fork(struct builder *builder, const struct event *event);
void on_exec(struct builder *builder, const struct event *event);
void on_named(struct builder *builder, const struct event *event);
void identity_finish(struct builder *builder);

/* states.c: which task is on each CPU, and what state each task is in. */

void cpus_extend(struct builder *builder, uint32_t cpu);
void cpus_add_traced(struct builder *builder);
void correct_holder(struct builder *builder, const struct event *event);
void task_lose_state(struct builder *builder, struct live_task *task, uint64_t time_ns);
void on_switch(struct builder *builder, const struct event *event);
void on_lost(struct builder *builder, const struct event *event);

/*
 * builder_apply() for as long as the events are switches and wake-ups that agree with the model, as
 * nearly all are. Returns the first other event, or `end`.
 */
const struct event *apply_usual(struct builder *builder, const struct event *event,
				const struct event *end);

/* Lists the time that an EVENT_LOST covers in its CPU's losses, and returns it. */
struct range loss_add(struct builder *builder, const struct event *event);

/* wakeups.c: when a task became runnable, and where it queues. */

void on_wake(struct builder *builder, const struct event *event);
void on_migrate(struct builder *builder, const struct event *event);

/* irq.c: nested handlers. */

void on_irq_enter(struct builder *builder, const struct event *event);
void on_irq_exit(struct builder *builder, const struct event *event);
void irq_switch(struct builder *builder, const struct event *event, struct live_task *prev,
		struct live_task *next);
void irq_discard_open(struct builder *builder, uint32_t cpu);

/* Makes later events of one of the model's interrupts find it. */
void irq_register(struct builder *builder, irq_id irq);

/* Who made a wake-up, as a value for the woken task's `wakers`. */
uint32_t irq_waker(struct builder *builder, const struct event *event);

/* filtered.c: long silences in a capture of chosen pids. */

GArray *silences_new(void);
void silence_note(struct builder *builder, uint32_t cpu, uint64_t end_ns);

/* The start of the first silence that silences_finish() may make unknown; UINT64_MAX if none. */
uint64_t silences_first_ns(const struct builder *builder);
void silences_finish(struct builder *builder);

/* Whether silences_finish() would do anything, for CPUs with at least so many slices. */
bool silences_may_be_unknown(const struct builder *builder, uint64_t slices);

/* some_cpus.c: makes the time unknown in which a task may have been on an untraced CPU. */

void some_cpus_finish(struct builder *builder);

void restated_finish(struct builder *builder);

/* anomalies.c: the warnings. */

void anomalies_report(const struct builder *builder);
