/*
 * The instructions at which a call of a function begins and ends. The kernel's return probes swap
 * the return address on the stack, which kills a program that unwinds or moves its stack, as C++,
 * Rust and Go do. Probes on the function's own return instructions change nothing that it can see.
 */
#pragma once

#include "symbol/functions.h"

struct exits {
	/*
	 * Of uint64_t. At each the stack pointer and return address are as they were on entry.
	 * Those in code that the function jumps to are reached by the other callers of that code
	 * too.
	 */
	GArray *addresses;

	/* Whether some are tail calls whose callee is out of reach, and so left out of the call. */
	bool early;
};

bool binary_is_go(const struct binary *binary);

/* An address that every call passes exactly once, before the function touches its stack. */
bool call_entry(struct binary *binary, const struct function *function, uint64_t *address,
		GError **error);

/* Adds to `exits` what it does not have yet. */
bool call_exits(struct binary *binary, const struct function *function, struct exits *exits,
		GError **error);
