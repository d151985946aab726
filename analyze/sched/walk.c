/*
 * A loss is announced only when it ends, by which time events on other CPUs have changed the tasks'
 * states. So a task's steps record what the events said, and a walk turns into unknown time the
 * parts for which the task's CPU has no events.
 */
#include "sched/walk.h"

#include "base/search.h"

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

struct range cpu_between_gaps(const struct cpu *cpu, uint64_t time_ns)
{
	const GArray *gaps = cpu->gaps;
	size_t next = gaps->len ? ranges_find(gaps, time_ns) : 0;

	return (struct range){ next ? g_array_index(gaps, struct range, next - 1).end_ns : 0,
			       next < gaps->len ? g_array_index(gaps, struct range, next).start_ns
						: UINT64_MAX };
}

struct range task_next_gap(const struct model *model, struct gap_free *hints,
			   union state_value value, struct range whole, uint64_t from_ns)
{
	if (!value.cpu_plus_1)
		return value.state == STATE_UNKNOWN ? never : ALL_TIME;

	const struct cpu *cpu = &model->cpus[value.cpu_plus_1 - 1];
	struct range gap_free = cpu_between_gaps(cpu, whole.start_ns);

	if (hints)
		hints[value.cpu_plus_1 % CURSOR_CPUS] =
			(struct gap_free){ gap_free, value.cpu_plus_1 };
	if (value.state == STATE_UNKNOWN || (!value.unwoken && gap_free.end_ns >= whole.end_ns))
		return never;
	if (value.state == STATE_RUNNING)
		return next_range(cpu->gaps, from_ns);

	/*
	 * During a loss the task may have run and changed state: it is unknown until its next
	 * event.
	 */
	uint64_t unknown_from_ns = next_range(cpu->lost_switches, whole.start_ns).start_ns;

	if (misses_wakeup(model, value)) {
		unknown_from_ns = MIN(unknown_from_ns,
				      next_range(model->lost_switches, whole.start_ns).start_ns);
		unknown_from_ns =
			MIN(unknown_from_ns, next_range(cpu->gaps, whole.start_ns).start_ns);
	}
	if (value.state == STATE_RUNNABLE) {
		struct range gap = next_range(cpu->gaps, from_ns);

		if (gap.end_ns < unknown_from_ns)
			return gap;
		unknown_from_ns = MIN(unknown_from_ns, gap.start_ns);
	}
	return (struct range){ unknown_from_ns, UINT64_MAX };
}

struct quiet quiet_at(struct query_cursor *cursor, int cpu, uint64_t time_ns)
{
	struct irq_walk walk;

	cursor_irq_walk(&walk, cursor, cpu, (struct range){ time_ns, time_ns + 1 });
	if (irq_next(&walk) && walk.slice.irq == NO_IRQ)
		return (struct quiet){ walk.steps.whole, cpu };
	return (struct quiet){ .cpu = cpu };
}

const char *state_name(enum state state)
{
	static const char *const names[STATES] = { "unknown", "running", "runnable", "sleeping",
						   "blocked" };

	return names[state];
}

int task_prio(const struct model *model, task_id task, uint64_t time_ns)
{
	return state_prio((union state_value){ steps_value(&model->tasks[task]->states, time_ns) });
}

int cursor_prio(struct query_cursor *cursor, task_id task, uint64_t time_ns)
{
	const struct steps *states = &cursor->model->tasks[task]->states;
	struct step_hint *hint = &cursor->states[task % CURSOR_TASKS];

	*hint = steps_seek(states, *hint, time_ns + (time_ns < UINT64_MAX));
	return state_prio(
		(union state_value){ hint->index ? states->at[hint->index - 1].value : 0 });
}

static bool overlaps(const GArray *ranges, struct range range)
{
	return next_range(ranges, range.start_ns).start_ns < range.end_ns;
}

static bool has_loss_in(const struct model *model, struct range range)
{
	for (uint32_t cpu = 0; cpu < model->cpu_count; cpu++)
		if (overlaps(model->cpus[cpu].losses, range))
			return true;
	return false;
}

static bool has_probe_gap_in(const struct model *model, struct range range)
{
	const GArray *gaps = model->facts->notes->probe_gaps;
	size_t next = array_first_from(gaps, range.start_ns);

	return next < gaps->len && g_array_index(gaps, uint64_t, next) < range.end_ns;
}

bool task_touched_by_loss(const struct model *model, task_id task, struct range range)
{
	struct step_walk walk;

	if (!model->has_losses)
		return false;
	if (has_probe_gap_in(model, range))
		return true;
	if (task == NO_TASK || model->marks_only)
		return has_loss_in(model, range);

	/* The losses are all there even where the task's states are not. */
	if (!reach_has(model->reach, range) && !has_loss_in(model, range))
		return false;
	for (steps_walk(&walk, &model->tasks[task]->states, range); steps_next(&walk);) {
		union state_value value = { walk.value };

		if (value.cpu_plus_1 &&
		    overlaps(model->cpus[value.cpu_plus_1 - 1].losses, walk.range))
			return true;
		if (misses_wakeup(model, value) && overlaps(model->lost_switches, walk.range))
			return true;
	}
	return false;
}
