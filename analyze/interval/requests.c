/*
 * The intervals that only their two ends are known of. A request's legs are a critical path. A
 * goroutine has a thread's budget only where nothing suggests that it left; otherwise its time is
 * unknown, so that nothing that happened to a thread meanwhile is blamed for it.
 */
#include "base/index_map.h"
#include "interval/request/critical_path.h"
#include "interval/source_private.h"
#include "sched/walk.h"

#define NO_MARK UINT32_MAX

struct requests {
	const struct source *source;
	struct detail_blocks *details;
	uint32_t *next_other; /* by a mark's index: its thread's next mark with another id */
	uint32_t *busy_until; /* by task: the index of the latest end of its intervals so far */
	struct index_map names;
	GArray *shortest_ns; /* by the index in `names`: of the goroutine calls that left a thread
			      */
	GArray *legs;
	struct path_finder *finder;
};

static void find_next_others(struct requests *requests)
{
	const struct model *model = requests->source->model;
	g_autofree uint32_t *next = g_new0(uint32_t, model->task_count);

	for (size_t i = model->marks->len; i-- > 0;) {
		const struct mark *mark = model_mark(model, i);
		uint32_t after = next[mark->task];

		if (!mark->has_id && !mark->goroutine)
			continue;
		requests->next_other[i] = !after ? NO_MARK
					  : model_mark(model, after)->id != mark->id
						  ? after
						  : requests->next_other[after];
		next[mark->task] = i;
	}
}

static bool left_thread(const struct requests *requests, const struct mark *first,
			const struct mark *last)
{
	return first->task != last->task || requests->next_other[first->index] < last->index;
}

static uint64_t *shortest_of(struct requests *requests, name_id name)
{
	uint32_t index = index_map_get(&requests->names, name);
	uint64_t none = UINT64_MAX;

	if (index == requests->shortest_ns->len)
		g_array_append_val(requests->shortest_ns, none);
	return &g_array_index(requests->shortest_ns, uint64_t, index);
}

struct requests *requests_new(const struct source *source, struct detail_blocks *details)
{
	const struct model *model = source->model;
	struct requests *requests = g_new(struct requests, 1);

	*requests = (struct requests){ source,
				       details,
				       g_new0(uint32_t, model->marks->len),
				       g_new0(uint32_t, model->task_count),
				       .shortest_ns = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
				       .legs = g_array_new(FALSE, FALSE, sizeof(struct leg)),
				       .finder = path_finder_new(model, NULL) };
	find_next_others(requests);
	for (size_t i = 0; i < model->marks->len; i++) {
		const struct mark *first = model_mark(model, i), *last = source_end(source, i);

		if (last && first->goroutine && left_thread(requests, first, last)) {
			uint64_t *shortest_ns = shortest_of(requests, first->name);

			*shortest_ns = MIN(*shortest_ns, last->time_ns - first->time_ns);
		}
	}
	return requests;
}

void requests_free(struct requests *requests)
{
	if (!requests)
		return;
	g_free(requests->next_other);
	g_free(requests->busy_until);
	index_map_clear(&requests->names);
	g_array_unref(requests->shortest_ns);
	g_array_unref(requests->legs);
	path_finder_free(requests->finder);
	g_free(requests);
}

static void add_leg(GArray *legs, struct range range, enum leg_state state, task_id task)
{
	struct leg leg = { range, state, task };

	g_array_append_val(legs, leg);
}

/*
 * A thread of Go's sleeps in the goroutine's own system call, or because the goroutine is parked.
 * Whoever wakes it then may have nothing to do with the goroutine, so the sleep is not followed.
 */
static void add_goroutine_legs(struct requests *requests, task_id task, struct range range)
{
	uint64_t from_ns = range.start_ns;
	struct task_walk walk;

	for (task_walk(&walk, requests->source->model, task, range); task_next(&walk);) {
		if (walk.slice.state != STATE_SLEEPING)
			continue;
		add_leg(requests->legs, (struct range){ from_ns, walk.slice.range.start_ns },
			LEG_ACTIVE, task);
		add_leg(requests->legs, walk.slice.range, LEG_SUSPENDED, NO_TASK);
		from_ns = walk.slice.range.end_ns;
	}
	add_leg(requests->legs, (struct range){ from_ns, range.end_ns }, LEG_ACTIVE, task);
}

/* A call as long as one that left its thread may have left too, and come back by chance. */
static void add_call_legs(struct requests *requests, const struct mark *first,
			  const struct mark *last)
{
	struct range range = { first->time_ns, last->time_ns };

	if (!left_thread(requests, first, last) &&
	    range_ns(range) < *shortest_of(requests, first->name))
		add_goroutine_legs(requests, first->task, range);
	else
		add_leg(requests->legs, range, LEG_ACTIVE, NO_TASK);
}

/* Whether the first mark's thread had other ids open, or took connections, in the interval. */
static bool is_shared(struct requests *requests, const struct mark *first, const struct mark *last)
{
	uint32_t *busy_until = &requests->busy_until[first->task];
	bool shared =
		*busy_until > first->index || requests->next_other[first->index] < last->index;

	*busy_until = MAX(*busy_until, last->index);
	return shared || takes_connections(requests->source->model, first->task,
					   (struct range){ first->time_ns, last->time_ns });
}

struct interval requests_interval(struct requests *requests, const struct mark *first,
				  const struct mark *last)
{
	bool has_id = first->has_id && is_request(requests->source, first);
	bool shared = has_id && is_shared(requests, first, last), moved = first->task != last->task;
	struct request_facts facts = { .has_id = has_id,
				       .goroutine = first->goroutine,
				       .shared = shared && !moved,
				       .by_path = !first->goroutine && (shared || moved),
				       .first = first->task,
				       .last = last->task };

	g_array_set_size(requests->legs, 0);
	if (first->goroutine)
		add_call_legs(requests, first, last);
	else
		path_between(requests->finder, first, last, shared, requests->legs);
	if (!requests->legs->len)
		add_leg(requests->legs, (struct range){ first->time_ns, last->time_ns }, LEG_ACTIVE,
			last->task);
	return interval_of_request((struct leg *)requests->legs->data, requests->legs->len,
				   has_id ? first->id : 0, facts, requests->details);
}
