#include "format/text/read.h"

#include "base/bounds.h"
#include "base/warnings.h"
#include "format/text/body.h"
#include "format/text/event_buffer.h"
#include "format/text/latency.h"
#include "format/text/no_events.h"
#include "format/text/other_lines.h"
#include "format/text/pasted.h"
#include "format/text/pattern.h"
#include "trace/marker.h"
#include "trace/timing.h"

#include <inttypes.h>

#define MOST_JOINED_LINES 4
#define PROGRESS_LINES 4096
#define QUOTED_BYTES 60

struct text_reader {
	const struct read_request *request;
	struct body_parser *bodies;
	struct event_buffer *buffer;
	struct text_header header;
	struct latency_reader latency;
	struct slice rest; /* after the current line */
	bool rest_is_cut;  /* the text does not end in a newline */
	uint64_t number;   /* of the current line */
	bool started;	   /* an event's line has been seen, in any instance */
	bool counts;	   /* the first event's time was a count, so all must be counts */
	bool in_message;   /* lines are free text until the next event, as after a trace_printk() */
	bool in_stack;	   /* the previous line was a frame of a stack */
	bool ends_mid_event;
	bool lacks_last_line; /* the one that an export's header promises */
	unsigned int
		rules_due; /* the lines of dashes that a dump in the kernel's log still lacks */
	uint64_t entries;  /* the lines that start an event */
	bool is_export, exports_requests; /* see EXPORT_COLUMNS */
	bool last_mark_may_be_cut;
	GHashTable *marks;   /* the name_id of each mark so far */
	int32_t *named_tids; /* for each CPU, the task whose name was saved last */

	uint64_t unparsed, first_unparsed_number;
	struct slice first_unparsed;
	bool has_switch;
	bool has_foreign_tids;	/* the column of tids disagrees with a sched_switch */
	uint64_t broken_switch; /* the first unparsed sched_switch's line number */
};

static bool on_cut_line(const struct text_reader *reader)
{
	return reader->rest_is_cut && !reader->rest.size;
}

static void note_unparsed(struct text_reader *reader, struct slice text)
{
	if (!reader->unparsed++) {
		reader->first_unparsed = text;
		reader->first_unparsed_number = reader->number;
	}
}

/* Whether the next line's comm starts on this line, because it holds a newline. */
static bool starts_a_comm(const struct text_reader *reader, struct slice text)
{
	struct slice rest = reader->rest;
	struct text_line next;

	return text.size < COMM_COLUMNS && line_parse(line_take(&rest), &next) &&
	       text.size + 1 + next.comm.size == COMM_COLUMNS;
}

/* Sets `instance` to -1 for a line that the options leave out. */
static bool place_line(struct text_reader *reader, struct slice name, uint64_t cpu, int *instance,
		       GError **error)
{
	*instance = -1;
	if (cpu >= LIMIT_CPUS)
		return fail(error,
			    "line %" PRIu64 " names CPU %" PRIu64
			    ", and cpftrace reads up to %d CPUs",
			    reader->number, cpu, LIMIT_CPUS);
	if (!is_instance(name, reader->request->options->instance))
		return true;
	*instance = event_buffer_instance(reader->buffer, name);
	return *instance >= 0 ||
	       fail(error, "it has more than %d instances, the most that cpftrace reads",
		    LIMIT_BUFFERS);
}

/* Whether the line is one that the kernel or its log puts around the events of a dump. */
static bool read_dump_line(struct text_reader *reader, struct slice text)
{
	text = slice_unpadded(text);
	if (slice_starts(text, DUMP_START)) {
		event_buffer_lose_all(reader->buffer);
		reader->rules_due = 2;
	} else if (slice_is(text, DUMP_RULE)) {
		reader->rules_due -= reader->rules_due > 0;
	} else if (slice_is(text, DUMP_EMPTY)) {
		reader->rules_due = 0;
	} else if (is_log_gap(text)) {
		reader->request->facts->log_dropped = true;
		event_buffer_lose_all(reader->buffer);
	} else {
		return false;
	}
	return true;
}

