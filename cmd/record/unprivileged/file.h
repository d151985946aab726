/*
 * An unprivileged recording as a trace.dat. The checkpoints are `print` events, as if written to
 * trace_marker; nothing says on which CPU they were passed, so all are in CPU 0's buffer.
 */
#pragma once

#include "cmd/record/feature.h"
#include "cmd/record/output.h"
#include "cmd/record/unprivileged/inbox.h"

/* Sorts the lines by time, adds their stamps to the observation, and saves the file. */
bool unprivileged_save(const struct output *output, const struct record_plan *plan,
		       struct inbox_contents *contents, struct observation *observation,
		       GError **error);

/* The same trace for a partial file; NULL if it is too large. */
GArray *unprivileged_pieces(const struct record_plan *plan, struct inbox_contents *contents,
			    struct observation *observation);
