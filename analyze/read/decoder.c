#include "read/decoder.h"

#include "base/marker.h"
#include "base/warnings.h"
#include "read/addresses.h"
#include "read/filler.h"
#include "read/format.h"
#include "read/state.h"

#include <inttypes.h>

#define COMM_BYTES 16
#define NAME_CACHE_BITS 12

/* Of common_flags. */
#define FLAG_HARDIRQ 0x08
#define FLAG_SOFTIRQ 0x10
#define FLAG_NMI 0x40

/* How one value is got from a record. The frequent cases have a step of their own. */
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
};

struct step {
	uint16_t offset, size;
	uint8_t kind;
};

/* How the records of one event are decoded. */
struct plan {
	bool ready, usable;
	uint8_t step_count;
	uint16_t pid_offset, flags_offset;
	uint32_t least_size;
	struct typed_name typed;
	struct step steps[MAX_VALUES];
	uint8_t kinds[MAX_VALUES]; /* of the steps, side by side */
	char *name, *text;
};

struct cached_name {
	uint64_t words[2];
	name_id id;
};

struct decoder {
	struct decoder_setup setup;
	struct filler *filler;
	struct addresses *functions, *constants;
	struct state_bits states;
	GPtrArray *plans; /* by id, with holes */
	uint64_t undecoded;
	uint16_t first_undecoded;
	struct cached_name cache[1 << NAME_CACHE_BITS];
};

static void plan_free(void *data)
{
	struct plan *plan = data;

	if (!plan)
		return;
	g_free(plan->name);
	g_free(plan->text);
	g_free(plan);
}

struct decoder *decoder_new(const struct decoder_setup *setup)
{
	struct decoder *decoder = g_new0(struct decoder, 1);

	decoder->setup = *setup;
	decoder->filler = filler_new(setup->names);
	decoder->functions = addresses_new(setup->kallsyms, setup->names);
	decoder->constants = addresses_new(setup->printk, setup->names);
	decoder->plans = g_ptr_array_new_with_free_func(plan_free);
	return decoder;
}

void decoder_free(struct decoder *decoder)
{
	if (!decoder)
		return;
	filler_free(decoder->filler);
	addresses_free(decoder->functions);
	addresses_free(decoder->constants);
	g_ptr_array_unref(decoder->plans);
	g_free(decoder);
}

static struct plan *plan_of(const struct decoder *decoder, uint16_t id)
{
	return id < decoder->plans->len ? decoder->plans->pdata[id] : NULL;
}

bool decoder_add_format(struct decoder *decoder, struct slice text)
{
	uint16_t id;
	char *name = format_identify(text, &id);

	if (!name)
		return false;

	struct plan *plan = g_new0(struct plan, 1);

	plan->name = name;
	plan->text = g_strndup(text.at, text.size);
	if (id >= decoder->plans->len)
		g_ptr_array_set_size(decoder->plans, id + 1);
	plan_free(decoder->plans->pdata[id]);
	decoder->plans->pdata[id] = plan;
	return true;
}

int decoder_find(const struct decoder *decoder, const char *name)
{
	for (size_t id = 0; id < decoder->plans->len; id++) {
		const struct plan *plan = plan_of(decoder, id);

		if (plan && !strcmp(plan->name, name))
			return id;
	}
	return -1;
}

/* Recent kernels add the text behind a syscall's argument NAME as the field __NAME_val. */
static bool is_path_field(const struct field *field)
{
	static const char *const paths[] = { "__filename_val", "__pathname_val", "__path_val",
					     "__oldname_val", NULL };

	return g_strv_contains(paths, field->name);
}

static const struct field *find_field(const struct format *format, const char *name)
{
	if (name[0] != '@')
		return format_field(format, name);

	const struct field *fields = (const struct field *)format->fields->data;
	size_t count = format->fields->len, own = 0;

	while (own < count && g_str_has_prefix(fields[own].name, "common_"))
		own++;
	if (!strcmp(name, "@number") && own < count)
		return &fields[own];
	if (!strcmp(name, "@argument") && own + 1 < count)
		return &fields[own + 1];
	for (size_t i = own; !strcmp(name, "@path") && i < count; i++)
		if (is_path_field(&fields[i]))
			return &fields[i];
	return NULL;
}

static enum step_kind text_step(const struct field *field)
{
	if (field->shape == FIELD_ARRAY)
		return field->size == COMM_BYTES ? STEP_COMM : STEP_ARRAY;
	if (field->size != 4)
		return STEP_ABSENT;
	return field->shape == FIELD_DATA_LOC ? STEP_DATA_LOC : STEP_REL_LOC;
}

