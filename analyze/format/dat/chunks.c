#include "format/dat/chunks.h"

#include "base/bounds.h"
#include "base/parallel.h"
#include "format/dat/unpack_pool.h"

/*
 * The CPUs share this much for each thread, and this much more, by their part of the file. Beyond
 * that each may have one chunk ahead, while all have less than the limit.
 */
#define AHEAD_BYTES_PER_THREAD (1 << 20)
#define AHEAD_BYTES (2 << 20)
#define MOST_AHEAD_BYTES (12 << 20)

/* In a file of this size, the first chunks too are worth unpacking side by side. */
#define AHEAD_FROM_START_BYTES (1 << 20)

/* Data that is not compressed is decoded ahead in chunks of such a size. */
#define LEAST_PLAIN_CHUNK_BYTES (64 << 10)
#define MOST_PLAIN_CHUNK_BYTES (1 << 20)

/* What the CPUs of one pass share. Each struct chunks holds a reference. */
struct chunk_pool {
	const struct datfile *file;
	struct unpack_pool *unpacking;
	size_t ahead_bytes;
	bool cuts_plain;
};

struct job {
	struct page_chunk chunk;
	struct unpack_job unpacking;
};

/* The context of one page source. */
struct chunks {
	struct chunk_pool *pool;
	struct cursor cursor; /* the data that is in the file and not yet taken */
	uint16_t cpu;
	uint32_t page_bytes;
	bool compressed;
	bool cut;      /* more was claimed than the file has */
	uint32_t left; /* chunks not yet taken */
	struct job *delivered;
	GQueue ahead; /* struct job */
	size_t ahead_bytes, share_bytes;
	size_t plain_chunk_bytes; /* 0 unless plain data is cut into chunks */
};

static struct chunk_pool *chunk_pool_new(const struct datfile *file, const struct decoder *decoder)
{
	struct chunk_pool *pool = g_rc_box_new0(struct chunk_pool);

	pool->file = file;
	pool->unpacking = unpack_pool_new(file->compression, decoder);

	/* With nothing to unpack, two CPUs are used best by one decoder and the model. */
	pool->cuts_plain = decoder && parallel_cpus() > 2;
	return pool;
}

static void chunk_pool_clear(void *pool)
{
	unpack_pool_free(((struct chunk_pool *)pool)->unpacking);
}

/* A CPU with too small a share of the memory is read in one piece, straight from the file. */
static void cut_plain_data(struct chunks *chunks)
{
	size_t size = chunks->cursor.rest.size;
	size_t bytes = MIN(chunks->share_bytes / 2, MOST_PLAIN_CHUNK_BYTES);

	bytes -= bytes % chunks->page_bytes;
	if (bytes < LEAST_PLAIN_CHUNK_BYTES || size <= bytes)
		return;
	chunks->plain_chunk_bytes = bytes;
	chunks->left = (size + bytes - 1) / bytes;
}

static struct chunks *chunks_new(struct chunk_pool *pool, const struct dat_buffer *buffer,
				 const struct dat_cpu *cpu)
{
	struct chunks *chunks = g_new0(struct chunks, 1);
	const struct datfile *file = pool->file;
	struct slice rest = slice_after(file->bytes, MIN(cpu->offset, file->bytes.size));

	chunks->pool = g_rc_box_acquire(pool);
	chunks->cpu = cpu->cpu;
	chunks->page_bytes = buffer->page_bytes;
	chunks->compressed = buffer->compressed && cpu->size;
	chunks->cut = cpu->missing || cpu->size > rest.size;

	/* trace-cmd leaves the count of chunks out of the size. */
	if (cpu->size < rest.size)
		rest.size = MIN(rest.size, cpu->size + (chunks->compressed ? 4 : 0));
	chunks->cursor = (struct cursor){ rest, file->layout.big_endian };
	chunks->share_bytes =
		(uint64_t)(AHEAD_BYTES +
			   AHEAD_BYTES_PER_THREAD * unpack_pool_threads(pool->unpacking)) *
		rest.size / file->bytes.size;
	chunks->left = chunks->compressed ? take_number(&chunks->cursor, 4) : 1;
	if (!chunks->left) {
		chunks->left = 1;
		chunks->cut |= chunks->cursor.rest.size > 4;
		chunks->compressed = false;
		chunks->cursor.rest.size = 0;
	}
	if (!buffer->compressed && pool->cuts_plain)
		cut_plain_data(chunks);
	return chunks;
}

static void job_free(struct chunks *chunks, struct job *job)
{
	if (job)
		unpack_pool_release(chunks->pool->unpacking, &job->unpacking);
	g_free(job);
}

static void chunks_free(void *context)
{
	struct chunks *chunks = context;

	while (chunks->ahead.length)
		job_free(chunks, g_queue_pop_head(&chunks->ahead));
	job_free(chunks, chunks->delivered);
	g_rc_box_release_full(chunks->pool, chunk_pool_clear);
	g_free(chunks);
}

/* Whether another chunk seems to follow the one that was counted as the last. */
static bool more_follows(struct cursor cursor)
{
	return take_number(&cursor, 8) != 0;
}

static void take_plain(struct chunks *chunks, struct job *job)
{
	struct cursor *cursor = &chunks->cursor;
	size_t size = --chunks->left ? chunks->plain_chunk_bytes : cursor->rest.size;

	job->unpacking.pages = take_bytes(cursor, size);
	job->unpacking.size = job->chunk.stored_size = size;
	job->chunk.following = cursor->rest.size;
	job->chunk.damaged = !chunks->left && chunks->cut;
}

