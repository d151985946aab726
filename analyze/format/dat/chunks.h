/*
 * A trace.dat as page sources, one for each CPU of each buffer. Other threads unpack and decode
 * chunks ahead of need, up to 12 MiB; the records never depend on those threads.
 */
#pragma once

#include "format/dat/datfile.h"
#include "format/ftrace/decoder.h"
#include "format/ftrace/merge.h"

/*
 * Starts a pass over the records of the file's selected buffers. The file must outlive it. A
 * record's `source` counts through the buffers' dat_cpu entries, in order.
 */
struct merge *chunks_merge(const struct datfile *file);

/*
 * The same, but each CPU may start as late as its last record before a time of the pages' clock.
 * With a `decoder`, which must outlive the merge, records may come decoded. The file's times must
 * then be plain.
 */
struct merge *chunks_merge_from(const struct datfile *file, uint64_t time_ns,
				const struct decoder *decoder);
