#include "cmd/watch/recent.h"

#include "base/bounds.h"
#include "cmd/record/save.h"
#include "cmd/record/tracefs/preflight.h"

#include <sys/utsname.h>

struct recent_reader {
	const struct recent_past *past;
	struct ring_copy *copy;
	const struct read_request *request;
	GArray *restated; /* struct event; NULL once they are delivered */
};

/* What is restated goes after the first event that tells which task has its CPU. */
static bool deliver(void *context, const struct event *events, size_t count, GError **error)
{
	struct recent_reader *reader = context;
	const struct read_request *request = reader->request;
	int32_t holder = events->kind == EVENT_SWITCH ? events->sw.next_tid : events->tid;

	request->facts->events++;
	if (!request->sink(request->context, events, count, error))
		return false;
	if (!reader->restated || holder == UNKNOWN_TID)
		return true;

	g_autoptr(GArray) restated = g_steal_pointer(&reader->restated);

	for (size_t i = 0; i < restated->len; i++) {
		struct event *event = &g_array_index(restated, struct event, i);

		event->time_ns = events->time_ns;
		event->tid = holder;
		event->cpu = events->cpu;
		event->context = events->context;
	}
	return request->sink(request->context, (struct event *)restated->data, restated->len,
			     error);
}

static void name_task(void *tid, void *name, void *context)
{
	struct facts *facts = context;

	g_hash_table_insert(facts->saved_comms, tid,
			    GUINT_TO_POINTER(names_intern(facts->names, name, strlen(name))));
}

static void describe_machine(const struct recording *recording, struct facts *facts)
{
	g_autoptr(GHashTable) comms = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	bool traced[LIMIT_CPUS] = { false };
	struct utsname system;

	uname(&system);
	facts->release = g_strdup(system.release);
	facts->machine = g_strdup(system.machine);
	facts->clock = g_strdup(TRACE_CLOCK);
	facts->long_bytes = session_layout(recording->session)->long_bytes;
	for (size_t i = 0; i < drain_buffer_count(recording->drain); i++)
		traced[drain_buffer(recording->drain, i)->cpu] |=
			drain_buffer(recording->drain, i)->traced;
	list_cpus(facts, traced);
	if (preflight_global_pids())
		task_table_names(recording->task_table, comms);
	g_hash_table_foreach(comms, name_task, facts);
}

/* The pages are redacted as for a file, so that no address gets into an explanation. */
static bool read_recent(void *context, const struct read_request *request, GError **error)
{
	struct recent_reader *reader = context;
	const struct recent_past *past = reader->past;
	struct recording *recording = past->recording;
	struct range range = reader->copy->range;
	struct facts *facts = request->facts;
	g_autoptr(redactor) redactor = redactor_for(recording->session);

	ring_copy_redact(reader->copy, redactor);
	task_table_update_new(recording->task_table, recording->target.pid);
	save_attachments(
		recording, redactor,
		(struct save_extent){ range, saver_counters_before(past->saver, range.start_ns) },
		false, facts->attachments);
	read_notes(facts);
	describe_machine(recording, facts);

	g_autofree char *symbols = kernel_symbols_for(
		recording->symbols, redactor_stand_ins(redactor), recording->marker->address);
	g_autofree char *all_strings = instance_read(NULL, "printk_formats");
	g_autofree char *strings =
		stand_ins_strings(redactor_stand_ins(redactor), slice_of(all_strings));
	struct decoder_setup setup = { .names = facts->names,
				       .notes = facts->notes,
				       .kallsyms = slice_of(symbols),
				       .printk = slice_of(strings),
				       .extras = request->options->extras,
				       .with_labels = true };

	reader->request = request;
	if (past->finder->trigger)
		reader->restated =
			trigger_restate(past->finder->trigger, range.start_ns, facts->names);

	bool read = ring_copy_read(reader->copy, setup, NULL, deliver, reader, error);

	g_clear_pointer(&reader->restated, g_array_unref);
	return read;
}

struct analysis *recent_analysis(const struct recent_past *past, struct range *range,
				 GError **error)
{
	g_autoptr(ring_copy) copy = rings_copy(past->rings, *range);
	const struct notes *names = past->finder->names;
	struct recent_reader reader = { past, copy };

	/* The notes select for themselves, but for a checkpoint that is named alone. */
	struct query query = { .input = "the recent past",
			       .from = names->to ? NULL : names->from,
			       .to = names->from ? NULL : names->to };

	*range = copy->range;
	return analysis_load(&query,
			     &(struct analysis_options){ .without_switches = true,
							 .read = read_recent,
							 .read_context = &reader },
			     error);
}
