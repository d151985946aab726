#include "sched/holder_sums.h"

/* The largest sum of each block of owners is remembered until one of the block's sums changes. */
#define BLOCK 128
#define CHANGED UINT32_MAX

struct holder_sums {
	const struct model *model;
	bool ties_by_tid;
	uint64_t total_ns;
	uint64_t *ns;	  /* by owner */
	task_id *largest; /* by block */
};

struct holder_sums *holder_sums_new(const struct model *model, bool ties_by_tid)
{
	struct holder_sums *sums = g_new(struct holder_sums, 1);

	*sums = (struct holder_sums){ model, ties_by_tid, .ns = g_new0(uint64_t, model->task_count),
				      .largest = g_new0(task_id, model->task_count / BLOCK + 1) };
	return sums;
}

void holder_sums_free(struct holder_sums *sums)
{
	g_free(sums->ns);
	g_free(sums->largest);
	g_free(sums);
}

void holder_sums_add(struct holder_sums *sums, task_id owner, uint64_t ns)
{
	sums->total_ns += ns;
	sums->ns[owner] += ns;
	sums->largest[owner / BLOCK] = CHANGED;
}

void holder_sums_add_wait(struct holder_sums *sums, struct query_cursor *cursor, uint32_t cpu,
			  struct range range, uint64_t sign)
{
	struct cpu_walk walk;

	for (cursor_cpu_walk(&walk, cursor, cpu, range); cpu_next(&walk);)
		holder_sums_add(sums, model_owner(sums->model, walk.slice.task),
				sign * range_ns(walk.slice.range));
}

uint64_t holder_sums_ns(const struct holder_sums *sums, task_id owner)
{
	return sums->ns[owner];
}

uint64_t holder_sums_total_ns(const struct holder_sums *sums)
{
	return sums->total_ns;
}

/* `later` has the higher id, or is NO_TASK. */
static inline task_id larger(const struct holder_sums *sums, task_id best, task_id later)
{
	if (G_LIKELY(sums->ns[later] < sums->ns[best]) || !sums->ns[later])
		return best;
	if (sums->ns[later] > sums->ns[best])
		return later;
	return sums->ties_by_tid && sums->model->tasks[later]->tid < sums->model->tasks[best]->tid
		       ? later
		       : best;
}

static task_id largest_in(const struct holder_sums *sums, task_id first, task_id left_out)
{
	task_id best = NO_TASK;

	for (task_id owner = first; owner < MIN(first + BLOCK, sums->model->task_count); owner++)
		best = owner == left_out ? best : larger(sums, best, owner);
	return best;
}

task_id holder_sums_largest(struct holder_sums *sums, task_id left_out)
{
	task_id best = NO_TASK;

	for (task_id first = 0; first < sums->model->task_count; first += BLOCK) {
		task_id *largest = &sums->largest[first / BLOCK];

		if (*largest == CHANGED)
			*largest = largest_in(sums, first, NO_TASK);
		best = larger(sums, best,
			      left_out && *largest == left_out ? largest_in(sums, first, left_out)
							       : *largest);
	}
	return best;
}
