#include "trace/some_cpus.h"

#include "base/warnings.h"

void some_cpus_begin(struct facts *facts)
{
	if (!facts->unpinned_tids)
		facts->unpinned_tids = g_hash_table_new(NULL, NULL);
}

static void add_unpinned(struct facts *facts, int32_t tid)
{
	some_cpus_begin(facts);
	g_hash_table_add(facts->unpinned_tids, GINT_TO_POINTER(tid));
}

void some_cpus_from_notes(struct facts *facts)
{
	const GArray *tids = facts->notes->unpinned;

	if (tids)
		some_cpus_begin(facts);
	for (size_t i = 0; tids && i < tids->len; i++)
		add_unpinned(facts, g_array_index(tids, int32_t, i));
}

void some_cpus_note(struct facts *facts, const bool *traced, const struct event *event)
{
	switch (event->kind) {
	case EVENT_WAKING:
	case EVENT_WAKEUP:
	case EVENT_WAKEUP_NEW:
	case EVENT_MIGRATE:
		if (event->wake.cpu != UNKNOWN_CPU && !traced[event->wake.cpu])
			add_unpinned(facts, event->wake.tid);
		break;
	case EVENT_SWITCH:
		/* The kernel moves a running task by switching to the CPU's migration thread. */
		if (facts->unpinned_tids && event->sw.next_comm != NO_NAME &&
		    g_str_has_prefix(names_text(facts->names, event->sw.next_comm), "migration/"))
			add_unpinned(facts, event->sw.prev_tid);
		break;
	default:
		break;
	}
}

bool some_cpus_shown_by(const bool *has_records, const struct event *event)
{
	return (event->kind == EVENT_MIGRATE || event->kind == EVENT_WAKEUP) &&
	       event->wake.cpu != UNKNOWN_CPU && !has_records[event->wake.cpu];
}

void some_cpus_warn(struct facts *facts)
{
	warnings_add(
		facts->warnings, "some_cpus", facts->unpinned_tids != NULL,
		"only some CPUs were recorded, so what ran on the others is missing, "
		"checkpoints included. A task that was seen to use them is unknown while it is "
		"off the recorded ones, and any other is taken to be pinned; %s",
		facts->tool == TOOL_PERF
			? "record with 'perf record -a' and no -C"
			: "record every CPU (no -M for trace-cmd, or a full tracing_cpumask)");
}