static bool read_other_line(struct text_reader *reader, struct slice text, GError **error)
{
	struct slice name;
	uint64_t cpu, count;
	int instance;

	if (!latency_read_header(&reader->latency, text, &reader->header, error))
		return false;
	if (!reader->in_message && read_dump_line(reader, text))
		return true;
	if (line_parse_loss(text, &name, &cpu, &count)) {
		if (!place_line(reader, name, cpu, &instance, error))
			return false;
		if (instance >= 0)
			event_buffer_add_loss(reader->buffer, instance, cpu, count);
	} else if (slice_is(text, EXPORT_TITLE) || slice_is(text, EXPORT_LAST_LINE)) {
		reader->lacks_last_line = slice_is(text, EXPORT_TITLE);
	} else if (!reader->started) {
		reader->is_export |= slice_is(text, EXPORT_COLUMNS);
		reader->exports_requests |= slice_is(text, EXPORT_REQUESTS);
		read_header_line(&reader->header, text);
		read_export_notes(reader->request->facts->notes, text);
		if (*text.at != '#' && slice_find(text, " sched_switch: "))
			note_unparsed(reader, text);
	} else if (ends_events(text)) {
		reader->in_message = true;
	} else if (*slice_unpadded(text).at != '#' && !reader->in_message) {
		bool after_frame = reader->in_stack;

		reader->in_stack = is_stack_line(text);
		if (reader->in_stack || is_perf_remark(text, after_frame))
			return true;
		if (on_cut_line(reader))
			reader->ends_mid_event = !is_prompt(text);
		else if (!starts_a_comm(reader, text))
			note_unparsed(reader, text);
	}
	return true;
}

static bool parse_body(struct text_reader *reader, const struct text_line *line, struct slice rest,
		       struct text_record *record)
{
	if (!line->is_context)
		return body_parse(reader->bodies, line, rest, record);
	record->count = 1;
	record->type = 0;
	return latency_parse_context(&reader->latency, line, record->events);
}

/*
 * A body goes on in the next lines if a task's name holds a newline, or if a mail program broke it
 * at a space. Joins them with that character, and parses them.
 */
static bool parse_joined(struct text_reader *reader, struct text_line line, char joint,
			 struct text_record *record)
{
	g_autoptr(GString) body = g_string_new_len(line.body.at, line.body.size);
	struct slice rest = reader->rest;

	for (size_t count = 1; count <= MOST_JOINED_LINES && rest.size; count++) {
		struct slice text = line_take(&rest);
		struct text_line other;

		if (text.size > LIMIT_LINE_BYTES || line_parse(text, &other))
			break;
		g_string_append_len(g_string_append_c(body, joint), text.at, text.size);
		line.body = (struct slice){ body->str, body->len };
		if (parse_body(reader, &line, rest, record)) {
			reader->rest = rest;
			reader->number += count;
			return true;
		}
	}
	return false;
}

static void save_task(struct text_reader *reader, const struct text_line *line)
{
	struct facts *facts = reader->request->facts;
	struct slice comm = slice_unpadded(line->comm);

	if (line->tid <= 0 || reader->named_tids[line->cpu] == line->tid)
		return;
	reader->named_tids[line->cpu] = line->tid;

	if (comm.size && !slice_is(comm, "<...>"))
		g_hash_table_insert(
			facts->saved_comms, GINT_TO_POINTER(line->tid),
			GUINT_TO_POINTER(names_intern(facts->names, comm.at, comm.size)));
	if (line->tgid > 0)
		g_hash_table_insert(facts->saved_tgids, GINT_TO_POINTER(line->tid),
				    GINT_TO_POINTER(line->tgid));
}

/* On a last line without a newline, a mark is cut short if it is a prefix of a known name. */
static bool is_whole_mark(struct text_reader *reader, name_id name)
{
	const struct names *names = reader->request->facts->names;
	GHashTableIter marks;
	void *known;

	if (g_hash_table_contains(reader->marks, GUINT_TO_POINTER(name)))
		return true;
	g_hash_table_iter_init(&marks, reader->marks);
	while (g_hash_table_iter_next(&marks, &known, NULL))
		if (g_str_has_prefix(names_text(names, GPOINTER_TO_UINT(known)),
				     names_text(names, name)))
			return false;
	reader->last_mark_may_be_cut = name != NO_NAME;
	return true;
}

/* Whether the event on a last line without a newline is known to be complete. */
static bool is_whole(struct text_reader *reader, const struct text_line *line,
		     const struct event *event)
{
	if (event->kind == EVENT_MARK && is_request_or_label(event->mark.role))
		return false; /* its id or value may have lost its end */
	if (event->kind == EVENT_MARK)
		return is_whole_mark(reader, event->mark.name);
	return event->kind != EVENT_OTHER || line->body.size;
}

