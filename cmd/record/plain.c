#include "cmd/record/plain.h"

#include "base/text.h"
#include "cmd/cli/verb.h"
#include "cmd/host/clock.h"
#include "cmd/record/partial_file.h"
#include "cmd/record/save.h"

#include <errno.h>
#include <sys/stat.h>

#define SHORTEST_NS (100 * NS_PER_US)

struct plain {
	struct recording *recording;
	struct spooled_pages *pages;
	struct partial_file *partial;
	struct save_extent saved;
};

static bool keep_page(void *context, const struct cpu_buffer *buffer, const void *page,
		      GError **error)
{
	struct plain *plain = context;

	return spooled_pages_append(plain->pages, buffer->index, page, buffer->page_bytes, error);
}

/* Returns when the next update is due. */
static uint64_t update_partial(struct plain *plain)
{
	struct recording *recording = plain->recording;
	struct range kept = { recording->time.start_ns, monotonic_ns() };

	drain_flush(recording->drain);

	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	g_autoptr(GArray) pieces = save_pieces(recording, plain->pages, kept);

	if (pieces)
		partial_file_update(plain->partial, pieces,
				    session_layout(recording->session)->big_endian, kept.end_ns);
	return partial_file_next_ns(kept.end_ns, clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);
}

static bool capture(struct plain *plain, GError **error)
{
	bool started = recording_start(plain->recording, keep_page, plain, error);

	if (started && !plain->recording->request->plan.command)
		say("recording; Ctrl-C ends it and saves");

	uint64_t due_ns = monotonic_ns() + PARTIAL_FIRST_UPDATE_NS;

	while (started && recording_wait(plain->recording, due_ns) != WAIT_ENDED)
		if (monotonic_ns() >= due_ns)
			due_ns = update_partial(plain);
	recording_stop(plain->recording);
	return started;
}

/* Keeps as much from the start as `ulimit -f` allows. */
static bool save(void *context, GError **error)
{
	struct plain *plain = context;
	struct recording *recording = plain->recording;
	struct save_extent *extent = &plain->saved;

	*extent = (struct save_extent){ recording->time, recording->cpu_counters,
					drain_failure(recording->drain) ||
						recording->workload->stray_signal };
	for (;;) {
		g_autoptr(GError) failure = NULL;

		if (save_trace(recording, plain->pages, *extent, recording->output->path, &failure))
			return true;
		if (failure->code != EFBIG || range_ns(extent->kept) < SHORTEST_NS) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return false;
		}
		*extent = (struct save_extent){ extent->kept, .ended_early = true };
		if (!spooled_pages_shorten(plain->pages, &extent->kept, error))
			return false;
	}
}

static void say_saved(const struct recording *recording, struct range kept)
{
	const char *path = recording->output->path;
	const GError *failure = drain_failure(recording->drain);
	struct stat file = { 0 };

	stat(path, &file);

	g_autofree char *size = g_format_size(file.st_size);

	say("saved %s (%s of tracing, %s)", path, text_duration(range_ns(kept)).s, size);
	if (kept.end_ns < recording->time.end_ns)
		output_say_shortened(recording->output);
	else if (failure)
		say("the recording to '%s' ended early: %s; the file holds all up to then", path,
		    failure->code == EFBIG ? "it reached " SIZE_LIMIT_WORDS : failure->message);
	say_losses(recording);
	features_saved(recording->request->features, path);
}

int plain_record(struct recording *recording, bool *saved)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(partial_file) partial = partial_file_new(recording->output, &error);
	g_autoptr(spooled_pages) pages =
		partial ? spooled_pages_in(partial->spool, recording) : NULL;
	struct plain plain = { recording, pages, partial };

	if (!pages || !capture(&plain, &error))
		return say_error(error, launch_error_status(error));
	*saved = partial_file_supersede(partial, save, &plain, recording->time.end_ns);
	if (*saved)
		say_saved(recording, plain.saved.kept);
	g_clear_pointer(&pages, spooled_pages_free);
	g_clear_pointer(&partial, partial_file_free);

	int status = recording_finish(recording);

	return *saved && !plain.saved.ended_early ? status : STATUS_RECORDER_FAILED;
}
