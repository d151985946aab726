#include "base/bounds.h"
#include "base/search.h"
#include "interval/request/path_private.h"
#include "sched/request_marks.h"
#include "sched/walk.h"
#include "wait/log.h"

/* On all CPUs together, while a thread is awake. */
#define MOST_RUNS 4096

struct path_finder *path_finder_new(const struct model *model, const struct request_log *log)
{
	struct path_finder *finder = g_new(struct path_finder, 1);

	*finder = (struct path_finder){ model, log };
	finder->peers = g_new0(struct index_map *, model->task_count);
	for (enum walk_rule rule = 0; rule < WALK_RULES; rule++)
		finder->stops[rule] = g_new0(GArray *, model->task_count);
	return finder;
}

static void find_marked(struct path_finder *finder)
{
	const struct model *model = finder->model;

	if (finder->has_marks)
		return;
	finder->has_marks = g_new0(bool, model->task_count);
	for (size_t i = 0; i < model->marks->len; i++)
		finder->has_marks[model_mark(model, i)->task] = true;
	for (struct mark_walk walk = request_marks_walk(model); mark_next(&walk);)
		finder->has_marks[walk.mark.task] = true;
	for (task_id task = 0; task < model->task_count; task++)
		if (finder->has_marks[task])
			index_map_get(&finder->processes, model->tasks[task]->tgid);
}

void path_finder_free(struct path_finder *finder)
{
	if (!finder)
		return;
	for (enum walk_rule rule = 0; rule < WALK_RULES; rule++) {
		for (task_id task = 0; task < finder->model->task_count; task++)
			g_clear_pointer(&finder->stops[rule][task], g_array_unref);
		g_free(finder->stops[rule]);
	}
	for (task_id task = 0; finder->sightings && task < finder->model->task_count; task++)
		g_clear_pointer(&finder->sightings[task], g_array_unref);
	for (task_id task = 0; task < finder->model->task_count; task++) {
		if (finder->peers[task])
			index_map_clear(finder->peers[task]);
		g_free(finder->peers[task]);
	}
	g_free(finder->peers);
	g_free(finder->sightings);
	g_free(finder->has_marks);
	index_map_clear(&finder->processes);
	g_free(finder);
}

/* What such a thread did before it woke a task has nothing to do with that task. */
static bool is_kernel_thread(const struct model *model, task_id task)
{
	const char *comm = task_comm(model, task, UINT64_MAX);

	return model->tasks[task]->kernel_thread || g_str_has_prefix(comm, "ksoftirqd/") ||
	       g_str_has_prefix(comm, "kworker/") || g_str_has_prefix(comm, "ktimers/") ||
	       g_str_has_prefix(comm, "irq/");
}

static struct stop stop_at(const struct model *model, task_id task, uint64_t end_ns)
{
	struct waker waker = task_waker(model, task, end_ns);
	const struct packet *packet = NULL;

	if (waker.task > IDLE_TASK)
		return (struct stop){ end_ns,
				      is_kernel_thread(model, waker.task) ? NO_TASK : waker.task };
	if (waker.irq == NO_IRQ)
		return (struct stop){ end_ns };
	if (irq_is_timer(model, waker.irq))
		return (struct stop){ end_ns, NO_TASK, AWAITED_TIMER };
	if (model->waits && !wait_log_paused(model->waits, (struct range){ end_ns - 1, end_ns }))
		packet = packet_log_find(wait_log_packets(model->waits),
					 task_tid(model, task, end_ns), end_ns);
	if (packet && packet->sender > IDLE_TASK)
		return (struct stop){ packet->carrier == packet->sender ? end_ns : packet->sent_ns,
				      packet->sender, .by_packet = true };
	return (struct stop){ end_ns, NO_TASK,
			      packet && packet->source == FROM_CARD ? AWAITED_MACHINE
								    : AWAITED_UNKNOWN };
}

static bool is_in_marked_process(const struct path_finder *finder, task_id task)
{
	int32_t process = finder->model->tasks[task]->tgid;

	return !process || index_map_find(&finder->processes, process) != NO_PLACE;
}

/* Whether a sleep may be in poll() or the like. `blocked` may be NULL. */
static bool awaits_any_event(const struct blocked *blocked)
{
	return !blocked || blocked->stack->site == SITE_POLL || blocked->stack->site == SITE_OTHER;
}

