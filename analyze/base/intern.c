/* A GHashTable cannot point into an array that grows, so the table holds indexes. */
#include "base/intern.h"

#include "base/hash.h"

#include <string.h>

struct intern_table {
	GArray *array;
	size_t row_bytes;
	uint32_t *slots; /* index + 1, or 0; at most half are used */
	size_t slot_count;
};

static const void *row_at(const struct intern_table *table, uint32_t index)
{
	return table->array->data + index * table->row_bytes;
}

static uint32_t *slot_of(const struct intern_table *table, const uint8_t *row)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < table->row_bytes; i++)
		hash = (hash + row[i] + 1) * GOLDEN_RATIO;
	for (hash >>= 32;; hash++) {
		uint32_t *slot = &table->slots[hash & (table->slot_count - 1)];

		if (!*slot || !memcmp(row_at(table, *slot - 1), row, table->row_bytes))
			return slot;
	}
}

static void index_rows(struct intern_table *table)
{
	table->slot_count = (size_t)4 << g_bit_storage(table->array->len);
	g_free(table->slots);
	table->slots = g_new0(uint32_t, table->slot_count);
	for (uint32_t i = 0; i < table->array->len; i++)
		*slot_of(table, row_at(table, i)) = i + 1;
}

struct intern_table *intern_new(GArray *array)
{
	struct intern_table *table = g_new0(struct intern_table, 1);

	table->array = g_array_ref(array);
	table->row_bytes = g_array_get_element_size(array);
	index_rows(table);
	return table;
}

void intern_free(struct intern_table *table)
{
	if (!table)
		return;
	g_array_unref(table->array);
	g_free(table->slots);
	g_free(table);
}

uint32_t intern_row(struct intern_table *table, const void *row)
{
	if (table->array->len > table->slot_count / 2)
		index_rows(table);

	uint32_t *slot = slot_of(table, row);

	if (!*slot) {
		g_array_append_vals(table->array, row, 1);
		*slot = table->array->len;
	}
	return *slot - 1;
}
