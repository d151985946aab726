#include "format/dat/read.h"

#include "base/bounds.h"
#include "base/warnings.h"
#include "format/dat/prescan.h"
#include "format/ftrace/decoder.h"
#include "trace/event_queue.h"
#include "trace/remedy.h"
#include "trace/some_cpus.h"

#include <inttypes.h>

#define BATCH_EVENTS 256

/* How often the reader decides whether the model needs a thread of its own. */
#define REVIEW_EVENTS 32768

struct stream_tally {
	uint64_t latest_ns; /* 0 before its first record */
	uint64_t flagged_lost;
};

struct dat_reader {
	const struct read_request *request;
	const struct datfile *file;
	const struct prescan *prescan;
	struct range range; /* of the records to deliver */
	struct decoder *decoder;
	struct merge *merge;
	struct stream_tally *tallies;
	int switch_id;
	uint64_t latest_ns, duplicates, losses;
	struct event_queue *queue;  /* NULL unless it may be bypassed */
	uint64_t unreviewed, cheap; /* events since review_queue(), and those that it counts */
	uint64_t wrapped_cpus, overwritten, whole_from_ns;
	bool may_lack_cpus, has_records[LIMIT_CPUS];
	size_t count;
	struct event batch[BATCH_EVENTS * MAX_RECORD_EVENTS];
};

/* Lines of "TID NAME". A name may hold a newline, so other lines are skipped. */
static void read_saved_comms(struct facts *facts, struct slice text)
{
	while (text.size) {
		struct slice line = slice_line(&text);
		size_t digits = 0;
		int32_t tid = 0;

		while (digits < line.size && g_ascii_isdigit(line.at[digits]) && tid <= MAX_TID)
			tid = tid * 10 + line.at[digits++] - '0';
		line = slice_after(line, digits);
		if (tid && tid <= MAX_TID && slice_starts(line, " ") && !slice_is(line, " <...>"))
			g_hash_table_insert(facts->saved_comms, GINT_TO_POINTER(tid),
					    GUINT_TO_POINTER(names_intern(facts->names, line.at + 1,
									  line.size - 1)));
	}
}

/* The statistics name every traced CPU. Without them, CPUs 0 to cpu_count-1 count as traced. */
static void read_cpus(struct facts *facts, const struct datfile *file,
		      const struct prescan *prescan)
{
	bool traced[LIMIT_CPUS] = { false }, has_statistics = false;

	for (size_t i = 0; i < prescan->sources->len; i++) {
		const struct dat_cpu *cpu = prescan_source(prescan, i)->cpu;

		traced[cpu->cpu] = true;
		has_statistics |= cpu->statistics != NULL;
	}
	if (!has_statistics)
		memset(traced, true, file->cpu_count);
	list_cpus(facts, traced);
}

static void read_attachments(struct facts *facts, const struct datfile *file)
{
	for (size_t i = 0; i < file->attachments->len; i++) {
		const struct attachment *attachment = file->attachments->pdata[i];

		attachments_add(facts->attachments, attachment->name, attachment->version,
				attachment->data);
	}
	read_notes(facts);
}

static void read_facts(struct facts *facts, const struct datfile *file,
		       const struct prescan *prescan)
{
	g_auto(GStrv) uname = g_strsplit(file->uname ? file->uname : "", " ", 16);
	size_t words = g_strv_length(uname);

	if (words >= 4) {
		facts->release = g_strdup(uname[2]);
		facts->machine = g_strdup(g_strchomp(uname[words - 1]));
	}
	facts->clock = g_strdup(file->clock);
	facts->long_bytes = file->layout.long_bytes;
	read_cpus(facts, file, prescan);
	read_saved_comms(facts, file->cmdlines);
	read_attachments(facts, file);
}

/* trace-cmd lists the CPUs that -M left out as it does idle ones, with no data. */
static void find_empty_cpus(struct dat_reader *reader)
{
	for (size_t i = 0; i < reader->prescan->sources->len; i++) {
		const struct dat_cpu *cpu = prescan_source(reader->prescan, i)->cpu;

		reader->has_records[cpu->cpu] |= cpu->size || cpu->missing;
	}
	reader->may_lack_cpus = !is_own_recording(reader->request->facts) &&
				memchr(reader->has_records, false, reader->file->cpu_count);
}

