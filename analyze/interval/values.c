#include "interval/values.h"

#include "base/sort.h"

#include <math.h>

void values_sort(GArray *values)
{
	sort_by_key(values, 0);
}

uint64_t values_percentile(const GArray *sorted, uint32_t millipercent)
{
	uint64_t rank = ((uint64_t)sorted->len * millipercent + 99999) / 100000;

	return sorted->len ? g_array_index(sorted, uint64_t, MAX(rank, 1) - 1) : 0;
}

struct distribution values_distribution(const GArray *sorted)
{
	return (struct distribution){ values_percentile(sorted, 0),
				      values_percentile(sorted, 50000),
				      values_percentile(sorted, 90000),
				      values_percentile(sorted, 99000),
				      values_percentile(sorted, 100000) };
}

void values_bin(const GArray *sorted, struct value_bin bins[VALUE_BINS])
{
	const uint64_t *ns = (void *)sorted->data;
	double least = MAX(values_percentile(sorted, 0), 1);
	double ratio = log(MAX(values_percentile(sorted, 100000), 1) / least);

	for (size_t bin = 0, first = 0; bin < VALUE_BINS; bin++) {
		size_t low = first, end = sorted->len;

		while (low < end && ratio > 0 && bin + 1 < VALUE_BINS) {
			size_t middle = low + (end - low) / 2;

			if (VALUE_BINS * log(MAX(ns[middle], 1) / least) / ratio < bin + 1)
				low = middle + 1;
			else
				end = middle;
		}
		bins[bin] = end > first ? (struct value_bin){ end - first, ns[first], ns[end - 1] }
					: (struct value_bin){ 0 };
		first = end;
	}
}
