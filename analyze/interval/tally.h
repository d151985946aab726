/* Time summed by key. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct share {
	uint32_t key; /* a task_id, unless the tally's owner says otherwise */
	uint64_t ns;
	uint64_t count; /* how often time was added */
};

#define TALLY_RECENT 64

/* Zeroed, it is empty. */
struct tally {
	GArray *shares;
	GHashTable *places;	       /* key -> index + 1, once they are many */
	uint32_t recent[TALLY_RECENT]; /* the same for a few keys, without the call */
};

void tally_clear(struct tally *tally);
typedef struct tally tally;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tally, tally_clear)

uint32_t tally_find(struct tally *tally, uint32_t key);

/* The index of a key's share, which is made if need be: they count up from 0. */
static inline uint32_t tally_index(struct tally *tally, uint32_t key)
{
	uint32_t place = tally->recent[(key ^ key >> 22) % TALLY_RECENT];

	if (place && tally->shares &&
	    g_array_index(tally->shares, struct share, place - 1).key == key)
		return place - 1;
	return tally_find(tally, key);
}

/* It moves when another is made. */
static inline struct share *tally_share(struct tally *tally, uint32_t key)
{
	uint32_t index = tally_index(tally, key);

	return &g_array_index(tally->shares, struct share, index);
}

static inline void tally_add(struct tally *tally, uint32_t key, uint64_t ns)
{
	if (ns) {
		struct share *share = tally_share(tally, key);

		share->ns += ns;
		share->count++;
	}
}

/* Empties the tally into an array of struct share, the largest first. */
GArray *tally_take(struct tally *tally);

static inline const struct share *share_at(const GArray *shares, size_t index)
{
	return &g_array_index(shares, struct share, index);
}
