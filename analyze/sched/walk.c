/*
 * A loss is announced only when it ends, by when other CPUs have moved the tasks on. So a task's
 * steps say what the events said, and the walk takes away what its CPU cannot vouch for.
 */
#include "sched/walk.h"

static const struct range never = { UINT64_MAX, UINT64_MAX };

/* The first of the united ranges that ends after a time. */
static struct range next_range(const GArray *ranges, uint64_t time_ns)
{
	size_t index = ranges->len ? ranges_find(ranges, time_ns) : 0;

	return index < ranges->len ? g_array_index(ranges, struct range, index) : never;
}

static bool misses_wakeup(const struct model *model, union state_value value)
{
	return value.unwoken && model_has_wakeups(model);
}

static inline bool is_calm(struct cpu *cpu, struct range range)
{
	if (G_LIKELY(range.start_ns >= cpu->calm.start_ns && range.end_ns <= cpu->calm.end_ns))
		return true;
	cpu->calm =
		(struct range){ range.start_ns, next_range(cpu->gaps, range.start_ns).start_ns };
	return range.end_ns <= cpu->calm.end_ns;
}

/* The next stretch of a step, ending after `from_ns`, for which the trace cannot vouch. */
static inline struct range next_doubt(const struct model *model, union state_value value,
				      struct range whole, uint64_t from_ns)
{
	if (value.state == STATE_UNKNOWN)
		return never;
	if (!value.cpu_plus_1)
		return ALL_TIME;

	const struct cpu *cpu = &model->cpus[value.cpu_plus_1 - 1];
	if (value.state == STATE_RUNNING)
		return next_range(cpu->gaps, from_ns);

	/* During a loss it may have run and changed state: only its next event settles that. */
	uint64_t unsettled_ns = next_range(cpu->blind, whole.start_ns).start_ns;

	if (misses_wakeup(model, value)) {
		unsettled_ns = MIN(unsettled_ns, next_range(model->blind, whole.start_ns).start_ns);
		unsettled_ns = MIN(unsettled_ns, next_range(cpu->gaps, whole.start_ns).start_ns);
	}
	if (value.state == STATE_RUNNABLE) {
		struct range gap = next_range(cpu->gaps, from_ns);

		if (gap.end_ns < unsettled_ns)
			return gap;
		unsettled_ns = MIN(unsettled_ns, gap.start_ns);
	}
	return (struct range){ unsettled_ns, UINT64_MAX };
}

const char *state_name(enum state state)
{
	static const char *const names[STATES] = { "unknown", "running", "runnable", "sleeping",
						   "blocked" };

	return names[state];
}

static int prio_of(union state_value value)
{
	return value.prio_plus_2 ? value.prio_plus_2 - 2 : UNKNOWN_PRIO;
}

void task_walk(struct task_walk *walk, const struct model *model, task_id task, struct range range)
{
	steps_walk(&walk->steps, &model->tasks[task]->states, range);
	walk->model = model;
	walk->done_ns = range.start_ns;
}

/* Ends the slice where doubt begins, or makes it the doubt. */
G_GNUC_NO_INLINE static void cut_at_doubt(struct task_walk *walk, uint64_t from_ns)
{
	const struct step_walk *steps = &walk->steps;
	struct task_slice *slice = &walk->slice;
	struct range doubt =
		next_doubt(walk->model, (union state_value){ steps->value }, steps->whole, from_ns);

	if (from_ns > steps->range.start_ns) {
		slice->whole.start_ns = from_ns;
		slice->continued = true;
	}
	if (doubt.start_ns <= from_ns) {
		slice->state = STATE_UNKNOWN;
		slice->unwoken = false;
		slice->whole = range_clip(steps->whole, doubt);
	} else {
		slice->whole.end_ns = MIN(slice->whole.end_ns, doubt.start_ns);
	}
	walk->done_ns = slice->range.end_ns = MIN(slice->whole.end_ns, steps->range.end_ns);
}

bool task_next(struct task_walk *walk)
{
	const struct step_walk *steps = &walk->steps;
	struct task_slice *slice = &walk->slice;
	uint64_t from_ns = walk->done_ns;

	if (from_ns == steps->range.end_ns && !steps_next(&walk->steps))
		return false;

	union state_value value = { steps->value };

	range_copy(&slice->whole, &steps->whole);
	slice->range.start_ns = from_ns;
	slice->range.end_ns = walk->done_ns = steps->range.end_ns;
	slice->state = value.state;
	slice->cpu = (int)value.cpu_plus_1 - 1;
	slice->prio = prio_of(value);
	slice->unwoken = value.unwoken;
	slice->origin = value.origin;
	slice->continued = value.continued;
	if (G_UNLIKELY(value.unwoken || !value.cpu_plus_1 ||
		       !is_calm(&walk->model->cpus[slice->cpu], steps->whole)))
		cut_at_doubt(walk, from_ns);
	return true;
}

struct waker task_waker(const struct model *model, task_id task, uint64_t end_ns)
{
	uint32_t value = steps_value_set_at(&model->tasks[task]->wakers, end_ns);

	if (TAG_OF(value) == WAKER_IRQ)
		return (struct waker){ .interrupt = true, .irq = ID_OF(value) };
	if (TAG_OF(value) == WAKER_TASK ||
	    (TAG_OF(value) == WAKER_TASK_OR_IRQ && model->timer_irqs))
		return (struct waker){ .task = ID_OF(value) };
	return (struct waker){ 0 };
}

int task_prio(const struct model *model, task_id task, uint64_t time_ns)
{
	return prio_of((union state_value){ steps_value(&model->tasks[task]->states, time_ns) });
}

static bool overlaps(const GArray *ranges, struct range range)
{
	return next_range(ranges, range.start_ns).start_ns < range.end_ns;
}

bool task_touched_by_loss(const struct model *model, task_id task, struct range range)
{
	struct step_walk walk;

	if (!model->has_losses)
		return false;
	for (uint32_t cpu = 0; task == NO_TASK && cpu < model->cpu_count; cpu++)
		if (overlaps(model->cpus[cpu].losses, range))
			return true;
	for (steps_walk(&walk, &model->tasks[task]->states, range); steps_next(&walk);) {
		union state_value value = { walk.value };

		if (value.cpu_plus_1 &&
		    overlaps(model->cpus[value.cpu_plus_1 - 1].losses, walk.range))
			return true;
		if (misses_wakeup(model, value) && overlaps(model->blind, walk.range))
			return true;
	}
	return false;
}
