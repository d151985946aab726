#include "format/perfetto/survey.h"

#include "base/bounds.h"
#include "base/warnings.h"
#include "format/perfetto/bundle.h"
#include "format/perfetto/own.h"
#include "trace/some_cpus.h"

#include <inttypes.h>

#define COMM_BYTES 15

/* FtraceStats.phase. */
#define START_OF_TRACE 1
#define END_OF_TRACE 2

/* The packets of one sequence that has bundles. */
struct data_source {
	uint32_t losses;
	bool has_switches;
};

/* A struct cpu_stream while the file is read. */
struct stream_state {
	uint64_t key;
	uint32_t index;
	struct data_source *source;
	uint32_t losses_seen; /* of its source and of the file, at its latest usable bundle */
	bool lost;	      /* since that bundle, by a flag or by damage */
	size_t latest;	      /* that bundle's index */
	uint64_t end_ns;      /* and its end */
	uint64_t earlier_ns;  /* the end of the one before it */
};

struct surveyor {
	struct survey *survey;
	const struct read_request *request;
	struct facts *facts;
	size_t size, offset;
	struct trace_clocks *clocks;
	struct track_slices *slices;
	GHashTable *sources; /* by sequence */
	GHashTable *streams; /* by sequence and CPU */
	GArray *ends;	     /* uint64_t, by bundle: the time of its last event */

	uint32_t skips; /* places where packets of any sequence are missing */
	uint64_t damaged, foreign, discarded;
	size_t first_damage;
	uint64_t kernel_lost[END_OF_TRACE + 1]; /* by phase */
	bool flags_losses, has_config, has_stats, has_last;
	bool traced[LIMIT_CPUS];
};

static void note_damage(struct surveyor *surveyor)
{
	if (!surveyor->damaged++)
		surveyor->first_damage = surveyor->offset;
}

static void skip_packets(void *context, G_GNUC_UNUSED size_t offset)
{
	struct surveyor *surveyor = context;

	note_damage(surveyor);
	surveyor->skips++;
	track_slices_skip(surveyor->slices);
}

static struct stream_state *stream_get(struct surveyor *surveyor, uint32_t sequence, uint16_t cpu)
{
	uint64_t key = (uint64_t)sequence << 16 | cpu;
	struct stream_state *stream = g_hash_table_lookup(surveyor->streams, &key);
	void *id = GUINT_TO_POINTER(sequence);

	if (stream)
		return stream;
	if (!g_hash_table_contains(surveyor->sources, id))
		g_hash_table_insert(surveyor->sources, id, g_new0(struct data_source, 1));
	stream = g_new(struct stream_state, 1);
	*stream = (struct stream_state){ key, surveyor->survey->streams->len,
					 g_hash_table_lookup(surveyor->sources, id) };
	g_hash_table_insert(surveyor->streams, &stream->key, stream);
	g_array_append_vals(surveyor->survey->streams, &(struct cpu_stream){ cpu }, 1);
	return stream;
}

static struct bundle_note *note_at(const struct surveyor *surveyor, size_t index)
{
	return &g_array_index(surveyor->survey->bundles, struct bundle_note, index);
}

static bool has_lost(const struct surveyor *surveyor, const struct stream_state *stream)
{
	return stream->lost || stream->losses_seen != stream->source->losses + surveyor->skips;
}

/* If time goes back, either this bundle is too early or the one before it was too late. */
static bool keeps_order(struct surveyor *surveyor, struct stream_state *stream, uint64_t start_ns)
{
	if (start_ns + BUNDLE_SKEW_NS >= stream->end_ns)
		return true;
	note_damage(surveyor);
	stream->lost = true;
	if (start_ns < stream->earlier_ns)
		return false;
	note_at(surveyor, stream->latest)->usable = false;
	stream->end_ns = stream->earlier_ns;
	return true;
}

