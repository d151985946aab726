#include "format/text/other_lines.h"

#include "format/text/pattern.h"
#include "trace/marker.h"

uint64_t number_after(struct slice text, const char *key, struct slice *rest)
{
	const char *at = slice_find(text, key);
	int64_t number = 0;

	*rest = slice_after(text, at ? at - text.at + strlen(key) : text.size);
	take_integer(rest, false, &number);
	return MAX(number, 0);
}

/* "# entries-in-buffer/entries-written: 69657/223807   #P:2", or trace-cmd's "cpus=2". */
void read_header_line(struct text_header *header, struct slice text)
{
	struct slice rest;

	if (slice_starts(text, "cpus="))
		header->cpus = number_after(text, "cpus=", &rest);
	if (!slice_find(text, "entries-written: "))
		return;
	header->entries = number_after(text, "entries-written: ", &rest);

	uint64_t written = number_after(rest, "/", &rest);

	header->overwritten = written - MIN(header->entries, written);
	header->cpus = number_after(rest, "#P:", &rest);
}

static void read_name(char **name, struct slice text, const char *key)
{
	if (!*name && slice_starts(text, key))
		*name = g_strndup(text.at + strlen(key), text.size - strlen(key));
}

static void read_noted_losses(struct notes *notes, struct slice text)
{
	struct slice rest;

	if (slice_is(text, EXPORT_SOME_CPUS) && !notes->unpinned) {
		notes->unpinned = g_array_new(FALSE, FALSE, sizeof(int32_t));
	} else if (slice_starts(text, EXPORT_UNPINNED) && notes->unpinned) {
		int32_t tid = (int32_t)number_after(text, EXPORT_UNPINNED, &rest);

		g_array_append_val(notes->unpinned, tid);
	} else if (slice_starts(text, EXPORT_PROBE_GAP)) {
		uint64_t time_ns = number_after(text, EXPORT_PROBE_GAP, &rest);

		g_array_append_val(notes->probe_gaps, time_ns);
	}
}

void read_export_notes(struct notes *notes, struct slice text)
{
	read_noted_losses(notes, text);
	read_name(&notes->overlap_from, text, EXPORT_OVERLAP_FROM);
	read_name(&notes->overlap_to, text, EXPORT_OVERLAP_TO);
	read_name(&notes->from, text, EXPORT_FROM);
	read_name(&notes->to, text, EXPORT_TO);
	if (notes->from && notes->to && !notes->from_id) {
		notes->from_id = g_strdup("id");
		notes->to_id = g_strdup("id");
	}
}

/* " => FUNCTION", or perf's "\tADDRESS", which may go on with " FUNCTION" and " (FILE)". */
bool is_stack_line(struct slice text)
{
	struct slice rest = slice_unpadded(text);
	bool looks_like_perfs = *text.at == '\t' || text.at[text.size - 1] == ')';
	size_t size = rest.size;
	int64_t address;

	if (slice_starts(rest, "=> "))
		return true;
	if (!take_integer(&rest, true, &address) || (rest.size && *rest.at != ' '))
		return false;

	/* A few letters or digits alone may be the start of a task's name. */
	return (looks_like_perfs || size - rest.size >= 6) && !slice_find(rest, ": ");
}

/* A source line is "  FILE:LINE", "  FILE[ADDRESS]" or "  FUNCTION+OFFSET", perhaps "(inlined)". */
bool is_perf_remark(struct slice text, bool after_frame)
{
	if (slice_starts(text, "PERF_RECORD_"))
		return !slice_starts(text, "PERF_RECORD_LOST");
	return after_frame && slice_starts(text, "  ") && text.at[2] != ' ' &&
	       !slice_find(slice_unpadded(text), " [");
}

bool ends_events(struct slice text)
{
	text = slice_unpadded(text);
	return slice_starts(text, "</script>") || slice_starts(text, "Average wakeup latency: ");
}

bool is_prompt(struct slice text)
{
	return text.at[text.size - 1] && strchr("$#%>", text.at[text.size - 1]);
}
