/* Any bytes as a text capture. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	stream_free(stream_of_bytes(data, size, &(struct capture_options){ .tsc_hz = size % 2 }));
	return 0;
}
