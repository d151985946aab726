/*
 * Private to this folder: the numbers of an index, as LEB128. One function lists a struct's fields
 * for both directions, so that writing and reading cannot differ.
 */
#pragma once

#include "sched/builder_private.h"
#include "sched/index/parts.h"

struct codec {
	GByteArray *out; /* NULL for reading */
	const uint8_t *at, *end;
	bool failed; /* once set, numbers are 0 */
};

void put_varint(struct codec *codec, uint64_t value);
uint64_t take_long_varint(struct codec *codec);

static inline uint64_t take_varint(struct codec *codec)
{
	if (G_LIKELY(codec->at < codec->end && *codec->at < 0x80))
		return *codec->at++;
	return take_long_varint(codec);
}

static inline void codec_require(struct codec *codec, bool holds)
{
	if (G_UNLIKELY(!holds)) {
		codec->failed = true;
		codec->at = codec->end;
	}
}

/* A number of items, each of which takes at least a byte. */
static inline size_t take_count(struct codec *codec)
{
	uint64_t count = take_varint(codec);

	codec_require(codec, count <= (size_t)(codec->end - codec->at));
	return codec->failed ? 0 : count;
}

static inline uint64_t code_number(struct codec *codec, uint64_t value)
{
	if (!codec->out)
		return take_varint(codec);
	put_varint(codec, value);
	return value;
}

#define CODE(codec, field) ((field) = code_number(codec, field))

/* These leave out timelines and lists. */
void code_builder(struct codec *codec, struct builder *builder);
void code_task(struct codec *codec, struct live_task *task);
void code_cpu(struct codec *codec, struct cpu *cpu, struct live_cpu *live);

/* The items of lists. */
typedef void item_codec(struct codec *codec, void *item);
item_codec code_range, code_irq, code_break;

static inline void code_mark(struct codec *codec, struct mark *mark, uint64_t previous_ns)
{
	mark->time_ns = previous_ns + code_number(codec, mark->time_ns - previous_ns);
	CODE(codec, mark->task);
	CODE(codec, mark->name);
	CODE(codec, mark->cpu);
	CODE(codec, mark->role);
	CODE(codec, MARK_FLAGS(mark));
	CODE(codec, mark->frame);
	CODE(codec, mark->id);
}

/* An event as a listener got it. */
struct kept_event {
	struct event event;
	task_id task;
};

#define KEPT_KINDS                                                                                 \
	(EVENT_BIT(EVENT_EXTRA) | EVENT_BIT(EVENT_EXEC) | EVENT_BIT(EVENT_LOST) |                  \
	 EVENT_BIT(EVENT_BLOCK_QUEUE) | EVENT_BIT(EVENT_BLOCK_DONE))

void code_kept_event(struct codec *codec, struct kept_event *kept, uint64_t previous_ns);

/* A task's timelines, and then a CPU's. An index has all the steps of the first two. */
enum timeline_kind {
	TIMELINE_NAMES,
	TIMELINE_FAULTS,
	TIMELINE_STATES,
	TIMELINE_WAKERS,
	TIMELINE_WORK,
	TASK_TIMELINES,
	TIMELINE_HOLDERS = TASK_TIMELINES,
	TIMELINE_IRQS,
	TIMELINES
};

#define CPU_TIMELINES (TIMELINES - TASK_TIMELINES)

/* `owner` is a task_id or a CPU's number, as the timeline requires. */
struct steps *timeline_steps(const struct model *model, enum timeline_kind timeline,
			     uint32_t owner);

/* Changes with the rows, and with the byte order, on which bit-fields depend. */
uint32_t rows_signature(const struct index_rows *rows);
