#include "base/names.h"

#include "base/bounds.h"

#include <string.h>

#define VALUE_BIT (UINT32_C(1) << 31) /* of an id whose other bits are an index in `values` */
#define ELLIPSIS "..."

/* Only the first values go into the hash table, which then serves those that keep coming back. */
#define HASHED_VALUES 65536

struct names {
	const struct names *viewed; /* NULL unless this is a view, which has only `key` besides */
	bool *refused;

	GMutex lock;
	GStringChunk *storage;
	GHashTable *ids;  /* text -> id */
	GPtrArray *texts; /* id -> text */
	GString *key;
	uint64_t cut;
	bool overflowed;

	GPtrArray *values;
	GHashTable *value_ids; /* text -> id */
	uint64_t value_bytes, dropped_values;
};

struct names *names_new(void)
{
	struct names *names = g_new0(struct names, 1);

	g_mutex_init(&names->lock);
	names->storage = g_string_chunk_new(16384);
	names->ids = g_hash_table_new(g_str_hash, g_str_equal);
	names->texts = g_ptr_array_new();
	names->key = g_string_new(NULL);
	names->values = g_ptr_array_new();
	names->value_ids = g_hash_table_new(g_str_hash, g_str_equal);
	g_ptr_array_add(names->texts, "");
	return names;
}

struct names *names_new_view(const struct names *names, bool *refused)
{
	struct names *view = g_new0(struct names, 1);

	view->viewed = names;
	view->refused = refused;
	view->key = g_string_new(NULL);
	return view;
}

void names_free(struct names *names)
{
	if (!names)
		return;
	if (!names->viewed) {
		g_mutex_clear(&names->lock);
		g_string_chunk_free(names->storage);
		g_hash_table_unref(names->ids);
		g_ptr_array_unref(names->texts);
		g_ptr_array_unref(names->values);
		g_hash_table_unref(names->value_ids);
	}
	g_string_free(names->key, TRUE);
	g_free(names);
}

static GMutexLocker *lock(const struct names *names)
{
	return g_mutex_locker_new((GMutex *)&names->lock);
}

static name_id refuse(struct names *view)
{
	*view->refused = true;
	return NO_NAME;
}

static const char *set_key(struct names *names, const char *text, size_t length)
{
	g_string_truncate(names->key, 0);
	return g_string_append_len(names->key, text, strnlen(text, length))->str;
}

name_id names_intern(struct names *names, const char *text, size_t length)
{
	if (names->viewed)
		return names_find(names->viewed, set_key(names, text, length)) ?: refuse(names);

	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = lock(names);
	name_id id =
		GPOINTER_TO_UINT(g_hash_table_lookup(names->ids, set_key(names, text, length)));

	if (id != NO_NAME)
		return id;
	if (names->texts->len > LIMIT_NAMES) {
		names->overflowed = true;
		return NO_NAME;
	}

	char *copy = g_string_chunk_insert(names->storage, names->key->str);

	id = names->texts->len;
	g_ptr_array_add(names->texts, copy);
	g_hash_table_insert(names->ids, copy, GUINT_TO_POINTER(id));
	return id;
}

static GString *assign_value(GString *value, const char *text, size_t length)
{
	size_t size = strnlen(text, length), kept = MIN(size, LIMIT_LABEL_BYTES);

	/* A value that an export wrote was cut already. */
	if (size <= kept + strlen(ELLIPSIS) && size > kept &&
	    !memcmp(text + size - strlen(ELLIPSIS), ELLIPSIS, strlen(ELLIPSIS)))
		kept = size;
	while (kept < size && kept && (text[kept] & 0xc0) == 0x80)
		kept--;
	g_string_append_len(g_string_truncate(value, 0), text, kept);
	return kept < size ? g_string_append(value, ELLIPSIS) : value;
}

char *names_cut_value(const char *text, size_t length)
{
	return g_string_free(assign_value(g_string_new(NULL), text, length), FALSE);
}

name_id names_keep_value(struct names *names, const char *text, size_t length)
{
	if (names->viewed)
		return refuse(names);

	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = lock(names);
	const GString *value = assign_value(names->key, text, length);
	name_id id = GPOINTER_TO_UINT(g_hash_table_lookup(names->value_ids, value->str));

	if (id != NO_NAME)
		return id;
	if (names->value_bytes + value->len >= LIMIT_ALL_LABEL_BYTES) {
		names->dropped_values++;
		return NO_NAME;
	}

	char *copy = g_string_chunk_insert_len(names->storage, value->str, value->len);

	id = names->values->len | VALUE_BIT;
	names->value_bytes += value->len + 1;
	g_ptr_array_add(names->values, copy);
	if (names->values->len <= HASHED_VALUES)
		g_hash_table_insert(names->value_ids, copy, GUINT_TO_POINTER(id));
	return id;
}

uint64_t names_dropped_values(const struct names *names)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = lock(names);

	return names->dropped_values;
}

void names_alias(struct names *names, const char *text, name_id id)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = lock(names);

	if (!g_hash_table_contains(names->ids, text))
		g_hash_table_insert(names->ids, g_string_chunk_insert(names->storage, text),
				    GUINT_TO_POINTER(id));
}

name_id names_find(const struct names *names, const char *text)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = lock(names);

	return GPOINTER_TO_UINT(g_hash_table_lookup(names->ids, text));
}

const char *names_text(const struct names *names, name_id id)
{
	names = names->viewed ?: names;

	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = lock(names);

	return g_ptr_array_index(id & VALUE_BIT ? names->values : names->texts, id & ~VALUE_BIT);
}

name_id names_last(const struct names *names)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = lock(names);

	return names->texts->len - 1;
}

uint32_t names_value_count(const struct names *names)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = lock(names);

	return names->values->len;
}

name_id names_value_id(uint32_t place)
{
	return place | VALUE_BIT;
}

void names_count_cut(struct names *names)
{
	if (names->viewed) {
		refuse(names);
		return;
	}

	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = lock(names);

	names->cut++;
}

uint64_t names_cut(const struct names *names)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = lock(names);

	return names->cut;
}

bool names_overflowed(const struct names *names)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = lock(names);

	return names->overflowed;
}
