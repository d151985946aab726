#include "format/ftrace/merge.h"

#include "format/ftrace/decoded_pages.h"

#define PREFETCH_BYTES 128
#define CACHE_LINE_BYTES 64

/* A CPU's clock never steps back by 1 ms between two pages, so a larger step is damage. */
#define PAGE_SKEW_NS NS_PER_MS

struct stream {
	struct merged_record record;
	const struct event *event, *events_end; /* what is left of a decoded page */
	struct page page;			/* has no records if it is decoded */
	struct page_source source;
	struct page_chunk chunk;
	size_t next_page; /* in the chunk */
	uint64_t page_offset;
	uint64_t page_start_ns; /* of the latest undamaged page */
	bool in_damage;
};

/* A stream with a copy of its record's time, so that comparisons touch only the tree. */
struct entrant {
	uint64_t time_ns; /* ENDED_NS once it has no more records */
	size_t stream;
};

#define ENDED_NS (LATEST_NS + 1)

struct merge {
	struct page_layout layout;
	const struct timing *timing;
	bool plain_time, started;
	struct stream *streams;
	size_t stream_count, streams_closed;

	/*
	 * A tournament: [0] is the stream with the earliest record, and each other node holds the
	 * loser of its match. Stream i is the leaf stream_count + i, and a node's parent is half
	 * its index. Unlike in a heap, the path is known before any comparison: with 256 CPUs that
	 * halves the cost.
	 */
	struct entrant *tree;
	uint64_t latest_ns, runs_end_ns, bytes_read;
	struct merge_faults faults;
};

static void open_gap(struct stream *stream)
{
	if (!stream->record.lost)
		stream->record.since_ns = stream->record.time_ns;
	stream->record.lost = true;
}

static void note_damage(struct merge *merge, struct stream *stream, uint64_t offset)
{
	struct merge_faults *faults = &merge->faults;

	open_gap(stream);
	if (stream->in_damage)
		return;
	stream->in_damage = true;
	if (!faults->damaged++ || offset < faults->damage_offset) {
		faults->damage_offset = offset;
		faults->damage_cpu = stream->record.cpu;
		faults->damage_since_ns = stream->record.since_ns;
	}
}

static uint64_t to_ns(const struct merge *merge, const struct stream *stream, uint64_t reading)
{
	return merge->plain_time ? reading : timing_ns(merge->timing, stream->record.cpu, reading);
}

/* The start of the next page, or of the page `beyond` later; 0 if the chunk ends first. */
static uint64_t start_ahead_ns(const struct merge *merge, const struct stream *stream,
			       size_t beyond)
{
	const struct page_chunk *chunk = &stream->chunk;
	size_t offset = stream->next_page + beyond * stream->source.page_bytes;
	struct cursor cursor = { { chunk->pages.at, chunk->pages.size + chunk->following },
				 stream->page.big_endian };

	if (chunk->decoded && offset < chunk->pages.size)
		return chunk->decoded[offset / stream->source.page_bytes].start_ns;
	take_bytes(&cursor, offset);

	uint64_t reading = take_number(&cursor, 8);

	return reading ? to_ns(merge, stream, reading) : 0;
}

/* Whether the page starts long before the record before it, or long after the pages after it. */
static bool time_jumps(const struct merge *merge, const struct stream *stream)
{
	uint64_t start_ns = to_ns(merge, stream, stream->page.time);
	uint64_t before_ns = stream->record.time_ns;

	if (start_ns > LATEST_NS || start_ns + PAGE_SKEW_NS < before_ns)
		return true;

	uint64_t after_ns = start_ahead_ns(merge, stream, 0);

	return after_ns && after_ns >= before_ns && after_ns < start_ns &&
	       start_ns - after_ns > PAGE_SKEW_NS && start_ahead_ns(merge, stream, 1) < start_ns;
}

/* If the rejected page starts inside the previous one, that page's times may be wrong too. */
static void widen_gap_to_previous_page(const struct merge *merge, struct stream *stream)
{
	uint64_t start_ns = to_ns(merge, stream, stream->page.time);

	if (start_ns < stream->page_start_ns || start_ns >= stream->record.time_ns)
		return;
	open_gap(stream);
	stream->record.since_ns = MIN(stream->record.since_ns, stream->page_start_ns);
}

static bool next_chunk(struct merge *merge, struct stream *stream)
{
	const struct page_chunk *chunk = &stream->chunk;

	while (stream->next_page == chunk->pages.size) {
		if (chunk->damaged)
			note_damage(merge, stream,
				    chunk->offset +
					    (stream->source.compressed ? 0 : chunk->pages.size));
		if (!stream->source.next(stream->source.context, &stream->chunk))
			return false;
		stream->next_page = 0;
		merge->bytes_read += stream->source.compressed ? chunk->stored_size : 0;
	}
	return true;
}

