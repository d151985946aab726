/*
 * From a binary record to a struct event, by the formats of the kernel that wrote it. With
 * format/ftrace/page.h it decodes pages from anywhere:
 *
 *	page_open(&page, &layout, bytes, size);
 *	while (page_next(&page)) {
 *		struct event event = { .time_ns = page.time, .cpu = cpu };
 *
 *		if (decoder_decode(decoder, &event, page.data, page.size))
 *			...
 *	}
 */
#pragma once

#include "format/ftrace/page.h"
#include "trace/extra.h"

/* Everything that the setup points at must outlive the decoder. */
struct decoder_setup {
	struct page_layout layout;
	struct names *names;
	const struct notes *notes;     /* may be NULL */
	struct slice kallsyms, printk; /* name work functions and ARM's IPIs; may be empty */
	struct extra_types extras;
	bool with_labels; /* a probe's record also gives an event for each of its labels */
};

struct decoder *decoder_new(const struct decoder_setup *setup);
void decoder_free(struct decoder *decoder);
DEFINE_AUTOPTR(decoder, decoder_free)

/* Copies a `format` file, to parse when a record needs it. False if the text is not one. */
bool decoder_add_format(struct decoder *decoder, struct slice text);

/* The same for an event that perf recorded, whose system tells whether it is a checkpoint. */
bool decoder_add_perf_format(struct decoder *decoder, const char *system, struct slice text);

/* The id of an event by name, or -1. */
int decoder_find(const struct decoder *decoder, const char *name);

/* The id of a record's event. A record has at least four bytes. */
static inline uint16_t record_id(const uint8_t *data, bool big_endian)
{
	return load16(data, big_endian);
}

/*
 * Fills in all of *event but its time and its `cpu`, which must be below LIMIT_CPUS. With
 * `extras` or `with_labels` in the setup, `event` needs room for MAX_RECORD_EVENTS. Returns the
 * number of events: 0 if the record does not fit its format.
 */
size_t decoder_decode(struct decoder *decoder, struct event *event, const uint8_t *data,
		      size_t size);

struct record_run;

/*
 * decoder_decode() for up to *count records of a run, which advances *events. Sets *count to the
 * number decoded, and is false if the run stands at a bad one.
 */
bool decoder_decode_run(struct decoder *decoder, struct event **events, uint16_t cpu,
			struct record_run *run, size_t *count);

/*
 * A decoder for another thread, and only for decoder_decode_page(). It uses the formats and names
 * that `decoder` has met so far and changes none. Add all formats first, and free the helper first.
 */
struct decoder *decoder_new_helper(const struct decoder *decoder);

/*
 * Decodes all of a page into at most `room` events, and returns their number. That is 0 if the page
 * has any fault or loss, or needs the decoder that has the records in order. Always sets *start_ns.
 */
size_t decoder_decode_page(struct decoder *helper, struct slice bytes, uint16_t cpu,
			   struct event *events, size_t room, uint64_t *start_ns);

/* Whether most of a helper's bytes since the last call were records that it had met before. */
bool decoder_take_repeated(struct decoder *helper);

/* A helper's events go through this, in their place among the records that `decoder` decodes. */
void decoder_adopt(struct decoder *decoder, struct event *events, size_t count);

/* Adds a warning if records stayed EVENT_OTHER because their format is missing or unusable. */
void decoder_warn(const struct decoder *decoder, GArray *warnings);
