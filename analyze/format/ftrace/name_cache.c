#include "format/ftrace/name_cache.h"

#include "base/hash.h"
#include "trace/marker.h"

#define ID_DIGITS 19 /* so many always fit in 64 bits */

name_id name_cache_comm(struct name_cache *cache, const uint8_t *comm)
{
	uint64_t front = load64(comm, false), back = load64(comm + 8, false);
	struct cached_comm *slot =
		&cache->comms[(front ^ back * 31) * GOLDEN_RATIO >> (64 - CACHED_NAME_BITS)];

	if (slot->front != front || slot->back != back || !slot->id)
		*slot = (struct cached_comm){
			front, back, names_intern(cache->names, (const char *)comm, COMM_BYTES)
		};
	return slot->id;
}

name_id name_cache_text(struct name_cache *cache, const uint8_t *text, size_t size)
{
	uint8_t comm[COMM_BYTES] = { 0 };

	if (size > COMM_BYTES)
		return names_intern(cache->names, (const char *)text, size);
	memcpy(comm, text, size);
	return name_cache_comm(cache, comm);
}

static bool holds(const struct cached_line *line, const char *text, size_t length, bool stem)
{
	return line->length == length && line->stem == stem && !memcmp(line->text, text, length);
}

/* The cached parse of a line. For a `stem`, that of the text with a 1 after it. */
static const struct cached_line *cached(struct name_cache *cache, const char *text, size_t length,
					bool stem)
{
	uint64_t hash = length;
	size_t done = 0;

	for (; done + sizeof(uint64_t) <= length; done += sizeof(uint64_t))
		hash = (hash ^ load64((const uint8_t *)text + done, false)) * GOLDEN_RATIO;
	for (; done < length; done++)
		hash = hash * 33 + (uint8_t)text[done];

	size_t slot = hash * GOLDEN_RATIO >> (64 - CACHED_LINE_BITS);
	struct cached_line *line = &cache->lines[slot], *label = &cache->labels[slot];

	if (holds(line, text, length, stem))
		return line;
	if (holds(label, text, length, stem))
		return label;

	memcpy(line->text, text, length);
	line->text[length] = '1';
	line->stem = stem;
	marker_parse(&line->event, cache->names, line->text, length + stem);
	line->length = cache->refused ? 0 : length;
	if (line->event.kind == EVENT_MARK && line->event.mark.role == MARK_LABEL) {
		*label = *line;
		line->length = 0;
	}
	return line;
}

static inline const struct cached_line **recent_stem(struct name_cache *cache, const char *text)
{
	const uint8_t *bytes = (const uint8_t *)text;
	uint64_t hash = load64(bytes, false) + 31 * load64(bytes + RECENT_STEM_BYTES - 8, false);

	return &cache->stems[hash * GOLDEN_RATIO >> (64 - RECENT_STEM_BITS)];
}

static inline bool copy_with_id(struct event *event, const struct cached_line *stem, uint64_t id)
{
	event->kind = stem->event.kind;
	event->mark = stem->event.mark;
	event->mark.id = id;
	return event->kind == EVENT_MARK;
}

/* No two lines of requests are alike, but they are without their id. False for any other line. */
static bool read_by_stem(struct name_cache *cache, struct event *event, const char *text,
			 size_t length)
{
	size_t end = length - (text[length - 1] == '\n'), start = end;
	uint64_t id = 0, unit = 1;

	for (; start && end - start < ID_DIGITS && (uint8_t)(text[start - 1] - '0') < 10;
	     unit *= 10)
		id += unit * (text[--start] - '0');
	if (start == end || !marker_precedes_id((struct slice){ text, start }))
		return false;

	const struct cached_line *stem = cached(cache, text, start, true);

	if (start >= RECENT_STEM_BYTES)
		*recent_stem(cache, text) = stem;
	return copy_with_id(event, stem, id);
}

/* The text is longer than the stem. Comparing by words saves a call for every line. */
static inline bool starts_with_stem(const uint8_t *text, const struct cached_line *stem)
{
	const uint8_t *known = (const uint8_t *)stem->text;
	size_t last = stem->length - sizeof(uint64_t);
	uint64_t difference = load64(text + last, false) ^ load64(known + last, false);

	for (size_t at = 0; at < last; at += sizeof(uint64_t))
		difference |= load64(text + at, false) ^ load64(known + at, false);
	return !difference;
}

/* read_by_stem() without its search, for the stem that last began as this line does. */
static inline bool read_by_recent_stem(struct name_cache *cache, struct event *event,
				       const char *text, size_t size)
{
	const struct cached_line *stem =
		size > RECENT_STEM_BYTES ? *recent_stem(cache, text) : NULL;

	if (!stem || !stem->stem || stem->length < RECENT_STEM_BYTES || size <= stem->length ||
	    !starts_with_stem((const uint8_t *)text, stem))
		return false;

	const char *first = text + stem->length, *at = first, *end = text + size;
	uint64_t id = 0;

	for (unsigned int digit; at < end && (digit = (uint8_t)*at - (unsigned int)'0') < 10; at++)
		id = 10 * id + digit;
	if (at == first || at - first >= ID_DIGITS)
		return false;
	at += at < end && *at == '\n';
	return (at == end || !*at) && at - text < CACHED_LINE_BYTES &&
	       copy_with_id(event, stem, id);
}

G_GNUC_NO_INLINE static void read_any(struct name_cache *cache, struct event *event,
				      const char *text, size_t size)
{
	size_t length = strnlen(text, size);

	if (!length || length >= CACHED_LINE_BYTES) {
		marker_parse(event, cache->names, text, length);
	} else if (!read_by_stem(cache, event, text, length)) {
		const struct event *known = &cached(cache, text, length, false)->event;

		event->kind = known->kind;
		event->mark = known->mark;
	}
}

void name_cache_line(struct name_cache *cache, struct event *event, const char *text, size_t size)
{
	if (!read_by_recent_stem(cache, event, text, size))
		read_any(cache, event, text, size);
}
