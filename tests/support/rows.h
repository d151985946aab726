/* Tables in JSON output: arrays of flat objects. */
#pragma once

#include "tests/support/test.h"

#include <string.h>

/* The first row whose text under `key` is `value`; it must be there. */
static inline json_t *row_with(json_t *root, const char *table, const char *key, const char *value)
{
	json_t *row;
	size_t i;

	json_array_foreach(json_at(root, table), i, row)
		if (!g_strcmp0(json_string_value(json_object_get(row, key)), value))
			return row;
	fail_msg("no row of %s has %s \"%s\"", table, key, value);
}

static inline size_t rows_in(json_t *root, const char *table)
{
	return json_array_size(json_at(root, table));
}

static inline int64_t column_sum(json_t *root, const char *table, const char *key)
{
	int64_t sum = 0;
	json_t *row;
	size_t i;

	json_array_foreach(json_at(root, table), i, row)
		sum += json_integer_value(json_at(row, key));
	return sum;
}
