/*
 * Gives each new key the next index, from 0, so that the keys' data can be kept in an array. For
 * lookups on every event or slice, where GHashTable's function calls would dominate.
 */
#pragma once

#include "base/error.h"
#include "base/hash.h"

#include <stdint.h>

struct index_slot {
	uint64_t key;
	uint32_t index_plus_1; /* 0 if the slot is free */
};

/* A zeroed map is empty. */
struct index_map {
	struct index_slot *slots;
	uint32_t count, mask;
	unsigned int shift; /* leaves the bits of a hash that pick a slot */
};

void index_map_clear(struct index_map *map);

/* The key must be new. */
uint32_t index_map_add(struct index_map *map, uint64_t key);

/* The key's slot, or the free one where it belongs. The map must not be empty. */
static inline struct index_slot *index_map_slot(const struct index_map *map, uint64_t key)
{
	uint32_t at = key * GOLDEN_RATIO >> map->shift;

	while (G_UNLIKELY(map->slots[at].key != key) && map->slots[at].index_plus_1)
		at = (at + 1) & map->mask;
	return &map->slots[at];
}

#define NO_PLACE UINT32_MAX

static inline uint32_t index_map_find(const struct index_map *map, uint64_t key)
{
	return G_LIKELY(map->slots) ? index_map_slot(map, key)->index_plus_1 - 1 : NO_PLACE;
}

/* The key's index. A new key gets the next one. */
static inline uint32_t index_map_get(struct index_map *map, uint64_t key)
{
	uint32_t index = index_map_find(map, key);

	return G_LIKELY(index != NO_PLACE) ? index : index_map_add(map, key);
}
