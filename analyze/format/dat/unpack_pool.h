/*
 * Threads that unpack and decode chunks ahead of need. Only the reading thread calls these
 * functions, and it takes jobs too when it would otherwise wait.
 */
#pragma once

#include "format/dat/unpack.h"
#include "format/ftrace/decoded_pages.h"

struct unpack_job {
	struct slice packed; /* or else `pages` is given, and only decoded */
	size_t size;	     /* of the pages, as claimed */
	uint32_t page_bytes;
	uint16_t cpu;

	/* The result, as in struct page_chunk: fewer bytes than `size` if the chunk is damaged. */
	struct slice pages;
	const struct decoded_page *decoded;

	/* Private. */
	bool decodes, repeated;
	void *memory;
	size_t memory_bytes;
	GList link;
	enum {
		UNPACKING_WANTED,
		UNPACKING_QUEUED,
		UNPACKING_RUNNING,
		UNPACKING_DONE
	} state;
};

/*
 * The threads start at the first push, since a small file has one chunk for each CPU. With a
 * `decoder`, which must outlive the pool, they also decode the jobs that are pushed.
 */
struct unpack_pool *unpack_pool_new(enum compression compression, const struct decoder *decoder);

/* Every job must have been released. */
void unpack_pool_free(struct unpack_pool *pool);

/* How many threads it may start; 0 on one CPU. */
int unpack_pool_threads(const struct unpack_pool *pool);

/* A job starts zeroed but for its input, and must not move until it is released. */
void unpack_pool_push(struct unpack_pool *pool, struct unpack_job *job);

/* The job need not have been pushed. */
void unpack_pool_finish(struct unpack_pool *pool, struct unpack_job *job);

/* Frees the job's pages, or cancels it. */
void unpack_pool_release(struct unpack_pool *pool, struct unpack_job *job);
