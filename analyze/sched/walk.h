/*
 * Reading the timelines. A walk gives the slices of a range in order, clipped to it, and they add
 * up to it exactly. A slice may be empty where the trace's clock is coarse.
 *
 *	for (cpu_walk(&walk, model, cpu, range); cpu_next(&walk);)
 *		use(walk.slice);
 */
#pragma once

#include "sched/model.h"

enum state {
	STATE_UNKNOWN, /* the trace cannot say; also before a task's birth and after its death */
	STATE_RUNNING, /* on a CPU, interrupts included */
	STATE_RUNNABLE,
	STATE_SLEEPING,
	STATE_BLOCKED,
	STATES
};

static inline bool state_is_asleep(enum state state)
{
	return state == STATE_SLEEPING || state == STATE_BLOCKED;
}

/* As the JSON and --fail-if spell it. */
const char *state_name(enum state state);

/* How a wait for a CPU began. */
enum wait_origin {
	WAIT_WOKEN,
	WAIT_PREEMPTED,
	WAIT_THROTTLED, /* switched out as runnable, to idle */
};

/* Why a task left its CPU. */
enum ending {
	ENDING_UNSEEN, /* the trace ends first, or the switch is missing */
	ENDING_PREEMPTED,
	ENDING_SLEPT,
	ENDING_BLOCKED,
	ENDING_EXITED,
};

/* A value of a task's `states`. Zero means that nothing is known. */
union state_value {
	uint32_t bits;
	struct {
		uint32_t state : 3;
		uint32_t cpu_plus_1 : 13;
		uint32_t prio_plus_2 : 8;
		uint32_t origin : 2;
		uint32_t continued : 1;
		uint32_t unwoken : 1; /* a sleep that ends with no wake-up in the trace */
	};
};

enum waker_kind {
	WAKER_UNKNOWN,
	WAKER_TASK,
	WAKER_IRQ,
	WAKER_TASK_OR_IRQ
};

/*
 * A 24-bit id with an 8-bit tag. The tag is an enum ending in a CPU's holders, `entered` in its
 * irqs, and an enum waker_kind in a task's wakers.
 */
#define TAGGED(id, tag) ((uint32_t)(id) | (uint32_t)(tag) << 24)
#define ID_OF(value) ((value)&0xffffff)
#define TAG_OF(value) ((value) >> 24)

#define CURSOR_TASKS 1024
#define CURSOR_CPUS 128

/* The stretch between two gaps of a CPU in which a task's step was last found. */
struct gap_free {
	struct range range;
	uint32_t cpu_plus_1;
};

/* A range in which a CPU had no interrupt. Most slices lie in the last one found. */
struct quiet {
	struct range range;
	int cpu;
};

static inline bool quiet_covers(const struct quiet *quiet, int cpu, struct range range)
{
	return quiet->cpu == cpu && range.start_ns >= quiet->range.start_ns &&
	       range.end_ns <= quiet->range.end_ns;
}

/*
 * Search hints for a loop that asks many questions in about time order. Each thread has its own:
 *
 *	struct query_cursor cursor = { model };
 *
 * Its size is fixed, at 24 KB. Tasks or CPUs that share a slot only search for longer.
 */
struct query_cursor {
	const struct model *model;
	struct step_hint states[CURSOR_TASKS], wakers[CURSOR_TASKS];
	struct step_hint holders[CURSOR_CPUS], irqs[CURSOR_CPUS];
	struct gap_free gap_free[CURSOR_CPUS];
	struct quiet quiet[CURSOR_CPUS];
};

static inline struct quiet *cursor_quiet(struct query_cursor *cursor, int cpu)
{
	return &cursor->quiet[(unsigned int)cpu % CURSOR_CPUS];
}

struct cpu_slice {
	struct range range, whole; /* clipped to the walk, and not clipped */
	task_id task;		   /* NO_TASK where it is unknown */
	enum ending ending;	   /* at whole.end_ns */
};

struct cpu_walk {
	struct cpu_slice slice;
	struct step_walk steps;
};

WALK_INLINE void cpu_walk(struct cpu_walk *walk, const struct model *model, uint32_t cpu,
			  struct range range)
{
	steps_walk(&walk->steps, &model->cpus[cpu].holders, range);
}

