#include "cause/shard.h"

#include "base/parallel.h"

/* Long work has 8 shards, or one for each 4 million events of the trace, up to 64. */
#define LEAST_SHARDS 8
#define MOST_SHARDS 64
#define EVENTS_PER_SHARD 4000000

/* With fewer changes of state than this, starting the threads would cost more than they save. */
#define LEAST_STEPS 16384

/* Each shard may list every task as a cause, and merging those must stay cheap beside the walk. */
#define STEPS_PER_TASK 64

/* A job with more intervals has enough output to pay for walking its part of the trace. */
#define FEW_INTERVALS 64

struct shard {
	struct interval part; /* of the job's one interval, if that is what is cut */
	int last_cpu;	      /* where the thread ran just before the part */
	struct totals *totals;
	bool tree_is_full;
};

struct shard_queue {
	const struct model *model;
	const struct shard_job *job;
	struct shard *shards;
	int count;
};

static uint32_t leg_steps(const struct model *model, const struct leg *leg)
{
	return steps_in(&model->tasks[leg->task]->states, leg->range);
}

static bool is_long(const struct model *model, const struct shard_job *job)
{
	uint64_t least = LEAST_STEPS + STEPS_PER_TASK * (uint64_t)model->task_count, steps = 0;

	if (job->count >= least)
		return true;
	for (size_t i = 0; i < job->count && steps < least; i++) {
		for (struct leg leg = { 0 }; interval_next_leg(&job->intervals[i], &leg);) {
			/* One interval is cut by its thread's timeline, so it must be one leg. */
			if (!job->add && range_ns(leg.range) < range_ns(job->intervals->range))
				return false;
			steps += 1 + leg_steps(model, &leg);
		}
	}
	return steps >= least;
}

/* Whether so many small jobs have walked the trace that sharing their sums beats using threads. */
static bool should_share(const struct model *model, const struct shard_job *job)
{
	uint64_t steps = 0;

	if (!job->stretches || job->count > FEW_INTERVALS)
		return false;
	for (size_t i = 0; i < job->count; i++)
		for (struct leg leg = { 0 }; interval_next_leg(&job->intervals[i], &leg);)
			steps += leg_steps(model, &leg);
	return stretches_are_due(job->stretches, steps);
}

/* The first slice of a range in which the thread runs; an empty one at its end if there is none. */
static struct task_slice next_run(const struct model *model, task_id task, struct range range)
{
	struct task_walk walk;

	for (task_walk(&walk, model, task, range); task_next(&walk);)
		if (walk.slice.state == STATE_RUNNING && range_ns(walk.slice.range))
			return walk.slice;
	return (struct task_slice){ .range = { range.end_ns, range.end_ns } };
}

/* A part ends as the thread leaves a CPU, so that no segment and no wait is cut in two. */
static void cut_interval(const struct shard_queue *queue)
{
	const struct interval *whole = queue->job->intervals;
	task_id thread = interval_thread(whole);
	const struct steps *states = &queue->model->tasks[thread]->states;
	uint64_t first = steps_before(states, whole->range.start_ns);
	uint64_t steps = steps_before(states, whole->range.end_ns) - first;
	struct range rest = whole->range;

	for (int i = 1; i < queue->count; i++) {
		uint64_t from_ns = steps_time(states, first + steps * i / queue->count);
		struct task_slice run =
			next_run(queue->model, thread,
				 (struct range){ MAX(from_ns, rest.start_ns), rest.end_ns });

		queue->shards[i - 1].part =
			interval_part(whole, (struct range){ rest.start_ns, run.range.end_ns });
		queue->shards[i].last_cpu = run.cpu;
		rest.start_ns = run.range.end_ns;
	}
	queue->shards[queue->count - 1].part = interval_part(whole, rest);
}

static void sum_shard(void *context, size_t index)
{
	const struct shard_queue *queue = context;
	const struct shard_job *job = queue->job;
	struct shard *shard = &queue->shards[index];
	size_t first = job->count * index / queue->count;
	size_t end = job->count * (index + 1) / queue->count;

	shard->totals = totals_new(queue->model, job->options);
	if (job->add)
		job->add(shard->totals, &job->intervals[first], end - first, job->context);
	else if (index)
		totals_add_rest(shard->totals, &shard->part, shard->last_cpu);
	else
		totals_add(shard->totals, &shard->part);
	shard->tree_is_full = totals_tree_is_full(shard->totals);
}

/* NULL if a shard's tree left a waker out, since the merged tree would show part of its time. */
static struct totals *sum_side_by_side(const struct model *model, const struct shard_job *job)
{
	int count = CLAMP(model->facts->events / EVENTS_PER_SHARD, LEAST_SHARDS, MOST_SHARDS);
	g_autofree struct shard *shards = g_new0(struct shard, count);
	struct shard_queue queue = { model, job, shards, count };

	if (!job->add)
		cut_interval(&queue);

	/* More threads than CPUs would evict one another's sums from the caches. */
	parallel_on(job->threads ?: parallel_cpus(), count, sum_shard, &queue);

	g_autoptr(totals) totals = shards[0].totals;
	bool tree_is_full = shards[0].tree_is_full;

	for (int i = 1; i < count; i++) {
		tree_is_full |= shards[i].tree_is_full;
		totals_merge(totals, shards[i].totals);
	}
	return tree_is_full ? NULL : g_steal_pointer(&totals);
}

struct totals *shards_sum(const struct model *model, const struct shard_job *job)
{
	struct totals *totals = is_long(model, job) && !should_share(model, job)
					? sum_side_by_side(model, job)
					: NULL;

	if (totals)
		return totals;
	totals = totals_new(model, job->options);
	if (job->stretches)
		totals_use_stretches(totals, job->stretches);
	if (job->add)
		job->add(totals, job->intervals, job->count, job->context);
	else
		totals_add(totals, job->intervals);
	return totals;
}
