#include "format/ftrace/address_cache.h"

#include "base/bytes.h"

#define MOST_ENTRIES 8192

/* In the table, a key's bytes follow it. */
struct address_key {
	struct slice bytes;
	uint8_t kind;
};

struct address_cache {
	GMutex lock;
	GHashTable *names;
};

static guint hash_key(const void *key)
{
	struct slice bytes = ((const struct address_key *)key)->bytes;
	uint64_t hash = 0;

	for (size_t done = 0; done + 4 <= bytes.size; done += 4)
		hash = hash * 1000003 + load32((const uint8_t *)bytes.at + done, false);
	return hash ^ hash >> 32;
}

static gboolean keys_equal(const void *a, const void *b)
{
	const struct address_key *x = a, *y = b;

	return x->kind == y->kind && x->bytes.size == y->bytes.size &&
	       !memcmp(x->bytes.at, y->bytes.at, x->bytes.size);
}

struct address_cache *address_cache_new(void)
{
	struct address_cache *cache = g_new0(struct address_cache, 1);

	g_mutex_init(&cache->lock);
	cache->names = g_hash_table_new_full(hash_key, keys_equal, g_free, NULL);
	return cache;
}

void address_cache_free(struct address_cache *cache)
{
	g_mutex_clear(&cache->lock);
	g_hash_table_unref(cache->names);
	g_free(cache);
}

name_id address_cache_find(struct address_cache *cache, uint8_t kind, struct slice bytes)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);

	return GPOINTER_TO_UINT(
		g_hash_table_lookup(cache->names, &(struct address_key){ bytes, kind }));
}

void address_cache_add(struct address_cache *cache, uint8_t kind, struct slice bytes, name_id name)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);

	if (g_hash_table_size(cache->names) == MOST_ENTRIES)
		return;

	struct address_key *key = g_malloc(sizeof(*key) + bytes.size);

	*key = (struct address_key){ { memcpy(key + 1, bytes.at, bytes.size), bytes.size }, kind };
	g_hash_table_insert(cache->names, key, GUINT_TO_POINTER(name));
}
