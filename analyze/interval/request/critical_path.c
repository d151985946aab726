#include "interval/request/critical_path.h"

#include "base/bounds.h"
#include "base/search.h"
#include "sched/request_marks.h"
#include "sched/walk.h"
#include "wait/log.h"

/* With more packets than this while a thread is awake, none is taken for its reply. */
#define MOST_SILENT_PACKETS 256

/* At which sleeps the walk leaves a task. It never does at a wait for a lock or for a disk. */
enum walk_rule {
	HANDED_OVER, /* those that a task of a process with checkpoints ended */
	INTERLEAVED, /* on a thread with checkpoints, every wait for any of several events */
	RESUMED,     /* on a thread that serves requests, every sleep outside them */
	WALK_RULES
};

/* The end of such a sleep. */
struct stop {
	uint64_t time_ns;
	task_id next; /* who ended it; NO_TASK if no task did */
	enum awaited_event event;
	uint64_t slept_ns; /* when the sleep began */
};

/* A line or probe hit that names a request. */
struct sighting {
	uint64_t time_ns, id;
};

struct path_finder {
	const struct model *model;
	const struct request_log *log;
	GArray **stops[WALK_RULES]; /* by task: struct stop; made on demand */
	bool *has_marks;	    /* by task */
	struct index_map processes; /* those with marks */
	GArray **sightings;	    /* by task: struct sighting, or NULL; made on demand */
};

struct path_finder *path_finder_new(const struct model *model, const struct request_log *log)
{
	struct path_finder *finder = g_new(struct path_finder, 1);

	*finder = (struct path_finder){ model, log };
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
				      packet->sender };
	return (struct stop){ end_ns, NO_TASK,
			      packet && packet->source == FROM_CARD ? AWAITED_MACHINE
								    : AWAITED_UNKNOWN };
}

