/* Makes the part of the model that later events cannot change ready for queries. */
#include "sched/lookahead.h"

/* The earliest time at which a later event could still change a CPU's timelines. */
static uint64_t cpu_open_from(const struct builder *builder, uint32_t number)
{
	const struct live_cpu *live = &builder->cpus[number];
	const struct cpu *cpu = &builder->model->cpus[number];

	/* A traced CPU's first record tells who has run since the trace's start. */
	if (!live->started)
		return cpu->present || !builder->facts->cpus->len ? 0 : UINT64_MAX;

	/* A loss, or a missing switch, makes the time since the CPU's last record unknown. */
	uint64_t from_ns =
		live->holder ? live->last_seen_ns : MIN(live->last_seen_ns, cpu->holders.last_ns);

	/* A handler whose exit never comes is removed from its start. */
	if (live->depth)
		from_ns = MIN(from_ns, steps_time(&cpu->irqs, live->open[0].first_step));
	return from_ns;
}

/* The earliest time at which a later event could still change anything that a seal covers. */
static uint64_t open_from(const struct builder *builder)
{
	const struct model *model = builder->model;

	if (builder->ended)
		return UINT64_MAX;

	uint64_t from_ns = MIN(lookahead_first_ns(builder), silences_first_ns(builder));

	for (uint32_t cpu = 0; cpu < model->cpu_count; cpu++)
		from_ns = MIN(from_ns, cpu_open_from(builder, cpu));
	return MIN(from_ns, model->window.end_ns);
}

/* The first step from `index` on that follows one with no holder; or the number of steps. */
static uint32_t next_gap_end(const struct steps *holders, uint32_t index)
{
	while (index && index < holders->count && holders->at[index - 1].value != NO_TASK)
		index++;
	return index;
}

/*
 * Lists the stretches with no known holder that end at or after `from_ns` and start before
 * `until_ns`. On a CPU with no records yet, that is all the time so far.
 */
static void add_gaps(struct cpu *cpu, struct range window, uint64_t from_ns, uint64_t until_ns)
{
	const struct steps *holders = &cpu->holders;

	for (uint32_t i = steps_before(holders, from_ns);
	     (i = next_gap_end(holders, i)) < holders->count; i++) {
		struct range gap = { i ? steps_time(holders, i - 1) : window.start_ns,
				     steps_time(holders, i) };

		if (gap.start_ns >= until_ns)
			break;
		if (gap.start_ns < gap.end_ns)
			g_array_append_val(cpu->gaps, gap);
	}
	if (!holders->count && until_ns > window.start_ns)
		g_array_append_vals(cpu->gaps, &(struct range){ window.start_ns, until_ns }, 1);
	ranges_unite(cpu->gaps);
}

const struct model *builder_seal(struct builder *builder, uint64_t time_ns)
{
	struct model *model = builder->model;

	cpus_add_traced(builder);
	time_ns = MAX(MIN(time_ns, open_from(builder)), model->sealed_ns);
	for (uint32_t number = 0; number < model->cpu_count; number++) {
		struct cpu *cpu = &model->cpus[number];

		if (!model->reach) /* an index lists the gaps */
			add_gaps(cpu, model->window, model->sealed_ns, time_ns);
		ranges_unite(cpu->lost_switches);
		ranges_unite(cpu->losses);
	}
	ranges_unite(model->lost_switches);
	for (task_id id = IDLE_TASK + 1; id < model->task_count; id++) {
		struct task *task = model->tasks[id];

		if (task->parent != NO_TASK && task->states.count && !task->states.lacks_start)
			task->born_ns = steps_time(&task->states, 0);
	}
	model->sealed_ns = time_ns;
	return model;
}
