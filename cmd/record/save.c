#include "cmd/record/save.h"

#include "base/text.h"
#include "cmd/cli/verb.h"
#include "cmd/host/cpu_counters.h"
#include "cmd/host/procfs.h"
#include "cmd/record/metadata.h"
#include "cmd/record/tracefs/preflight.h"

#include <string.h>

#define TREE_BUFFER "tree"

struct notes *save_checkpoint_names(struct recording *recording)
{
	g_autoptr(GPtrArray) attachments = attachments_new();
	struct notes *notes = notes_new();

	features_save(recording->request->features, (struct range){ 0 }, true, notes, attachments);
	metadata_note(&recording->request->plan, notes);
	return notes;
}

static struct notes *take_notes(struct recording *recording, struct save_extent extent,
				bool for_file, GPtrArray *attachments)
{
	struct notes *notes = notes_new();

	notes->target_tid = recording->target.global_pid;
	notes->marker_cost_ns = recording->marker->cost_ns;
	channel_note(recording->channel, notes);
	waits_note(recording->waits, notes);
	notes->ended_early = extent.ended_early;
	notes->overlap_from = g_strdup(recording->live_notes->overlap_from);
	notes->overlap_to = g_strdup(recording->live_notes->overlap_to);
	notes->restated = g_strdup(recording->live_notes->restated);
	if (extent.since)
		cpu_counters_note(extent.since, notes);
	if (preflight_global_pids())
		task_table_note(recording->task_table, notes);
	features_save(recording->request->features, extent.kept, for_file, notes, attachments);
	metadata_note(&recording->request->plan, notes);
	return notes;
}

/* The "TID NAME" table. A newline in a name would break it, and so becomes a space. */
static char *task_names(const struct recording *recording)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autofree char *saved = instance_read(NULL, "saved_cmdlines");
	g_auto(GStrv) lines = g_strsplit(saved, "\n", 0);
	GString *table = g_string_new(NULL);
	GHashTableIter iter;
	void *tid, *name;

	if (preflight_global_pids())
		task_table_names(recording->task_table, names);
	for (size_t i = 0; lines[i]; i++) {
		char *end;
		int number = g_ascii_strtoll(lines[i], &end, 10);

		if (number > 0 && *end == ' ')
			g_hash_table_insert(names, GINT_TO_POINTER(number), g_strdup(end + 1));
	}
	g_hash_table_iter_init(&iter, names);
	while (g_hash_table_iter_next(&iter, &tid, &name))
		if (*g_strstrip(g_strdelimit(name, "\n", ' ')))
			g_string_append_printf(table, "%d %s\n", GPOINTER_TO_INT(tid),
					       (char *)name);
	return g_string_free(table, FALSE);
}

static void add_tables(struct dat_writer *writer, const struct recording *recording,
		       const struct redactor *redactor)
{
	const GArray *events = session_events(recording->session);
	const struct stand_ins *stand_ins = redactor_stand_ins(redactor);
	g_autofree char *symbols =
		kernel_symbols_for(recording->symbols, stand_ins, recording->marker->address);
	g_autofree char *all_names = task_names(recording);
	g_autofree char *names = redactor_filter_comms(redactor, all_names);
	g_autofree char *all_strings = instance_read(NULL, "printk_formats");
	g_autofree char *strings = stand_ins_strings(stand_ins, slice_of(all_strings));

	for (size_t i = 0; i < events->len; i++) {
		const struct enabled_event *event = &g_array_index(events, struct enabled_event, i);

		dat_writer_add_format(writer, event->system, event->format);
	}
	dat_writer_set_table(writer, DAT_KALLSYMS, symbols);
	dat_writer_set_table(writer, DAT_PRINTK, strings);
	dat_writer_set_table(writer, DAT_CMDLINES, names);
}

static char *read_stats(const struct recording *recording, const struct cpu_buffer *buffer)
{
	g_autofree char *file = g_strdup_printf("per_cpu/cpu%d/stats", buffer->cpu);

	if (recording->last_stats)
		return g_strdup(recording->last_stats[buffer->index]);
	return instance_read(session_instance(recording->session, buffer->scope), file);
}

void save_last_stats(struct recording *recording)
{
	size_t count = drain_buffer_count(recording->drain);
	GStrv all = g_new0(char *, count + 1);

	for (size_t i = 0; i < count; i++)
		all[i] = read_stats(recording, drain_buffer(recording->drain, i));
	recording->last_stats = all;
}

static void add_stats(struct dat_writer *writer, const struct recording *recording,
		      const struct cpu_buffer *buffer)
{
	g_autofree char *stats = read_stats(recording, buffer);
	g_autofree char *text = g_strdup_printf("CPU: %d\n%s", buffer->cpu, stats);

	dat_writer_add_text(writer, DAT_CPUSTAT, text);
}

