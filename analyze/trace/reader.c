#include "trace/reader.h"

#include "base/bounds.h"
#include "base/range.h"
#include "base/search.h"
#include "base/warnings.h"
#include "trace/lost_checkpoints.h"
#include "trace/remedy.h"
#include "trace/some_cpus.h"

#include <inttypes.h>

void warn_of_inversions(struct facts *facts, uint64_t count, uint64_t worst_ns)
{
	warnings_add(facts->warnings, "clock_inversions", count,
		     "%" PRIu64 " event%s came earlier than the one before on the same CPU, by up "
		     "to %" PRIu64 " ns, and took its time instead; %s",
		     count, plural(count), worst_ns, remedy_for(facts, LACK_COMMON_CLOCK));
}

void warn_of_duplicates(struct facts *facts, uint64_t count)
{
	warnings_add(facts->warnings, "duplicate_events", count,
		     "%" PRIu64 " record%s left out, because another instance has more events of "
		     "the same type; choose an instance with --instance",
		     count, count == 1 ? " was" : "s were");
}

void warn_of_wrap(struct facts *facts, uint64_t cpus, uint64_t overwritten, uint64_t whole_from_ns)
{
	warnings_add(facts->warnings, "uneven_wrap", cpus,
		     "the buffer wrapped: the oldest %" PRIu64
		     " events were overwritten, and %" PRIu64
		     " CPU%s unknown until the first that remains, at " SECONDS_FORMAT
		     " s at the latest; use a larger buffer, or 'cpftrace record', which drains it",
		     overwritten, cpus, cpus == 1 ? " is" : "s are", SECONDS(whole_from_ns));
}

static void warn_of_removals(struct facts *facts)
{
	const GArray *removals = facts->notes->removals;
	g_autoptr(GString) names = g_string_new(NULL);

	for (size_t i = 0; i < removals->len; i++) {
		const struct removal_note *note = &g_array_index(removals, struct removal_note, i);

		g_string_append_printf(names, "%s%s at %.6f s", i ? ", " : "",
				       *note->name ? note->name : "cpftrace.h",
				       (double)note->time_ns / NS_PER_S);
	}
	warnings_add(facts->warnings, "probe_removed", removals->len,
		     "the recorder removed probes that cost too much, and their checkpoints stop "
		     "there: %s; --max-probe-cost raises the limit",
		     names->str);
}

void warn_of_probe_gaps(struct facts *facts)
{
	GArray *gaps = facts->notes->probe_gaps;

	g_array_sort(gaps, by_first_u64);
	warnings_add(facts->warnings, "probe_gap", gaps->len,
		     "a probed file was changed while in use, which took its probes out for a "
		     "moment, first at " SECONDS_FORMAT " s. Checkpoints may be missing there, so "
		     "the intervals across it are incomplete",
		     SECONDS(gaps->len ? g_array_index(gaps, uint64_t, 0) : 0));
}

void warn_of_incomplete_source(struct facts *facts, bool is_incomplete)
{
	warnings_add(facts->warnings, WARNING_DAMAGE,
		     is_incomplete && !warnings_count(facts->warnings, WARNING_DAMAGE),
		     "it is an export of an incomplete capture. What it has was read; export it "
		     "again from a whole one");
}

void read_notes(struct facts *facts)
{
	g_autoptr(GError) error = NULL;
	struct notes *notes = notes_read(facts->attachments, &error);

	if (!notes) {
		warnings_add(facts->warnings, "unread_notes", 1,
			     "the recorder's notes were left out (%s); the time budget does not "
			     "depend on them",
			     error->message);
		return;
	}
	notes_free(facts->notes);
	facts->notes = notes;
	warnings_add(facts->warnings, "ended_early", notes->ended_early,
		     "a full disk, a limit on file size or a signal ended the recording early, so "
		     "the rest of the run is missing; record again");
	warn_of_removals(facts);
	warn_of_probe_gaps(facts);
	warn_of_incomplete_source(facts, notes->source_incomplete);
	some_cpus_from_notes(facts);
	lost_checkpoints_warn(notes, facts->warnings);
}

void list_cpus(struct facts *facts, const bool *traced)
{
	for (uint32_t cpu = 0; cpu < LIMIT_CPUS; cpu++)
		if (traced[cpu])
			g_array_append_val(facts->cpus, cpu);
}
