#include "trace/extra.h"

#include <string.h>

static bool is_wide(const struct value_type *value)
{
	return (value->kind == VALUE_NUMBER || value->kind == VALUE_HEX) && !value->narrow;
}

static const char *without_system(const struct event_type *row)
{
	const char *colon = strchr(row->name, ':');

	return colon ? colon + 1 : row->name;
}

/* Most rows have no wildcard, and compiling their patterns took a tenth of a short report. */
static bool row_matches(const struct event_type *row, const char *name)
{
	const char *pattern = without_system(row);

	return strchr(pattern, '*') ? g_pattern_match_simple(pattern, name)
				    : !strcmp(pattern, name);
}

struct extra_matches extra_types_match(const struct extra_types *types, const char *name)
{
	struct extra_matches matches = { 0 };

	for (size_t i = 0; i < types->count && matches.count < MAX_EXTRAS; i++)
		if (row_matches(types->rows[i], name))
			matches.rows[matches.count++] = i;
	return matches;
}

void extra_types_check(const struct extra_types *types)
{
	for (size_t i = 0; i < types->count; i++) {
		const struct event_type *row = types->rows[i];
		size_t words = 0, sharers = 0;

		for (size_t k = 0; k < MAX_VALUES && row->values[k].field; k++)
			words += 1 + is_wide(&row->values[k]);
		for (size_t k = 0; k < types->count; k++)
			sharers += row_matches(types->rows[k], without_system(row));
		if (words > EXTRA_WORDS)
			g_error("the values of the row %s take more than %d words", row->name,
				EXTRA_WORDS);
		if (sharers > MAX_EXTRAS)
			g_error("more than %d rows match %s", MAX_EXTRAS, row->name);
	}
}

struct event extra_event(const struct event *first, const struct extra_types *types, uint16_t row,
			 const int64_t *values)
{
	const struct value_type *fields = types->rows[row]->values;
	struct event event = { first->time_ns, first->tid,     first->cpu,
			       EVENT_EXTRA,    first->context, .extra = { row } };
	uint32_t *word = event.extra.words;

	for (size_t i = 0; i < MAX_VALUES && fields[i].field; i++) {
		event.extra.present |= (values[i] != ABSENT) << i;
		*word++ = values[i];
		if (is_wide(&fields[i])) {
			event.extra.wide |= 1 << i;
			*word++ = (uint64_t)values[i] >> 32;
		}
	}
	return event;
}

/* Without the CPU's instruction, which not every x86-64 has, the builtin is a call. */
static unsigned int count_bits(uint8_t bits)
{
	static const uint8_t counts[16] = { 0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4 };

	return counts[bits & 15] + counts[bits >> 4];
}

int64_t extra_value(const struct event *event, unsigned int index)
{
	unsigned int bit = 1U << index;

	if (!(event->extra.present & bit))
		return ABSENT;

	const uint32_t *word =
		event->extra.words + index + count_bits(event->extra.wide & (bit - 1));

	if (event->extra.wide & bit)
		return word[0] | (uint64_t)word[1] << 32;
	return (int32_t)word[0];
}
