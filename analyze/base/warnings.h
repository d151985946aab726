/* What was odd about a trace. Codes are part of the JSON; docs/warnings.md lists them. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct warning {
	const char *code; /* static, lower_case */
	uint64_t count;
	char *message; /* what happened, then the remedy; may quote raw bytes of the trace */
};

/* The code of the warning about a trace.dat that is cut off or corrupt. */
#define WARNING_DAMAGE "damaged_file"

/* An array of struct warning, which owns their messages. */
GArray *warnings_new(void);

/* Does nothing when count is 0. */
void warnings_add(GArray *warnings, const char *code, uint64_t count, const char *format, ...)
	G_GNUC_PRINTF(4, 5);

/* The sum of the counts under a code. */
uint64_t warnings_count(const GArray *warnings, const char *code);

/* "" for one and "s" otherwise. */
static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