static bool is_stop(const struct path_finder *finder, enum walk_rule rule, task_id task,
		    const struct task_slice *sleep, const struct stop *stop)
{
	const struct wait_log *waits = finder->model->waits;
	uint64_t start_ns = sleep->range.start_ns;
	const struct blocked *blocked = waits ? wait_log_find(waits, task, start_ns) : NULL;

	if (blocked_on_lock(blocked))
		return false;
	if (rule == HANDED_OVER)
		return stop->next && is_in_marked_process(finder, stop->next);
	if (rule == INTERLEAVED && finder->has_marks[task])
		return awaits_any_event(blocked);
	if (rule == RESUMED && finder->log->turns[task].count)
		return steps_value(&finder->log->turns[task], start_ns) == NO_REQUEST;
	return stop->next;
}

/* Many requests may pass over the same time, so each task's timeline is read only once. */
static const GArray *stops_of(struct path_finder *finder, enum walk_rule rule, task_id task)
{
	const struct model *model = finder->model;
	GArray **stops = &finder->stops[rule][task];
	struct task_walk walk;

	if (*stops)
		return *stops;
	*stops = g_array_new(FALSE, FALSE, sizeof(struct stop));
	if (rule != RESUMED)
		find_marked(finder);
	for (task_walk(&walk, model, task, model->window); task_next(&walk);) {
		if (walk.slice.state != STATE_SLEEPING ||
		    walk.slice.whole.end_ns > model->window.end_ns)
			continue;

		struct stop stop = stop_at(model, task, walk.slice.whole.end_ns);

		stop.time_ns = MAX(stop.time_ns, walk.slice.range.start_ns);
		stop.slept_ns = walk.slice.range.start_ns;
		if (is_stop(finder, rule, task, &walk.slice, &stop))
			g_array_append_val(*stops, stop);
	}
	return *stops;
}

struct stop last_stop(struct path_finder *finder, enum walk_rule rule, task_id task,
		      uint64_t time_ns)
{
	const GArray *stops = stops_of(finder, rule, task);
	const struct task *it = finder->model->tasks[task];
	size_t after = array_first_from(stops, time_ns + 1);

	if (after)
		return g_array_index(stops, struct stop, after - 1);
	return (struct stop){ MIN(it->born_ns, time_ns), it->parent };
}

uint64_t next_wait_ns(struct path_finder *finder, task_id thread, uint64_t time_ns)
{
	const GArray *stops = stops_of(finder, INTERLEAVED, thread);
	size_t next = array_first_from(stops, time_ns + 1);

	return next < stops->len ? g_array_index(stops, struct stop, next).slept_ns : UINT64_MAX;
}

static name_id name_of(const struct model *model, task_id task)
{
	return steps_last(&model->tasks[task]->names);
}

static const struct index_map *peers_of(struct path_finder *finder, task_id thread)
{
	if (finder->peers[thread])
		return finder->peers[thread];

	const GArray *stops = stops_of(finder, INTERLEAVED, thread);

	finder->peers[thread] = g_new0(struct index_map, 1);
	for (size_t i = 0; i < stops->len; i++) {
		const struct stop *stop = &g_array_index(stops, struct stop, i);

		if (stop->next && !stop->by_packet)
			index_map_get(finder->peers[thread], name_of(finder->model, stop->next));
	}
	return finder->peers[thread];
}

bool each_peer_run(struct path_finder *finder, task_id thread, task_id waker, struct range range,
		   bool (*visit)(void *context, task_id peer, uint64_t until_ns), void *context)
{
	const struct model *model = finder->model;
	const struct index_map *peers = peers_of(finder, thread);
	name_id own = name_of(model, waker);
	bool has_others = peers->count > (index_map_find(peers, own) != NO_PLACE);
	struct cpu_walk walk;

	for (uint32_t cpu = 0, runs = 0; has_others && cpu < model->cpu_count; cpu++) {
		for (cpu_walk(&walk, model, cpu, range); cpu_next(&walk);) {
			task_id task = walk.slice.task;

			if (++runs > MOST_RUNS + cpu)
				return false;
			if (task > IDLE_TASK && task != thread && name_of(model, task) != own &&
			    index_map_find(peers, name_of(model, task)) != NO_PLACE &&
			    !visit(context, task, walk.slice.range.end_ns))
				return false;
		}
	}
	return true;
}

