/* The raw records of several page sources, merged by time. Knows no file format. */
#pragma once

#include "format/ftrace/page.h"
#include "format/ftrace/page_source.h"
#include "trace/event.h"
#include "trace/timing.h"

struct merged_record {
	uint64_t time_ns;    /* never less than that of the record before */
	const uint8_t *data; /* NULL for a gap that no record follows; these come last */
	uint32_t size;	     /* at least 4 */
	uint16_t cpu;
	uint16_t buffer; /* as in its page source */
	uint32_t source; /* the index of its page source */

	/* Its page came decoded: `data` is `size` of struct event, whose time may be too early. */
	bool decoded;

	/* Whether records of this CPU and buffer are missing before this one, and if so: */
	bool lost;
	bool flagged;	     /* the kernel flagged the loss; otherwise the file is damaged */
	uint64_t lost_count; /* 0 if not known */
	uint64_t since_ns;   /* the last reliable time before the gap; 0 if none */
};

/* What was wrong with the records so far. */
struct merge_faults {
	uint64_t inversions; /* records earlier than their predecessor, which were given its time */
	uint64_t worst_inversion_ns;

	uint64_t damaged; /* places; the fields below describe the first in the file */
	uint64_t damage_offset, damage_since_ns;
	uint32_t damage_cpu;
};

/*
 * Copies the sources, and frees their contexts with the merge. `timing` must outlive the merge; it
 * is NULL if the pages' times are nanoseconds already.
 */
struct merge *merge_new(struct page_layout layout, const struct timing *timing,
			const struct page_source *sources, size_t count);
void merge_free(struct merge *merge);
DEFINE_AUTOPTR(merge, merge_free)

/* Valid until the next call; NULL at the end. */
const struct merged_record *merge_next(struct merge *merge);

/*
 * A fast path: the records that directly follow the latest one on its page. A run stops before
 * another source's record, a gap or a fault.
 */
struct record_run {
	/* The record that run_next() found. */
	uint64_t time_ns;
	const uint8_t *data;
	uint32_t size;

	const uint8_t *next, *end;
	uint64_t end_ns;
};

/* The latest record must have data, and not be decoded. */
struct record_run merge_run(const struct merge *merge);

/* Another CPU has unpacked the pages. This is past the next one's header, which is checked early.
 */
#define RUN_PREFETCH_BYTES 4352

static inline bool run_next(struct record_run *run)
{
	if (run->end - run->next < 4)
		return false;

	struct page_entry entry = entry_at(run->next, false);

	if (!entry_is_short(entry, run->next + 4, run->end) ||
	    run->time_ns + entry.delta >= run->end_ns)
		return false;
	__builtin_prefetch(run->next + RUN_PREFETCH_BYTES);
	run->time_ns += entry.delta;
	run->data = run->next + 4;
	run->size = entry.type * 4;
	run->next = run->data + run->size;
	return true;
}

/* Makes merge_next() go on after the records that were taken of a run. */
void merge_end_run(struct merge *merge, const struct record_run *run);

/*
 * A run after a record that is decoded: copies the events of up to `most` records, and advances
 * *events. Returns the number of records.
 */
size_t merge_copy_run(struct merge *merge, struct event **events, size_t most);

/* Keeps runs from taking records at or after a time. */
void merge_limit_runs(struct merge *merge, uint64_t end_ns);

/* Marks the record at `time_ns`, the latest or one of its run, and the rest of its page damaged. */
void merge_reject(struct merge *merge, uint64_t time_ns);

const struct merge_faults *merge_faults(const struct merge *merge);

/* Roughly how many bytes of the file have been read. */
uint64_t merge_progress(const struct merge *merge);
