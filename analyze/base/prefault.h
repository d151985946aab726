/* Maps pages that are about to be filled with one syscall, at two thirds of the cost of faults. */
#pragma once

#include <glib.h>

void prefault(void *first, size_t bytes);

#define PREFAULT_ELEMENTS 8192

/* For array_prefault(). */
void array_prefault_batch(GArray *array);

/* For after each append to an array with no clear function. At most one batch stays unused. */
static inline void array_prefault(GArray *array)
{
	if (G_UNLIKELY(array->len % PREFAULT_ELEMENTS == 0))
		array_prefault_batch(array);
}
