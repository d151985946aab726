/*
 * The path of a request on a thread that serves others meanwhile. It leaves the thread for the task
 * that replied to this request. That need not be the one that woke the thread, since a reply that
 * comes while the thread is awake wakes nobody. docs/requests.md has the rules.
 */
#include "base/bounds.h"
#include "base/search.h"
#include "interval/request/path_private.h"
#include "sched/request_marks.h"
#include "wait/log.h"

/* A line or probe hit that names a request. */
struct sighting {
	uint64_t time_ns, id;
	uint64_t previous_ns; /* the thread's last sighting of this id; 0 if it had none */
	name_id name;
	enum mark_role role;
};

struct shared_request {
	struct path_finder *finder;
	const struct mark *first;
	task_id thread;
	uint64_t first_wait_ns; /* when the thread first waited for any event */
	GArray *legs;
};

static void note_sighting(struct path_finder *finder, const struct mark *mark)
{
	GArray **sightings = &finder->sightings[mark->task];
	struct sighting sighting = { mark->time_ns, mark->id, 0, mark->name, mark->role };

	*sightings = *sightings ?: g_array_new(FALSE, FALSE, sizeof(struct sighting));
	g_array_append_val(*sightings, sighting);
}

static void link_sightings(GArray *sightings)
{
	g_autofree uint64_t *latest_ns = g_new0(uint64_t, sightings->len);
	struct index_map ids = { 0 };

	for (size_t i = 0; i < sightings->len; i++) {
		struct sighting *it = &g_array_index(sightings, struct sighting, i);
		uint64_t *latest = &latest_ns[index_map_get(&ids, it->id)];

		it->previous_ns = *latest;
		*latest = it->time_ns;
	}
	index_map_clear(&ids);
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
	for (task_id task = 0; task < model->task_count; task++)
		if (finder->sightings[task])
			link_sightings(finder->sightings[task]);
}

/* The thread's sightings in a range. Sets their count. */
static const struct sighting *sightings_in(const struct shared_request *request, struct range range,
					   size_t *count)
{
	find_sightings(request->finder);

	const GArray *seen = request->finder->sightings[request->thread];

	g_assert(seen); /* the request's begin is among them */

	size_t first = array_first_from(seen, range.start_ns);

	*count = array_first_from(seen, range.end_ns) - first;
	return &g_array_index(seen, struct sighting, first);
}

static bool is_begin(const struct shared_request *request, const struct sighting *it)
{
	if (request->finder->log)
		return it->role == MARK_REQUEST_BEGIN;
	return it->role == request->first->role && it->name == request->first->name;
}

/* The time between the thread's two waits around a time. */
static struct range awake_around(const struct shared_request *request, uint64_t time_ns)
{
	return (struct range){
		last_stop(request->finder, INTERLEAVED, request->thread, time_ns).time_ns,
		next_wait_ns(request->finder, request->thread, time_ns)
	};
}

static bool has_accepted(const struct shared_request *request, struct range range)
{
	const struct model *model = request->finder->model;

	range.end_ns = MIN(range.end_ns, model->window.end_ns);
	reach_need(model->reach, range);
	return takes_connections(model, request->thread, range);
}

static bool names_no_other(const struct shared_request *request, struct range awake)
{
	size_t count;
	const struct sighting *seen = sightings_in(request, awake, &count);

	for (size_t i = 0; i < count; i++)
		if (seen[i].id != request->first->id)
			return false;
	return true;
}

/* Whether the thread's sighting just before or after a time, with no wait between, is an end. */
static bool is_beside_an_end(const struct shared_request *request, uint64_t time_ns)
{
	struct range awake = awake_around(request, time_ns);
	size_t before, after;
	const struct sighting *seen =
		sightings_in(request, (struct range){ awake.start_ns, time_ns }, &before);
	const struct sighting *next =
		sightings_in(request, (struct range){ time_ns, awake.end_ns }, &after);

	return (before && !is_begin(request, &seen[before - 1])) ||
	       (after && !is_begin(request, next));
}

/*
 * Whether a task that the thread set to work at `set_ns` may have woken it for something else:
 * for a request that began just before, or as the client of one that ended, with its next.
 */
static bool may_be_for_another(const struct shared_request *request, uint64_t set_ns,
			       struct range awake)
{
	uint64_t since_ns = awake_around(request, set_ns).start_ns;
	bool has_newcomer = has_accepted(request, awake);
	size_t count;
	const struct sighting *seen = sightings_in(request, awake, &count);

	if (count > MOST_WHILE_AWAKE)
		return true;
	for (const struct sighting *it = seen; it < seen + count; it++) {
		if (is_begin(request, it))
			has_newcomer = true;
		else if (it->id != request->first->id && it->previous_ns &&
			 it->previous_ns >= since_ns && it->previous_ns <= set_ns)
			return true;
	}
	return has_newcomer && is_beside_an_end(request, set_ns);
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

/* A task woke the thread, or sent a packet while it was awake. */
struct reply {
	struct stop stop;

