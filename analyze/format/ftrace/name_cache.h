/* Private to the decoder: caches of the task names and marker lines that records repeat. */
#pragma once

#include "base/bytes.h"
#include "trace/event.h"

#define COMM_BYTES 16

#define CACHED_NAME_BITS 14
#define CACHED_TIDS 4096
#define CACHED_LINE_BITS 8
#define CACHED_LINE_BYTES 80
#define RECENT_STEM_BITS 6
#define RECENT_STEM_BYTES 12

struct cached_comm {
	uint64_t front, back;
	name_id id; /* NO_NAME if the slot is free */
};

struct cached_line {
	char text[CACHED_LINE_BYTES];
	size_t length; /* 0 if the slot is free */
	bool stem;     /* the text of a request's line up to its id */
	struct event event;
};

/* An empty cache is all zero but for `names`. */
struct name_cache {
	struct names *names;
	bool refused; /* set by `names` if that is a view */
	struct cached_comm by_tid[CACHED_TIDS];
	struct cached_comm comms[1 << CACHED_NAME_BITS];
	struct cached_line lines[1 << CACHED_LINE_BITS];

	/* Parsing a label keeps its value, so other lines must not decide how often that happens.
	 */
	struct cached_line labels[1 << CACHED_LINE_BITS];

	/* By their first RECENT_STEM_BYTES: entries of `lines` that were stems, or NULL. */
	const struct cached_line *stems[1 << RECENT_STEM_BITS];
};

/* `comm` has COMM_BYTES. Garbage after the name's NUL is harmless: it only uses another slot. */
name_id name_cache_comm(struct name_cache *cache, const uint8_t *comm);

/*
 * The same for a task's name. Tids lie close together and hashes do not, so these slots stay in the
 * CPU's cache. The idle tasks share the tid 0, and differ in the second half of "swapper/12".
 */
G_ALWAYS_INLINE static inline name_id name_cache_task(struct name_cache *cache, const uint8_t *comm,
						      uint32_t tid)
{
	uint64_t front = load64(comm, false), back = load64(comm + 8, false);
	struct cached_comm *slot =
		&cache->by_tid[(tid ?: (uint32_t)back * 0x9e3779b9U >> 20) % CACHED_TIDS];

	if (G_UNLIKELY(slot->front != front || slot->back != back || !slot->id))
		*slot = (struct cached_comm){ front, back, name_cache_comm(cache, comm) };
	return slot->id;
}

/* names_intern(), through the cache. */
name_id name_cache_text(struct name_cache *cache, const uint8_t *text, size_t size);

/* marker_parse(), through the cache. */
void name_cache_line(struct name_cache *cache, struct event *event, const char *text, size_t size);
