#include "sched/request_marks.h"

/* Of one mark, with each of its four numbers at full length. */
#define MOST_BYTES (sizeof(struct packed_mark) + 4 * sizeof(uint64_t))

void request_marks_clear(struct request_marks *marks)
{
	g_free(marks->bytes);
	*marks = (struct request_marks){ 0 };
}

/* Gives the number's size. */
static inline unsigned int pack_number(uint8_t **at, uint64_t number)
{
	unsigned int size = (number > 0) + (number > UINT16_MAX) + (number > UINT32_MAX);

	number = GUINT64_TO_LE(number);
	memcpy(*at, &number, sizeof(number));
	*at += PACKED_BYTES(size);
	return size;
}

void request_marks_add(struct request_marks *marks, const struct mark *mark)
{
	if (G_UNLIKELY(marks->room - marks->size < MOST_BYTES)) {
		marks->room = MAX(2 * marks->room, 1024);
		marks->bytes = g_realloc(marks->bytes, marks->room);
	}

	struct packed_mark head = { mark->task, mark->role, mark->cpu, MARK_FLAGS(mark) };
	uint8_t *start = marks->bytes + marks->size, *at = start + sizeof(head);

	head.time_size = pack_number(&at, mark->time_ns - marks->last_ns);
	head.id_size = pack_number(&at, mark->id);
	head.name_size = pack_number(&at, mark->name);
	head.frame_size = pack_number(&at, mark->frame);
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