static void open_page(const struct merge *merge, struct stream *stream, size_t size)
{
	const struct page_chunk *chunk = &stream->chunk;
	const struct decoded_page *decoded =
		chunk->decoded ? chunk->decoded + stream->next_page / stream->source.page_bytes
			       : NULL;

	stream->record.decoded = decoded && decoded->count;
	if (stream->record.decoded) {
		stream->page =
			(struct page){ decoded->start_ns, .big_endian = merge->layout.big_endian };
		stream->event = decoded->events;
		stream->events_end = decoded->events + decoded->count;
	} else {
		page_open(&stream->page, &merge->layout,
			  decoded ? decoded->bytes : chunk->pages.at + stream->next_page, size);
	}
}

static void reject_page(struct stream *stream)
{
	stream->page.damaged = true;
	stream->page.next = stream->page.end;
	stream->event = stream->events_end;
}

G_GNUC_NO_INLINE static bool next_page(struct merge *merge, struct stream *stream)
{
	struct page *page = &stream->page;

	if (page->damaged)
		note_damage(merge, stream, stream->page_offset);
	if (!next_chunk(merge, stream))
		return false;

	size_t size = MIN(stream->chunk.pages.size - stream->next_page, stream->source.page_bytes);

	open_page(merge, stream, size);
	stream->page_offset =
		stream->chunk.offset + (stream->source.compressed ? 0 : stream->next_page);
	stream->next_page += size;
	if (stream->source.prefetch)
		stream->source.prefetch(stream->source.context);
	if (!stream->source.compressed)
		merge->bytes_read += size;

	/* A header that claims too much data is accepted only if the file ends inside the page. */
	if ((page->damaged && size == stream->source.page_bytes) || time_jumps(merge, stream)) {
		if (!page->damaged)
			widen_gap_to_previous_page(merge, stream);
		reject_page(stream);
		return true;
	}
	stream->page_start_ns = to_ns(merge, stream, page->time);
	if (page->lost) {
		open_gap(stream);
		stream->record.flagged = true;
		stream->record.lost_count += page->lost_count;
	}
	return true;
}

static void clear_gap(struct stream *stream)
{
	stream->record.lost = stream->record.flagged = stream->in_damage = false;
	stream->record.lost_count = 0;
}

/* Returns the time of the record. */
static inline uint64_t take_decoded(struct stream *stream)
{
	const struct event *first = stream->event++;

	while (stream->event != stream->events_end && stream->event->kind == EVENT_EXTRA)
		stream->event++;
	stream->record.data = (const uint8_t *)first;
	stream->record.size = stream->event - first;
	return first->time_ns;
}

G_ALWAYS_INLINE static inline bool next_record(struct merge *merge, struct stream *stream)
{
	struct merged_record *record = &stream->record;
	struct page *page = &stream->page;
	uint64_t time_ns;

	for (;;) {
		if (stream->event != stream->events_end) {
			time_ns = take_decoded(stream);
			break;
		}
		if (G_LIKELY(page_next(page))) {
			time_ns = to_ns(merge, stream, page->time);
			record->data = page->data;
			record->size = page->size;
			if (G_LIKELY(page->size && time_ns <= LATEST_NS))
				break;
			page->damaged = true;
		}
		if (!next_page(merge, stream))
			return false;
	}
	if (G_UNLIKELY(time_ns < record->time_ns)) {
		merge->faults.inversions++;
		merge->faults.worst_inversion_ns =
			MAX(merge->faults.worst_inversion_ns, record->time_ns - time_ns);
		time_ns = record->time_ns;
	}
	record->time_ns = time_ns;

	/* The hardware prefetcher cannot follow the streams of many CPUs at once. */
	__builtin_prefetch(record->data + PREFETCH_BYTES);
	__builtin_prefetch(record->data + PREFETCH_BYTES + CACHE_LINE_BYTES);
	return true;
}

/* Ties go to the earlier source. The sum cannot overflow, since no time is past ENDED_NS. */
static inline bool is_before(struct entrant a, struct entrant b)
{
	return a.time_ns < b.time_ns + (a.stream < b.stream);
}

/* Plays the matches above the winner's leaf again. Masks keep the compiler from branching. */
static inline void replay(struct merge *merge, struct entrant winner)
{
	struct entrant *tree = merge->tree;

	for (size_t at = (merge->stream_count + winner.stream) / 2; at; at /= 2) {
		uint64_t swaps = -(uint64_t)is_before(tree[at], winner);
		struct entrant difference = { (tree[at].time_ns ^ winner.time_ns) & swaps,
					      (tree[at].stream ^ winner.stream) & swaps };

		tree[at].time_ns ^= difference.time_ns;
		tree[at].stream ^= difference.stream;
		winner.time_ns ^= difference.time_ns;
		winner.stream ^= difference.stream;
	}
	tree[0] = winner;
}

static uint64_t add_stream(struct merge *merge, const struct page_source *source, size_t index)
{
	struct stream *stream = &merge->streams[index];

	stream->source = *source;
	stream->record.cpu = source->cpu;
	stream->record.buffer = source->buffer;
	stream->record.source = index;
	return next_record(merge, stream) ? stream->record.time_ns : ENDED_NS;
}

