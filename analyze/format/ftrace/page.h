/* The records of one ring-buffer page (a sub-buffer), from a file or from a running kernel. */
#pragma once

#include "base/bytes.h"

struct page_layout {
	bool big_endian;
	uint8_t long_bytes; /* of the kernel: the size of a page's `commit` field */
	uint8_t data_offset;
};

/* From the text of tracefs's events/header_page. False if the layout is not a known one. */
bool page_layout_parse(struct page_layout *layout, struct slice header_page, bool big_endian);

struct page {
	/* The record that page_next() found. The time is in the trace clock's own unit. */
	uint64_t time;
	const uint8_t *data;
	uint32_t size;

	bool lost;	     /* records were overwritten before this page */
	uint64_t lost_count; /* 0 if the page had no room to say */
	bool damaged;	     /* the records ended early; final once page_next() is false */

	bool big_endian;
	const uint8_t *next, *end;
};

/* `size` may be less than a page if the rest is missing. The bytes must outlive the page. */
void page_open(struct page *page, const struct page_layout *layout, const void *bytes, size_t size);

/* An entry starts with 5 bits of type, which up to 28 is a size in words, and 27 bits of time. */
enum entry_type {
	ENTRY_LONG = 0,
	ENTRY_PADDING = 29,
	ENTRY_TIME_EXTEND = 30,
	ENTRY_TIME_STAMP = 31,
};

#define ENTRY_DELTA_BITS 27
#define ENTRY_STAMP_BITS 59

#define PAGE_LOST (UINT32_C(1) << 31)
#define PAGE_LOST_COUNTED (UINT32_C(1) << 30)

/* For page_next(): steps over an entry that has a second word. True if the entry is a record. */
bool page_pass_long_entry(struct page *page, enum entry_type type, uint32_t delta);

struct page_entry {
	uint32_t type, delta;
};

static inline struct page_entry entry_at(const uint8_t *at, bool big_endian)
{
	uint32_t header = load32(at, big_endian);

	return big_endian ? (struct page_entry){ header >> ENTRY_DELTA_BITS, header << 5 >> 5 }
			  : (struct page_entry){ header & 31, header >> 5 };
}

static inline bool entry_is_long(struct page_entry entry)
{
	return entry.type == ENTRY_LONG || entry.type >= ENTRY_PADDING;
}

/* Whether the entry is a record whose type gives its size, and whose data ends within the page. */
static inline bool entry_is_short(struct page_entry entry, const uint8_t *data, const uint8_t *end)
{
	return !entry_is_long(entry) && entry.type * 4 <= (size_t)(end - data);
}

/* Steps to the next record. False at the end of the page. */
static inline bool page_next(struct page *page)
{
	while (page->end - page->next >= 4) {
		struct page_entry entry = entry_at(page->next, page->big_endian);

		page->next += 4;
		if (G_LIKELY(entry_is_short(entry, page->next, page->end))) {
			page->time += entry.delta;
			page->data = page->next;
			page->size = entry.type * 4;
			page->next += page->size;
			return true;
		}
		if (!entry_is_long(entry)) {
			page->damaged = true;
			page->next = page->end;
		} else if (page_pass_long_entry(page, entry.type, entry.delta)) {
			return true;
		}
	}
	return false;
}