static void take_bundle(struct surveyor *surveyor, const Pf__Packet *packet)
{
	const Pf__Bundle *bundle = packet->ftrace_events;
	struct survey *survey = surveyor->survey;
	struct bundle_summary summary;
	bool plausible = bundle_check(bundle, &summary, &survey->clues);
	size_t index = survey->bundles->len;

	g_array_set_size(survey->bundles, index + 1);
	g_array_append_val(surveyor->ends, summary.range.end_ns);
	if (!plausible) {
		note_damage(surveyor);
		surveyor->skips++;
		return;
	}

	struct stream_state *stream = stream_get(surveyor, packet->sequence, bundle->cpu);

	surveyor->traced[bundle->cpu] = true;
	surveyor->flags_losses |= bundle->lost_events;
	stream->lost |= bundle->lost_events && !survey->is_export;
	stream->source->has_switches |= summary.has_switches;
	if (summary.range.start_ns == UINT64_MAX ||
	    !keeps_order(surveyor, stream, summary.range.start_ns))
		return;
	*note_at(surveyor, index) = (struct bundle_note){ summary.range.start_ns, stream->index,
							  true, has_lost(surveyor, stream) };
	stream->lost = false;
	stream->losses_seen = stream->source->losses + surveyor->skips;
	stream->latest = index;
	stream->earlier_ns = stream->end_ns;
	stream->end_ns = summary.range.end_ns;
}

static void save_task(struct facts *facts, int32_t tid, int32_t tgid, const char *comm)
{
	if (tid <= 0 || tid > MAX_TID)
		return;
	if (tgid > 0 && tgid <= MAX_TID)
		g_hash_table_insert(facts->saved_tgids, GINT_TO_POINTER(tid),
				    GINT_TO_POINTER(tgid));
	if (comm && *comm)
		g_hash_table_insert(facts->saved_comms, GINT_TO_POINTER(tid),
				    GUINT_TO_POINTER(names_intern(facts->names, comm, COMM_BYTES)));
}

static void take_tree(struct facts *facts, const Pf__ProcessTree *tree)
{
	for (size_t i = 0; i < tree->n_processes; i++) {
		const Pf__ProcessTree__Process *process = tree->processes[i];
		const char *path = process->n_cmdline ? process->cmdline[0] : "";

		save_task(facts, process->pid, process->pid,
			  *path == '/' || *path == '.' ? (strrchr(path, '/') ?: path - 1) + 1
						       : path);
	}
	for (size_t i = 0; i < tree->n_threads; i++)
		save_task(facts, tree->threads[i]->tid, tree->threads[i]->tgid,
			  tree->threads[i]->name);
}

static void take_ftrace_stats(struct surveyor *surveyor, const Pf__FtraceStats *stats)
{
	uint64_t lost = 0;

	for (size_t i = 0; i < stats->n_cpus; i++) {
		if (stats->cpus[i]->cpu < LIMIT_CPUS)
			surveyor->traced[stats->cpus[i]->cpu] = true;
		lost += stats->cpus[i]->overrun + stats->cpus[i]->dropped_events;
	}
	if (stats->phase <= END_OF_TRACE)
		surveyor->kernel_lost[stats->phase] = lost;
}

/* The counts are totals so far. */
static void take_trace_stats(struct surveyor *surveyor, const Pf__TraceStats *stats)
{
	surveyor->has_stats = true;
	surveyor->survey->overwritten = surveyor->discarded = 0;
	for (size_t i = 0; i < stats->n_buffers; i++) {
		surveyor->survey->overwritten += stats->buffers[i]->chunks_overwritten;
		surveyor->discarded += stats->buffers[i]->chunks_discarded;
	}
}

static void replace(char **text, const char *with)
{
	g_free(*text);
	*text = g_strdup(with);
}

static bool take_export(struct surveyor *surveyor, const Pf__Export *export, GError **error)
{
	struct facts *facts = surveyor->facts;

	if (export->version > PF_EXPORT_VERSION)
		return fail(error, "it was exported by a later version of cpftrace; upgrade");
	surveyor->survey->is_export = true;
	surveyor->has_last = export->has_whole;
	warn_of_incomplete_source(facts, export->has_whole && !export->whole);
	for (size_t i = 0; i < export->n_cpus; i++)
		if (export->cpus[i] < LIMIT_CPUS)
			surveyor->traced[export->cpus[i]] = true;
	facts->some_tasks |= export->some_tasks;
	if (export->latency && !facts->latency_trace)
		facts->latency_trace = own_latency_read(export->latency, facts->names);
	if (export->thread)
		save_task(facts, export->thread->tid, 0, export->thread->name);
	if (export->clock)
		replace(&facts->clock, export->clock);
	if (export->has_notes && !facts->attachments->len) {
		g_autoptr(GBytes) notes = g_bytes_new(export->notes.data, export->notes.len);

		attachments_add(facts->attachments, NOTES_ATTACHMENT, export->notes_version, notes);
	}
	return true;
}

