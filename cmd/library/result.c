#include "cmd/library/result.h"

#include "base/search.h"
#include "cause/explanation.h"
#include "estimate/suspects.h"
#include "interval/cpu_use.h"
#include "sched/builder.h"

static struct result *result_new(enum cpf_method method, int32_t tid, struct range range)
{
	struct result *result = g_new0(struct result, 1);

	result->answer = (struct cpf_result){
		.method = method, .tid = tid, .start_ns = range.start_ns, .end_ns = range.end_ns
	};
	result->tasks = g_ptr_array_new_with_free_func(g_free);
	result->names = g_string_chunk_new(1024);
	return result;
}

void result_free(struct result *result)
{
	if (!result)
		return;
	g_ptr_array_unref(result->tasks);
	g_string_chunk_free(result->names);
	g_free(result);
}

static void add_task(struct result *result, struct cpf_task task)
{
	task.comm = g_string_chunk_insert(result->names, task.comm);
	g_ptr_array_add(result->tasks, g_memdup2(&task, sizeof(task)));
	result->answer.tasks = (const struct cpf_task *const *)result->tasks->pdata;
	result->answer.task_count = result->tasks->len;
}

static int by_delay(const void *a, const void *b)
{
	uint64_t x = (*(const struct cpf_task *const *)a)->delayed_ns;
	uint64_t y = (*(const struct cpf_task *const *)b)->delayed_ns;

	return COMPARE(y, x);
}

/* Each task's time on all CPUs together, as an array of struct share. */
static GArray *time_on_cpus(const struct model *model, uint64_t *unknown_ns)
{
	struct tally ran = { 0 };

	/* Not cpu_uses(), which may start threads in the caller's program. */
	for (uint32_t cpu = 0; cpu < model->cpu_count; cpu++) {
		if (!model->cpus[cpu].present)
			continue;

		struct cpu_use use = cpu_use_in(model, cpu, model->window);
		g_autoptr(GArray) tasks = use.tasks;

		*unknown_ns += use.unknown_ns;
		for (size_t k = 0; k < tasks->len; k++)
			tally_share(&ran, share_at(tasks, k)->key)->ns += share_at(tasks, k)->ns;
	}
	return tally_take(&ran);
}

static void add_traced_tasks(struct result *result, const struct model *model, task_id thread,
			     const GArray *delayed_by)
{
	g_autoptr(GArray) ran = time_on_cpus(model, &result->answer.unseen_ns);
	g_autofree uint64_t *delayed_ns = g_new0(uint64_t, model->task_count);
	uint64_t end_ns = model->window.end_ns;

	for (size_t i = 0; i < delayed_by->len; i++)
		delayed_ns[share_at(delayed_by, i)->key] = share_at(delayed_by, i)->ns;
	for (size_t i = 0; i < ran->len; i++) {
		task_id task = share_at(ran, i)->key;

		if (task != thread)
			add_task(result,
				 (struct cpf_task){ task_comm(model, task, end_ns),
						    task_tid(model, task, end_ns),
						    share_at(ran, i)->ns, delayed_ns[task],
						    CPF_NOT_KNOWN, CPF_NOT_KNOWN, CPF_NOT_KNOWN,
						    CPF_NOT_KNOWN, CPF_NOT_KNOWN, CPF_NOT_KNOWN });
	}
	g_ptr_array_sort(result->tasks, by_delay); /* the sort is stable */
}

struct result *result_traced(struct perf_sched *sched, const struct perf_window *window)
{
	g_autoptr(facts) facts = facts_new();
	g_autoptr(builder) builder = builder_new(facts);
	g_autoptr(GArray) events = perf_sched_read(sched, window, facts);
	const struct event *first = &g_array_index(events, struct event, 0);
	g_autoptr(model) model = builder_feed(builder, first, events->len, NULL)
					 ? builder_finish(builder, NULL)
					 : NULL;

	if (!model)
		return NULL;

	task_id thread = model_find_task(model, first->tid, model->window);
	struct interval interval = interval_on_thread(thread, model->window);
	g_auto(account) account = account_of(model, &interval, 1);
	struct result *result = result_new(CPF_METHOD_TRACED, window->tid, model->window);
	struct cpf_result *answer = &result->answer;

	answer->missing = model->has_losses ? CPF_MISSING_EVENTS : 0;
	answer->running_ns = account.budget.ns[STATE_RUNNING];
	answer->runnable_ns = account.budget.ns[STATE_RUNNABLE];
	answer->sleeping_ns = account.budget.ns[STATE_SLEEPING];
	answer->blocked_ns = account.budget.ns[STATE_BLOCKED];
	answer->unknown_ns = account.budget.ns[STATE_UNKNOWN];
	add_traced_tasks(result, model, thread, account.delayed_by);
	return result;
}

struct result *result_estimated(const struct observation *observation, const struct stamp *first,
				const struct stamp *last)
{
	struct thread_range thread_range = { { first->time_ns, last->time_ns }, first->tid };
	struct estimate estimate = estimate_between(first, last);
	g_autoptr(usage_index) usage_index = usage_index_new(observation, false);
	g_auto(suspect_list) suspect_list = suspects_find(usage_index, &thread_range, 1);
	struct result *result =
		result_new(CPF_METHOD_ESTIMATED, thread_range.tid, thread_range.range);
	struct cpf_result *answer = &result->answer;

	if (observation->flags & (OBSERVED_HIDEPID | OBSERVED_CONTAINER))
		answer->missing = CPF_MISSING_TASKS;
	answer->running_ns = estimate.ns[PART_RUNNING];
	answer->runnable_ns = estimate.ns[PART_RUNNABLE];
	answer->asleep_ns = estimate.ns[PART_ASLEEP];
	answer->unknown_ns = estimate.ns[PART_ASLEEP] + estimate.ns[PART_UNKNOWN];
	answer->resolution_ns = suspect_list.resolution_ns;
	answer->unseen_ns = suspect_list.unseen_ns;
	suspects_rank(&suspect_list);
	for (size_t i = 0; i < suspect_list.suspects->len; i++) {
		const struct suspect *it = &g_array_index(suspect_list.suspects, struct suspect, i);

		add_task(result,
			 (struct cpf_task){ it->comm, it->tid, it->ns, CPF_NOT_KNOWN,
					    it->same_cpu_ns, it->seen_ns, it->user_ns,
					    it->system_ns, it->read_bytes, it->written_bytes });
	}
	return result;
}
