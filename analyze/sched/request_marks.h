/*
 * The model's lines of requests, and its labels, in time order. A request has four lines or more,
 * so they are packed into about 14 bytes each, and can be read only in order:
 *
 *	for (struct mark_walk walk = request_marks_walk(model); mark_next(&walk);)
 *		use(&walk.mark);
 *
 * A label's `id` is how many of the model's `marks` came before it, since times alone may tie.
 */
#pragma once

#include "sched/model.h"

#include <string.h>

/* The members that vary in length follow this, lowest byte first, in the order of their sizes. */
struct packed_mark {
	uint32_t task : 24, role : 8;
	uint16_t cpu;
	uint8_t flags;
	uint8_t time_size : 2, id_size : 2, name_size : 2, frame_size : 2; /* see PACKED_BYTES */
};

/* The bytes of a number, by its size: 0, 2, 4 or 8. */
#define PACKED_BYTES(size) ((1U << (size)) & ~1U)

void request_marks_clear(struct request_marks *marks);

/* Ignores the mark's `index`. */
void request_marks_add(struct request_marks *marks, const struct mark *mark);

/* Drops the marks that were added since `earlier` was copied from `marks`. */
void request_marks_rewind(struct request_marks *marks, const struct request_marks *earlier);

static inline bool request_marks_have(const struct model *model, enum mark_role role)
{
	return model->request_marks.roles >> role & 1;
}

struct mark_walk {
	struct mark mark;
	const uint8_t *at, *end;
};

static inline struct mark_walk request_marks_walk(const struct model *model)
{
	const struct request_marks *marks = &model->request_marks;

	return (struct mark_walk){ { .index = UINT32_MAX },
				   marks->bytes,
				   marks->size ? marks->bytes + marks->size : marks->bytes };
}

/* Reads eight bytes whatever the size, which saves a branch. There is always room for that. */
static inline uint64_t unpack_number(const uint8_t **at, unsigned int size)
{
	static const uint64_t masks[] = { 0, UINT16_MAX, UINT32_MAX, UINT64_MAX };
	uint64_t number;

	memcpy(&number, *at, sizeof(number));
	*at += PACKED_BYTES(size);
	return GUINT64_FROM_LE(number) & masks[size];
}

WALK_INLINE bool mark_next(struct mark_walk *walk)
{
	struct mark *mark = &walk->mark;
	const uint8_t *at = walk->at;
	struct packed_mark head;

	if (at == walk->end)
		return false;
	memcpy(&head, at, sizeof(head));
	at += sizeof(head);
	mark->time_ns += unpack_number(&at, head.time_size);
	mark->id = unpack_number(&at, head.id_size);
	mark->name = unpack_number(&at, head.name_size);
	mark->frame = unpack_number(&at, head.frame_size);
	mark->task = head.task;
	mark->index++;
	mark->cpu = head.cpu;
	mark->role = head.role;
	MARK_FLAGS(mark) = head.flags;
	walk->at = at;
	return true;
}