static void add_streams(struct merge *merge, const struct page_source *sources)
{
	size_t count = merge->stream_count;
	g_autofree struct entrant *winners = g_new(struct entrant, 2 * count);

	for (size_t i = 0; i < count; i++)
		winners[count + i] = (struct entrant){ add_stream(merge, &sources[i], i), i };
	for (size_t at = count - 1; at; at--) {
		bool second_wins = is_before(winners[2 * at + 1], winners[2 * at]);

		winners[at] = winners[2 * at + second_wins];
		merge->tree[at] = winners[2 * at + !second_wins];
	}
	merge->tree[0] = winners[1];
}

static struct stream *earliest(const struct merge *merge)
{
	return &merge->streams[merge->tree->stream];
}

struct merge *merge_new(struct page_layout layout, const struct timing *timing,
			const struct page_source *sources, size_t count)
{
	struct merge *merge = g_new0(struct merge, 1);

	merge->layout = layout;
	merge->timing = timing;
	merge->runs_end_ns = LATEST_NS;
	merge->plain_time = !timing || timing_is_plain(timing);
	merge->streams = g_new0(struct stream, count);
	merge->stream_count = count;
	merge->tree = g_new(struct entrant, count + 1);
	merge->tree->time_ns = ENDED_NS;
	if (count)
		add_streams(merge, sources);
	return merge;
}

void merge_free(struct merge *merge)
{
	if (!merge)
		return;
	for (size_t i = 0; i < merge->stream_count; i++)
		if (merge->streams[i].source.free)
			merge->streams[i].source.free(merge->streams[i].source.context);
	g_free(merge->streams);
	g_free(merge->tree);
	g_free(merge);
}

static const struct merged_record *next_open_gap(struct merge *merge)
{
	while (merge->streams_closed < merge->stream_count) {
		struct merged_record *record = &merge->streams[merge->streams_closed++].record;

		if (record->lost) {
			record->time_ns = merge->latest_ns;
			record->data = NULL;
			return record;
		}
	}
	return NULL;
}

const struct merged_record *merge_next(struct merge *merge)
{
	if (G_LIKELY(merge->started && merge->tree->time_ns != ENDED_NS)) {
		struct stream *stream = earliest(merge);
		struct entrant next = { ENDED_NS, merge->tree->stream };

		merge->latest_ns = stream->record.time_ns;
		if (G_UNLIKELY(stream->record.lost))
			clear_gap(stream);
		if (G_LIKELY(next_record(merge, stream)))
			next.time_ns = stream->record.time_ns;
		replay(merge, next);
	}
	merge->started = true;
	return merge->tree->time_ns != ENDED_NS ? &earliest(merge)->record : next_open_gap(merge);
}

/* The time of the earliest record in any other stream, which lost a match to the winner. */
static uint64_t second_earliest_ns(const struct merge *merge)
{
	uint64_t other_ns = merge->runs_end_ns;

	for (size_t at = (merge->stream_count + merge->tree->stream) / 2; at; at /= 2)
		other_ns = MIN(other_ns, merge->tree[at].time_ns);
	return other_ns;
}

struct record_run merge_run(const struct merge *merge)
{
	const struct stream *stream = earliest(merge);
	const struct page *page = &stream->page;
	bool is_plain =
		merge->plain_time && !page->big_endian && page->time == stream->record.time_ns;

	return (struct record_run){ page->time, .next = page->next, .end = page->end,
				    .end_ns = is_plain ? second_earliest_ns(merge) : 0 };
}

void merge_end_run(struct merge *merge, const struct record_run *run)
{
	struct stream *stream = earliest(merge);

	if (!run->data)
		return;
	stream->page.next = run->next;
	stream->page.time = stream->record.time_ns = run->time_ns;
}

size_t merge_copy_run(struct merge *merge, struct event **events, size_t most)
{
	struct stream *stream = earliest(merge);
	const struct event *from = stream->event, *end = stream->events_end;
	uint64_t end_ns = second_earliest_ns(merge);
	struct event *to = *events;
	size_t records = 0;

	if (from == end || from->time_ns < stream->record.time_ns)
		return 0;
	for (; from != end && from->time_ns < end_ns; from++) {
		if (from->kind != EVENT_EXTRA && records++ == most)
			break;
		__builtin_prefetch((const char *)from + RUN_PREFETCH_BYTES, 0, 2);
		*to++ = *from;
	}
	if (to != *events)
		stream->record.time_ns = to[-1].time_ns;
	stream->event = from;
	*events = to;
	return MIN(records, most);
}

void merge_limit_runs(struct merge *merge, uint64_t end_ns)
{
	merge->runs_end_ns = MIN(end_ns, LATEST_NS);
}

void merge_reject(struct merge *merge, uint64_t time_ns)
{
	struct stream *stream = earliest(merge);

	stream->record.time_ns = time_ns;
	reject_page(stream);
}

const struct merge_faults *merge_faults(const struct merge *merge)
{
	return &merge->faults;
}

uint64_t merge_progress(const struct merge *merge)
{
	return merge->bytes_read;
}