static void reverse_from(GArray *legs, size_t first)
{
	struct leg *all = (void *)legs->data;

	for (size_t low = first, high = legs->len; low + 1 < high; low++, high--) {
		struct leg leg = all[low];

		all[low] = all[high - 1];
		all[high - 1] = leg;
	}
}

void path_between(struct path_finder *finder, const struct mark *first, const struct mark *last,
		  bool shared, GArray *legs)
{
	struct range rest = { first->time_ns, last->time_ns };
	task_id task = last->task;
	size_t before = legs->len;

	for (int hops = 0; task != first->task && range_ns(rest) && hops < LIMIT_PATH_TASKS;
	     hops++) {
		struct stop stop = last_stop(finder, HANDED_OVER, task, rest.end_ns);

		legs_add(legs, (struct leg){ take_after(&rest, &stop), LEG_ACTIVE, task });
		task = stop.next;
	}
	if (task == first->task && shared)
		walk_shared_thread(finder, first, rest, legs);
	else
		legs_add(legs,
			 (struct leg){ rest, LEG_ACTIVE, task == first->task ? task : NO_TASK });
	reverse_from(legs, before);
}

bool takes_connections(const struct model *model, task_id thread, struct range range)
{
	return model->waits && wait_log_accepted(model->waits, thread, range);
}

static bool refuse(G_GNUC_UNUSED void *context, G_GNUC_UNUSED task_id peer,
		   G_GNUC_UNUSED uint64_t until_ns)
{
	return false;
}

/* Whether a connection or a third task's message may have reached a thread since a stop. */
static bool had_other_events(struct path_finder *finder, task_id thread, const struct stop *stop,
			     uint64_t until_ns)
{
	const struct model *model = finder->model;
	const struct wait_log *waits = model->waits;
	struct range awake = { stop->time_ns, until_ns };
	size_t count = 0;

	if (waits && !awaits_any_event(wait_log_find(waits, thread, stop->slept_ns)))
		return false;

	const struct silent_packet *packets =
		waits ? packet_log_silent(wait_log_packets(waits), awake, &count) : NULL;

	if (count > MOST_WHILE_AWAKE)
		return true;
	for (size_t i = 0; i < count; i++)
		if (packets[i].sender != thread && packets[i].sender != stop->next)
			return true;
	reach_need(model->reach, awake);
	return takes_connections(model, thread, awake) ||
	       !each_peer_run(finder, thread, stop->next, awake, refuse, NULL);
}

/*
 * Whether a thread's waker may have come for another request. `own_turns` of the turns that it took
 * between the stop and `until_ns` may be on behalf of this one.
 */
static bool is_woken_for_another(struct path_finder *finder, task_id thread,
				 const struct stop *stop, uint64_t until_ns, uint32_t own_turns)
{
	const struct steps *turns = &finder->log->turns[thread];
	uint32_t end = steps_before(turns, until_ns), taken = 0;

	for (uint32_t i = steps_before(turns, stop->time_ns); i < end && taken <= own_turns; i++)
		taken += turns->at[i].value != NO_REQUEST;
	return taken > own_turns || had_other_events(finder, thread, stop, until_ns);
}

/*
 * A thread that went idle had nothing to resume, so the requests that it served before then kept
 * this one from nothing.
 */
void path_of_suspension(struct path_finder *finder, task_id ender, struct range range, GArray *legs)
{
	struct stop stop = { .next = ender };
	size_t before = legs->len;

	for (int hops = 0; stop.next && range_ns(range) && hops < LIMIT_PATH_TASKS; hops++) {
		task_id task = stop.next;
		uint64_t until_ns = range.end_ns;

		stop = last_stop(finder, RESUMED, task, until_ns);
		legs_add(legs, suspended_on(task, take_after(&range, &stop)));
		if (stop.next && range_ns(range) && (!hops || finder->log->turns[task].count) &&
		    is_woken_for_another(finder, task, &stop, until_ns, hops > 0))
			stop = (struct stop){ .event = AWAITED_AMONG_REQUESTS };
	}
	legs_add(legs, (struct leg){ range, LEG_SUSPENDED, .event = stop.event });
	reverse_from(legs, before);
}
