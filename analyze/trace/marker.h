/* What a line written to trace_marker means. */
#pragma once

#include "base/slice.h"
#include "base/text.h"
#include "trace/event.h"

#define MARKER_OWN_PREFIX "cpftrace:"
#define MARKER_START MARKER_OWN_PREFIX " start"

/*
 * A request begins and ends with atrace's "S|PID|NAME|ID" and "F|PID|NAME|ID". These lines take its
 * ID, a 64-bit decimal number that may be negative.
 */
#define MARKER_QUEUE MARKER_OWN_PREFIX "queue " /* may end in " NS": it was ready so long ago */
#define MARKER_ENTER MARKER_OWN_PREFIX "enter "
#define MARKER_LEAVE MARKER_OWN_PREFIX "leave "

/* A cut restates what came before it with these. Both go on with "TID|NAME|ID". */
#define MARKER_WORKER MARKER_OWN_PREFIX "worker "
#define MARKER_SERVING MARKER_OWN_PREFIX "serving "

#define MARKER_LABEL MARKER_OWN_PREFIX "label " /* KEY=VALUE; the key ends at the first = */

/*
 * An export writes this for a label that a plain line would change: "LETTERS KEY=VALUE", with the
 * key and value percent-encoded. The letters are p, t and e for `probe`, `early` and `of_end`.
 */
#define MARKER_EXPORTED_LABEL MARKER_OWN_PREFIX "label:"

/* The kernel function by whose name other readers recognize a marker. */
#define MARKER_SYMBOL "tracing_mark_write"

/*
 * An export writes a checkpoint as the atrace instant "I|PID|LABEL|cpftrace|NAME". A probe hit that
 * pairs by id or by goroutine has ":LETTERS,ID,FRAME" after "cpftrace", the numbers in hexadecimal.
 * The letters are B or E for its role, then i, g, u and t for has_id, goroutine, unwinds and early.
 */
#define MARKER_EXPORTED "|cpftrace"

/* An export cannot count its entries in advance, so its header promises a last line instead. */
#define EXPORT_TITLE "# exported by cpftrace"
#define EXPORT_LAST_LINE "# end of the export"

/*
 * Every export has these titles, and no kernel prints them so. An export's S and F lines only draw
 * its intervals, and are no requests. If its header also has EXPORT_REQUESTS, they are requests,
 * but for those that end in MARKER_EXPORTED.
 */
#define EXPORT_COLUMNS "#           TASK-PID       TGID    CPU#  ||||   TIMESTAMP  FUNCTION"
#define EXPORT_REQUESTS "# asynchronous slices are requests"

/* In an export's header, the two checkpoints that pair by id: ids mean nothing without them. */
#define EXPORT_FROM "# ids pair from: "
#define EXPORT_TO "# ids pair to: "

/* In an export's header, two checkpoints whose intervals overlap in the whole trace. */
#define EXPORT_OVERLAP_FROM "# intervals overlap from: "
#define EXPORT_OVERLAP_TO "# intervals overlap to: "

/* In an export's header, the notes `unpinned` and `probe_gaps`, with a line for each number. */
#define EXPORT_SOME_CPUS "# only some CPUs were recorded"
#define EXPORT_UNPINNED "# uses the other CPUs too: "
#define EXPORT_PROBE_GAP "# probes were taken out, at nanosecond: "

/*
 * Probes are self-describing: an event named cpf_point_N_NAME, cpf_begin_N_NAME or cpf_end_N_NAME
 * is a mark. Its name is its string field `name` if it has one, else what the notes give for the
 * event, else NAME. An event named cpf_path_CALL has the path of a syscall in its field `path`.
 *
 * A point's field `id` is a request's id, and its `frame` a goroutine. A call has `frame` and
 * `caller`; in Go, `frame` is the goroutine and `top` minus `sp` the depth on its stack. An end in
 * Go without `caller` is where a panic or Goexit cuts the stack back to that depth.
 */
#define PROBE_PREFIX "cpf_"
#define PROBE_POINT_PREFIX "cpf_point_"
#define PROBE_BEGIN_PREFIX "cpf_begin_"
#define PROBE_END_PREFIX "cpf_end_"
#define PROBE_PATH_PREFIX "cpf_path_"

/*
 * A name as cpftrace.h records it: past 200 bytes it is cut between characters, and ends in "..."
 * and a hash of the whole. Free the result.
 */
char *marker_shorten(const char *name);

/* A request's id in decimal, as its line had it. */
struct word marker_id_text(uint64_t id, bool negative);

/* Whether digits after this text would be the id of a request, if it is a valid line at all. */
static inline bool marker_precedes_id(struct slice text)
{
	if (text.size > 2 && text.at[1] == '|')
		return (text.at[0] == 'S' || text.at[0] == 'F') && text.at[text.size - 1] == '|';
	return slice_is(text, MARKER_QUEUE) || slice_is(text, MARKER_ENTER) ||
	       slice_is(text, MARKER_LEAVE);
}

/* The line of a MARK_WORKER or MARK_SERVING. Free the result. */
char *marker_restating_line(const struct names *names, const struct event *event);

/* The lines of all such among the events (struct event); NULL if there is none. */
char *marker_restating_lines(const struct names *names, const GArray *events);

/* Interns a name that the user gave, so that its shortened form gets the same id. */
name_id marker_intern(struct names *names, const char *name);

/* The id of a name that the user gave, or else of its shortened form; or NO_NAME. */
name_id marker_find(const struct names *names, const char *name);

/* Warns if marker_parse() has met names that were cut with no hash. */
void marker_warn_of_cuts(const struct names *names, GArray *warnings);

/* The line with its name shortened by marker_shorten(). */
char *marker_shorten_line(const char *line);

/* A line of printable text from which marker_parse() makes the same label. Free the result. */
char *marker_label_line(const struct event *label, const struct names *names);

/* Makes the event an EVENT_MARK, or EVENT_OTHER for a line that is no checkpoint. */
void marker_parse(struct event *event, struct names *names, const char *line, size_t length);
