/* The warnings that say that a part of what happened is not in the trace. */
#pragma once

#include "base/warnings.h"

/* Why a trace with these warnings can prove a breach but not a pass, as a clause; or NULL. */
const char *partial_reason(const GArray *warnings);

/* Whether an interval with no end in such a trace may have ended all the same. */
bool partial_hides_ends(const GArray *warnings);

/* Whether it is partial in a way that a copy of its events and attachments may not show. */
bool partial_beyond_attachments(const GArray *warnings);