/* The kernel's statistics cover the whole recording, so a file with a part omits them. */
static void add_buffer(struct dat_writer *writer, const struct recording *recording,
		       const struct spooled_pages *pages, enum scope scope)
{
	const struct instance *instance = session_instance(recording->session, scope);
	bool with_stats = recording->time.end_ns != UINT64_MAX &&
			  !recording->request->plan.flight && !pages->shortened;

	if (!instance)
		return;
	dat_writer_add_buffer(writer, scope == SCOPE_TREE ? TREE_BUFFER : "", TRACE_CLOCK,
			      instance->page_bytes);
	if (with_stats && scope == SCOPE_TREE)
		dat_writer_add_text(writer, DAT_CPUSTAT, "\nBuffer: " TREE_BUFFER "\n\n");
	for (size_t i = 0; i < drain_buffer_count(recording->drain); i++) {
		const struct cpu_buffer *buffer = drain_buffer(recording->drain, i);

		if (buffer->scope != scope || !buffer->traced)
			continue;
		dat_writer_add_cpu(writer, buffer->cpu, pages->streams[i]);
		if (with_stats)
			add_stats(writer, recording, buffer);
	}
}

static struct dat_writer *describe(const struct recording *recording,
				   const struct spooled_pages *pages,
				   const struct redactor *redactor)
{
	const struct page_layout *layout = session_layout(recording->session);
	struct instance *machine = session_instance(recording->session, SCOPE_MACHINE);
	g_autofree char *clocks = instance_read(machine, "trace_clock");
	g_autofree char *header_page = instance_read(NULL, "events/header_page");
	g_autofree char *header_event = instance_read(NULL, "events/header_event");
	struct dat_writer *writer = dat_writer_new(
		(struct dat_machine){ layout->big_endian, layout->long_bytes, machine->page_bytes },
		header_page, header_event);

	add_tables(writer, recording, redactor);
	dat_writer_add_text(writer, DAT_TRACECLOCK, clocks);
	metadata_describe(writer);
	for (enum scope scope = 0; scope < SCOPES; scope++)
		add_buffer(writer, recording, pages, scope);
	return writer;
}

void save_attachments(struct recording *recording, struct redactor *redactor,
		      struct save_extent extent, bool for_file, GPtrArray *attachments)
{
	g_autoptr(notes) notes = take_notes(recording, extent, for_file, attachments);

	waits_attach(recording->waits, extent.kept, redactor_stand_ins(redactor), attachments);
	redactor_add_task(redactor, notes->target_tid);
	redactor_filter_tasks(redactor, notes->tasks);
	notes_attach(notes, attachments);
}

bool save_trace(struct recording *recording, struct spooled_pages *pages, struct save_extent extent,
		const char *path, GError **error)
{
	g_autoptr(GPtrArray) attachments = attachments_new();

	task_table_update(recording->task_table);
	save_attachments(recording, pages->redactor, extent, true, attachments);

	g_autoptr(dat_writer) writer = describe(recording, pages, pages->redactor);

	return output_save(recording->output, path, writer, attachments, error);
}

GArray *save_pieces(struct recording *recording, struct spooled_pages *pages, struct range kept)
{
	for (size_t i = 0; i < drain_buffer_count(recording->drain); i++)
		if (!spool_sync(pages->streams[i]))
			return NULL;

	g_autoptr(redactor) seen = redactor_copy_seen(pages->redactor);
	g_autoptr(GPtrArray) attachments = attachments_new();

	save_attachments(recording, seen,
			 (struct save_extent){ kept, recording->cpu_counters, .ended_early = true },
			 false, attachments);

	g_autoptr(dat_writer) writer = describe(recording, pages, seen);

	return dat_writer_pieces(writer, attachments, NULL);
}

uint64_t count_losses(const struct recording *recording)
{
	static const char *const counters[] = { "overrun:", "commit overrun:", "dropped events:" };
	uint64_t lost = 0;

	for (size_t i = 0; i < drain_buffer_count(recording->drain); i++) {
		g_autofree char *stats = read_stats(recording, drain_buffer(recording->drain, i));

		for (size_t j = 0; j < G_N_ELEMENTS(counters); j++) {
			uint64_t count = 0;

			procfs_field(stats, counters[j], &count);
			lost += count;
		}
	}
	return lost;
}

void say_losses(const struct recording *recording)
{
	uint64_t buffer_kb = session_instance(recording->session, SCOPE_MACHINE)->buffer_kb;
	uint64_t lost = count_losses(recording);

	channel_say_losses(recording->channel);
	if (lost)
		say("warning: %s events were lost, because they came faster than they could be "
		    "saved; reports show their time as unknown. Record with a larger buffer (-b "
		    "%" G_GUINT64_FORMAT "M)%s",
		    text_count(lost).s, MAX(buffer_kb / 256, 8),
		    recording->request->events.minimal ? "" : " or fewer events (--minimal)");
}
