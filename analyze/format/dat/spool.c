#include "format/dat/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <zstd.h>

/* Chunks start on a block, so that a hole punched over one frees all of it. */
#define BLOCK_BYTES 4096
#define ZSTD_LEVEL 1

struct chunk {
	uint64_t offset; /* of its link in the scratch file, unless `held` is set */
	uint32_t packed_bytes, plain_bytes;
	void *held;
};

struct spool_stream {
	struct spool *spool;
	GMutex lock; /* between spool_append() and spool_sync() */
	GByteArray *pending;
	GArray *chunks;
	struct spool_extent stored, synced;
};

struct spool {
	int fd;
	GMutex lock; /* for `end` */
	uint64_t end, reserve_offset, reserved_bytes;
	bool kept, is_tight;
	GAsyncQueue *compressors; /* idle ones: as many as threads have compressed at once */
	GPtrArray *streams;
};

static void free_compressor(void *compressor)
{
	ZSTD_freeCCtx(compressor);
}

static void clear_chunk(void *chunk)
{
	g_free(((struct chunk *)chunk)->held);
}

static void free_stream(void *pointer)
{
	struct spool_stream *stream = pointer;

	g_mutex_clear(&stream->lock);
	g_byte_array_unref(stream->pending);
	g_array_unref(stream->chunks);
	g_free(stream);
}

struct spool *spool_new(int fd)
{
	struct spool *spool = g_new0(struct spool, 1);

	spool->fd = fd;
	g_mutex_init(&spool->lock);
	spool->compressors = g_async_queue_new_full(free_compressor);
	spool->streams = g_ptr_array_new_with_free_func(free_stream);
	return spool;
}

void spool_free(struct spool *spool)
{
	if (!spool)
		return;
	if (spool->fd != SPOOL_IN_MEMORY)
		close(spool->fd);
	g_mutex_clear(&spool->lock);
	g_async_queue_unref(spool->compressors);
	g_ptr_array_unref(spool->streams);
	g_free(spool);
}

static uint64_t whole_blocks(const struct spool *spool, uint64_t bytes)
{
	return spool->is_tight ? bytes : (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

void spool_reserve(struct spool *spool, size_t bytes)
{
	struct statvfs disk;

	if (fstatvfs(spool->fd, &disk))
		return;

	uint64_t wanted =
		whole_blocks(spool, MIN(bytes, (uint64_t)disk.f_bavail * disk.f_frsize / 2));

	if (!fallocate(spool->fd, 0, spool->end, wanted)) {
		spool->reserve_offset = spool_allot(spool, wanted);
		spool->reserved_bytes = wanted;
	}
}

void spool_leave_no_gaps(struct spool *spool)
{
	spool->is_tight = true;
}

void spool_keep(struct spool *spool, bool kept)
{
	spool->kept = kept;
}

uint64_t spool_allot(struct spool *spool, uint64_t bytes)
{
	g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&spool->lock);

	spool->end += whole_blocks(spool, bytes);
	return spool->end - whole_blocks(spool, bytes);
}

bool spool_write_at(struct spool *spool, uint64_t offset, const void *data, size_t bytes,
		    GError **error)
{
	for (size_t done = 0; done < bytes;) {
		ssize_t written =
			pwrite(spool->fd, (const char *)data + done, bytes - done, offset + done);

		if (written < 0 && errno != EINTR)
			return fail_errno(error, "cannot write");
		done += MAX(written, 0);
	}
	return true;
}

/* On a filesystem without holes this fails, and the space is freed when the file is closed. */
static void punch_hole(const struct spool *spool, uint64_t offset, uint64_t bytes)
{
	fallocate(spool->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset,
		  whole_blocks(spool, bytes));
}

struct spool_stream *spool_add_stream(struct spool *spool)
{
	struct spool_stream *stream = g_new0(struct spool_stream, 1);

	stream->spool = spool;
	g_mutex_init(&stream->lock);
	stream->pending = g_byte_array_new();
	stream->chunks = g_array_new(FALSE, FALSE, sizeof(struct chunk));
	g_array_set_clear_func(stream->chunks, clear_chunk);
	g_ptr_array_add(spool->streams, stream);
	return stream;
}

static struct chunk compress_pending(struct spool_stream *stream)
{
	GAsyncQueue *idle = stream->spool->compressors;
	ZSTD_CCtx *compressor = g_async_queue_try_pop(idle) ?: ZSTD_createCCtx();
	size_t plain_bytes = MIN(stream->pending->len, SPOOL_CHUNK_BYTES);
	size_t room = ZSTD_compressBound(plain_bytes);
	void *packed = g_malloc(room);
	size_t packed_bytes =
		compressor ? ZSTD_compressCCtx(compressor, packed, room, stream->pending->data,
					       plain_bytes, ZSTD_LEVEL)
			   : 0;

	if (!packed_bytes || ZSTD_isError(packed_bytes))
		g_error("out of memory for compression");
	g_async_queue_push(idle, compressor);
	return (struct chunk){ 0, packed_bytes, plain_bytes, g_realloc(packed, packed_bytes) };
}

static void add_chunk(struct spool_stream *stream, struct chunk chunk)
{
	g_byte_array_remove_range(stream->pending, 0, chunk.plain_bytes);
	g_array_append_val(stream->chunks, chunk);
}

static bool write_chunk(struct spool_stream *stream, struct chunk *chunk, GError **error)
{
	struct spool *spool = stream->spool;
	struct spool_link link = { GUINT64_TO_LE(stream->stored.last_chunk),
				   GUINT32_TO_LE(chunk->packed_bytes),
				   GUINT32_TO_LE(chunk->plain_bytes) };
	uint64_t bytes = sizeof(link) + chunk->packed_bytes;

	chunk->offset = spool_allot(spool, bytes);
	if (!spool_write_at(spool, chunk->offset, &link, sizeof(link), error) ||
	    !spool_write_at(spool, chunk->offset + sizeof(link), chunk->held, chunk->packed_bytes,
			    error)) {
		punch_hole(spool, chunk->offset, bytes);
		return false;
	}
	g_clear_pointer(&chunk->held, g_free);
	return true;
}

static bool store_chunk(struct spool_stream *stream, struct chunk *chunk, GError **error)
{
	struct spool_extent *stored = &stream->stored;

	if (stream->spool->fd != SPOOL_IN_MEMORY && !write_chunk(stream, chunk, error))
		return false;
	*stored = (struct spool_extent){ chunk->offset,
					 (stored->bytes ?: 4) + 8 + chunk->packed_bytes,
					 stored->chunks + 1 };
	return true;
}

bool spool_append(struct spool_stream *stream, const void *pages, size_t bytes, GError **error)
{
	g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&stream->lock);
	bool stored = true;

	g_byte_array_append(stream->pending, pages, bytes);
	while (stream->pending->len >= SPOOL_CHUNK_BYTES) {
		struct chunk chunk = compress_pending(stream);

		stored = stored && store_chunk(stream, &chunk, error);
		add_chunk(stream, chunk);
	}
	return stored;
}

