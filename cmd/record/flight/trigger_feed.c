/* Gives the trigger's pairings their marks, and follows threads from birth to exit. */
#include "cmd/record/flight/trigger_private.h"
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

static bool is_paired(enum mark_role role)
{
	return role < MARK_START || role == MARK_REQUEST_BEGIN || role == MARK_REQUEST_END;
}

static void forget(struct trigger *trigger, const struct mark *exit)
{
	task_id tid = exit->task;
	bool is_scope = g_hash_table_remove(trigger->scopes, GUINT_TO_POINTER(tid));

	trigger->forgetting = true;
	for (size_t i = 0; i < trigger->watch_count; i++) {
		watch_note_exit(&trigger->watches[i], exit, is_scope);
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
		facts.process = trigger_process_of(trigger, mark->task);
	filter_feed(trigger->filter, mark, facts);
}

static void feed(struct trigger *trigger, const struct mark *mark)
{
	struct thread *thread = trigger_thread(trigger, mark->task);

	thread->seen_ns = mark->time_ns;
	if (trigger->filter)
		feed_filter(trigger, mark);
	if (is_request_or_label(mark->role) && mark->role != MARK_LABEL)
		pools_feed(trigger->pools, mark, trigger_process_of(trigger, mark->task),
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
	int32_t process = fork->fork.is_thread ? trigger_process_of(trigger, fork->tid)
					       : fork->fork.child_tid;

	forget(trigger, &(struct mark){ .task = fork->fork.child_tid });
	*trigger_thread(trigger, fork->fork.child_tid) =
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

		if (trigger_thread(trigger, tid)->seen_ns < since_ns &&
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
