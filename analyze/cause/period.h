/* Whether something happens at a steady beat. */
#pragma once

#include "base/range.h"

/* The period of sorted times (uint64_t), some of which may be skipped; 0 if they have none. */
uint64_t period_of(const GArray *times);
