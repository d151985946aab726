#include "read/state.h"

#include <stdlib.h>

#define LOWEST_PREEMPTED_BIT 0x100

enum leaving state_from_letters(struct slice letters)
{
	enum leaving leaving = LEFT_UNKNOWN;

	for (size_t i = 0; i < letters.size; i++) {
		char letter = letters.at[i];

		if (letter == 'Z' || letter == 'X' || letter == 'x')
			return LEFT_DEAD;
		if (letter == 'R' || letter == '+')
			leaving = LEFT_RUNNABLE;
		else if (letter == 'D')
			leaving = LEFT_BLOCKED;
		else if (!g_ascii_isalpha(letter) && letter != '|')
			return LEFT_UNKNOWN;
		else if (leaving == LEFT_UNKNOWN)
			leaving = LEFT_SLEEPING;
	}
	return leaving;
}

struct state_bits state_bits_parse(const char *print_format)
{
	struct state_bits bits = { 0 };

	/* Each entry reads { 0x02, "D" }. */
	for (const char *at = strchr(print_format, '{'); at; at = strchr(at + 1, '{')) {
		char *end;
		uint64_t bit = strtoull(at + 1, &end, 0);

		end += strspn(end, "uUlL, ");
		if (end[0] != '"' || !end[1] || end[2] != '"')
			continue;

		enum leaving leaving = state_from_letters((struct slice){ end + 1, 1 });

		bits.named |= bit;
		bits.blocked |= leaving == LEFT_BLOCKED ? bit : 0;
		bits.dead |= leaving == LEFT_DEAD ? bit : 0;
	}
	if (!bits.named)
		return (struct state_bits){ .named = 3, .blocked = 2 };

	/* Every kernel marks preemption with a bit above all that it has letters for. */
	bits.preempted = ~(uint64_t)(LOWEST_PREEMPTED_BIT - 1);
	while (bits.preempted & bits.named)
		bits.preempted <<= 1;
	return bits;
}