static void take_packed(struct chunks *chunks, struct job *job)
{
	const struct datfile *file = chunks->pool->file;
	struct cursor *cursor = &chunks->cursor;
	struct unpack_job *unpacking = &job->unpacking;
	uint64_t packed_size = take_number(cursor, 4), size = take_number(cursor, 4);
	bool whole = !cursor->overrun && packed_size && packed_size <= cursor->rest.size;

	unpacking->packed = take_bytes(cursor, MIN(packed_size, cursor->rest.size));
	job->chunk.stored_size = unpacking->packed.size + 8;
	if (size <= LIMIT_CHUNK_BYTES &&
	    unpack_is_plausible(file->compression, unpacking->packed.size, size))
		unpacking->size = size;
	chunks->left = whole ? chunks->left - 1 : 0;
	job->chunk.damaged = !whole || unpacking->size != size ||
			     (!chunks->left && (chunks->cut || more_follows(*cursor)));
}

static struct job *take_job(struct chunks *chunks)
{
	struct job *job = g_new0(struct job, 1);

	job->chunk.offset = chunks->cursor.rest.at - chunks->pool->file->bytes.at;
	job->unpacking.cpu = chunks->cpu;
	job->unpacking.page_bytes = chunks->page_bytes;
	(chunks->compressed ? take_packed : take_plain)(chunks, job);
	return job;
}

static void chunks_prefetch(void *context)
{
	struct chunks *chunks = context;
	struct chunk_pool *pool = chunks->pool;

	if (!chunks->left || (chunks->ahead.length && chunks->ahead_bytes >= chunks->share_bytes) ||
	    pool->ahead_bytes >= MOST_AHEAD_BYTES || !unpack_pool_threads(pool->unpacking))
		return;

	struct job *job = take_job(chunks);

	chunks->ahead_bytes += job->unpacking.size;
	pool->ahead_bytes += job->unpacking.size;
	g_queue_push_tail(&chunks->ahead, job);
	unpack_pool_push(pool->unpacking, &job->unpacking);
}

static bool chunks_next(void *context, struct page_chunk *chunk)
{
	struct chunks *chunks = context;

	job_free(chunks, g_steal_pointer(&chunks->delivered));

	struct job *job = g_queue_pop_head(&chunks->ahead);

	if (job) {
		chunks->ahead_bytes -= job->unpacking.size;
		chunks->pool->ahead_bytes -= job->unpacking.size;
	} else if (!chunks->left) {
		return false;
	} else {
		job = take_job(chunks);
	}
	unpack_pool_finish(chunks->pool->unpacking, &job->unpacking);
	chunks->delivered = job;
	*chunk = job->chunk;
	chunk->pages = job->unpacking.pages.at ? job->unpacking.pages : slice_of("");
	chunk->decoded = job->unpacking.decoded;
	chunk->damaged |= chunk->pages.size != job->unpacking.size;
	return true;
}

/* Whether the first record of the chunk at the cursor is before a time. */
static bool starts_before(const struct chunks *chunks, struct cursor cursor, uint32_t page_bytes,
			  uint64_t time_ns)
{
	g_autoptr(unpacker) unpacker = unpacker_new(chunks->pool->file->compression);
	g_autofree char *bytes = g_malloc(page_bytes);
	uint32_t packed_size = take_number(&cursor, 4);
	struct page page;

	take_number(&cursor, 4);
	page_open(&page, &chunks->pool->file->layout, bytes,
		  unpack(unpacker, take_bytes(&cursor, packed_size), bytes, page_bytes));
	return page_next(&page) && page.time < time_ns;
}

/* Goes on to the last chunk that has a record before a time, since a loss counts from that. */
static void chunks_seek(struct chunks *chunks, uint32_t page_bytes, uint64_t time_ns)
{
	g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(struct cursor));

	for (struct cursor at = chunks->cursor; starts->len < chunks->left && !at.overrun;) {
		g_array_append_val(starts, at);
		take_bytes(&at, take_number(&at, 4) + 4);
	}

	uint32_t low = 0, high = starts->len;

	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;

		if (starts_before(chunks, g_array_index(starts, struct cursor, middle), page_bytes,
				  time_ns))
			low = middle;
		else
			high = middle;
	}
	if (low)
		chunks->cursor = g_array_index(starts, struct cursor, low);
	chunks->left -= low;
}

struct merge *chunks_merge(const struct datfile *file)
{
	return chunks_merge_from(file, 0, NULL);
}

struct merge *chunks_merge_from(const struct datfile *file, uint64_t time_ns,
				const struct decoder *decoder)
{
	struct chunk_pool *pool = chunk_pool_new(file, decoder);
	g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(struct page_source));

	for (size_t i = 0; i < file->buffers->len; i++) {
		const struct dat_buffer *buffer = datfile_buffer(file, i);

		for (size_t k = 0; k < buffer->cpus->len; k++) {
			struct chunks *chunks = chunks_new(pool, buffer, buffer_cpu(buffer, k));
			struct page_source source = {
				.cpu = chunks->cpu,
				.buffer = i,
				.page_bytes = buffer->page_bytes,
				.compressed = buffer->compressed,
				.next = chunks_next,
				.prefetch = chunks->compressed || chunks->plain_chunk_bytes
						    ? chunks_prefetch
						    : NULL,
				.free = chunks_free,
				.context = chunks,
			};

			if (time_ns && buffer->compressed)
				chunks_seek(chunks, buffer->page_bytes, time_ns);
			if (source.prefetch && file->bytes.size >= AHEAD_FROM_START_BYTES)
				chunks_prefetch(chunks);
			g_array_append_val(sources, source);
		}
	}
	g_rc_box_release_full(pool, chunk_pool_clear);
	return merge_new(file->layout, &file->timing, (struct page_source *)sources->data,
			 sources->len);
}