static void note_missing_cpus(const struct dat_reader *reader)
{
	struct facts *facts = reader->request->facts;

	for (size_t i = 0; i < reader->count; i++)
		if (facts->unpinned_tids ||
		    some_cpus_shown_by(reader->has_records, &reader->batch[i]))
			some_cpus_note(facts, reader->has_records, &reader->batch[i]);
}

/* Counts a run by its last event, as a sample. */
static void note_run(struct dat_reader *reader, const struct event *end)
{
	if (end[-1].kind >= EVENT_SWITCH && end[-1].kind <= EVENT_WAKEUP)
		reader->cheap += end - &reader->batch[reader->count];
	reader->count = end - reader->batch;
}

/*
 * Runs of switches and wake-ups cost less to merge and to model than to unpack and to decode. If
 * most events are such, this thread has the time to run the sink too.
 */
static void review_queue(struct dat_reader *reader)
{
	reader->unreviewed += reader->count;
	if (reader->unreviewed < REVIEW_EVENTS)
		return;
	if (reader->cheap > reader->unreviewed / 4 * 3)
		event_queue_bypass(reader->queue, true);
	else if (reader->cheap < reader->unreviewed / 2)
		event_queue_bypass(reader->queue, false);
	reader->unreviewed = reader->cheap = 0;
}

static bool flush(struct dat_reader *reader, GError **error)
{
	const struct read_request *request = reader->request;
	const struct capture_options *options = request->options;
	size_t count = reader->count;

	if (reader->may_lack_cpus)
		note_missing_cpus(reader);
	review_queue(reader);
	reader->count = 0;
	if (options->progress)
		options->progress(options->progress_context, merge_progress(reader->merge),
				  reader->file->bytes.size);
	return !count || request->sink(request->context, reader->batch, count, error);
}

static void add_loss(struct dat_reader *reader, size_t stream_index, uint64_t since_ns,
		     uint64_t count)
{
	const struct prescan_source *stream = prescan_source(reader->prescan, stream_index);

	reader->losses++;
	reader->batch[reader->count++] = (struct event){
		.time_ns = reader->latest_ns,
		.tid = UNKNOWN_TID,
		.cpu = stream->cpu->cpu,
		.kind = EVENT_LOST,
		.lost = { since_ns, count,
			  stream->buffer == prescan_buffer_of(reader->prescan, reader->switch_id) },
	};
}

/* Adds at most one event. */
static void add_gap(struct dat_reader *reader, const struct merged_record *record)
{
	const struct prescan_source *stream = prescan_source(reader->prescan, record->source);
	struct stream_tally *tally = &reader->tallies[record->source];

	tally->flagged_lost += record->lost_count;
	if (stream->wrapped && !tally->latest_ns) {
		reader->wrapped_cpus++;
		reader->overwritten += stream->cpu->overrun;
		reader->whole_from_ns = record->time_ns;
		add_loss(reader, record->source, 0, stream->cpu->overrun);
	} else if (record->lost) {
		add_loss(reader, record->source, MIN(tally->latest_ns, record->since_ns),
			 record->lost_count);
	}
}

static inline size_t copy_decoded(struct dat_reader *reader, struct event *events,
				  const struct merged_record *record)
{
	for (size_t i = 0; i < record->size; i++) {
		events[i] = ((const struct event *)record->data)[i];
		events[i].time_ns = record->time_ns;
	}
	decoder_adopt(reader->decoder, events, record->size);
	return record->size;
}

/* False if the record is damaged. */
static inline bool add_record(struct dat_reader *reader, const struct merged_record *record)
{
	struct event *event = &reader->batch[reader->count];
	uint16_t id = record_id(record->data, reader->file->layout.big_endian);

	event->time_ns = record->time_ns;
	event->cpu = record->cpu;
	if (!prescan_owns(reader->prescan, record->buffer, id)) {
		reader->duplicates++;
	} else {
		size_t added = record->decoded ? copy_decoded(reader, event, record)
					       : decoder_decode(reader->decoder, event,
								record->data, record->size);

		if (G_UNLIKELY(!added)) {
			merge_reject(reader->merge, record->time_ns);
			return false;
		}
		reader->count += added;
		reader->request->facts->events++;
	}
	reader->tallies[record->source].latest_ns = record->time_ns;
	return true;
}

