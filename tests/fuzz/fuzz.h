/* libFuzzer's entry point. */
#pragma once

#include "tests/support/stream.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
