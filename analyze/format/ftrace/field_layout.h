/* Private to the decoder: the offsets and sizes of the values that an event's type lists. */
#pragma once

#include "format/ftrace/decoder.h"
#include "trace/event_table.h"
#include "trace/prev_state.h"

/* How one value is read from a record. The frequent cases have a kind of their own, for speed. */
enum step_kind {
	STEP_ABSENT,
	STEP_INT32,
	STEP_TID,
	STEP_COMM,
	STEP_STATE,
	STEP_SIGNED,
	STEP_UNSIGNED,
	STEP_ARRAY,
	STEP_DATA_LOC,
	STEP_REL_LOC,
	STEP_CONSTANT,
	STEP_FUNCTION,
	STEP_STACK,
};

struct field_step {
	uint16_t offset, size;
	uint8_t kind;
};

/* Picks the decoding code. Switches and wake-ups, most of any trace, have unrolled versions. */
enum record_shape {
	SHAPE_UNPREPARED,
	SHAPE_UNUSABLE,
	SHAPE_BARE, /* not in the event table: only the common fields are read */
	SHAPE_LINE,
	SHAPE_SWITCH,
	SHAPE_WAKE,
	SHAPE_OTHER,
};

static const uint8_t switch_steps[] = { STEP_COMM, STEP_TID, STEP_INT32, STEP_STATE,
					STEP_COMM, STEP_TID, STEP_INT32 };
static const uint8_t wake_steps[] = { STEP_COMM, STEP_TID, STEP_INT32, STEP_INT32 };

/* How the values of one struct event_type are read from a record. */
struct step_list {
	uint32_t least_size; /* of a record that holds them all */
	uint8_t count;
	struct field_step steps[MAX_VALUES];
	uint8_t kinds[MAX_VALUES]; /* of the steps, side by side */
};

/* How the records of one event are decoded. */
struct field_layout {
	uint8_t shape; /* enum record_shape */

	/* Atomic. It is prepared, and each record decodes by itself, so any thread may use it. */
	bool shared;

	uint16_t pid_offset, flags_offset;
	struct typed_name typed;
	struct step_list core;
	struct prev_state_bits states; /* for a switch */
	struct extra_matches extra_rows;
	struct step_list extras[MAX_EXTRAS];
	struct label_fields *labels; /* NULL if it has none, or none are wanted */
	char *name, *text;
};

/* Takes the name, and copies the text of the `format` file. */
struct field_layout *field_layout_new(char *name, struct slice text);
void field_layout_free(void *pointer);

/* Parses the format and sets `shape`. Called at the event's first record, since most have none. */
void field_layout_prepare(struct field_layout *fields, const struct decoder_setup *setup);