	/*
	 * When the thread set that task to work, through any wakers in between. 0 if it did not in
	 * this request: the task may have had a backlog.
	 */
	uint64_t set_ns;
};

static struct reply reply_from(const struct shared_request *request, task_id task, uint64_t time_ns)
{
	struct range rest = { request->first->time_ns, time_ns };
	size_t before = request->legs->len;
	task_id reached = walk_wakers(request->finder, request->thread, task, &rest, request->legs,
				      before + LIMIT_PATH_TASKS);

	g_array_set_size(request->legs, before);
	return (struct reply){ { time_ns, task },
			       reached == request->thread && range_ns(rest) ? rest.end_ns : 0 };
}

static bool is_set_at_first(const struct shared_request *request, const struct reply *reply)
{
	return reply->set_ns && reply->set_ns <= request->first_wait_ns;
}

/*
 * Of the waker in `reply` and the senders of packets up to a time, keeps the one that was set to
 * work at first. False unless all others were set to work later. Tells whether there are others.
 */
static bool choose_reply(const struct shared_request *request, uint64_t until_ns,
			 struct reply *reply, bool *has_rivals)
{
	const struct wait_log *waits = request->finder->model->waits;
	struct range range = { reply->stop.time_ns, until_ns };
	task_id waker = reply->stop.next;
	size_t count = 0;
	const struct silent_packet *packets =
		waits ? packet_log_silent(wait_log_packets(waits), range, &count) : NULL;

	if (count > MOST_WHILE_AWAKE || (waits && wait_log_paused(waits, range)))
		return false;
	for (size_t i = 0; i < count; i++) {
		task_id sender = packets[i].sender;

		if (sender &&
		    (sender == request->thread || sender == waker || sender == reply->stop.next))
			continue;

		struct reply rival = reply_from(request, sender, packets[i].sent_ns);

		*has_rivals = true;
		if (!reply->set_ns || !rival.set_ns ||
		    (is_set_at_first(request, &rival) && is_set_at_first(request, reply)))
			return false;
		if (is_set_at_first(request, &rival))
			*reply = rival;
	}
	return true;
}

struct peer_check {
	const struct shared_request *request;
	bool is_set_at_first; /* of the reply */
};

/* A peer's message is never seen, so it is never the reply; but it may leave that in doubt. */
static bool is_ruled_out(void *context, task_id peer, uint64_t until_ns)
{
	const struct peer_check *check = context;
	struct reply rival = reply_from(check->request, peer, until_ns);

	return check->is_set_at_first && rival.set_ns > check->request->first_wait_ns;
}

/* Finds what let the request go on between `woken` and a time. False if that is not known. */
static bool find_reply(const struct shared_request *request, const struct stop *woken,
		       uint64_t until_ns, struct reply *reply)
{
	struct range awake = awake_around(request, until_ns);
	bool has_rivals = false;

	*reply = reply_from(request, woken->next, woken->time_ns);
	if (!woken->next || !choose_reply(request, until_ns, reply, &has_rivals))
		return false;

	struct peer_check check = { request, is_set_at_first(request, reply) };

	if (!each_peer_run(request->finder, request->thread, reply->stop.next,
			   (struct range){ woken->time_ns, until_ns }, is_ruled_out, &check))
		return false;
	if (check.is_set_at_first)
		return !may_be_for_another(request, reply->set_ns, awake);
	return !has_rivals && names_no_other(request, awake) && !has_accepted(request, awake) &&
	       (!reply->set_ns || names_no_other(request, awake_around(request, reply->set_ns)));
}

void walk_shared_thread(struct path_finder *finder, const struct mark *first, struct range range,
			GArray *legs)
{
	task_id thread = first->task, task = thread;
	struct shared_request request = { finder, first, thread,
					  next_wait_ns(finder, thread, range.start_ns), legs };
	size_t most_legs = legs->len + LIMIT_PATH_TASKS;

	for (int hops = 0; task == thread && range_ns(range) && hops < LIMIT_PATH_TASKS; hops++) {
		struct stop woken = last_stop(finder, INTERLEAVED, thread, range.end_ns);
		struct reply reply;
		bool is_known = woken.time_ns > range.start_ns &&
				find_reply(&request, &woken, range.end_ns, &reply);

		legs_add(legs, (struct leg){ take_after(&range, is_known ? &reply.stop : &woken),
					     LEG_ACTIVE, thread });
		task = is_known ? walk_wakers(finder, thread, reply.stop.next, &range, legs,
					      most_legs)
				: NO_TASK;
	}

	/* What held the thread up in between may have held up only its other requests. */
	struct stop first_wait = { MIN(request.first_wait_ns, range.end_ns) };

	legs_add(legs, (struct leg){ take_after(&range, &first_wait), LEG_SUSPENDED,
				     .event = AWAITED_AMONG_REQUESTS });
	legs_add(legs, (struct leg){ range, LEG_ACTIVE, thread });
}
