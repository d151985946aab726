#include "cmd/record/flight/trigger.h"

#include "cmd/host/procfs.h"
#include "cmd/record/flight/filter.h"
#include "cmd/record/flight/paths.h"
#include "cmd/record/flight/pools.h"
#include "interval/pairing/pairing.h"
#include "sched/event_mark.h"
#include "trace/marker.h"

#include <string.h>
#include <unistd.h>

/* A program may never repeat a name, so only this many are told apart, besides those asked for. */
#define MOST_NAMES 1024

/* An exit may be among lost events, so a thread that is silent this long after them is forgotten.
 */
#define SILENT_NS (60 * NS_PER_S)

const char *const trigger_events[] = { "print", "sched_process_exit", "task_newtask",
				       (PROBE_PREFIX "*"), NULL };

struct thread {
	int32_t process; /* 0 until it is needed */
	uint64_t born_ns, seen_ns;
	struct thread_path *path; /* NULL until it is needed */
};

/* A pair or a span that the notes name. */
struct watch {
	struct trigger *trigger;
	struct selection_note names;
	struct pairing_rule rule;
	struct pairing *pairing;
	uint64_t spans_open; /* written begins less their ends */
	bool begun_again;
};

struct trigger {
	const struct notes *notes;
	live_interval_sink *sink;
	void *context;
	struct filter *filter; /* NULL without --where */
	bool takes_all, sees_starts;

	struct names *names; /* of the marks that are fed to the pairings */
	name_id other_name;
	size_t name_count;
	GHashTable
		*next_points; /* with takes_all: where a checkpoint leads; NO_NAME if ever back */

	struct watch *watches;
	size_t watch_count;
	struct pools *pools;
	GHashTable *threads; /* struct thread, by tid */
	GHashTable *scopes;  /* the processes that have had ids or goroutines */
	uint64_t swept_ns;   /* when silent threads were last looked for */
	uint64_t now_ns, intact_since_ns, incomplete, ambiguous, filtered;
	struct live_interval longest_at_exit; /* of those that were open when their thread exited */
	bool forgetting; /* an exit is no sign that what was open had been abandoned */
	struct loghist durations;
};

static name_id intern(struct trigger *trigger, const char *text)
{
	return text ? marker_intern(trigger->names, text) : NO_NAME;
}

static name_id keep_name(struct trigger *trigger, const struct names *names, name_id name)
{
	const char *text = names_text(names, name);
	name_id kept = name ? names_find(trigger->names, text) : NO_NAME;

	if (kept || !name)
		return kept;
	if (trigger->name_count == MOST_NAMES)
		return trigger->other_name;
	trigger->name_count++;
	return names_intern(trigger->names, text, strlen(text));
}

static void thread_free(void *thread)
{
	g_free(((struct thread *)thread)->path);
	g_free(thread);
}

static struct thread *thread_of(struct trigger *trigger, task_id tid)
{
	struct thread *thread = g_hash_table_lookup(trigger->threads, GUINT_TO_POINTER(tid));

	if (!thread) {
		thread = g_new0(struct thread, 1);
		g_hash_table_insert(trigger->threads, GUINT_TO_POINTER(tid), thread);
	}
	return thread;
}

static const char *text_of(const struct trigger *trigger, name_id name)
{
	return name == trigger->other_name ? NULL : names_text(trigger->names, name);
}

/* `to` counts only for checkpoints. */
static struct live_interval interval_from(const struct trigger *trigger, const struct mark *first,
					  name_id to, uint64_t end_ns, enum live_state state)
{
	bool is_pair = first->role == MARK_POINT;

	return (struct live_interval){ { first->time_ns, end_ns },
				       first->task,
				       state,
				       .kind = is_pair			   ? "pair"
					       : first->role == MARK_BEGIN ? "span"
									   : "request",
				       .from = text_of(trigger, first->name),
				       .to = text_of(trigger, is_pair ? to : first->name) };
}