WALK_INLINE void cursor_cpu_walk(struct cpu_walk *walk, struct query_cursor *cursor, uint32_t cpu,
				 struct range range)
{
	steps_walk_hinted(&walk->steps, &cursor->model->cpus[cpu].holders,
			  &cursor->holders[cpu % CURSOR_CPUS], range);
}

WALK_INLINE bool cpu_next(struct cpu_walk *walk)
{
	const struct step_walk *steps = &walk->steps;

	if (!steps_next(&walk->steps))
		return false;
	walk->slice.range = steps->range;
	walk->slice.whole = steps->whole;
	walk->slice.task = ID_OF(steps->value);
	walk->slice.ending = TAG_OF(steps->value);
	return true;
}

struct irq_slice {
	struct range range;
	irq_id irq;   /* the innermost handler; NO_IRQ between interrupts */
	bool entered; /* the handler starts here rather than resumes */
};

struct irq_walk {
	struct irq_slice slice;
	struct step_walk steps;
};

WALK_INLINE void irq_walk(struct irq_walk *walk, const struct model *model, uint32_t cpu,
			  struct range range)
{
	steps_walk(&walk->steps, &model->cpus[cpu].irqs, range);
}

WALK_INLINE void cursor_irq_walk(struct irq_walk *walk, struct query_cursor *cursor, uint32_t cpu,
				 struct range range)
{
	steps_walk_hinted(&walk->steps, &cursor->model->cpus[cpu].irqs,
			  &cursor->irqs[cpu % CURSOR_CPUS], range);
}

WALK_INLINE bool irq_next(struct irq_walk *walk)
{
	const struct step_walk *steps = &walk->steps;

	if (!steps_next(&walk->steps))
		return false;
	walk->slice = (struct irq_slice){ steps->range, ID_OF(steps->value),
					  TAG_OF(steps->value) &&
						  steps->range.start_ns == steps->whole.start_ns };
	return true;
}

/* The range without an interrupt that holds a time; it is empty if a handler runs then. */
struct quiet quiet_at(struct query_cursor *cursor, int cpu, uint64_t time_ns);

/* Whether a CPU had no interrupt in a range, for a loop that asks in about time order. */
WALK_INLINE bool cursor_is_quiet(struct query_cursor *cursor, int cpu, struct range range)
{
	struct quiet *quiet = cursor_quiet(cursor, cpu);

	if (G_UNLIKELY(!quiet_covers(quiet, cpu, range)))
		*quiet = quiet_at(cursor, cpu, range.start_ns);
	return quiet_covers(quiet, cpu, range);
}

struct task_slice {
	struct range range, whole; /* clipped to the walk, and not clipped */
	enum state state;
	int cpu;  /* where it runs, queues or last ran; known when running or runnable */
	int prio; /* may be UNKNOWN_PRIO */

	bool unwoken; /* a sleep with no wake-up in the trace, so it lasts to the switch-in */

	/* Only for a runnable slice, throughout which the CPU's holder is known. */
	enum wait_origin origin;
	bool continued; /* the wait began in the slice before, as on another CPU's queue */
};

/* Whether a runnable slice starts with the task's preemption. */
static inline bool slice_was_preempted(const struct task_slice *slice)
{
	return slice->origin == WAIT_PREEMPTED && !slice->continued;
}

struct task_walk {
	struct task_slice slice;
	struct step_walk steps;
	const struct model *model;
	struct gap_free *gap_free; /* the cursor's, or NULL */
	uint64_t done_ns;
};

/* NO_TASK and IDLE_TASK are unknown throughout. */
WALK_INLINE void task_walk(struct task_walk *walk, const struct model *model, task_id task,
			   struct range range)
{
	steps_walk(&walk->steps, &model->tasks[task]->states, range);
	walk->model = model;
	walk->gap_free = NULL;
	walk->done_ns = range.start_ns;
}

WALK_INLINE void cursor_task_walk(struct task_walk *walk, struct query_cursor *cursor, task_id task,
				  struct range range)
{
	steps_walk_hinted(&walk->steps, &cursor->model->tasks[task]->states,
			  &cursor->states[task % CURSOR_TASKS], range);
	walk->model = cursor->model;
	walk->gap_free = cursor->gap_free;
	walk->done_ns = range.start_ns;
}

static inline int state_prio(union state_value value)
{
	return value.prio_plus_2 ? value.prio_plus_2 - 2 : UNKNOWN_PRIO;
}

