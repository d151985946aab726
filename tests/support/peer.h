/* libtracecmd as a second reader. */
#pragma once

#include <stdint.h>

/*
 * Fails the test unless both readers find the same records in a trace.dat: the same times, bytes
 * and losses, in the same order on each CPU of each buffer. Returns their number.
 */
uint64_t assert_same_as_libtracecmd(const char *path);