/* The checkpoint that would end an interval; NO_NAME if that is not known. */
static name_id expected_end(const struct watch *watch, const struct mark *first)
{
	return watch->rule.to
		       ?: GPOINTER_TO_UINT(g_hash_table_lookup(watch->trigger->next_points,
							       GUINT_TO_POINTER(first->name)));
}

/* Without the thread's start every step counts, and none is expected to end. */
static bool is_way_back(struct trigger *trigger, const struct mark *first, const struct mark *last)
{
	void *from = GUINT_TO_POINTER(first->name), *to = NULL;

	if (first->role == MARK_POINT && trigger->notes->from && !trigger->notes->to)
		g_hash_table_insert(trigger->next_points, from, GUINT_TO_POINTER(last->name));
	if (!trigger->takes_all || !trigger->sees_starts || first->role != MARK_POINT)
		return false;

	struct thread *thread = thread_of(trigger, first->task);

	thread->path = thread->path ?: g_new0(struct thread_path, 1);

	bool back = path_goes_back(thread->path, first->name, last->name);

	if (back || !g_hash_table_lookup_extended(trigger->next_points, from, NULL, &to) || to)
		g_hash_table_insert(trigger->next_points, from,
				    GUINT_TO_POINTER(back ? NO_NAME : last->name));
	return back;
}

static void pass_on(struct trigger *trigger, const struct mark *first, const struct mark *last,
		    enum live_state state)
{
	struct live_interval interval =
		interval_from(trigger, first, last->name, last->time_ns, state);

	if (is_way_back(trigger, first, last))
		return;
	if (first->time_ns < trigger->intact_since_ns) {
		trigger->incomplete++;
		return;
	}
	if (trigger->filter && !filter_holds(trigger->filter, first, last)) {
		trigger->filtered++;
		return;
	}
	if (state == LIVE_ENDED)
		loghist_add(&trigger->durations, range_ns(interval.time));
	else
		trigger->ambiguous++;
	trigger->sink(trigger->context, &interval);
}

static void on_pair(void *context, const struct mark *first, const struct mark *last)
{
	struct watch *watch = context;

	watch->spans_open -= first->role == MARK_BEGIN && !first->frame;
	pass_on(watch->trigger, first, last, LIVE_ENDED);
}

static void on_mismatch(void *context, enum mismatch why, const struct mark *first,
			const struct mark *last)
{
	struct watch *watch = context;
	struct trigger *trigger = watch->trigger;

	watch->begun_again |= why == MISMATCH_BEGUN_AGAIN;
	if (first && last) {
		pass_on(trigger, first, last, LIVE_AMBIGUOUS);
	} else if (first && why != MISMATCH_LOST_END && !first->frame && !trigger->forgetting) {
		struct live_interval interval =
			interval_from(trigger, first, expected_end(watch, first),
				      MAX(first->time_ns, trigger->now_ns), LIVE_ABANDONED);

		trigger->sink(trigger->context, &interval);
	}
}

/* A thread older than the recording is looked up in /proc; one that has gone is its own process. */
static int32_t find_process(struct trigger *trigger, task_id tid)
{
	struct thread *thread = thread_of(trigger, tid);
	uint64_t process = tid;

	if (thread->process)
		return thread->process;

	g_autofree char *status = procfs_read("/proc/%u/status", tid);

	procfs_field(status, "Tgid:", &process);
	return thread->process = process;
}

static int32_t process_of(void *context, task_id tid)
{
	struct trigger *trigger = ((struct watch *)context)->trigger;
	int32_t process = find_process(trigger, tid);

	g_hash_table_add(trigger->scopes, GINT_TO_POINTER(process));
	return process;
}

static bool has_loss(void *context, G_GNUC_UNUSED task_id tid, struct range range)
{
	return range.start_ns < ((struct watch *)context)->trigger->intact_since_ns;
}

