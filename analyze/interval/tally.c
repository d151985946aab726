#include "interval/tally.h"

#define FEW_KEYS 8

void tally_clear(struct tally *tally)
{
	g_clear_pointer(&tally->shares, g_array_unref);
	g_clear_pointer(&tally->places, g_hash_table_unref);
	*tally = (struct tally){ 0 };
}

/* Most tallies are of one interval and have a few keys, for which a table would cost the most. */
static uint32_t place_of(const struct tally *tally, uint32_t key)
{
	if (tally->places)
		return GPOINTER_TO_UINT(g_hash_table_lookup(tally->places, GUINT_TO_POINTER(key)));
	for (uint32_t i = 0; i < tally->shares->len; i++)
		if (share_at(tally->shares, i)->key == key)
			return i + 1;
	return 0;
}

static uint32_t add_share(struct tally *tally, uint32_t key)
{
	GArray *shares = g_array_append_vals(tally->shares, &(struct share){ .key = key }, 1);

	if (shares->len <= FEW_KEYS)
		return shares->len;
	if (!tally->places)
		tally->places = g_hash_table_new(NULL, NULL);
	for (uint32_t i = g_hash_table_size(tally->places); i < shares->len; i++)
		g_hash_table_insert(tally->places, GUINT_TO_POINTER(share_at(shares, i)->key),
				    GUINT_TO_POINTER(i + 1));
	return shares->len;
}

uint32_t tally_find(struct tally *tally, uint32_t key)
{
	if (!tally->shares)
		tally->shares = g_array_new(FALSE, FALSE, sizeof(struct share));

	uint32_t place = place_of(tally, key);

	if (!place)
		place = add_share(tally, key);
	tally->recent[(key ^ key >> 22) % TALLY_RECENT] = place;
	return place - 1;
}

static int largest_first(const void *a, const void *b)
{
	const struct share *x = a, *y = b;

	if (x->ns != y->ns)
		return x->ns > y->ns ? -1 : 1;
	return (x->key > y->key) - (x->key < y->key);
}

GArray *tally_take(struct tally *tally)
{
	GArray *shares = tally->shares ? g_steal_pointer(&tally->shares)
				       : g_array_new(FALSE, FALSE, sizeof(struct share));

	tally_clear(tally);
	g_array_sort(shares, largest_first);
	return shares;
}
