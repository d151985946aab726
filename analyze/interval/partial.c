#include "interval/partial.h"

static const struct {
	const char *code, *reason;
	bool hides_ends;  /* checkpoints may be missing anywhere, not only after the trace's end */
	bool is_attached; /* it comes from an attachment, which an exported trace.dat has too */
} signs[] = {
	{ WARNING_DAMAGE, "the file is cut off or damaged", true },
	{ "unfinished_line", "the file ends in the middle of a line" },
	{ "unparsed_lines", "some lines of the file were not understood", true },
	{ "unknown_format", "some records could not be decoded", true },
	{ "dropped_events", "the kernel dropped events without marking where", true },
	{ "lost_checkpoints", "some checkpoints were not recorded", true, true },
	{ "dropped_checkpoints", "some checkpoints were not recorded", true, true },
	{ "unended_slices", "some slices have no end" },
	{ "unused_events", "some types of event were left out", true },
	{ "some_cpus", "only some CPUs were recorded", true, true },
	{ "ended_early", "the recording ended early", .is_attached = true },
	{ "probe_removed", "a probe was removed before the recording ended", .is_attached = true },
	{ "probe_gap", "probes were out for a moment", .is_attached = true },
};

const char *partial_reason(const GArray *warnings)
{
	for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
		if (warnings_count(warnings, signs[i].code))
			return signs[i].reason;
	return NULL;
}

bool partial_hides_ends(const GArray *warnings)
{
	for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
		if (signs[i].hides_ends && warnings_count(warnings, signs[i].code))
			return true;
	return false;
}

bool partial_beyond_attachments(const GArray *warnings)
{
	for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
		if (!signs[i].is_attached && warnings_count(warnings, signs[i].code))
			return true;
	return false;
}
