/* Writes a recording's pages, tables and notes as a trace.dat. */
#pragma once

#include "cmd/record/recording.h"
#include "cmd/record/spooled_pages.h"

/* New notes that hold the names of the recording's checkpoints and of their probes. */
struct notes *save_checkpoint_names(struct recording *recording);

/* What a saved trace covers. */
struct save_extent {
	struct range kept;
	const struct cpu_counters *since; /* read before `kept` began; or NULL */
	bool ended_early;		  /* it lacks the end of what was asked for */
};

/*
 * Adds the notes and other attachments for the events that are kept, which the redactor has seen.
 * Without `for_file`, it leaves out what no cause depends on.
 */
void save_attachments(struct recording *recording, struct redactor *redactor,
		      struct save_extent extent, bool for_file, GPtrArray *attachments);

/*
 * Saves to `path` and empties the pages. If the file would pass `ulimit -f`, the error is EFBIG and
 * the pages stay.
 */
bool save_trace(struct recording *recording, struct spooled_pages *pages, struct save_extent extent,
		const char *path, GError **error);

/* Keeps the buffers' statistics, which the kernel resets when a probe of the instance is removed.
 */
void save_last_stats(struct recording *recording);

/* The trace that a recording would have if it ended now, while it goes on; NULL on a full disk. */
GArray *save_pieces(struct recording *recording, struct spooled_pages *pages, struct range kept);

/* How many events the kernel has overwritten or dropped. */
uint64_t count_losses(const struct recording *recording);

/* If the kernel overwrote or dropped events, prints their number and the remedy. */
void say_losses(const struct recording *recording);
