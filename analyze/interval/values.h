/* Percentiles of an array of uint64_t. */
#pragma once

#include "base/range.h"

/* Percentiles by nearest rank. All are zero if there are no values. */
struct distribution {
	uint64_t min_ns, p50_ns, p90_ns, p99_ns, max_ns;
};

void values_sort(GArray *values);

/* A percentile by nearest rank, given in thousandths of a percent. 0 if there are no values. */
uint64_t values_percentile(const GArray *sorted, uint32_t millipercent);

struct distribution values_distribution(const GArray *sorted);

#define VALUE_BINS 6

struct value_bin {
	uint64_t count, min_ns, max_ns;
};

/* The bins are of equal ratio, so that a few far outliers do not squeeze the rest into one. */
void values_bin(const GArray *sorted, struct value_bin bins[VALUE_BINS]);
