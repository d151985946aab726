#include "base/sort.h"

#include <stdint.h>
#include <string.h>

#define WORD sizeof(uint64_t)
#define DIGIT_BITS 11
#define DIGITS (1 << DIGIT_BITS)

/* For fewer elements, clearing the counts of the digits costs more than comparing. */
#define FEW_ELEMENTS 128

struct elements {
	size_t count, size, key_offset;
	uint64_t least;
};

static inline uint64_t key_at(const struct elements *all, const char *data, size_t index)
{
	uint64_t key;

	memcpy(&key, data + index * all->size + all->key_offset, WORD);
	return key;
}

static inline size_t digit_at(const struct elements *all, const char *data, size_t index,
			      unsigned int shift)
{
	return (key_at(all, data, index) - all->least) >> shift & (DIGITS - 1);
}

static void distribute(const struct elements all, const char *from, char *to, unsigned int shift)
{
	uint32_t next[DIGITS] = { 0 }, total = 0;

	for (size_t i = 0; i < all.count; i++)
		next[digit_at(&all, from, i, shift)]++;
	for (size_t digit = 0; digit < DIGITS; digit++) {
		total += next[digit];
		next[digit] = total - next[digit];
	}
	for (size_t i = 0; i < all.count; i++) {
		char *place = to + next[digit_at(&all, from, i, shift)]++ * all.size;

		for (size_t done = 0; done < all.size; done += WORD)
			memcpy(place + done, from + i * all.size + done, WORD);
	}
}

static int by_key(const void *a, const void *b, void *all)
{
	uint64_t x = key_at(all, a, 0), y = key_at(all, b, 0);

	return (x > y) - (x < y);
}

void sort_by_key(GArray *array, size_t key_offset)
{
	struct elements all = { array->len, g_array_get_element_size(array), key_offset,
				UINT64_MAX };
	uint64_t most = 0;
	bool sorted = true;

	for (size_t i = 0; i < all.count; i++) {
		uint64_t key = key_at(&all, array->data, i);

		sorted &= key >= most;
		most = MAX(most, key);
		all.least = MIN(all.least, key);
	}
	if (sorted)
		return;
	if (all.count < FEW_ELEMENTS) {
		g_array_sort_with_data(array, by_key, &all);
		return;
	}

	g_autofree char *spare = g_malloc_n(all.count, all.size);
	char *sides[] = { array->data, spare };
	unsigned int passes = 0;

	for (uint64_t rest = most - all.least; rest; rest >>= DIGIT_BITS, passes++)
		distribute(all, sides[passes % 2], sides[1 - passes % 2], passes * DIGIT_BITS);
	if (passes % 2)
		memcpy(array->data, spare, all.count * all.size);
}