static void list_watches(struct trigger *trigger)
{
	const struct notes *notes = trigger->notes;

	trigger->watch_count = 1 + (notes->more ? notes->more->len : 0);
	trigger->watches = g_new0(struct watch, trigger->watch_count);
	trigger->watches[0].names = (struct selection_note){ notes->from, notes->to, notes->span };
	for (size_t i = 1; i < trigger->watch_count; i++)
		trigger->watches[i].names =
			g_array_index(notes->more, struct selection_note, i - 1);
}

static void start_watch(struct trigger *trigger, struct watch *watch)
{
	watch->trigger = trigger;
	watch->rule = (struct pairing_rule){ intern(trigger, watch->names.from),
					     intern(trigger, watch->names.to),
					     intern(trigger, watch->names.span) };
	watch->pairing = pairing_new(watch->rule,
				     (struct pairing_client){ on_pair, watch, on_mismatch,
							      process_of, .has_loss = has_loss });
}

struct trigger *trigger_new(const struct notes *notes, bool sees_starts, live_interval_sink *sink,
			    void *context)
{
	struct trigger *trigger = g_new0(struct trigger, 1);

	trigger->notes = notes;
	trigger->sink = sink;
	trigger->context = context;
	trigger->takes_all = !notes->from && !notes->to && !notes->span;
	trigger->sees_starts = sees_starts;
	trigger->names = names_new();
	trigger->other_name = intern(trigger, MARKER_OWN_PREFIX);
	trigger->next_points = g_hash_table_new(NULL, NULL);
	trigger->pools = pools_new();
	list_watches(trigger);
	trigger->threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free);
	trigger->scopes = g_hash_table_new(NULL, NULL);
	for (size_t i = 0; i < trigger->watch_count; i++)
		start_watch(trigger, &trigger->watches[i]);
	return trigger;
}

void trigger_set_filter(struct trigger *trigger, char *const *where)
{
	trigger->filter = filter_new(where);
}

void trigger_free(struct trigger *trigger)
{
	if (!trigger)
		return;
	for (size_t i = 0; i < trigger->watch_count; i++)
		pairing_free(trigger->watches[i].pairing);
	g_free(trigger->watches);
	filter_free(trigger->filter);
	pools_free(trigger->pools);
	g_hash_table_unref(trigger->threads);
	g_hash_table_unref(trigger->scopes);
	g_hash_table_unref(trigger->next_points);
	names_free(trigger->names);
	g_free(trigger);
}

static bool is_paired(enum mark_role role)
{
	return role < MARK_START || role == MARK_REQUEST_BEGIN || role == MARK_REQUEST_END;
}

struct exit_check {
	const struct watch *watch;
	const struct mark *exit;
};

/* With the same checkpoint at both ends, the last one is always open, and ends the loop. */
static void keep_open_at_exit(void *context, const struct mark *first, bool doubtful)
{
	const struct exit_check *check = context;
	struct trigger *trigger = check->watch->trigger;
	struct range time = { first->time_ns, MAX(first->time_ns, check->exit->time_ns) };
	bool repeats = check->watch->rule.from && check->watch->rule.from == check->watch->rule.to;

	if ((trigger->filter && !filter_holds(trigger->filter, first, NULL)) ||
	    (trigger->takes_all && first->role == MARK_POINT && !expected_end(check->watch, first)))
		return;
	if (!doubtful && !repeats && first->time_ns >= trigger->intact_since_ns &&
	    range_ns(time) > range_ns(trigger->longest_at_exit.time))
		trigger->longest_at_exit = (struct live_interval){ time, first->task, LIVE_OPEN };
}

static void forget(struct trigger *trigger, const struct mark *exit)
{
	task_id tid = exit->task;
	bool is_scope = g_hash_table_remove(trigger->scopes, GUINT_TO_POINTER(tid));

	trigger->forgetting = true;
	for (size_t i = 0; i < trigger->watch_count; i++) {
		struct exit_check check = { &trigger->watches[i], exit };

		pairing_each_open_of(check.watch->pairing, tid, is_scope, keep_open_at_exit,
				     &check);
		pairing_forget(trigger->watches[i].pairing, tid);
		if (is_scope)
			pairing_forget_process(trigger->watches[i].pairing, tid);
	}
	trigger->forgetting = false;
	if (trigger->filter)
		filter_forget_thread(trigger->filter, tid);
	pools_forget_thread(trigger->pools, tid);
	g_hash_table_remove(trigger->threads, GUINT_TO_POINTER(tid));
}

