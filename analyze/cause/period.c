#include "cause/period.h"

#include "interval/selection.h"

uint64_t period_of(const GArray *times)
{
	g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	uint64_t sum_ns = 0, periods = 0, fitting = 0;

	for (size_t i = 1; i < times->len; i++) {
		uint64_t gap_ns =
			g_array_index(times, uint64_t, i) - g_array_index(times, uint64_t, i - 1);

		g_array_append_val(gaps, gap_ns);
	}
	values_sort(gaps);

	uint64_t guess_ns = values_percentile(gaps, 50000);

	for (size_t i = 0; guess_ns && i < gaps->len; i++) {
		uint64_t gap_ns = g_array_index(gaps, uint64_t, i);
		uint64_t multiple = (gap_ns + guess_ns / 2) / guess_ns;

		if (multiple &&
		    llabs((int64_t)(gap_ns - multiple * guess_ns)) <= (int64_t)(guess_ns / 10)) {
			sum_ns += gap_ns;
			periods += multiple;
			fitting++;
		}
	}
	return fitting >= 4 && fitting * 5 >= (uint64_t)gaps->len * 4 ? sum_ns / periods : 0;
}