/* Adds the records that follow `first` on its CPU before any other CPU has one: see merge_run(). */
static void add_run(struct dat_reader *reader, const struct merged_record *first)
{
	struct record_run run = merge_run(reader->merge);
	size_t count = BATCH_EVENTS - MIN(reader->count, BATCH_EVENTS);
	struct event *event = &reader->batch[reader->count];
	bool intact = decoder_decode_run(reader->decoder, &event, first->cpu, &run, &count);

	merge_end_run(reader->merge, &run);
	if (run.data)
		reader->latest_ns = run.time_ns;
	if (!intact)
		merge_reject(reader->merge, run.time_ns);
	if (count)
		reader->tallies[first->source].latest_ns = event[-1].time_ns;
	note_run(reader, event);
	reader->request->facts->events += count;
}

static void add_decoded_run(struct dat_reader *reader, const struct merged_record *first)
{
	struct event *start = &reader->batch[reader->count], *event = start;
	size_t records = merge_copy_run(reader->merge, &event,
					BATCH_EVENTS - MIN(reader->count, BATCH_EVENTS));

	reader->request->facts->events += records;
	decoder_adopt(reader->decoder, start, event - start);
	reader->latest_ns = reader->tallies[first->source].latest_ns = event[-1].time_ns;
	note_run(reader, event);
}

/* Returns the first record of the range. */
static const struct merged_record *skip_records(struct dat_reader *reader)
{
	const struct merged_record *record;

	while ((record = merge_next(reader->merge)) && record->time_ns < reader->range.start_ns)
		reader->tallies[record->source].latest_ns = record->time_ns;
	return record;
}

static bool deliver_records(struct dat_reader *reader, GError **error)
{
	const struct merged_record *previous = NULL;

	merge_limit_runs(reader->merge, reader->range.end_ns);
	for (const struct merged_record *record = skip_records(reader);
	     record && record->time_ns < reader->range.end_ns;
	     previous = record, record = merge_next(reader->merge)) {
		reader->latest_ns = record->time_ns;
		if (G_UNLIKELY(record->lost || !reader->tallies[record->source].latest_ns))
			add_gap(reader, record);
		if (G_LIKELY(record->data) && add_record(reader, record) && record == previous &&
		    !reader->prescan->owners)
			(record->decoded ? add_decoded_run : add_run)(reader, record);
		if (G_UNLIKELY(reader->count >= BATCH_EVENTS - 1) && !flush(reader, error))
			return false;
	}
	return flush(reader, error);
}

/* Without the option overwrite, a full buffer drops new events and flags no page. */
static bool deliver_drops(struct dat_reader *reader, GError **error)
{
	struct facts *facts = reader->request->facts;
	uint64_t dropped = 0;

	for (size_t i = 0; i < reader->prescan->sources->len; i++) {
		const struct dat_cpu *cpu = prescan_source(reader->prescan, i)->cpu;

		facts->lost_events += MAX(cpu->overrun, reader->tallies[i].flagged_lost);
		if (!cpu->dropped)
			continue;
		dropped += cpu->dropped;
		add_loss(reader, i, reader->tallies[i].latest_ns, cpu->dropped);
		if (!flush(reader, error))
			return false;
	}
	facts->lost_events += dropped;
	warnings_add(facts->warnings, "dropped_events", dropped,
		     "the kernel dropped %" PRIu64 " event%s from a full buffer without marking "
		     "where; record with the option 'overwrite' on, and a larger buffer",
		     dropped, plural(dropped));
	return true;
}

/* NULL if there is no damage. */
static char *describe_damage(const struct datfile *file, const struct merge_faults *faults)
{
	if (!faults->damaged)
		return g_strdup(file->damage);
	if (file->damage)
		return g_strdup_printf("%s, and records are missing in %" PRIu64 " place%s",
				       file->damage, faults->damaged, plural(faults->damaged));

	g_autofree char *when = faults->damage_since_ns
					? g_strdup_printf("after " SECONDS_FORMAT " s",
							  SECONDS(faults->damage_since_ns))
					: g_strdup("from its start");

	return g_strdup_printf("records are missing in %" PRIu64 " place%s, first at byte %" PRIu64
			       " of %zu (CPU %" PRIu32 " %s)",
			       faults->damaged, plural(faults->damaged), faults->damage_offset,
			       file->bytes.size, faults->damage_cpu, when);
}

