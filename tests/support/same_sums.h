/* Checks that a faster way of summing gave what a plain walk gives. */
#pragma once

#include "cause/explanation.h"

/* The migrations, and each end's key and times. */
void assert_same_ends(const struct explanation *a, const struct explanation *b);

/* Each end's longest segment. The ends must be the same. */
void assert_same_examples(const struct explanation *a, const struct explanation *b);