static void feed_filter(struct trigger *trigger, const struct mark *mark)
{
	struct filter_facts facts = { .ends = mark->role == MARK_END };

	for (size_t i = 0; i < trigger->watch_count; i++) {
		const struct pairing_rule *rule = &trigger->watches[i].rule;

		if (mark->role == MARK_POINT && !rule->span) {
			facts.starts |= !rule->from || mark->name == rule->from;
			facts.ends |= !rule->to || mark->name == rule->to;
		} else if (mark->role == MARK_BEGIN || mark->role == MARK_REQUEST_BEGIN) {
			facts.starts |= trigger->takes_all || mark->name == rule->span;
		}
	}
	if (is_request_or_label(mark->role))
		facts.process = find_process(trigger, mark->task);
	filter_feed(trigger->filter, mark, facts);
}

static void feed(struct trigger *trigger, const struct mark *mark)
{
	struct thread *thread = thread_of(trigger, mark->task);

	thread->seen_ns = mark->time_ns;
	if (trigger->filter)
		feed_filter(trigger, mark);
	if (is_request_or_label(mark->role) && mark->role != MARK_LABEL)
		pools_feed(trigger->pools, mark, find_process(trigger, mark->task),
			   thread->born_ns);
	for (size_t i = 0; is_paired(mark->role) && i < trigger->watch_count; i++) {
		struct watch *watch = &trigger->watches[i];

		watch->spans_open +=
			mark->role == MARK_BEGIN && !mark->frame && mark->name == watch->rule.span;
		pairing_feed(watch->pairing, mark);
	}
}

static void feed_mark(struct trigger *trigger, const struct names *names, const struct event *event)
{
	struct mark mark = mark_of_event(event, event->tid);

	mark.name = keep_name(trigger, names, mark.name);

	/* The pairing would take the pid of a request's line for the frame of a probed call. */
	if (is_request_or_label(mark.role))
		mark.frame = 0;
	feed(trigger, &mark);
}

static void note_birth(struct trigger *trigger, const struct event *fork)
{
	int32_t process =
		fork->fork.is_thread ? find_process(trigger, fork->tid) : fork->fork.child_tid;

	forget(trigger, &(struct mark){ .task = fork->fork.child_tid });
	*thread_of(trigger, fork->fork.child_tid) =
		(struct thread){ process, fork->time_ns, fork->time_ns };
}

void trigger_feed(struct trigger *trigger, const struct names *names, const struct event *events,
		  size_t count)
{
	struct mark label;

	/* The filter needs a probe's labels before their hit. */
	for (size_t i = 0; trigger->filter && i < count; i++)
		if (events[i].kind == EVENT_MARK && events[i].mark.role == MARK_LABEL &&
		    filter_label_mark(trigger->filter, names, &events[i], &label))
			feed(trigger, &label);
	for (const struct event *event = events; event < events + count; event++) {
		if (event->kind == EVENT_EXIT)
			forget(trigger,
			       &(struct mark){ .time_ns = event->time_ns, .task = event->tid });
		else if (event->kind == EVENT_FORK)
			note_birth(trigger, event);
		else if (event->kind == EVENT_MARK && event->mark.role != MARK_START &&
			 event->mark.role != MARK_LABEL && event->mark.role < MARK_WORKER)
			feed_mark(trigger, names, event);
	}
}

void trigger_note_loss(struct trigger *trigger, uint64_t end_ns)
{
	trigger->intact_since_ns = MAX(trigger->intact_since_ns, end_ns);
}

