#include "label/store.h"

#include "base/bounds.h"
#include "base/text.h"
#include "base/warnings.h"

#define BLOCK_LABELS 4096

/* An owner's labels are a list, from the latest back. Places in `entries` count from 1. */
struct entry {
	name_id key, value;
	bool of_end;
	uint32_t earlier;
};

struct label_store {
	const struct model *model;
	uint32_t *latest; /* by owner */
	GArray *entries;
	GPtrArray *blocks;
	struct label *unused; /* in the last block */
	size_t unused_count;
	uint64_t overfull;
};

struct label_store *label_store_new(const struct model *model, size_t owners, GPtrArray *blocks)
{
	struct label_store *store = g_new(struct label_store, 1);

	*store = (struct label_store){ model, g_new0(uint32_t, owners),
				       g_array_new(FALSE, FALSE, sizeof(struct entry)), blocks };
	return store;
}

void label_store_free(struct label_store *store)
{
	if (!store)
		return;
	g_free(store->latest);
	g_array_unref(store->entries);
	g_free(store);
}

void label_store_add(struct label_store *store, uint32_t owner, const struct mark *label)
{
	struct entry entry = { label->name, label->value, label->of_end, store->latest[owner] };

	store->latest[owner] = g_array_append_val(store->entries, entry)->len;
}

/* One entry for each key, from the latest back. */
struct chosen {
	const struct entry *entries[LIMIT_INTERVAL_LABELS];
	size_t count;
	bool overfull;
};

static void choose(const struct label_store *store, uint32_t owner, bool of_end,
		   struct chosen *chosen)
{
	for (uint32_t place = store->latest[owner]; place;) {
		const struct entry *label = &g_array_index(store->entries, struct entry, place - 1);
		size_t i = 0;

		place = label->earlier;
		while (i < chosen->count && chosen->entries[i]->key != label->key)
			i++;
		if (i < chosen->count || label->of_end != of_end)
			continue;
		if (i == LIMIT_INTERVAL_LABELS)
			chosen->overfull = true;
		else
			chosen->entries[chosen->count++] = label;
	}
}

const struct label *label_store_get(struct label_store *store, uint32_t start, uint32_t end)
{
	struct chosen chosen = { .count = 0 };

	if (end != NO_OWNER)
		choose(store, end, true, &chosen);
	choose(store, start, false, &chosen);
	store->overfull += chosen.overfull;
	if (!chosen.count)
		return NULL;
	if (store->unused_count <= chosen.count) {
		store->unused = g_new0(struct label, BLOCK_LABELS);
		store->unused_count = BLOCK_LABELS;
		g_ptr_array_add(store->blocks, store->unused);
	}

	struct label *labels = store->unused;
	size_t count = 0;

	for (size_t i = chosen.count; i-- > 0;)
		if (chosen.entries[i]->value != NO_NAME)
			labels[count++] =
				(struct label){ model_text(store->model, chosen.entries[i]->key),
						model_text(store->model,
							   chosen.entries[i]->value) };
	store->unused += count + 1;
	store->unused_count -= count + 1;
	return count ? labels : NULL;
}

uint64_t label_store_overfull(const struct label_store *store)
{
	return store->overfull;
}

void label_store_warn(uint64_t overfull, GArray *warnings)
{
	warnings_add(warnings, "many_labels", overfull,
		     "%s interval%s had more than %d labels, and only the last %d are kept; put "
		     "what varies in a value, not in a key",
		     text_count(overfull).s, plural(overfull), LIMIT_INTERVAL_LABELS,
		     LIMIT_INTERVAL_LABELS);
}
