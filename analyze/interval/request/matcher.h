/* Tells which open request each line is of, by its id. It needs nothing of what the log finds. */
#pragma once

#include "interval/request/record.h"

/* An open request has a slot. Slots count from 0, and are used again after an end. */
#define NO_SLOT UINT32_MAX

struct matched_line {
	struct mark mark;
	uint32_t slot;	 /* NO_SLOT if the line names no open request */
	int32_t process; /* of its thread; 0 if not known */

	/*
	 * What becomes of the request in `slot`; FATE_OPEN if it goes on. A begin that displaces
	 * another request comes twice: first with that one's slot and fate, and then with its own.
	 */
	uint8_t fate;
	bool at_edge; /* an end with no slot, whose begin may lie before the trace or in a loss */
};

/* Where to prefetch: a batch's memory was last used on another CPU. */
static inline const void *lines_ahead(const struct matched_line *line)
{
	return (void *)((uintptr_t)line + 16 * sizeof(*line));
}

struct matcher *matcher_new(const struct model *model);

/* Call it only after the last line. */
void matcher_free(struct matcher *matcher);
DEFINE_AUTOPTR(matcher, matcher_free)

/*
 * Gives the next lines, which last until the next call; 0 after the last. In a long trace, a thread
 * matches ahead of the caller.
 */
size_t matcher_next(struct matcher *matcher, const struct matched_line **lines);

/* Visits the requests that are open after the last line. `reused`: another had the same id. */
void matcher_each_open(struct matcher *matcher,
		       void (*visit)(void *context, uint32_t slot, bool reused), void *context);
