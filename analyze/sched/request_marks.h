/*
 * The model's lines of requests, and its labels, in time order. A request has four lines or more,
 * so they are packed into about 13 bytes each, and can be read only in order:
 *
 *	for (struct mark_walk walk = request_marks_walk(model); mark_next(&walk);)
 *		use(&walk.mark);
 *
 * A label's `id` is how many of the model's `marks` came before it, since times alone may tie.
 */
#pragma once

#include "base/bounds.h"
#include "sched/model.h"

#include <string.h>

/*
 * A mark starts with a word of these bits. Four numbers follow, each with its lowest byte first and
 * no zeros at its end: the time since the mark before, the id, the name and the frame.
 */
enum {
	/* The lowest 16 are four for each number: how many bytes it has. */
	PACKED_ROLE_BIT = 16,
	PACKED_FLAGS_BIT = 20,
	PACKED_CPU_BIT = 28,
	PACKED_TASK_BIT = 41,
};

G_STATIC_ASSERT(MARK_ROLES <= 16 && LIMIT_CPUS == (1 << 13) - 1 && LIMIT_TASKS < 1 << 22);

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
	static const uint64_t masks[] = {
		0,	    0xff,	  0xffff,	  0xffffff,
		0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
		UINT64_MAX
	};
	uint64_t number;

	memcpy(&number, *at, sizeof(number));
	*at += size;
	return GUINT64_FROM_LE(number) & masks[size];
}

WALK_INLINE bool mark_next(struct mark_walk *walk)
{
	struct mark *mark = &walk->mark;
	const uint8_t *at = walk->at;
	uint64_t head;

	if (at == walk->end)
		return false;
	memcpy(&head, at, sizeof(head));
	at += sizeof(head);
	mark->time_ns += unpack_number(&at, head & 15);
	mark->id = unpack_number(&at, head >> 4 & 15);
	mark->name = unpack_number(&at, head >> 8 & 15);
	mark->frame = unpack_number(&at, head >> 12 & 15);
	mark->task = head >> PACKED_TASK_BIT;
	mark->index++;
	mark->cpu = head >> PACKED_CPU_BIT & LIMIT_CPUS;
	mark->role = head >> PACKED_ROLE_BIT & 15;
	MARK_FLAGS(mark) = head >> PACKED_FLAGS_BIT;
	walk->at = at;
	return true;
}
