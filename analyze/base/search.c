#include "base/search.h"

int by_first_u64(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

size_t array_lower_bound(const GArray *array, const void *key, GCompareFunc compare)
{
	size_t bytes = g_array_get_element_size((GArray *)array), low = 0, high = array->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare(array->data + middle * bytes, key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

size_t array_first_from(const GArray *array, uint64_t value)
{
	return array_lower_bound(array, &value, by_first_u64);
}

bool ranges_reach(const GArray *ranges, uint64_t time_ns)
{
	size_t index = ranges_find(ranges, time_ns - (time_ns > 0));

	return index < ranges->len &&
	       g_array_index(ranges, struct range, index).start_ns <= time_ns;
}
