/*
 * Fills a GArray in a loop that runs for every mark or slice, where the three calls of
 * g_array_append_val() would dominate. The array is longer than its contents until it is closed.
 */
#pragma once

#include "base/prefault.h"

struct appender {
	GArray *array;
	guint count;
};

static inline struct appender appender_new(size_t element_size)
{
	return (struct appender){ g_array_new(FALSE, FALSE, element_size) };
}

static inline guint appender_grow(struct appender *appender)
{
	if (G_UNLIKELY(appender->count == appender->array->len)) {
		if (appender->count)
			array_prefault(appender->array);
		g_array_set_size(appender->array, appender->count + CLAMP(appender->count, 4, 256));
	}
	return appender->count++;
}

/* A new last element, to be assigned to. */
#define APPENDED(appender, type)                                                                   \
	(*({                                                                                       \
		guint index_ = appender_grow(appender);                                            \
		&g_array_index((appender)->array, type, index_);                                   \
	}))

/* Cuts the array to its contents. More may be appended afterwards. */
static inline GArray *appender_close(struct appender *appender)
{
	return g_array_set_size(appender->array, appender->count);
}