static bool take_packet(void *context, const Pf__Packet *packet, GError **error)
{
	struct surveyor *surveyor = context;
	struct facts *facts = surveyor->facts;
	struct data_source *source =
		g_hash_table_lookup(surveyor->sources, GUINT_TO_POINTER(packet->sequence));

	if (packet->machine_id) {
		surveyor->foreign++;
		return true;
	}

	/* The first packet of a sequence always has the flag, and makes the source only below. */
	if (source && packet->previous_packet_dropped)
		source->losses++;
	surveyor->has_config |= packet->trace_config != NULL;
	trace_clocks_take(surveyor->clocks, packet);

	/* An export's slices only draw what its marks say. */
	if (!surveyor->survey->is_export && !track_slices_take(surveyor->slices, packet, error))
		return false;
	if (packet->ftrace_events)
		take_bundle(surveyor, packet);
	if (packet->process_tree)
		take_tree(facts, packet->process_tree);
	if (packet->ftrace_stats)
		take_ftrace_stats(surveyor, packet->ftrace_stats);
	if (packet->trace_stats)
		take_trace_stats(surveyor, packet->trace_stats);
	if (packet->system_info && packet->system_info->utsname) {
		replace(&facts->release, packet->system_info->utsname->release);
		replace(&facts->machine, packet->system_info->utsname->machine);
	}
	return !packet->cpftrace_export || take_export(surveyor, packet->cpftrace_export, error);
}

static void note_progress(void *context, size_t offset)
{
	struct surveyor *surveyor = context;
	const struct capture_options *options = surveyor->request->options;

	surveyor->offset = offset;
	if (options->progress)
		options->progress(options->progress_context, offset, 2 * (uint64_t)surveyor->size);
}

/* Warns of it. The tracing service starts a file with its configuration and ends with statistics.
 */
static bool is_cut_off(const struct surveyor *surveyor, size_t end)
{
	GArray *warnings = surveyor->facts->warnings;

	if (end < surveyor->size)
		warnings_add(
			warnings, WARNING_DAMAGE, 1,
			"the file is cut off or corrupt at byte %zu of %zu. The packets before "
			"that were read; copy it again, whole",
			end, surveyor->size);
	else if (surveyor->survey->is_export && !surveyor->has_last)
		warnings_add(warnings, WARNING_DAMAGE, 1,
			     "the export lacks its last packet, so it is cut off. What it has was "
			     "read; copy it again, whole");
	else if (surveyor->has_config && !surveyor->has_stats)
		warnings_add(warnings, WARNING_DAMAGE, 1,
			     "the file lacks the statistics that Perfetto ends a trace with, so it "
			     "is cut off. What it has was read; copy it again once perfetto exits");
	else
		return false;
	return true;
}

static void warn(const struct surveyor *surveyor)
{
	struct facts *facts = surveyor->facts;
	const uint64_t *lost = surveyor->kernel_lost;

	facts->lost_events = lost[END_OF_TRACE] - MIN(lost[START_OF_TRACE], lost[END_OF_TRACE]);
	warnings_add(facts->warnings, WARNING_DAMAGE, surveyor->damaged,
		     "the file is corrupt in %" PRIu64
		     " place%s, first at byte %zu: packets cannot "
		     "be decoded, or their time goes back. The rest was read; copy it again",
		     surveyor->damaged, plural(surveyor->damaged), surveyor->first_damage);
	warnings_add(facts->warnings, "dropped_events",
		     surveyor->flags_losses ? 0 : facts->lost_events,
		     "the kernel lost %" PRIu64 " event%s, and the file does not say where; record "
		     "with a larger ftrace_config.buffer_size_kb",
		     facts->lost_events, plural(facts->lost_events));
	warnings_add(facts->warnings, "ended_early", surveyor->discarded > 0,
		     "Perfetto's buffer filled up and discarded the rest of the run; record with a "
		     "larger size_kb, or with write_into_file");
	warnings_add(facts->warnings, "other_machines", surveyor->foreign,
		     "%" PRIu64 " packet%s from other machines, such as guests, were left out; "
		     "record on such a machine to analyse it",
		     surveyor->foreign, plural(surveyor->foreign));
}