static bool report_faults(const struct dat_reader *reader, GError **error)
{
	struct facts *facts = reader->request->facts;
	const struct merge_faults *faults = merge_faults(reader->merge);
	g_autofree char *damage = describe_damage(reader->file, faults);

	if (!facts->events && damage)
		return fail(error,
			    "the file is cut off or damaged, and no event is intact: %s. Copy or "
			    "record it again",
			    damage);
	if (damage)
		warnings_add(facts->warnings, WARNING_DAMAGE, MAX(faults->damaged, 1),
			     "the file is cut off or damaged: %s. What is intact was read; copy or "
			     "record it again for the rest",
			     damage);
	warn_of_wrap(facts, reader->wrapped_cpus, reader->overwritten, reader->whole_from_ns);
	warn_of_inversions(facts, faults->inversions, faults->worst_inversion_ns);
	decoder_warn(reader->decoder, facts->warnings);
	warn_of_duplicates(facts, reader->duplicates);
	some_cpus_warn(facts);
	return true;
}

static struct decoder *decoder_for(const struct datfile *file, const struct read_request *request)
{
	const struct facts *facts = request->facts;
	struct decoder *decoder = decoder_new(&(struct decoder_setup){
		file->layout, facts->names, facts->notes, file->kallsyms, file->printk,
		request->options->extras, .with_labels = true });

	for (size_t i = 0; i < file->formats->len; i++)
		decoder_add_format(decoder,
				   g_array_index(file->formats, struct dat_format, i).text);
	return decoder;
}

bool dat_matches(struct slice head)
{
	return head.size && !memcmp(head.at, DAT_MAGIC, MIN(head.size, DAT_MAGIC_BYTES));
}

struct datfile *dat_open_selected(GBytes *bytes, const struct capture_options *options,
				  GError **error)
{
	g_autoptr(datfile) file = datfile_open(bytes, error);

	if (!file || !datfile_select(file, options->instance, options->tsc_hz, error))
		return NULL;
	return g_steal_pointer(&file);
}

static bool read_records(const struct datfile *file, const struct prescan *prescan,
			 const struct read_request *request, struct range range, GError **error)
{
	read_facts(request->facts, file, prescan);

	g_autoptr(decoder) decoder = decoder_for(file, request);
	bool decodes_ahead = !prescan->owners && timing_is_plain(&file->timing);
	g_autoptr(merge) merge =
		chunks_merge_from(file, range.start_ns, decodes_ahead ? decoder : NULL);
	g_autofree struct stream_tally *tallies =
		g_new0(struct stream_tally, prescan->sources->len);
	struct dat_reader reader = {
		request, file,	prescan, range,
		decoder, merge, tallies, decoder_find(decoder, "sched_switch")
	};

	find_empty_cpus(&reader);
	reader.queue = decodes_ahead && file->compression ? request->options->queue : NULL;
	event_queue_bypass(reader.queue, true);
	if (!deliver_records(&reader, error))
		return false;
	if (reader.losses && prescan->may_repeat && !prescan->owners)
		return fail(error, "only all records tell whether a loss holds switches");
	return deliver_drops(&reader, error) && report_faults(&reader, error);
}

bool dat_read(GBytes *bytes, const struct read_request *request, GError **error)
{
	g_autoptr(datfile) file = dat_open_selected(bytes, request->options, error);
	g_autoptr(prescan) prescan = file ? prescan_new(file) : NULL;

	return file && read_records(file, prescan, request, ALL_TIME, error);
}

bool dat_can_seek(const struct datfile *file)
{
	return file->compression && timing_is_plain(&file->timing);
}

bool dat_read_range(const struct datfile *file, const struct read_request *request,
		    struct range range, GError **error)
{
	g_autoptr(prescan) prescan = prescan_of_metadata(file);

	return read_records(file, prescan, request, range, error);
}