static enum step_kind number_step(const struct field *field, unsigned int size,
				  enum value_kind kind)
{
	if (size != 1 && size != 2 && size != 4 && size != 8)
		return STEP_ABSENT;
	switch (kind) {
	case VALUE_TID:
		return size == 4 ? STEP_TID : STEP_ABSENT;
	case VALUE_STATE:
		return STEP_STATE;
	case VALUE_COMM:
	case VALUE_STRING:
		return STEP_CONSTANT;
	case VALUE_FUNCTION:
		return STEP_FUNCTION;
	default:
		if (!field->is_signed)
			return STEP_UNSIGNED;
		return size == 4 ? STEP_INT32 : STEP_SIGNED;
	}
}

static struct step plan_step(const struct field *field, enum value_kind kind,
			     unsigned int long_bytes)
{
	if (!field)
		return (struct step){ .kind = STEP_ABSENT };
	if ((kind == VALUE_COMM || kind == VALUE_STRING) && field->shape != FIELD_SCALAR)
		return (struct step){ field->offset, field->size, text_step(field) };

	/* Of an array of longs, the first. */
	unsigned int size = field->shape == FIELD_ARRAY ? long_bytes : field->size;

	return (struct step){ field->offset, size, number_step(field, size, kind) };
}

static bool plan_values(struct plan *plan, const struct format *format, unsigned int long_bytes)
{
	static const struct value_type line[MAX_VALUES] = { { "buf", VALUE_STRING } };
	const struct event_type *type = plan->typed.type;
	const struct value_type *values = is_marker_line(type) ? line : type->values;

	for (size_t i = 0; i < MAX_VALUES && values[i].field; i++) {
		struct step step =
			plan_step(find_field(format, values[i].field), values[i].kind, long_bytes);

		if (step.kind == STEP_ABSENT && !values[i].optional)
			return false;
		plan->kinds[plan->step_count] = step.kind;
		plan->steps[plan->step_count++] = step;
		plan->least_size = MAX(plan->least_size, (uint32_t)step.offset + step.size);
	}
	return true;
}

static void prepare(struct decoder *decoder, struct plan *plan)
{
	const struct decoder_setup *setup = &decoder->setup;
	g_autoptr(format) format = format_parse(slice_of(plan->text));
	const struct field *pid = format_field(format, "common_pid");
	const struct field *flags = format_field(format, "common_flags");

	plan->ready = true;
	if (!pid || !flags)
		return;
	plan->pid_offset = pid->offset;
	plan->flags_offset = flags->offset;
	plan->least_size = MAX(pid->offset + 4, flags->offset + 1);
	plan->typed = event_type_find(plan->name, setup->names, setup->notes);
	plan->usable = !plan->typed.type || plan_values(plan, format, setup->layout.long_bytes);
	if (plan->typed.type && plan->typed.type->kind == EVENT_SWITCH)
		decoder->states = state_bits_parse(format->print);
}

/* Bytes after the name's NUL may be anything: they only cost a place in the cache. */
static inline name_id intern_comm(struct decoder *decoder, const void *comm)
{
	uint64_t words[2];

	memcpy(words, comm, sizeof(words));

	uint64_t hash = (words[0] ^ words[1] * 31) * UINT64_C(0x9e3779b97f4a7c15);
	struct cached_name *cached = &decoder->cache[hash >> (64 - NAME_CACHE_BITS)];

	if (G_UNLIKELY(cached->words[0] != words[0] || cached->words[1] != words[1] || !cached->id))
		*cached = (struct cached_name){
			{ words[0], words[1] },
			names_intern(decoder->setup.names, comm, COMM_BYTES),
		};
	return cached->id;
}

static name_id intern_text(struct decoder *decoder, const uint8_t *text, size_t size)
{
	char comm[COMM_BYTES] = { 0 };

	if (size > COMM_BYTES)
		return names_intern(decoder->setup.names, (const char *)text, size);
	memcpy(comm, text, size);
	return intern_comm(decoder, comm);
}

static bool run_rare_step(struct decoder *decoder, struct step step, const uint8_t *data,
			  size_t size, int64_t *value)
{
	const uint8_t *at = data + step.offset;

	if (step.kind == STEP_ARRAY) {
		*value = intern_text(decoder, at, step.size ? step.size : size - step.offset);
		return true;
	}

	uint64_t number = load(at, step.size, decoder->setup.layout.big_endian);

	if (step.kind == STEP_DATA_LOC || step.kind == STEP_REL_LOC) {
		size_t start =
			(number & 0xffff) + (step.kind == STEP_REL_LOC ? step.offset + 4 : 0);
		size_t length = number >> 16;

		/* A probe that could not read its string leaves a length of 0. */
		if (length && start + length > size)
			return false;
		*value = intern_text(decoder, length ? data + start : data, length);
	} else if (step.kind == STEP_CONSTANT) {
		*value = addresses_name(decoder->constants, number);
	} else if (step.kind == STEP_FUNCTION) {
		*value = addresses_name(decoder->functions, number);
	} else {
		unsigned int spare = step.kind == STEP_SIGNED ? 64 - step.size * 8 : 0;

		*value = (int64_t)(number << spare) >> spare;
	}
	return true;
}