static void finish_streams(const struct surveyor *surveyor, bool ends_early)
{
	GHashTableIter streams;
	void *value;

	g_hash_table_iter_init(&streams, surveyor->streams);
	while (g_hash_table_iter_next(&streams, NULL, &value)) {
		const struct stream_state *state = value;
		struct cpu_stream *stream =
			&g_array_index(surveyor->survey->streams, struct cpu_stream, state->index);

		stream->has_switches = state->source->has_switches;
		stream->ends_in_loss = ends_early || has_lost(surveyor, state);
	}
}

static void finish_bundles(const struct surveyor *surveyor)
{
	struct range *window = &surveyor->survey->window;

	*window = (struct range){ UINT64_MAX, 0 };
	for (size_t i = surveyor->survey->bundles->len; i--;) {
		struct bundle_note *note = note_at(surveyor, i);

		if (note->usable) {
			window->start_ns = MIN(window->start_ns, note->earliest_ns);
			window->end_ns =
				MAX(window->end_ns, g_array_index(surveyor->ends, uint64_t, i));
		}
		note->earliest_ns = window->start_ns;
	}
}

static bool refuse_empty(const struct surveyor *surveyor, size_t end, GError **error)
{
	if (surveyor->damaged || end < surveyor->size)
		return fail(error,
			    "it is a Perfetto trace that is cut off or corrupt at byte %zu, and no "
			    "kernel event is left in it; copy it again, whole",
			    surveyor->damaged ? surveyor->first_damage : end);
	return fail(
		error,
		"it is a Perfetto trace with no kernel events, so it cannot say who ran. Record "
		"with the data source linux.ftrace and its events sched/sched_switch and "
		"sched/sched_waking; on Android, 'perfetto -o FILE -t 10s sched' does that");
}

static bool survey_file(struct surveyor *surveyor, struct slice file, GError **error)
{
	struct survey *survey = surveyor->survey;
	struct facts *facts = surveyor->facts;
	size_t end;

	if (!packets_walk(
		    file,
		    &(struct packet_visitor){ take_packet, skip_packets, note_progress, surveyor },
		    &end, error))
		return false;
	finish_bundles(surveyor);
	if (survey->window.start_ns == UINT64_MAX)
		return refuse_empty(surveyor, end, error);

	bool cut_off = is_cut_off(surveyor, end);

	if (cut_off)
		track_slices_skip(surveyor->slices);
	finish_streams(surveyor, cut_off || surveyor->discarded);
	warn(surveyor);
	survey->marks =
		track_slices_finish(surveyor->slices, survey->window, &survey->unread_slices);
	if (!survey->is_export) {
		facts->tool = TOOL_PERFETTO;
		facts->clock = g_strdup(trace_clocks_name(surveyor->clocks));
	}
	if (facts->release && g_ascii_isdigit(*facts->release)) {
		survey->clues.since_4_14 = strverscmp(facts->release, "4.14") >= 0;
		survey->clues.before_4_14 = !survey->clues.since_4_14;
		survey->clues.since_3_9 = strverscmp(facts->release, "3.9") >= 0;
	}
	list_cpus(facts, surveyor->traced);
	read_notes(facts);
	some_cpus_warn(facts);
	return true;
}

struct survey *survey_new(struct slice file, const struct read_request *request, GError **error)
{
	g_autoptr(survey) survey = g_new0(struct survey, 1);
	g_autoptr(GHashTable) sources = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GHashTable) streams =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
	g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	struct trace_clocks *clocks = trace_clocks_new();
	struct surveyor surveyor = { survey,
				     request,
				     request->facts,
				     file.size,
				     .clocks = clocks,
				     .slices = track_slices_new(request->facts, clocks),
				     .sources = sources,
				     .streams = streams,
				     .ends = ends };

	survey->streams = g_array_new(FALSE, TRUE, sizeof(struct cpu_stream));
	survey->bundles = g_array_new(FALSE, TRUE, sizeof(struct bundle_note));

	bool read = survey_file(&surveyor, file, error);

	track_slices_free(surveyor.slices);
	trace_clocks_free(clocks);
	return read ? g_steal_pointer(&survey) : NULL;
}

void survey_free(struct survey *survey)
{
	if (!survey)
		return;
	g_array_unref(survey->streams);
	g_array_unref(survey->bundles);
	if (survey->marks)
		g_array_unref(survey->marks);
	g_free(survey);
}