/* The stretch from the last gap that ends by a time to the next gap. */
struct range cpu_between_gaps(const struct cpu *cpu, uint64_t time_ns);

/*
 * For task_next(): the first stretch that ends after `from_ns` in which a step's state is unknown,
 * because events are missing. Updates `hints`, which may be NULL.
 */
struct range task_next_gap(const struct model *model, struct gap_free *hints,
			   union state_value value, struct range whole, uint64_t from_ns);

/* Whether a step lies in the stretch without a gap that was last found on its CPU. */
static inline bool is_known_gap_free(const struct gap_free *hints, union state_value value,
				     struct range whole)
{
	if (!hints || value.unwoken)
		return false;

	const struct gap_free *hint = &hints[value.cpu_plus_1 % CURSOR_CPUS];

	return hint->cpu_plus_1 == value.cpu_plus_1 && whole.start_ns >= hint->range.start_ns &&
	       whole.end_ns <= hint->range.end_ns;
}

WALK_INLINE bool task_next(struct task_walk *walk)
{
	const struct step_walk *steps = &walk->steps;
	struct task_slice *slice = &walk->slice;
	uint64_t from_ns = walk->done_ns;

	if (G_LIKELY(from_ns == steps->range.end_ns) && !steps_next(&walk->steps))
		return false;

	union state_value value = { steps->value };

	*slice = (struct task_slice){ .range = { from_ns, steps->range.end_ns },
				      .whole = steps->whole,
				      .state = value.state,
				      .cpu = (int)value.cpu_plus_1 - 1,
				      .prio = state_prio(value),
				      .unwoken = value.unwoken,
				      .origin = value.origin,
				      .continued = value.continued };
	if (G_UNLIKELY(!is_known_gap_free(walk->gap_free, value, steps->whole))) {
		/*
		 * Split the slice at the next gap in the events. Inside the gap, the state is
		 * unknown.
		 */
		struct range gap =
			task_next_gap(walk->model, walk->gap_free, value, steps->whole, from_ns);

		if (from_ns > steps->range.start_ns) {
			slice->whole.start_ns = from_ns;
			slice->continued = true;
		}
		if (gap.start_ns <= from_ns) {
			slice->state = STATE_UNKNOWN;
			slice->unwoken = false;
			slice->whole = range_clip(steps->whole, gap);
		} else {
			slice->whole.end_ns = MIN(slice->whole.end_ns, gap.start_ns);
		}
		slice->range.end_ns = MIN(slice->whole.end_ns, steps->range.end_ns);
	}
	walk->done_ns = slice->range.end_ns;
	return true;
}

/* Who ended a sleep: a task, an interrupt (`irq` may still be NO_IRQ), or neither is known. */
struct waker {
	task_id task;
	bool interrupt;
	irq_id irq;
};

static inline struct waker waker_from_value(const struct model *model, uint32_t value)
{
	if (TAG_OF(value) == WAKER_IRQ)
		return (struct waker){ .interrupt = true, .irq = ID_OF(value) };
	if (TAG_OF(value) == WAKER_TASK ||
	    (TAG_OF(value) == WAKER_TASK_OR_IRQ && model->timer_irqs))
		return (struct waker){ .task = ID_OF(value) };
	return (struct waker){ 0 };
}

/* `end_ns` is the sleep's whole.end_ns. */
static inline struct waker task_waker(const struct model *model, task_id task, uint64_t end_ns)
{
	return waker_from_value(model,
				steps_value_set_at(&model->tasks[task]->wakers, &NO_HINT, end_ns));
}

static inline struct waker cursor_waker(struct query_cursor *cursor, task_id task, uint64_t end_ns)
{
	return waker_from_value(cursor->model,
				steps_value_set_at(&cursor->model->tasks[task]->wakers,
						   &cursor->wakers[task % CURSOR_TASKS], end_ns));
}

/* UNKNOWN_PRIO if the trace does not say. */
int task_prio(const struct model *model, task_id task, uint64_t time_ns);
int cursor_prio(struct query_cursor *cursor, task_id task, uint64_t time_ns);

/* Whether the range lost events where the task last ran or queued; for NO_TASK, anywhere. */
bool task_touched_by_loss(const struct model *model, task_id task, struct range range);
