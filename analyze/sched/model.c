#include "sched/model.h"

#include "sched/request_marks.h"

#include <string.h>

static void task_free(struct task *task)
{
	steps_clear(&task->states);
	steps_clear(&task->names);
	steps_clear(&task->wakers);
	steps_clear(&task->work);
	steps_clear(&task->faults);
	g_free(task);
}

static void cpu_clear(struct cpu *cpu)
{
	steps_clear(&cpu->holders);
	steps_clear(&cpu->irqs);
	g_array_unref(cpu->gaps);
	g_array_unref(cpu->lost_switches);
	g_array_unref(cpu->losses);
}

void model_free(struct model *model)
{
	if (!model)
		return;
	for (uint32_t i = 0; i < model->task_count; i++)
		task_free(model->tasks[i]);
	for (uint32_t i = 0; i < model->cpu_count; i++)
		cpu_clear(&model->cpus[i]);
	g_free(model->reach);
	g_free(model->tasks);
	g_free(model->cpus);
	g_array_unref(model->irqs);
	g_array_unref(model->marks);
	request_marks_clear(&model->request_marks);
	g_array_unref(model->lost_switches);
	g_free(model);
}

bool irq_is_timer(const struct model *model, irq_id irq)
{
	/* Most have "timer" in their name: local_timer, arch_timer, riscv-timer, TIMER, HRTIMER. */
	static const char *const others[] = { "twd", "hpet", "mct_tick", NULL };
	const char *name = model_text(model, model_irq(model, irq)->name);

	return strcasestr(name, "timer") || g_strv_contains(others, name);
}

const char *task_comm(const struct model *model, task_id task, uint64_t time_ns)
{
	const struct steps *names = &model->tasks[task]->names;

	if (task == IDLE_TASK)
		return "idle";
	if (!names->count)
		return "<unknown>";

	name_id name = steps_value(names, time_ns);

	return model_text(model, name ? name : names->at[0].value);
}

int32_t task_tid(const struct model *model, task_id task, uint64_t time_ns)
{
	const struct task *it = model->tasks[task];

	return time_ns < it->retagged_ns ? it->early_tid : it->tid;
}

uint32_t task_faults(const struct model *model, task_id task, struct range range)
{
	return model_has(model, EVENT_FAULT) ? steps_in(&model->tasks[task]->faults, range) : 0;
}

task_id model_find_task(const struct model *model, int32_t tid, struct range range)
{
	for (task_id id = IDLE_TASK + 1; id < model->task_count; id++) {
		const struct task *task = model->tasks[id];
		bool has_tid = task->tid == tid || (task->retagged_ns && task->early_tid == tid);

		if (has_tid && (!task->died_ns || task->died_ns > range.start_ns))
			return id;
	}
	return NO_TASK;
}
