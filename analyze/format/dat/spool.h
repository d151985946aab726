/*
 * Ring-buffer pages on their way into a trace.dat. That file needs each CPU's data in one piece, so
 * the CPUs' compressed chunks first share a scratch file, in the order in which they fill.
 */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define SPOOL_CHUNK_BYTES (1 << 20)

#define SPOOL_IN_MEMORY (-1)

/* Takes the descriptor of an empty scratch file, or SPOOL_IN_MEMORY, which needs no file. */
struct spool *spool_new(int fd);
void spool_free(struct spool *spool);
DEFINE_AUTOPTR(spool, spool_free)

/* Reserves disk space, up to half of what is free, so that a save works after the disk fills. */
void spool_reserve(struct spool *spool, size_t bytes);

/* For a limit on the file's size: chunks follow each other, instead of starting on a block. */
void spool_leave_no_gaps(struct spool *spool);

/* While this is set, a chunk's space is not freed when the chunk is moved to the trace.dat. */
void spool_keep(struct spool *spool, bool kept);

/* Room in the scratch file for the caller's own bytes. Returns its offset. */
uint64_t spool_allot(struct spool *spool, uint64_t bytes);
bool spool_write_at(struct spool *spool, uint64_t offset, const void *data, size_t bytes,
		    GError **error);

/* What precedes a chunk in the scratch file, little-endian. */
struct spool_link {
	uint64_t previous; /* the offset of the stream's chunk before; 0 for the first */
	uint32_t packed_bytes, plain_bytes;
};

/* The chunks of one stream that are in the scratch file. */
struct spool_extent {
	uint64_t last_chunk; /* its offset; 0 if there is none, or it is in memory */
	uint64_t bytes;	     /* that they take in a trace.dat */
	uint32_t chunks;
};

/* One CPU's pages, owned by the spool. Different streams may be used by different threads. */
struct spool_stream *spool_add_stream(struct spool *spool);

/* Takes whole pages. On failure (the code is errno) they stay in memory, so stop appending. */
bool spool_append(struct spool_stream *stream, const void *pages, size_t bytes, GError **error);

/* Stores the pages so far, while another thread may append. False if the disk does not take them.
 */
bool spool_sync(struct spool_stream *stream);

/* As of the last spool_sync(). */
struct spool_extent spool_synced(const struct spool_stream *stream);

struct spool_chunk {
	const void *packed;
	uint32_t packed_bytes, plain_bytes;
};

/* One of the synced chunks of a spool in memory. */
struct spool_chunk spool_held_chunk(const struct spool_stream *stream, uint32_t index);

/*
 * Drops all but the stream's first `bytes`, which are whole pages. Sets `end` to the end of its
 * last page, which may be changed until the next call on the stream.
 */
bool spool_shorten(struct spool_stream *stream, uint64_t bytes, uint8_t **end, GError **error);

/* For the writer: ends the stream, and gives the bytes that spool_move() will write. */
uint64_t spool_finish(struct spool_stream *stream);

/* For the writer: writes the finished stream, freeing its space in the scratch file on the way. */
bool spool_move(struct spool_stream *stream, int fd, bool big_endian, GError **error);

/* Writes all the bytes, or sets an error whose code is errno. */
bool write_all(int fd, const void *data, size_t bytes, GError **error);
