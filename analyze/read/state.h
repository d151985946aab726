/* What sched_switch's prev_state means. The bits and their letters vary with the kernel. */
#pragma once

#include "base/event.h"
#include "read/bytes.h"

/* The bits that one kernel uses. */
struct state_bits {
	uint64_t named, blocked, dead;
	uint64_t preempted;
};

/* From the flag table in sched_switch's print format. Without one, only R, S and D are known. */
struct state_bits state_bits_parse(const char *print_format);

static inline enum leaving state_from_bits(const struct state_bits *bits, uint64_t state)
{
	if (state & bits->dead)
		return LEFT_DEAD;
	if (!state || state & bits->preempted)
		return LEFT_RUNNABLE;
	if (state & bits->blocked)
		return LEFT_BLOCKED;
	return state & bits->named ? LEFT_SLEEPING : LEFT_UNKNOWN;
}

/* From letters as the kernel prints them: "R+", "S", "D|K". */
enum leaving state_from_letters(struct slice letters);
