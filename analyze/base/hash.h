/* What the hash tables and caches share. */
#pragma once

#include <stdint.h>

/* 2^64 divided by the golden ratio. The high bits of a product with it depend on all of a key. */
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)
