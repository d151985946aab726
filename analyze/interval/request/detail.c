#include "interval/request/detail.h"

#include "base/prefault.h"

/* Blocks of details double up to this size, which makes them the first to leave a full heap. */
#define BLOCK_BYTES (1 << 20)

static size_t detail_bytes(size_t leg_count)
{
	return sizeof(struct interval_detail) + leg_count * sizeof(struct stored_leg);
}

struct interval_detail *detail_start(struct detail_blocks *blocks, size_t most_legs)
{
	size_t bytes = detail_bytes(most_legs);

	if (blocks->left < bytes) {
		blocks->left = MAX(bytes, blocks->block_bytes);
		blocks->next = g_malloc(blocks->left);
		g_ptr_array_add(blocks->all, blocks->next);
		if (blocks->left == BLOCK_BYTES)
			prefault(blocks->next, BLOCK_BYTES);
		blocks->block_bytes = MIN(2 * blocks->left, BLOCK_BYTES);
	}
	return (void *)blocks->next;
}

void detail_finish(struct detail_blocks *blocks, size_t leg_count)
{
	((struct interval_detail *)blocks->next)->legs[leg_count - 1].is_last = true;
	blocks->left -= detail_bytes(leg_count);
	blocks->next += detail_bytes(leg_count);
}