static bool read_time(const struct text_reader *reader, const struct text_line *line,
		      uint64_t *time_ns, GError **error)
{
	struct timing timing = { .cycles_hz = reader->request->options->tsc_hz };

	*time_ns = line->is_count ? MIN(timing_ns(&timing, 0, line->time), LATEST_NS) : line->time;
	if (line->is_count && !timing.cycles_hz)
		return fail(
			error,
			"its timestamps are counts, not seconds. trace-cmd prints the nanoseconds "
			"of "
			"the clocks 'boot', 'tai' and 'mono_raw' so: give --tsc-mhz 1000, or the "
			"trace.dat. For 'x86-tsc', give the frequency with --tsc-mhz; for "
			"'counter' or "
			"'uptime', record again with the clock 'mono'");
	return true;
}

static bool read_event(struct text_reader *reader, struct slice text, const struct text_line *line,
		       const struct event *header, int instance, GError **error)
{
	struct text_record record;
	const struct event *event = record.events;

	record.events[0] = *header;
	if (!parse_body(reader, line, reader->rest, &record) &&
	    (line->is_context || !parse_joined(reader, *line, '\n', &record)) &&
	    !parse_joined(reader, *line, ' ', &record)) {
		reader->ends_mid_event = on_cut_line(reader);
		if (reader->ends_mid_event)
			return true;
		if (!reader->broken_switch && slice_is(line->name, "sched_switch"))
			reader->broken_switch = reader->number;
		note_unparsed(reader, text);
		return true;
	}
	reader->ends_mid_event = on_cut_line(reader) && !is_whole(reader, line, event);
	if (reader->ends_mid_event)
		return true;

	/* The last value of a line without its newline may be cut short, so no row is read. */
	if (on_cut_line(reader))
		record.count = 1;
	if (event->kind == EVENT_MARK && is_request_or_label(event->mark.role) &&
	    reader->is_export && !reader->exports_requests)
		record.events[0].kind = EVENT_OTHER;
	if (event->kind == EVENT_MARK && reader->rest_is_cut)
		g_hash_table_add(reader->marks, GUINT_TO_POINTER(event->mark.name));
	reader->has_switch |= event->kind == EVENT_SWITCH;
	if (event->kind == EVENT_SWITCH && line->is_perf && line->tid != UNKNOWN_TID &&
	    line->tid != event->sw.prev_tid)
		reader->has_foreign_tids = true;
	save_task(reader, line);

	bool after_gap = false;

	if (!latency_follow(&reader->latency, line, record.events, &after_gap, error))
		return false;
	if (after_gap)
		event_buffer_add_loss(reader->buffer, instance, line->cpu, 0);

	enum time_order order = event_buffer_add(reader->buffer, instance, &record);

	if (order == TIME_JUMPS)
		note_unparsed(reader, text);
	return order != TIME_RESTARTS ||
	       fail(error,
		    "time goes back on CPU %u and stays there, for %d events up to line %" PRIu64
		    ". Captures were joined, the lines were reordered, or the times are "
		    "differences "
		    "(perf's --deltatime); give one capture with its own times and order",
		    event->cpu, RESTART_EVENTS, reader->number);
}

static bool read_event_line(struct text_reader *reader, struct slice text,
			    const struct text_line *line, GError **error)
{
	struct event event = { .tid = line->tid, .cpu = line->cpu, .context = line->context };
	struct slice unused;
	int instance;

	reader->entries++;
	reader->in_stack = line->is_perf; /* its `ip` may have a source line too */
	if (reader->started && line->is_count != reader->counts) {
		note_unparsed(reader, text);
		return true;
	}
	if (slice_find(line->name, "\033["))
		return fail(error,
			    "line %" PRIu64 " has a terminal's colour codes. Save it without, as "
			    "by 'grep --color=never'",
			    reader->number);
	if (!place_line(reader, line->instance, line->cpu, &instance, error) ||
	    !read_time(reader, line, &event.time_ns, error))
		return false;
	if (line->is_perf) {
		reader->request->facts->tool = TOOL_PERF;
		reader->request->facts->hides_losses = true;
	}
	reader->started = true;
	reader->counts = line->is_count;
	reader->in_message = slice_is(line->name, "bprint") || slice_is(line->name, "bputs");
	if (instance < 0)
		return true;
	if (!slice_starts(line->name, "PERF_RECORD_"))
		return read_event(reader, text, line, &event, instance, error);
	if (slice_starts(line->name, "PERF_RECORD_LOST"))
		event_buffer_add_loss(reader->buffer, instance, line->cpu,
				      number_after(line->body, "lost ", &unused));
	return true;
}

