/* Where the ring-buffer pages of one CPU come from: a file, a pipe or a running kernel. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

/* Pages that lie side by side in memory. */
struct page_chunk {
	struct slice pages; /* valid until the source's next call; may end inside a page */
	bool damaged;	    /* data after these pages is missing */

	/* Bytes of the next chunks that lie right after `pages`, and can be read too. */
	size_t following;

	/* If not NULL, an entry for each page, which takes the place of the bytes of `pages`. */
	const struct decoded_page *decoded;

	/* The chunk's place in a file, for progress and for messages about damage; or 0. */
	uint64_t offset, stored_size;
};

struct page_source {
	uint16_t cpu;
	uint16_t buffer; /* the caller's number for the tracefs instance */
	uint32_t page_bytes;
	bool compressed; /* a page has no offset of its own in the file, only its chunk has */

	/* Gives the next chunk, in time order. False after the last. */
	bool (*next)(void *context, struct page_chunk *chunk);

	/* May be NULL. Called for each page, so that the source can prepare its next chunk. */
	void (*prefetch)(void *context);

	void (*free)(void *context); /* may be NULL */
	void *context;
};