bool spool_sync(struct spool_stream *stream)
{
	g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&stream->lock);

	if (stream->stored.chunks != stream->chunks->len)
		return false;
	if (stream->pending->len) {
		struct chunk chunk = compress_pending(stream);

		if (!store_chunk(stream, &chunk, NULL)) {
			clear_chunk(&chunk);
			return false;
		}
		add_chunk(stream, chunk);
	}
	stream->synced = stream->stored;
	return true;
}

struct spool_extent spool_synced(const struct spool_stream *stream)
{
	return stream->synced;
}

struct spool_chunk spool_held_chunk(const struct spool_stream *stream, uint32_t index)
{
	const struct chunk *chunk = &g_array_index(stream->chunks, struct chunk, index);

	return (struct spool_chunk){ chunk->held, chunk->packed_bytes, chunk->plain_bytes };
}

uint64_t spool_finish(struct spool_stream *stream)
{
	struct spool *spool = stream->spool;
	uint64_t bytes = 0;

	if (spool->reserved_bytes)
		punch_hole(spool, spool->reserve_offset, spool->reserved_bytes);
	spool->reserved_bytes = 0;
	if (stream->pending->len)
		add_chunk(stream, compress_pending(stream));
	for (size_t i = 0; i < stream->chunks->len; i++)
		bytes += 8 + g_array_index(stream->chunks, struct chunk, i).packed_bytes;
	return bytes ? 4 + bytes : 0;
}

static bool write_u32(int fd, uint32_t value, bool big_endian, GError **error)
{
	uint32_t stored = big_endian ? GUINT32_TO_BE(value) : GUINT32_TO_LE(value);

	return write_all(fd, &stored, sizeof(stored), error);
}

static bool load_chunk(const struct spool *spool, struct chunk *chunk, GError **error)
{
	chunk->held = g_malloc(chunk->packed_bytes);
	errno = EIO;
	if (pread(spool->fd, chunk->held, chunk->packed_bytes,
		  chunk->offset + sizeof(struct spool_link)) != (ssize_t)chunk->packed_bytes)
		return fail_errno(error, "cannot read the scratch file back");
	if (!spool->kept)
		punch_hole(spool, chunk->offset, sizeof(struct spool_link) + chunk->packed_bytes);
	return true;
}

bool spool_shorten(struct spool_stream *stream, uint64_t bytes, uint8_t **end, GError **error)
{
	struct chunk *chunks = (struct chunk *)stream->chunks->data;
	size_t whole = 0;

	while (whole < stream->chunks->len && chunks[whole].plain_bytes < bytes)
		bytes -= chunks[whole++].plain_bytes;
	if (whole < stream->chunks->len) {
		struct chunk *last = &chunks[whole];

		if (!last->held && !load_chunk(stream->spool, last, error))
			return false;
		g_byte_array_set_size(stream->pending, last->plain_bytes);
		if (ZSTD_decompress(stream->pending->data, last->plain_bytes, last->held,
				    last->packed_bytes) != last->plain_bytes)
			return fail(error, "the scratch file is damaged");
		g_array_set_size(stream->chunks, whole);
	}
	g_byte_array_set_size(stream->pending, bytes);
	*end = bytes ? stream->pending->data + bytes : NULL;
	return true;
}

bool spool_move(struct spool_stream *stream, int fd, bool big_endian, GError **error)
{
	if (stream->chunks->len && !write_u32(fd, stream->chunks->len, big_endian, error))
		return false;
	for (size_t i = 0; i < stream->chunks->len; i++) {
		struct chunk *chunk = &g_array_index(stream->chunks, struct chunk, i);

		if ((!chunk->held && !load_chunk(stream->spool, chunk, error)) ||
		    !write_u32(fd, chunk->packed_bytes, big_endian, error) ||
		    !write_u32(fd, chunk->plain_bytes, big_endian, error) ||
		    !write_all(fd, chunk->held, chunk->packed_bytes, error))
			return false;
		g_clear_pointer(&chunk->held, g_free);
	}
	return true;
}

bool write_all(int fd, const void *data, size_t bytes, GError **error)
{
	for (size_t done = 0; done < bytes;) {
		ssize_t written = write(fd, (const char *)data + done, bytes - done);

		if (written < 0 && errno != EINTR)
			return fail_errno(error, "cannot write");
		done += MAX(written, 0);
	}
	return true;
}
