/*
 * FILE.partial, which is what a killed recorder leaves. It is made before the command starts, and
 * removed once the trace is saved. format/dat/partial.h has its format.
 */
#pragma once

#include "base/range.h"
#include "cmd/record/output.h"
#include "format/dat/partial.h"

#define PARTIAL_FIRST_UPDATE_NS (500 * NS_PER_MS)

struct partial_file {
	struct spool *spool;
	struct partial contents;
	uint64_t end_ns; /* of the last update that succeeded; 0 if none has */

	/* Private. */
	const struct output *output;
	char *path; /* NULL once the file has no name */
	int fd;
};

/* A file of that name, as from a recorder that was killed or still runs, is left alone. */
struct partial_file *partial_file_new(const struct output *output, GError **error);

/* Removes the file, unless a save has failed. */
void partial_file_free(struct partial_file *file);
DEFINE_AUTOPTR(partial_file, partial_file_free)

/* A failure keeps the previous trace, and is not reported: the recording does not depend on it. */
void partial_file_update(struct partial_file *file, const GArray *pieces, bool big_endian,
			 uint64_t end_ns);

/*
 * When the next update is due, if this one began at `start_ns` and took `cpu_ns`. That is after a
 * second, or later if updates would take more than a twentieth of a CPU.
 */
uint64_t partial_file_next_ns(uint64_t start_ns, uint64_t cpu_ns);

/*
 * Calls `save` for the trace itself, and returns its result. After a failure it prints the error,
 * keeps the file if that has a trace, and says how much of the recording it lacks.
 */
bool partial_file_supersede(struct partial_file *file, bool (*save)(void *context, GError **error),
			    void *context, uint64_t recorded_until_ns);