static bool read_lines(struct text_reader *reader, GError **error)
{
	const struct capture_options *options = reader->request->options;
	size_t total = reader->rest.size;

	while (reader->rest.size) {
		struct slice text = line_take(&reader->rest);
		struct text_line line;

		if (++reader->number % PROGRESS_LINES == 0 && options->progress)
			options->progress(options->progress_context, total - reader->rest.size,
					  total);
		if (text.size > LIMIT_LINE_BYTES)
			return fail(error,
				    "it is no text capture, or a damaged one: line %" PRIu64
				    " is longer than %d bytes, the most that cpftrace reads",
				    reader->number, LIMIT_LINE_BYTES);
		if (text.size &&
		    !(line_parse(text, &line) ? read_event_line(reader, text, &line, error)
					      : read_other_line(reader, text, error)))
			return false;
	}
	return true;
}

static const char *binary_name(const struct text_reader *reader)
{
	return reader->request->facts->tool == TOOL_PERF ? "perf.data" : "trace.dat";
}

static void warn_of_lines(const struct text_reader *reader)
{
	GArray *warnings = reader->request->facts->warnings;
	struct slice quoted = slice_unpadded(reader->first_unparsed);

	warnings_add(warnings, "unparsed_lines", reader->unparsed,
		     "%" PRIu64 " line%s not understood and left out; the first is line %" PRIu64
		     ": \"%.*s\". If events are among them, give the %s instead of its text",
		     reader->unparsed, reader->unparsed == 1 ? " was" : "s were",
		     reader->first_unparsed_number, (int)MIN(quoted.size, QUOTED_BYTES), quoted.at,
		     binary_name(reader));
	warnings_add(
		warnings, "unfinished_line", reader->last_mark_may_be_cut,
		"the last line has no line end, so the name of its checkpoint may be cut short; "
		"if it is whole, end the line");
}

static void warn_of_cut(const struct text_reader *reader)
{
	GArray *warnings = reader->request->facts->warnings;

	if (reader->entries < reader->header.entries)
		warnings_add(warnings, WARNING_DAMAGE, 1,
			     "the file is cut off or filtered: its header promises %" PRIu64
			     " entries, and it has %" PRIu64
			     ". Those were read; save it again, whole",
			     reader->header.entries, reader->entries);
	else if (reader->rules_due)
		warnings_add(warnings, WARNING_DAMAGE, 1,
			     "the kernel's dump lacks its last line, so its latest events are "
			     "missing. The others were read");
	else if (reader->lacks_last_line)
		warnings_add(
			warnings, WARNING_DAMAGE, 1,
			"the export lacks its last line, so it is cut off or its source was "
			"incomplete. What it has was read; export it again from a whole capture");
	else
		warnings_add(warnings, WARNING_DAMAGE, reader->ends_mid_event,
			     "the file is cut off in the middle of line %" PRIu64
			     ". The lines before it were read; save it again, whole",
			     reader->number);
}

bool text_read(GBytes *bytes, const struct read_request *request, GError **error)
{
	g_autoptr(GBytes) plain = pasted_unwrap(bytes);
	struct slice text = slice_of_bytes(plain);
	g_autoptr(body_parser) bodies =
		body_parser_new(request->facts->names, &request->options->extras);
	g_autoptr(event_buffer) buffer = event_buffer_new();
	g_autoptr(GHashTable) marks = g_hash_table_new(NULL, NULL);
	g_autofree int32_t *named_tids = g_new0(int32_t, LIMIT_CPUS);
	struct text_reader reader = {
		request,
		bodies,
		buffer,
		.latency = { request->facts },
		.rest = text,
		.rest_is_cut = text.size && text.at[text.size - 1] != '\n',
		.marks = marks,
		.named_tids = named_tids,
		.first_unparsed = slice_of(""),
	};

	if (!check_not_encoded(text, error) || !read_lines(&reader, error))
		return false;
	if (reader.broken_switch && !reader.has_switch)
		return fail(
			error,
			"none of its sched_switch lines is understood; the first is line %" PRIu64
			". If they were cut at a terminal's edge, save them whole; or give the %s",
			reader.broken_switch, binary_name(&reader));
	if (event_buffer_is_empty(buffer) && reader.started && request->options->instance)
		return fail(error, "it has no events in an instance '%s'",
			    request->options->instance);
	if (event_buffer_is_empty(buffer))
		return no_events_fail(text, error);
	if (reader.has_foreign_tids) {
		event_buffer_infer_tids(buffer);
		g_hash_table_remove_all(request->facts->saved_comms);
		g_hash_table_remove_all(request->facts->saved_tgids);
	}
	latency_finish(&reader.latency, buffer);
	warn_of_lines(&reader);
	warn_of_cut(&reader);
	return event_buffer_deliver(buffer, &reader.header, body_state_clues(bodies), request,
				    error);
}
