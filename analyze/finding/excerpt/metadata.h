/* What an excerpt keeps of a trace besides its records. */
#pragma once

#include "finding/excerpt/excerpt.h"
#include "format/ftrace/redactor.h"

/* A line "TID COMM" for each named task that the excerpt involves. The caller frees the text. */
char *excerpt_comms(const struct excerpt *excerpt);

/*
 * The trace's attachments for the excerpt: notes, objects and samples cut down to its tasks and
 * time, and the others unchanged, since a later release may know them. The caller frees the array.
 * `redactor` has seen the excerpt's records.
 */
GPtrArray *excerpt_attachments(const struct excerpt *excerpt, struct redactor *redactor);

/*
 * Only the notes. They name the excerpt's checkpoints, so that a report on it selects the same
 * intervals. `redactor` may be NULL.
 */
void excerpt_attach_notes(const struct excerpt *excerpt, struct redactor *redactor,
			  GPtrArray *attachments);

/* Two checkpoints whose intervals overlap, which the excerpt alone may not show; else NULLs. */
struct selection_note excerpt_overlap(const struct excerpt *excerpt);

/* The notes' `unpinned`, in order; NULL if all CPUs were recorded. */
GArray *excerpt_unpinned(const struct excerpt *excerpt);
