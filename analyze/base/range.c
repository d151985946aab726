#include "base/range.h"

#include "base/sort.h"

#include <string.h>

void ranges_unite(GArray *ranges)
{
	struct range *all = (struct range *)(void *)ranges->data;
	size_t kept = 0;

	sort_by_key(ranges, offsetof(struct range, start_ns));
	for (size_t i = 0; i < ranges->len; i++) {
		if (kept && all[i].start_ns <= all[kept - 1].end_ns)
			all[kept - 1].end_ns = MAX(all[kept - 1].end_ns, all[i].end_ns);
		else
			all[kept++] = all[i];
	}
	g_array_set_size(ranges, kept);
}

size_t ranges_find(const GArray *ranges, uint64_t time_ns)
{
	size_t low = 0, high = ranges->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (g_array_index(ranges, struct range, middle).end_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* A decimal number of units, exactly: a double would lose the nanoseconds of a long uptime. */
static bool parse_decimal(const char *text, size_t length, uint64_t unit_ns, uint64_t *ns)
{
	bool fraction = false, digits = false;
	uint64_t step_ns = unit_ns;

	*ns = 0;
	for (size_t i = 0; i < length; i++) {
		if (text[i] == '.' && !fraction) {
			fraction = true;
			continue;
		}
		if (!g_ascii_isdigit(text[i]) || (fraction && step_ns % 10))
			return false;
		if (fraction)
			step_ns /= 10;
		else if (!g_uint64_checked_mul(ns, *ns, 10))
			return false;
		if (!g_uint64_checked_add(ns, *ns, step_ns * (text[i] - '0')))
			return false;
		digits = true;
	}
	return digits;
}

bool parse_seconds(const char *text, uint64_t *ns, GError **error)
{
	return parse_decimal(text, strlen(text), NS_PER_S, ns) ||
	       fail(error, "'%s' is not a time in seconds with up to nine decimals", text);
}

bool parse_duration(const char *text, uint64_t *ns, GError **error)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = {
		{ "ns", 1 },
		{ "us", NS_PER_US },
		{ "µs", NS_PER_US },
		{ "ms", NS_PER_MS },
		{ "s", NS_PER_S },
		{ "m", 60 * NS_PER_S },
		{ "h", 3600 * NS_PER_S },
	};
	size_t length = strspn(text, "0123456789.");
	const char *unit = text + length + strspn(text + length, " ");

	for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
		if (!strcmp(unit, units[i].name) && parse_decimal(text, length, units[i].ns, ns))
			return true;
	return fail(error,
		    "'%s' is not a duration: give a number and ns, us, ms, s, m or h, as in 5ms",
		    text);
}

bool parse_range(const char *text, struct range *range, GError **error)
{
	g_auto(GStrv) sides = g_strsplit(text, ",", 0);

	*range = ALL_TIME;
	if (g_strv_length(sides) != 2)
		return fail(error, "'%s' is not START,END in seconds; either side may be empty",
			    text);
	if (*g_strstrip(sides[0]) && !parse_seconds(sides[0], &range->start_ns, error))
		return false;
	if (*g_strstrip(sides[1]) && !parse_seconds(sides[1], &range->end_ns, error))
		return false;
	return range->start_ns < range->end_ns ||
	       fail(error, "'%s' does not end after it starts", text);
}
