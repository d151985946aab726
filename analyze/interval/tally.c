#include "interval/tally.h"

void tally_clear(struct tally *tally)
{
	g_clear_pointer(&tally->shares, g_array_unref);
	g_clear_pointer(&tally->places, g_hash_table_unref);
	*tally = (struct tally){ 0 };
}

struct share *tally_find(struct tally *tally, uint32_t key)
{
	if (!tally->shares) {
		tally->shares = g_array_new(FALSE, FALSE, sizeof(struct share));
		tally->places = g_hash_table_new(NULL, NULL);
	}

	uint32_t place =
		GPOINTER_TO_UINT(g_hash_table_lookup(tally->places, GUINT_TO_POINTER(key)));

	if (!place) {
		g_array_append_vals(tally->shares, &(struct share){ .key = key }, 1);
		place = tally->shares->len;
		g_hash_table_insert(tally->places, GUINT_TO_POINTER(key), GUINT_TO_POINTER(place));
	}
	tally->recent[(key ^ key >> 22) % TALLY_RECENT] = place;
	return &g_array_index(tally->shares, struct share, place - 1);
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