/* With `kinds` a constant, the compiler turns this into straight-line code. */
G_ALWAYS_INLINE static inline bool run_steps_as(struct decoder *decoder, const struct plan *plan,
						const uint8_t *kinds, size_t count,
						const uint8_t *data, size_t size, int64_t *values)
{
	bool big_endian = decoder->setup.layout.big_endian;

#pragma GCC unroll 7
	for (size_t i = 0; i < count; i++) {
		const uint8_t *at = data + plan->steps[i].offset;

		if (kinds[i] == STEP_COMM) {
			values[i] = intern_comm(decoder, at);
		} else if (kinds[i] == STEP_INT32) {
			values[i] = (int32_t)load32(at, big_endian);
		} else if (kinds[i] == STEP_TID) {
			values[i] = load32(at, big_endian);
			if (values[i] > MAX_TID)
				return false;
		} else if (kinds[i] == STEP_STATE) {
			values[i] = state_from_bits(&decoder->states,
						    load(at, plan->steps[i].size, big_endian));
		} else if (kinds[i] == STEP_ABSENT) {
			values[i] = ABSENT;
		} else if (!run_rare_step(decoder, plan->steps[i], data, size, &values[i])) {
			return false;
		}
	}
	return true;
}

static inline bool run_steps(struct decoder *decoder, const struct plan *plan, const uint8_t *data,
			     size_t size, int64_t *values)
{
	/* Nearly all records are switches and wake-ups, and nearly all kernels lay them out so. */
	static const uint8_t of_switch[MAX_VALUES] = { STEP_COMM, STEP_TID, STEP_INT32, STEP_STATE,
						       STEP_COMM, STEP_TID, STEP_INT32 };
	static const uint8_t of_wake[MAX_VALUES] = { STEP_COMM, STEP_TID, STEP_INT32, STEP_INT32 };

	if (!memcmp(plan->kinds, of_switch, MAX_VALUES))
		return run_steps_as(decoder, plan, of_switch, 7, data, size, values);
	if (plan->step_count == 4 && !memcmp(plan->kinds, of_wake, 4))
		return run_steps_as(decoder, plan, of_wake, 4, data, size, values);
	return run_steps_as(decoder, plan, plan->kinds, plan->step_count, data, size, values);
}

static enum event_context context_of(uint8_t flags)
{
	if (flags & (FLAG_HARDIRQ | FLAG_NMI))
		return CONTEXT_HARDIRQ;
	return flags & FLAG_SOFTIRQ ? CONTEXT_SOFTIRQ : CONTEXT_TASK;
}

bool decoder_decode(struct decoder *decoder, struct event *event, const uint8_t *data, size_t size)
{
	bool big_endian = decoder->setup.layout.big_endian;

	if (size < 4)
		return false;

	uint16_t id = record_id(data, big_endian);
	struct plan *plan = plan_of(decoder, id);

	event->kind = EVENT_OTHER;
	if (G_UNLIKELY(plan && !plan->ready))
		prepare(decoder, plan);
	if (G_UNLIKELY(!plan || !plan->usable)) {
		if (!decoder->undecoded++)
			decoder->first_undecoded = id;
		event->tid = UNKNOWN_TID;
		event->context = CONTEXT_UNKNOWN;
		return true;
	}
	if (size < plan->least_size)
		return false;

	uint32_t tid = load32(data + plan->pid_offset, big_endian);
	int64_t values[MAX_VALUES];

	event->tid = tid <= MAX_TID ? (int32_t)tid : UNKNOWN_TID;
	event->context = context_of(data[plan->flags_offset]);
	if (!plan->typed.type)
		return true;
	if (is_marker_line(plan->typed.type)) {
		size_t start = plan->steps[0].offset;

		marker_parse(event, decoder->setup.names, (const char *)data + start, size - start);
		return true;
	}
	if (!run_steps(decoder, plan, data, size, values))
		return false;
	filler_fill(decoder->filler, event, &plan->typed, values);
	return true;
}

void decoder_warn(const struct decoder *decoder, GArray *warnings)
{
	const struct plan *plan = plan_of(decoder, decoder->first_undecoded);
	g_autofree char *which =
		plan ? g_strdup(plan->name) : g_strdup_printf("event %u", decoder->first_undecoded);

	warnings_add(warnings, "unknown_format", decoder->undecoded,
		     "%" PRIu64 " record%s could not be decoded, because the file has no usable "
		     "format for them (the first: %s). If they matter, record again.",
		     decoder->undecoded, plural(decoder->undecoded), which);
}
