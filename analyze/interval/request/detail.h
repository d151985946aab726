/* What does not fit in a struct interval, which stays small because there can be millions. */
#pragma once

#include "interval/request/leg.h"

/* A leg starts where the one before ends, and the first where its interval does. */
struct __attribute__((packed, aligned(4))) stored_leg {
	uint64_t end_ns;
	uint32_t task : 24; /* or `awaited` */
	uint32_t state : 2, event : 3, awaits_own : 1, is_last : 1;
};

struct __attribute__((packed, aligned(4))) interval_detail {
	uint64_t id;
	struct request_facts request;
	struct stored_leg legs[];
};

/* Room for many details, without a block for each. Zeroed but for `all`, it is ready. */
struct detail_blocks {
	GPtrArray *all; /* frees with g_free(), and outlives the details */
	char *next;
	size_t left, block_bytes;
};

/* Room for a detail with at most so many legs. Its members are left to the caller. */
struct interval_detail *detail_start(struct detail_blocks *blocks, size_t most_legs);

/* Ends the detail that was started last, which has so many legs. */
void detail_finish(struct detail_blocks *blocks, size_t leg_count);
