#include "cause/pool_waits.h"

#include "base/appender.h"

/* In a smaller pool, each worker's waits for a CPU are walked by themselves, under its name. */
#define LARGE_POOL 16

/* Starting on a worker's timeline costs about as much as walking past so many lines of requests. */
#define LINES_PER_START 4

/* One task has too few turns in a shorter leg for it to be worth keeping. */
#define KEPT_LEG_NS NS_PER_MS

/* The legs that wait for the same workers. */
struct queue {
	struct leg like;
	struct appender starts, ends; /* uint64_t */
};

struct pool_waits {
	struct index_map places;
	GArray *queues;
	struct cpu_waits *cpu_waits;
	struct activity_sums *sums;
	bool every_segment;
};

/* Who gets the shares of legs that are like one. */
struct sharing {
	const struct leg *like;
	share_visitor *visit;
	void *context;
	struct cpu_waits *cpu_waits;
	struct activity_sums *sums;
	struct like_waits *like_waits;
};

const struct pool *leg_pool(const struct leg *leg)
{
	const struct request_log *log = leg->request ? leg->request->log : NULL;

	if (!log || leg->state != LEG_QUEUED || leg->awaited)
		return NULL;
	return request_pool(log, leg->request->pool_plus_1);
}

static bool is_alive(const struct task *task, uint64_t time_ns)
{
	return task->born_ns <= time_ns && (!task->died_ns || task->died_ns > time_ns);
}

/* Counts the workers at the start of a share's range, and ends that where one is born or dies. */
static uint32_t count_workers(const struct pool *pool, struct worker_share *share)
{
	uint64_t now_ns = share->range.start_ns;
	uint32_t count = 0;

	for (size_t i = 0; i < pool->workers->len; i++) {
		const struct task *task =
			share->log->model->tasks[g_array_index(pool->workers, task_id, i)];
		uint64_t change_ns = task->born_ns > now_ns ? task->born_ns : task->died_ns;

		count += is_alive(task, now_ns);
		if (change_ns > now_ns)
			share->range.end_ns = MIN(share->range.end_ns, change_ns);
	}
	return count;
}

/* `share` has all but the worker, and its range may end sooner afterwards. */
static void visit_pool(const struct pool *pool, struct worker_share *share, share_visitor *visit,
		       void *context)
{
	uint32_t workers = pool ? count_workers(pool, share) : 0;

	share->meter.workers = MAX(workers, 1);
	share->meter.origin_ns = demand_waited_ns(&share->meter.demand, share->range.start_ns);
	if (workers < LARGE_POOL) {
		share->cpu_waits = NULL;
		share->like_waits = NULL;
	}
	if (!workers)
		visit(context, share);

	uint64_t left_ns = (demand_waited_ns(&share->meter.demand, share->range.end_ns) -
			    share->meter.origin_ns) %
			   share->meter.workers;

	for (uint32_t i = 0, place = 0; place < workers; i++) {
		share->worker = g_array_index(pool->workers, task_id, i);
		if (!is_alive(share->log->model->tasks[share->worker], share->range.start_ns))
			continue;
		share->meter.owed_ns += place < left_ns;
		share->is_last = ++place == workers;
		visit(context, share);
	}
}

static void visit_workers(void *context, const struct demand *demand)
{
	const struct sharing *sharing = context;
	const struct leg *like = sharing->like;
	const struct pool *pool = leg_pool(like);
	struct range rest = demand->range;

	while (range_ns(rest)) {
		struct worker_share share = { like->request ? like->request->log : NULL,
					      like->state,
					      like->awaited,
					      pool,
					      like->state == LEG_QUEUED || like->awaits_own,
					      rest,
					      { *demand },
					      .cpu_waits = sharing->cpu_waits,
					      .sums = sharing->sums,
					      .like_waits = sharing->like_waits };

		visit_pool(pool, &share, sharing->visit, sharing->context);
		rest.start_ns = share.range.end_ns;
	}
}

static void share_leg(struct sharing sharing)
{
	struct single_demand room;
	struct demand demand = demand_of_wait(&room, sharing.like->range);

	visit_workers(&sharing, &demand);
}

void leg_each_share(const struct leg *leg, share_visitor *visit, void *context)
{
	share_leg((struct sharing){ leg, visit, context });
}

void leg_sum_shares(const struct leg *leg, share_visitor *visit, void *context)
{
	const struct pool *pool = leg_pool(leg);

	if (!pool || pool->workers->len < LARGE_POOL) {
		leg_each_share(leg, visit, context);
		return;
	}

	struct like_waits like_waits = { 0 };

	share_leg((struct sharing){ leg, visit, context, .like_waits = &like_waits });
}

static void queue_clear(void *queue)
{
	g_array_unref(((struct queue *)queue)->starts.array);
	g_array_unref(((struct queue *)queue)->ends.array);
}

struct pool_waits *pool_waits_new(bool every_segment)
{
	struct pool_waits *waits = g_new0(struct pool_waits, 1);

	waits->queues = g_array_new(FALSE, FALSE, sizeof(struct queue));
	waits->cpu_waits = cpu_waits_new();
	waits->every_segment = every_segment;
	g_array_set_clear_func(waits->queues, queue_clear);
	return waits;
}

void pool_waits_free(struct pool_waits *waits)
{
	index_map_clear(&waits->places);
	g_array_unref(waits->queues);
	cpu_waits_free(waits->cpu_waits);
	g_free(waits->sums);
	g_free(waits);
}

bool pool_waits_take(struct pool_waits *waits, const struct leg *leg)
{
	const struct pool *pool = leg_pool(leg);
	bool has_turns = pool || leg->awaits_own;

	if (!has_turns || ((!pool || pool->workers->len < 2) && range_ns(leg->range) < KEPT_LEG_NS))
		return false;

	uint64_t whom = pool ? (uint64_t)leg->request->pool_plus_1 << 24 : leg->awaited;
	uint32_t place = index_map_get(&waits->places, whom * LEG_STATES + leg->state);

	if (place == waits->queues->len)
		g_array_append_vals(waits->queues,
				    &(struct queue){ *leg, appender_new(sizeof(uint64_t)),
						     appender_new(sizeof(uint64_t)) },
				    1);

	struct queue *queue = &g_array_index(waits->queues, struct queue, place);

	APPENDED(&queue->starts, uint64_t) = leg->range.start_ns;
	APPENDED(&queue->ends, uint64_t) = leg->range.end_ns;
	return true;
}

/* Where nothing waits for longer than this, the workers' timelines are not walked. */
static uint64_t skipped_gap_ns(const struct leg *like)
{
	const struct model *model = like->request->log->model;
	const struct pool *pool = leg_pool(like);
	uint64_t lines = (uint64_t)LINES_PER_START * (pool ? pool->workers->len : 1);

	return range_ns(model->window) / MAX(model->request_marks.count / MAX(lines, 1), 1);
}

void pool_waits_sweep(struct pool_waits *waits, share_visitor *visit, void *context)
{
	for (size_t i = 0; i < waits->queues->len; i++) {
		struct queue *queue = &g_array_index(waits->queues, struct queue, i);

		if (!waits->sums && !waits->every_segment)
			waits->sums = activity_sums_new();
		demand_of_waits(appender_close(&queue->starts), appender_close(&queue->ends),
				skipped_gap_ns(&queue->like), visit_workers,
				&(struct sharing){ &queue->like, visit, context, waits->cpu_waits,
						   waits->sums });
	}
	g_array_set_size(waits->queues, 0);
	index_map_clear(&waits->places);
	waits->places = (struct index_map){ 0 };
}
