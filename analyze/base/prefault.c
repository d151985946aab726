#include "base/prefault.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

void prefault(void *first, size_t bytes)
{
	size_t into_page = (uintptr_t)first % sysconf(_SC_PAGESIZE);

	madvise((char *)first - into_page, into_page + bytes, MADV_POPULATE_WRITE);
}

void array_prefault_batch(GArray *array)
{
	size_t length = array->len, size = g_array_get_element_size(array);

	g_array_set_size(array, length + PREFAULT_ELEMENTS);
	prefault(array->data + length * size, PREFAULT_ELEMENTS * size);
	g_array_set_size(array, length);
}