/* A process's first thread may be silent while the others have its requests open. */
static void forget_silent(struct trigger *trigger, uint64_t since_ns)
{
	g_autoptr(GList) tids = g_hash_table_get_keys(trigger->threads);

	for (const GList *link = tids; link; link = link->next) {
		task_id tid = GPOINTER_TO_UINT(link->data);

		if (thread_of(trigger, tid)->seen_ns < since_ns &&
		    !(g_hash_table_contains(trigger->scopes, link->data) &&
		      getpgid((pid_t)tid) >= 0))
			forget(trigger, &(struct mark){ .task = tid });
	}
}

void trigger_advance(struct trigger *trigger, uint64_t until_ns)
{
	trigger->now_ns = until_ns;
	if (until_ns < trigger->swept_ns + SILENT_NS)
		return;
	if (trigger->intact_since_ns + SILENT_NS >= trigger->swept_ns)
		forget_silent(trigger, MIN(trigger->intact_since_ns, trigger->swept_ns));
	trigger->swept_ns = until_ns;
}

struct open_search {
	const struct watch *watch;
	live_interval_sink *sink;
	void *context;
};

static void pass_open(void *context, const struct mark *first, bool doubtful)
{
	const struct open_search *search = context;
	const struct trigger *trigger = search->watch->trigger;
	name_id to = first->role == MARK_POINT ? expected_end(search->watch, first) : NO_NAME;

	if ((doubtful && first->role == MARK_BEGIN) ||
	    (trigger->takes_all && first->role == MARK_POINT && !to) ||
	    (trigger->filter && !filter_holds(trigger->filter, first, NULL)))
		return;

	struct live_interval open = interval_from(trigger, first, to, trigger->now_ns, LIVE_OPEN);

	open.across_loss = first->time_ns < trigger->intact_since_ns;
	search->sink(search->context, &open);
}

void trigger_each_open(const struct trigger *trigger, live_interval_sink *sink, void *context)
{
	for (size_t i = 0; i < trigger->watch_count; i++)
		pairing_each_open(trigger->watches[i].pairing, pass_open,
				  &(struct open_search){ &trigger->watches[i], sink, context });
}

struct oldest {
	uint64_t since_ns;
	struct live_interval found;
};

static void keep_oldest(void *context, const struct live_interval *open)
{
	struct oldest *oldest = context;

	if (!open->across_loss && open->time.start_ns >= oldest->since_ns &&
	    (!oldest->found.tid || open->time.start_ns < oldest->found.time.start_ns))
		oldest->found = *open;
}

bool trigger_oldest_open(const struct trigger *trigger, uint64_t since_ns,
			 struct live_interval *interval)
{
	struct oldest oldest = { since_ns };

	trigger_each_open(trigger, keep_oldest, &oldest);
	*interval = oldest.found;
	return interval->tid;
}

GArray *trigger_restate(const struct trigger *trigger, uint64_t time_ns, struct names *names)
{
	return pools_restate(trigger->pools, time_ns, trigger->names, names);
}

bool trigger_longest_unended(const struct trigger *trigger, struct live_interval *interval)
{
	if (!trigger_oldest_open(trigger, 0, interval) ||
	    range_ns(interval->time) < range_ns(trigger->longest_at_exit.time))
		*interval = trigger->longest_at_exit;
	return interval->tid;
}

const struct loghist *trigger_durations(const struct trigger *trigger)
{
	return &trigger->durations;
}

uint64_t trigger_incomplete(const struct trigger *trigger)
{
	return trigger->incomplete;
}

uint64_t trigger_filtered(const struct trigger *trigger)
{
	return trigger->filtered;
}

struct trigger_doubts trigger_doubts(const struct trigger *trigger)
{
	struct trigger_doubts doubts = { .ambiguous = trigger->ambiguous };

	for (size_t i = 0; i < trigger->watch_count; i++) {
		const struct watch *watch = &trigger->watches[i];

		if (!doubts.overlaps && pairing_overlaps(watch->pairing))
			doubts.overlaps = &watch->names;
		if (watch->begun_again && watch->spans_open) {
			doubts.leaks += watch->spans_open;
			doubts.leaked = watch->names.span;
		}
	}
	return doubts;
}
