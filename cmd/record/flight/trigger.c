/* The trigger's pairings, and what becomes of each pair that they find. */
#include "cmd/record/flight/trigger_private.h"

#include "cmd/host/procfs.h"
#include "trace/marker.h"

static name_id intern(struct trigger *trigger, const char *text)
{
	return text ? marker_intern(trigger->names, text) : NO_NAME;
}

static void thread_free(void *thread)
{
	g_free(((struct thread *)thread)->path);
	g_free(thread);
}

struct thread *trigger_thread(struct trigger *trigger, task_id tid)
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

struct live_interval trigger_interval(const struct trigger *trigger, const struct mark *first,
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

name_id watch_expected_end(const struct watch *watch, const struct mark *first)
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

	struct thread *thread = trigger_thread(trigger, first->task);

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
		trigger_interval(trigger, first, last->name, last->time_ns, state);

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
			trigger_interval(trigger, first, watch_expected_end(watch, first),
					 MAX(first->time_ns, trigger->now_ns), LIVE_ABANDONED);

		trigger->sink(trigger->context, &interval);
	}
}

int32_t trigger_process_of(struct trigger *trigger, task_id tid)
{
	struct thread *thread = trigger_thread(trigger, tid);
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
	int32_t process = trigger_process_of(trigger, tid);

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

GArray *trigger_restate(const struct trigger *trigger, uint64_t time_ns, struct names *names)
{
	return pools_restate(trigger->pools, time_ns, trigger->names, names);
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
