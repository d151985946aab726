#include "cmd/record/flight/saver.h"

#include "base/text.h"
#include "cmd/cli/verb.h"
#include "cmd/host/clock.h"
#include "cmd/host/cpu_counters.h"
#include "cmd/record/save.h"
#include "cycle/rhythm.h"
#include "trace/marker.h"

#include <errno.h>

#define SAVE_AFTER_NS (10 * NS_PER_MS)

struct saver *saver_new(struct recording *recording, struct rings *rings,
			const struct trigger *trigger)
{
	struct saver *saver = g_new(struct saver, 1);

	*saver =
		(struct saver){ saved_files_new(recording->output, recording->request->flight.keep),
				.recording = recording, .rings = rings, .trigger = trigger };
	return saver;
}

void saver_free(struct saver *saver)
{
	for (size_t i = 0; i < G_N_ELEMENTS(saver->readings); i++)
		cpu_counters_free(saver->readings[i].cpu_counters);
	saved_files_free(saver->files);
	g_free(saver);
}

void saver_read_counters(struct saver *saver)
{
	cpu_counters_free(saver->readings[1].cpu_counters);
	saver->readings[1] = saver->readings[0];
	saver->readings[0] =
		(struct counter_reading){ cpu_counters_read(saver->recording->target.pid),
					  monotonic_ns() };
}

const struct cpu_counters *saver_counters_before(const struct saver *saver, uint64_t time_ns)
{
	for (size_t i = 0; i < G_N_ELEMENTS(saver->readings); i++)
		if (saver->readings[i].time_ns <= time_ns)
			return saver->readings[i].cpu_counters;
	return NULL;
}

/* Clips the range to what the rings hold. */
static bool copy_rings(struct saver *saver, struct range *range, struct spooled_pages *pages,
		       GError **error)
{
	g_autoptr(ring_copy) copy = rings_copy(saver->rings, *range);

	*range = copy->range;
	for (size_t i = 0; i < copy->pages->len; i++) {
		const GByteArray *bytes = copy->pages->pdata[i];
		uint32_t page_bytes = drain_buffer(saver->recording->drain, i)->page_bytes;

		for (size_t at = 0; at < bytes->len; at += page_bytes)
			if (!spooled_pages_append(pages, i, bytes->data + at, page_bytes, error))
				return false;
	}
	return true;
}

/*
 * A file may be too short to show an overlap that the recording has seen. One that is saved for an
 * interval that overlapped no other gets no note, which would leave that interval out.
 */
static void note_overlap(const struct saver *saver, bool is_sure)
{
	struct notes *live = saver->recording->live_notes;
	const struct selection_note *pair =
		saver->trigger && !is_sure ? trigger_doubts(saver->trigger).overlaps : NULL;

	g_free(live->overlap_from);
	g_free(live->overlap_to);
	live->overlap_from = pair ? g_strdup(pair->from) : NULL;
	live->overlap_to = pair ? g_strdup(pair->to) : NULL;
}

/* A worker that has been stuck since before the file is in none of its events. */
static char *restated_before(const struct saver *saver, uint64_t time_ns)
{
	if (!saver->trigger)
		return NULL;

	g_autoptr(names) names = names_new();
	g_autoptr(GArray) events = trigger_restate(saver->trigger, time_ns, names);

	return marker_restating_lines(names, events);
}

static bool try_to_save(struct saver *saver, struct range *range, const char *path, GError **error)
{
	g_autoptr(spooled_pages) pages = spooled_pages_new(saver->recording, error);
	struct notes *live = saver->recording->live_notes;

	if (!pages || !copy_rings(saver, range, pages, error))
		return false;
	live->restated = restated_before(saver, range->start_ns);

	bool saved = save_trace(
		saver->recording, pages,
		(struct save_extent){ *range, saver_counters_before(saver, range->start_ns) }, path,
		error);

	g_clear_pointer(&live->restated, g_free);
	return saved;
}

/*
 * Returns the file's path, or prints the error and returns NULL. Recording continues either way. If
 * the file would pass `ulimit -f`, the range loses its oldest part.
 */
static char *save_range(struct saver *saver, struct range *range)
{
	g_autofree char *path = saved_files_next_path(saver->files);
	g_autoptr(GError) error = NULL;
	bool shortened = false;

	while (!try_to_save(saver, range, path, &error)) {
		if (error->code != EFBIG || range_ns(*range) < NS_PER_MS) {
			say("%s was not saved: %s", path, error->message);
			saver->failed = true;
			return NULL;
		}
		g_clear_error(&error);
		range->start_ns += range_ns(*range) / 2;
		shortened = true;
	}
	if (shortened)
		say("%s holds only %s, to stay within " SIZE_LIMIT_WORDS, path,
		    text_duration(range_ns(*range)).s);
	return g_steal_pointer(&path);
}

struct range saver_range(const struct saver *saver, const struct live_interval *interval,
			 uint64_t now_ns)
{
	uint64_t before_ns = MAX(saver->recording->request->flight.history_ns,
				 PERIODS_BEFORE * interval->period_ns);
	uint64_t after_ns = SAVE_AFTER_NS + PERIODS_AFTER * interval->period_ns;

	return (struct range){ interval->time.start_ns - MIN(before_ns, interval->time.start_ns),
			       MIN(interval->time.end_ns + after_ns, now_ns) };
}

char *saver_save_interval(struct saver *saver, const struct live_interval *interval,
			  struct range *kept)
{
	const struct output *output = saver->recording->output;

	note_overlap(saver, interval->state == LIVE_ENDED);

	g_autofree char *path = save_range(saver, kept);

	saver->cooldown_end_ns = monotonic_ns() + saver->recording->request->flight.cooldown_ns;
	if (!path)
		return NULL;
	if (kept->start_ns > interval->time.end_ns ||
	    (kept->start_ns > interval->time.start_ns && saved_files_has(saver->files, interval))) {
		output_remove(output, path, output_identify(output, path));
		say("an interval of %s left memory before it could be saved; a larger -b keeps "
		    "more",
		    text_duration(range_ns(interval->time)).s);
		return NULL;
	}
	saved_files_add(saver->files, path, interval);
	return g_steal_pointer(&path);
}

char *saver_save_range(struct saver *saver, struct range *kept)
{
	note_overlap(saver, false);
	return save_range(saver, kept);
}