static bool is_in_marked_process(const struct path_finder *finder, task_id task)
{
	int32_t process = finder->model->tasks[task]->tgid;

	return !process || index_map_find(&finder->processes, process) != NO_PLACE;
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
		return !blocked || blocked->stack->site == SITE_POLL ||
		       blocked->stack->site == SITE_OTHER;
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

/* The task's last stop up to a time. Its birth is one too, and the time 0 stands for none. */
static struct stop last_stop(struct path_finder *finder, enum walk_rule rule, task_id task,
			     uint64_t time_ns)
{
	const GArray *stops = stops_of(finder, rule, task);
	const struct task *it = finder->model->tasks[task];
	size_t after = array_first_from(stops, time_ns + 1);

	if (after)
		return g_array_index(stops, struct stop, after - 1);
	return (struct stop){ MIN(it->born_ns, time_ns), it->parent };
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

/* Takes the time after a stop off the end of `rest`. */
static struct range take_after(struct range *rest, const struct stop *stop)
{
	struct range part = { MAX(stop->time_ns, rest->start_ns), rest->end_ns };

	rest->end_ns = part.start_ns;
	return part;
}

static struct leg suspended_on(task_id task, struct range range)
{
	return (struct leg){ range, LEG_SUSPENDED, .awaited = task };
}

static void note_sighting(struct path_finder *finder, const struct mark *mark)
{
	GArray **sightings = &finder->sightings[mark->task];

	*sightings = *sightings ?: g_array_new(FALSE, FALSE, sizeof(struct sighting));
	g_array_append_vals(*sightings, &(struct sighting){ mark->time_ns, mark->id }, 1);
}

static void find_sightings(struct path_finder *finder)
{
	const struct model *model = finder->model;

	if (finder->sightings)
		return;
	finder->sightings = g_new0(GArray *, model->task_count);
	for (struct mark_walk walk = request_marks_walk(model); finder->log && mark_next(&walk);)
		if (walk.mark.role != MARK_LABEL)
			note_sighting(finder, &walk.mark);
	for (size_t i = 0; !finder->log && i < model->marks->len; i++)
		if (model_mark(model, i)->has_id)
			note_sighting(finder, model_mark(model, i));
}

/* When a thread that is awake at a time next waits for any event; UINT64_MAX if it never does. */
static uint64_t next_wait_ns(struct path_finder *finder, task_id thread, uint64_t time_ns)
{
	const GArray *stops = stops_of(finder, INTERLEAVED, thread);
	size_t next = array_first_from(stops, time_ns + 1);

	return next < stops->len ? g_array_index(stops, struct stop, next).slept_ns : UINT64_MAX;
}

/* Whether `first`'s thread names no other request between the two waits around a time. */
static bool is_awake_for_one(struct path_finder *finder, const struct mark *first, uint64_t time_ns)
{
	find_sightings(finder);

	const GArray *seen = finder->sightings[first->task];
	uint64_t from_ns = last_stop(finder, INTERLEAVED, first->task, time_ns).time_ns;
	uint64_t until_ns = next_wait_ns(finder, first->task, time_ns);

	g_assert(seen); /* `first` is among them */
	for (size_t i = array_first_from(seen, from_ns);
	     i < seen->len && g_array_index(seen, struct sighting, i).time_ns < until_ns; i++)
		if (g_array_index(seen, struct sighting, i).id != first->id)
			return false;
	return true;
}

/* Walks back from the task that woke a thread, until it meets that thread. Gives where it ended. */
static task_id walk_wakers(struct path_finder *finder, task_id thread, task_id task,
			   struct range *rest, GArray *legs, size_t most_legs)
{
	struct task *const *tasks = finder->model->tasks;

	for (size_t hops = legs->len; task && task != thread && range_ns(*rest) && hops < most_legs;
	     hops++) {
		struct stop stop = last_stop(finder, INTERLEAVED, task, rest->end_ns);
		struct range part = take_after(rest, &stop);
		bool ours = tasks[task]->tgid && tasks[task]->tgid == tasks[thread]->tgid;

		legs_add(legs,
			 ours ? (struct leg){ part, LEG_ACTIVE, task } : suspended_on(task, part));
		task = stop.next;
	}
	return task;
}

/* A request on a thread that has others. */
struct shared_request {
	task_id thread;
	uint64_t start_ns;
	uint64_t first_wait_ns; /* when the thread first waited for any event */
};

/* When a request's thread set a task to work, through any wakers in between. */
enum set_to_work {
	SET_UNSEEN,   /* before the request, or the thread did not: it may have had a backlog */
	SET_AT_FIRST, /* before the thread first waited in the request */
	SET_LATER,
};

/* Leaves `legs` as they were. */
static enum set_to_work when_set_to_work(struct path_finder *finder,
					 const struct shared_request *request, task_id task,
					 uint64_t time_ns, GArray *legs)
{
	struct range rest = { request->start_ns, time_ns };
	size_t before = legs->len;

	task = walk_wakers(finder, request->thread, task, &rest, legs, before + LIMIT_PATH_TASKS);
	g_array_set_size(legs, before);
	if (task != request->thread || !range_ns(rest))
		return SET_UNSEEN;
	return rest.end_ns <= request->first_wait_ns ? SET_AT_FIRST : SET_LATER;
}

/*
 * The reply that reached the thread between `woken` and the request's end, and so woke nobody: the
 * first packet of the one task that was set to work at first. NULL if another could be the reply.
 */
static const struct silent_packet *silent_reply(struct path_finder *finder,
						const struct shared_request *request,
						const struct stop *woken, uint64_t end_ns,
						GArray *legs)
{
	const struct wait_log *waits = finder->model->waits;
	struct range awake = { woken->time_ns, end_ns };
	const struct silent_packet *packets = NULL, *reply = NULL;
	size_t count = 0;

	if (waits && !wait_log_paused(waits, awake))
		packets = packet_log_silent(wait_log_packets(waits), awake, &count);
	if (!count || count > MOST_SILENT_PACKETS ||
	    when_set_to_work(finder, request, woken->next, woken->time_ns, legs) != SET_LATER)
		return NULL;
	for (const struct silent_packet *it = packets; it < packets + count; it++) {
		if (it->sender == request->thread || (reply && it->sender == reply->sender))
			continue;

		enum set_to_work when =
			when_set_to_work(finder, request, it->sender, it->sent_ns, legs);

		if (when == SET_UNSEEN || (when == SET_AT_FIRST && reply))
			return NULL;
		reply = when == SET_AT_FIRST ? it : reply;
	}
	return reply;
}

/* Appends the legs of a request whose reply woke nobody. False if that reply is not known. */
static bool walk_silent_reply(struct path_finder *finder, const struct shared_request *request,
			      uint64_t end_ns, GArray *legs)
{
	struct stop woken = last_stop(finder, INTERLEAVED, request->thread, end_ns);
	const struct silent_packet *reply = silent_reply(finder, request, &woken, end_ns, legs);

	if (!reply)
		return false;

	struct range rest = { request->start_ns, reply->sent_ns };

	legs_add(legs, (struct leg){ { reply->sent_ns, end_ns }, LEG_ACTIVE, request->thread });
	walk_wakers(finder, request->thread, reply->sender, &rest, legs,
		    legs->len + LIMIT_PATH_TASKS);
	legs_add(legs, (struct leg){ rest, LEG_ACTIVE, request->thread });
	return true;
}

/*
 * The first thread has other requests, so the path leaves it for whoever ended its last wait. A
 * reply that comes while the thread is awake wakes nobody, so that task may have answered another
 * request. It counts if the thread set it to work before it first waited in this request, or else
 * if the thread names no other request where the path leaves it and where it returns. False if some
 * time is left unknown.
 */
static bool walk_by_wakers(struct path_finder *finder, const struct mark *first,
			   uint64_t first_wait_ns, struct range rest, GArray *legs)
{
	task_id thread = first->task;
	size_t most_legs = legs->len + LIMIT_PATH_TASKS;

	for (int hops = 0; hops < LIMIT_PATH_TASKS; hops++) {
		struct stop stop = last_stop(finder, INTERLEAVED, thread, rest.end_ns);

		legs_add(legs, (struct leg){ take_after(&rest, &stop), LEG_ACTIVE, thread });
		if (!range_ns(rest))
			return true;

		struct range earlier = rest;
		size_t sure = legs->len;
		bool returns = walk_wakers(finder, thread, stop.next, &earlier, legs, most_legs) ==
				       thread &&
			       range_ns(earlier);

		if (!(returns && earlier.end_ns <= first_wait_ns) &&
		    !(is_awake_for_one(finder, first, rest.end_ns) &&
		      (!returns || is_awake_for_one(finder, first, earlier.end_ns)))) {
			g_array_set_size(legs, sure);
			break;
		}
		rest = earlier;
		if (!returns)
			break;
	}

	/* What held the thread up in between may have held up only its other requests. */
	struct stop first_wait = { MIN(first_wait_ns, rest.end_ns) };

	struct range unknown = take_after(&rest, &first_wait);

	legs_add(legs, (struct leg){ unknown, LEG_SUSPENDED, .event = AWAITED_AMONG_REQUESTS });
	legs_add(legs, (struct leg){ rest, LEG_ACTIVE, thread });
	return !range_ns(unknown);
}

static void walk_interleaved(struct path_finder *finder, const struct mark *first,
			     struct range range, GArray *legs)
{
	struct shared_request request = { first->task, range.start_ns,
					  next_wait_ns(finder, first->task, range.start_ns) };
	size_t before = legs->len;

	if (walk_by_wakers(finder, first, request.first_wait_ns, range, legs))
		return;

	size_t unsure = legs->len - before;

	if (walk_silent_reply(finder, &request, range.end_ns, legs))
		g_array_remove_range(legs, before, unsure);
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
		walk_interleaved(finder, first, rest, legs);
	else
		legs_add(legs,
			 (struct leg){ rest, LEG_ACTIVE, task == first->task ? task : NO_TASK });
	reverse_from(legs, before);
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

		stop = last_stop(finder, RESUMED, task, range.end_ns);
		legs_add(legs, suspended_on(task, take_after(&range, &stop)));
	}
	legs_add(legs, (struct leg){ range, LEG_SUSPENDED, .event = stop.event });
	reverse_from(legs, before);
}
