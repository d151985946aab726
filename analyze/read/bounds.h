/* The limits of a trace.dat, beside those of base/bounds.h. docs/captures.md states them. */
#pragma once

#include "base/bounds.h"

#define LIMIT_PAGE_BYTES (1 << 20)
#define LIMIT_BUFFERS 64	       /* the top buffer and the instances */
#define LIMIT_METADATA_BYTES (1 << 30) /* all compressed sections, unpacked */
