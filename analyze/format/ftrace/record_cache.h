/*
 * Private to the decoder: the events of recent records. The same few tasks take turns on a CPU, so
 * most records equal an earlier one in every byte, and comparing costs a third of decoding.
 */
#pragma once

#include "base/bytes.h"
#include "base/hash.h"
#include "trace/event.h"

#define CACHED_RECORD_BITS 12
#define CACHED_IDS 2048

/* A record of 16 to 64 bytes, as four blocks that overlap if it is shorter. */
typedef uint64_t record_block __attribute__((vector_size(16), aligned(8)));
struct record_key {
	record_block first, second, third, last;
};

struct cached_record {
	struct record_key key;
	size_t size; /* of the record; 0 if the slot is free */
	struct event event;
};

/* An empty cache is all zero. */
struct record_cache {
	bool has_id[CACHED_IDS]; /* spares other events the look at a slot */
	struct cached_record slots[1 << CACHED_RECORD_BITS];
};

static inline bool record_fits_key(size_t size)
{
	return size >= sizeof(record_block) && size <= sizeof(struct record_key);
}

static inline record_block block_at(const uint8_t *at)
{
	record_block block;

	memcpy(&block, at, sizeof(block));
	return block;
}

static inline struct record_key record_key_of(const uint8_t *data, size_t size)
{
	size_t last = size - sizeof(record_block), second = MIN(last, sizeof(record_block));

	return (struct record_key){ block_at(data), block_at(data + second),
				    block_at(data + last - second), block_at(data + last) };
}

/* The hash covers the event's id, the tids and the state of a switch or wake-up. */
static inline struct cached_record *record_cache_slot(struct record_cache *cache,
						      struct record_key key)
{
	uint64_t hash = key.first[0] * GOLDEN_RATIO + key.third[0] + key.last[0] * 31 + key.last[1];

	return &cache->slots[hash * GOLDEN_RATIO >> (64 - CACHED_RECORD_BITS)];
}

static inline bool slot_holds(const struct cached_record *slot, struct record_key key, size_t size)
{
	record_block difference = (slot->key.first ^ key.first) | (slot->key.second ^ key.second) |
				  (slot->key.third ^ key.third) | (slot->key.last ^ key.last);

	return !(difference[0] | difference[1] | (slot->size ^ size));
}

/* The records of other events mostly hold an address, a count or a time. */
static inline bool event_repeats(const struct event *event)
{
	const uint32_t kinds = EVENT_BIT(EVENT_SWITCH) | EVENT_BIT(EVENT_WAKING) |
			       EVENT_BIT(EVENT_WAKEUP) | EVENT_BIT(EVENT_IRQ_ENTER) |
			       EVENT_BIT(EVENT_IRQ_EXIT);

	return event->kind == EVENT_MARK ? !event->mark.has_id : kinds & EVENT_BIT(event->kind);
}

/* `event` is all that the record gives. */
static inline void record_cache_keep(struct record_cache *cache, const uint8_t *data, size_t size,
				     const struct event *event)
{
	if (!record_fits_key(size) || !event_repeats(event))
		return;

	struct record_key key = record_key_of(data, size);

	*record_cache_slot(cache, key) = (struct cached_record){ key, size, *event };
	cache->has_id[load16(data, false) % CACHED_IDS] = true;
}

/* NULL if the record is not there. The event has the time and CPU of an earlier one. */
static inline const struct event *record_cache_find(struct record_cache *cache, const uint8_t *data,
						    size_t size)
{
	if (!record_fits_key(size) || !cache->has_id[load16(data, false) % CACHED_IDS])
		return NULL;

	struct record_key key = record_key_of(data, size);
	const struct cached_record *slot = record_cache_slot(cache, key);

	return slot_holds(slot, key, size) ? &slot->event : NULL;
}
