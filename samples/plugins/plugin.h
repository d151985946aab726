/* What the host calls in a plug-in, and the work that both plug-ins do in the C library. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef void plugin_entry(int round);
plugin_entry plugin_run;

#define KEYS 2048
#define BLOCK_BYTES (256 << 10)

struct workspace {
	uint32_t keys[KEYS];
	char from[BLOCK_BYTES], to[BLOCK_BYTES];
};

static inline int compare_keys(const void *a, const void *b)
{
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

	return (left > right) - (left < right);
}

static inline void sort_and_copy(struct workspace *space, int times)
{
	for (int time = 0; time < times; time++) {
		for (uint32_t i = 0; i < KEYS; i++)
			space->keys[i] = (space->keys[i] + i) * 2654435761U;
		qsort(space->keys, KEYS, sizeof(space->keys[0]), compare_keys);
		for (uint32_t i = 0; i < 16; i++)
			memcpy(space->to, space->from, BLOCK_BYTES - space->keys[i] % 64);
	}
}
