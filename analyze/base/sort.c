#include "base/sort.h"

#include <stdint.h>
#include <string.h>

#define WORD sizeof(uint64_t)

/* A pass over many elements writes to at most 2^11 places, which the CPU's cache can hold. */
#define MOST_BITS 11

/* Up to so many elements are sorted by insertion. */
#define FEW 48

struct layout {
	size_t size, key_offset;
};

typedef void sorter(struct layout layout, char *data, char *spare, size_t count);

/* These are inlined, so that the usual sizes of an element are constants. */
#define FOR_LAYOUT G_ALWAYS_INLINE static inline

FOR_LAYOUT uint64_t key_at(struct layout layout, const char *data, size_t index)
{
	uint64_t key;

	memcpy(&key, data + index * layout.size + layout.key_offset, WORD);
	return key;
}

FOR_LAYOUT void copy(struct layout layout, char *to, size_t place, const char *from, size_t index)
{
	for (size_t done = 0; done < layout.size; done += WORD)
		memcpy(to + place * layout.size + done, from + index * layout.size + done, WORD);
}

/* Copies the elements in order. It is quick if each has few larger ones before it. */
FOR_LAYOUT void insert_all(struct layout layout, char *to, const char *from, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t key = key_at(layout, from, i);
		size_t place = i;

		for (; place && key_at(layout, to, place - 1) > key; place--)
			copy(layout, to, place, to, place - 1);
		copy(layout, to, place, from, i);
	}
}

struct keys {
	uint64_t least, most;
	bool sorted;
};

FOR_LAYOUT struct keys survey(struct layout layout, const char *data, size_t count)
{
	struct keys keys = { UINT64_MAX, 0, true };

	for (size_t i = 0; i < count; i++) {
		uint64_t key = key_at(layout, data, i);

		keys.sorted &= key >= keys.most;
		keys.most = MAX(keys.most, key);
		keys.least = MIN(keys.least, key);
	}
	return keys;
}

/* Deals the elements into buckets by the highest bits that differ, and sorts each by `sort`. */
FOR_LAYOUT void sort_buckets(struct layout layout, char *data, char *spare, size_t count,
			     sorter *sort)
{
	struct keys keys = survey(layout, data, count);

	if (keys.sorted)
		return;

	g_autofree char *own_spare = spare ? NULL : g_malloc_n(count, layout.size);
	unsigned int width = 64 - __builtin_clzll(keys.most - keys.least);
	unsigned int bits = MIN(width, MIN(g_bit_storage(count), MOST_BITS)), shift = width - bits;
	uint32_t buckets = 1U << bits, next[1 << MOST_BITS];

	spare = spare ?: own_spare;
	memset(next, 0, buckets * sizeof(*next));
	for (size_t i = 0; i < count; i++)
		next[(key_at(layout, data, i) - keys.least) >> shift]++;
	for (uint32_t bucket = 0, total = 0; bucket < buckets; bucket++) {
		total += next[bucket];
		next[bucket] = total - next[bucket];
	}
	for (size_t i = 0; i < count; i++)
		copy(layout, spare, next[(key_at(layout, data, i) - keys.least) >> shift]++, data,
		     i);
	for (uint32_t bucket = 0, first = 0; bucket < buckets; first = next[bucket++])
		if (next[bucket] - first > FEW)
			sort(layout, spare + first * layout.size, data + first * layout.size,
			     next[bucket] - first);
	insert_all(layout, data, spare, count);
}

/* `spare` is NULL, or has room for the elements. */
static void sort_elements(struct layout layout, char *data, char *spare, size_t count)
{
	if (layout.size == WORD)
		sort_buckets((struct layout){ WORD, 0 }, data, spare, count, sort_elements);
	else if (layout.size == 2 * WORD && !layout.key_offset)
		sort_buckets((struct layout){ 2 * WORD, 0 }, data, spare, count, sort_elements);
	else
		sort_buckets(layout, data, spare, count, sort_elements);
}

void sort_by_key(GArray *array, size_t key_offset)
{
	sort_elements((struct layout){ g_array_get_element_size(array), key_offset }, array->data,
		      NULL, array->len);
}
