/*
 * Private to the decoder: the names that addresses and stacks were given, by their bytes in the
 * record. A program sleeps in few places, and naming a stack's functions takes microseconds.
 * Threads may share a cache.
 */
#pragma once

#include "base/names.h"
#include "base/slice.h"

struct address_cache *address_cache_new(void);
void address_cache_free(struct address_cache *cache);

/* `kind` is the caller's number for how the bytes are read. NO_NAME if they are not there. */
name_id address_cache_find(struct address_cache *cache, uint8_t kind, struct slice bytes);

/* Does nothing once the cache is full. */
void address_cache_add(struct address_cache *cache, uint8_t kind, struct slice bytes, name_id name);
