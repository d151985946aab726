/*
 * Decodes a chunk's pages before their turn in the merge, on any thread. A page is decoded whole or
 * not at all. One with a loss, a fault, a new name or a label stays
 * as it is, for the decoder that gets the records in order. So the events never depend on which
 * pages were decoded here.
 */
#pragma once

#include "format/ftrace/decoder.h"

struct decoded_page {
	uint64_t start_ns; /* as in its header; 0 if that is cut off */
	size_t count;	   /* of `events`; 0 if the page has `bytes` instead */
	union {
		const struct event *events; /* in time order */
		const char *bytes;
	};
};

struct pages_to_decode {
	struct slice pages; /* whose times are nanoseconds */
	uint32_t page_bytes;
	uint16_t cpu;
	bool transient; /* they do not outlive the call, so those that stay bytes are copied */
};

/* The memory that decode_pages() needs for so many bytes of pages: about a quarter more. */
size_t decoded_pages_bytes(size_t size, uint32_t page_bytes);

/* Returns one entry for each page, in `memory`. `helper` is from decoder_new_helper(). */
const struct decoded_page *decode_pages(struct decoder *helper, const struct pages_to_decode *input,
					void *memory);
