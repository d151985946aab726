#include "sched/request_marks.h"

/* Of one mark, with each of its four numbers at full length. */
#define MOST_BYTES (5 * sizeof(uint64_t))

void request_marks_clear(struct request_marks *marks)
{
	g_free(marks->bytes);
	*marks = (struct request_marks){ 0 };
}

/* Gives the number's size. */
static inline unsigned int pack_number(uint8_t **at, uint64_t number)
{
	unsigned int size = number ? (71 - __builtin_clzll(number)) / 8 : 0;

	number = GUINT64_TO_LE(number);
	memcpy(*at, &number, sizeof(number));
	*at += size;
	return size;
}

void request_marks_add(struct request_marks *marks, const struct mark *mark)
{
	if (G_UNLIKELY(marks->room - marks->size < MOST_BYTES)) {
		marks->room = MAX(2 * marks->room, 1024);
		marks->bytes = g_realloc(marks->bytes, marks->room);
	}

	uint64_t head = (uint64_t)mark->task << PACKED_TASK_BIT |
			(uint64_t)mark->cpu << PACKED_CPU_BIT |
			(uint64_t)MARK_FLAGS(mark) << PACKED_FLAGS_BIT |
			(uint64_t)mark->role << PACKED_ROLE_BIT;
	uint8_t *start = marks->bytes + marks->size, *at = start + sizeof(head);

	head |= pack_number(&at, mark->time_ns - marks->last_ns);
	head |= pack_number(&at, mark->id) << 4;
	head |= pack_number(&at, mark->name) << 8;
	head |= pack_number(&at, mark->frame) << 12;
	memcpy(start, &head, sizeof(head));
	marks->size += at - start;
	marks->count++;
	marks->roles |= 1U << mark->role;
	marks->last_ns = mark->time_ns;
}

void request_marks_rewind(struct request_marks *marks, const struct request_marks *earlier)
{
	*marks = (struct request_marks){ marks->bytes,	 marks->room,	 earlier->size,
					 earlier->count, earlier->roles, earlier->last_ns };
}
