#include "view/export/ftrace.h"

#include "base/safe.h"
#include "finding/excerpt/markers.h"
#include "finding/excerpt/metadata.h"
#include "format/capture.h"
#include "interval/partial.h"
#include "trace/marker.h"
#include "view/export/ftrace_lines.h"

#include <inttypes.h>

struct ftrace_export {
	const struct excerpt *excerpt;
	const struct facts *facts; /* of the second reading, which has its own names */
	struct excerpt_markers *markers;
	size_t edges_done;
	struct line_writer *lines;
	int32_t *holders; /* by CPU: the tid that runs there, by the lines written so far */
};

/* Writes the slices' edges up to the mark, as atrace's asynchronous slices, which may overlap. */
static void write_edges(struct ftrace_export *export, const struct event *mark)
{
	const GArray *edges = export->markers->edges;

	for (; export->edges_done < edges->len; export->edges_done++) {
		const struct slice_edge *edge =
			&g_array_index(edges, struct slice_edge, export->edges_done);

		if (edge->time_ns > mark->time_ns)
			return;

		g_autofree char *name = slice_edge_name(export->excerpt, edge);
		g_autofree char *line = g_strdup_printf(
			"%c|%d|%s|%u%s", edge->starts ? 'S' : 'F',
			slice_edge_pid(export->excerpt, edge), g_strdelimit(name, "|", '_'),
			edge->index,
			export->excerpt->model->request_marks.count ? MARKER_EXPORTED : "");

		line_write_marker(export->lines, mark, line);
	}
}

static void note_holder(struct ftrace_export *export, const struct event *event)
{
	export->holders[event->cpu] = event->kind == EVENT_SWITCH ? event->sw.next_tid : event->tid;
}

static bool write_records(void *context, const struct event *events, size_t count,
			  G_GNUC_UNUSED GError **error)
{
	struct ftrace_export *export = context;
	const struct excerpt *excerpt = export->excerpt;

	for (const struct event *event = events; event < events + count; event++) {
		if (!excerpt_holds(excerpt, event->time_ns) ||
		    event->cpu >= excerpt->model->cpu_count)
			continue;

		bool written = !excerpt_is_unpaired_call(export->markers, event) &&
			       line_write(export->lines, export->facts->names, event);

		if (!written &&
		    excerpt_needs_placeholder(excerpt, event, export->holders[event->cpu]))
			line_write_instant(export->lines, event, MARKER_OWN_PREFIX " seen");
		if (event->kind == EVENT_MARK)
			write_edges(export, event);
		note_holder(export, event);
	}
	return true;
}

/* Writes the excerpt's opening or closing. */
static void write_added(struct ftrace_export *export, const GArray *events)
{
	for (size_t i = 0; i < events->len; i++) {
		const struct event *event = &g_array_index(events, struct event, i);

		if (!line_write(export->lines, export->excerpt->model->facts->names, event))
			line_write_instant(export->lines, event, EXCERPT_LINE);
		note_holder(export, event);
	}
}

static void write_name(const char *key, const char *name, FILE *out)
{
	g_autofree char *safe = text_safe(name);

	fprintf(out, "%s%s\n", key, safe);
}

static void write_losses(const struct excerpt *excerpt, FILE *out)
{
	g_autoptr(GArray) unpinned = excerpt_unpinned(excerpt);
	const GArray *gaps = excerpt->model->facts->notes->probe_gaps;

	if (unpinned)
		fputs(EXPORT_SOME_CPUS "\n", out);
	for (size_t i = 0; unpinned && i < unpinned->len; i++)
		fprintf(out, EXPORT_UNPINNED "%d\n", g_array_index(unpinned, int32_t, i));
	for (size_t i = 0; i < gaps->len; i++)
		fprintf(out, EXPORT_PROBE_GAP "%" PRIu64 "\n", g_array_index(gaps, uint64_t, i));
}

static void write_header(const struct excerpt *excerpt, FILE *out)
{
	const struct model *model = excerpt->model;
	const struct notes *notes = model->facts->notes;
	struct selection_note overlap = excerpt_overlap(excerpt);

	fputs(FTRACE_EXPORT_START, out);
	write_losses(excerpt, out);
	if (notes->from_id && notes->from && notes->to) {
		write_name(EXPORT_FROM, notes->from, out);
		write_name(EXPORT_TO, notes->to, out);
	}
	if (overlap.from && overlap.to) {
		write_name(EXPORT_OVERLAP_FROM, overlap.from, out);
		write_name(EXPORT_OVERLAP_TO, overlap.to, out);
	}
	if (model->request_marks.count)
		fputs(EXPORT_REQUESTS "\n", out);
	if (model->facts->cpus->len == model->cpu_count)
		fprintf(out, "# entries-in-buffer/entries-written: -/-   #P:%" PRIu32 "\n#\n",
			model->cpu_count);
	fputs(EXPORT_COLUMNS "\n", out);
}

bool export_ftrace(const struct export_job *job, FILE *out, GError **error)
{
	g_autoptr(excerpt) excerpt =
		excerpt_new(job->analysis->model, job->analysis->selection, job->range);
	g_autoptr(facts) facts = facts_new();
	g_autofree int32_t *holders = g_new(int32_t, job->analysis->model->cpu_count);
	struct ftrace_export export = { excerpt, facts, excerpt_markers_new(excerpt),
					.lines = line_writer_new(job->analysis->model, out),
					holders };

	for (uint32_t cpu = 0; cpu < job->analysis->model->cpu_count; cpu++)
		holders[cpu] = UNKNOWN_TID;
	write_header(excerpt, out);
	write_added(&export, excerpt->opening);

	bool read = capture_read(job->input, job->capture, facts, write_records, &export, error);

	if (read)
		write_added(&export, excerpt->closing);
	if (read && !partial_reason(job->analysis->model->facts->warnings))
		fputs(EXPORT_LAST_LINE "\n", out);
	line_writer_free(export.lines);
	excerpt_markers_free(export.markers);
	return read;
}
