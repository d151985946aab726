#include "format/ftrace/decoder.h"

#include "base/warnings.h"
#include "format/ftrace/address_cache.h"
#include "format/ftrace/addresses.h"
#include "format/ftrace/event_format.h"
#include "format/ftrace/field_layout.h"
#include "format/ftrace/label_records.h"
#include "format/ftrace/merge.h"
#include "format/ftrace/name_cache.h"
#include "format/ftrace/record_cache.h"
#include "trace/converter.h"

#include <inttypes.h>

/* Bits of the field common_flags. */
#define FLAG_HARDIRQ 0x08
#define FLAG_SOFTIRQ 0x10
#define FLAG_NMI 0x40

#define WRITE_PREFETCH_BYTES 1024

/* A little-endian layout of a frequent event, cached to save the lookup by id. */
struct frequent {
	int32_t id; /* -1 if there is none */
	const struct field_layout *fields;
};

struct decoder {
	struct decoder_setup setup;
	bool is_helper; /* it owns setup.names, a view, and borrows `named` */
	struct converter *converter;
	struct addresses *functions, *constants;
	GPtrArray *by_id; /* struct field_layout; NULL for an id without a format */
	struct frequent switches, wakes[2]; /* sched_waking, then sched_wakeup */
	struct frequent lines;		    /* of markers; they give no second event */
	struct address_cache *named;
	bool has_calls;
	uint64_t undecoded;
	uint16_t first_undecoded;

	/* Only of a helper. The balance is of the bytes found in `records`, less all others. */
	struct record_cache *records;
	int64_t balance;

	struct name_cache cache;
};

static void clear_frequent(struct decoder *decoder)
{
	decoder->switches.id = decoder->wakes[0].id = decoder->wakes[1].id = decoder->lines.id = -1;
}

struct decoder *decoder_new(const struct decoder_setup *setup)
{
	struct decoder *decoder = g_new0(struct decoder, 1);

	decoder->setup = *setup;
	decoder->cache.names = setup->names;
	clear_frequent(decoder);
	decoder->converter = converter_new(setup->names);
	decoder->functions = addresses_new(setup->kallsyms, setup->names);
	decoder->constants = addresses_new(setup->printk, setup->names);
	decoder->by_id = g_ptr_array_new_with_free_func(field_layout_free);
	decoder->named = address_cache_new();
	return decoder;
}

struct decoder *decoder_new_helper(const struct decoder *decoder)
{
	struct decoder *helper = g_new0(struct decoder, 1);

	helper->is_helper = true;
	helper->setup = decoder->setup;
	helper->setup.names = helper->cache.names =
		names_new_view(decoder->setup.names, &helper->cache.refused);
	clear_frequent(helper);
	helper->converter = converter_new(helper->setup.names);
	helper->records = g_new0(struct record_cache, 1);
	helper->named = decoder->named;
	helper->by_id = g_ptr_array_ref(decoder->by_id);
	return helper;
}

void decoder_free(struct decoder *decoder)
{
	if (!decoder)
		return;
	converter_free(decoder->converter);
	addresses_free(decoder->functions);
	addresses_free(decoder->constants);
	g_ptr_array_unref(decoder->by_id);
	g_free(decoder->records);
	if (decoder->is_helper)
		names_free(decoder->setup.names);
	else
		address_cache_free(decoder->named);
	g_free(decoder);
}

static struct field_layout *fields_of(const struct decoder *decoder, uint16_t id)
{
	return id < decoder->by_id->len ? decoder->by_id->pdata[id] : NULL;
}

bool decoder_add_perf_format(struct decoder *decoder, const char *system, struct slice text)
{
	uint16_t id;
	g_autofree char *bare = event_format_identify(text, &id);

	if (!bare)
		return false;

	bool is_uprobe = is_perf_uprobe(slice_of(system), slice_of(bare));
	char *name = g_strconcat(is_uprobe ? UPROBE_PREFIX : "", bare, NULL);

	if (id >= decoder->by_id->len)
		g_ptr_array_set_size(decoder->by_id, id + 1);
	clear_frequent(decoder);
	field_layout_free(decoder->by_id->pdata[id]);
	decoder->by_id->pdata[id] = field_layout_new(name, text);
	return true;
}

bool decoder_add_format(struct decoder *decoder, struct slice text)
{
	return decoder_add_perf_format(decoder, "", text);
}

int decoder_find(const struct decoder *decoder, const char *name)
{
	for (size_t id = 0; id < decoder->by_id->len; id++) {
		const struct field_layout *fields = fields_of(decoder, id);

		if (fields && !strcmp(fields->name, name))
			return id;
	}
	return -1;
}

/* A stack fills the rest of its record. Older kernels pad it with 0, or end it with all ones. */
static name_id name_stack(struct decoder *decoder, const uint8_t *at, const uint8_t *end)
{
	const struct decoder_setup *setup = &decoder->setup;
	unsigned int size = setup->layout.long_bytes;
	g_autoptr(GString) stack = g_string_new(NULL);

	for (; at + size <= end; at += size) {
		uint64_t address = load_number(at, size, setup->layout.big_endian);

		if (!address || address == UINT64_MAX >> (64 - 8 * size))
			break;
		g_string_append_printf(
			stack, "%s%s", stack->len ? ";" : "",
			names_text(setup->names, addresses_function(decoder->functions, address)));
	}
	return names_intern(setup->names, stack->str, stack->len);
}

static name_id name_address(struct decoder *decoder, enum step_kind kind, const uint8_t *at,
			    size_t size)
{
	if (kind == STEP_STACK)
		return name_stack(decoder, at, at + size);

	return addresses_name(kind == STEP_FUNCTION ? decoder->functions : decoder->constants,
			      load_number(at, size, decoder->setup.layout.big_endian));
}

/* A helper names no address itself, since one with no symbol is numbered by its first use. */
static name_id read_address(struct decoder *decoder, enum step_kind kind, const uint8_t *at,
			    size_t size)
{
	struct slice bytes = { (const char *)at, size };
	name_id name = address_cache_find(decoder->named, kind, bytes);

	if (!name && decoder->is_helper) {
		decoder->cache.refused = true;
	} else if (!name) {
		name = name_address(decoder, kind, at, size);
		address_cache_add(decoder->named, kind, bytes, name);
	}
	return name;
}

static bool run_rare_step(struct decoder *decoder, struct field_step step, const uint8_t *data,
			  size_t size, int64_t *value)
{
	const uint8_t *at = data + step.offset;

	if (step.kind == STEP_STACK || step.kind == STEP_FUNCTION || step.kind == STEP_CONSTANT) {
		*value = read_address(decoder, step.kind, at,
				      step.kind == STEP_STACK ? size - step.offset : step.size);
		return true;
	}
	if (step.kind == STEP_ARRAY) {
		*value = name_cache_text(&decoder->cache, at,
					 step.size ? step.size : size - step.offset);
		return true;
	}

	uint64_t number = load_number(at, step.size, decoder->setup.layout.big_endian);

	if (step.kind == STEP_DATA_LOC || step.kind == STEP_REL_LOC) {
		size_t start =
			(number & 0xffff) + (step.kind == STEP_REL_LOC ? step.offset + 4 : 0);
		size_t length = number >> 16;

		/* A probe that could not read its string leaves a length of 0. */
		if (length && start + length > size)
			return false;
		*value = name_cache_text(&decoder->cache, length ? data + start : data, length);
	} else {
		unsigned int spare = step.kind == STEP_SIGNED ? 64 - step.size * 8 : 0;

		*value = (int64_t)(number << spare) >> spare;
	}
	return true;
}

/* With `kinds` and `big_endian` constants, the compiler turns this into straight-line code. */
G_ALWAYS_INLINE static inline bool run_steps(struct decoder *decoder,
					     const struct field_layout *fields,
					     const struct field_step *steps, const uint8_t *kinds,
					     size_t count, const uint8_t *data, size_t size,
					     bool big_endian, int64_t *values)
{
#pragma GCC unroll 7
	for (size_t i = 0; i < count; i++) {
		const uint8_t *at = data + steps[i].offset;

		if (kinds[i] == STEP_COMM && i + 1 < count && kinds[i + 1] == STEP_TID) {
			values[i] = name_cache_task(&decoder->cache, at,
						    load32(data + steps[i + 1].offset, big_endian));
		} else if (kinds[i] == STEP_COMM) {
			values[i] = name_cache_comm(&decoder->cache, at);
		} else if (kinds[i] == STEP_INT32) {
			values[i] = (int32_t)load32(at, big_endian);
		} else if (kinds[i] == STEP_TID) {
			values[i] = load32(at, big_endian);
			if (G_UNLIKELY(values[i] > MAX_TID))
				return false;
		} else if (kinds[i] == STEP_STATE) {
			values[i] = prev_state_from_bits(
				&fields->states, load_number(at, steps[i].size, big_endian));
		} else if (kinds[i] == STEP_ABSENT) {
			values[i] = ABSENT;
		} else if (!run_rare_step(decoder, steps[i], data, size, &values[i])) {
			return false;
		}
	}
	return true;
}

static inline bool decode_common(const struct field_layout *fields, struct event *event,
				 const uint8_t *data, size_t size, bool big_endian)
{
	if (G_UNLIKELY(size < fields->core.least_size))
		return false;

	uint32_t tid = load32(data + fields->pid_offset, big_endian);
	uint8_t flags = data[fields->flags_offset];

	event->tid = tid <= MAX_TID ? (int32_t)tid : UNKNOWN_TID;
	event->context = flags & (FLAG_HARDIRQ | FLAG_NMI) ? CONTEXT_HARDIRQ
			 : flags & FLAG_SOFTIRQ		   ? CONTEXT_SOFTIRQ
							   : CONTEXT_TASK;
	return true;
}

/* Appends the record's EVENT_EXTRA events to events[0]. Returns the number of all. */
static size_t add_extras(struct decoder *decoder, const struct field_layout *fields,
			 struct event *events, const uint8_t *data, size_t size)
{
	size_t count = 1;

	for (size_t i = 0; i < fields->extra_rows.count; i++) {
		const struct step_list *list = &fields->extras[i];
		int64_t values[MAX_VALUES];

		if (size >= list->least_size &&
		    run_steps(decoder, fields, list->steps, list->kinds, list->count, data, size,
			      decoder->setup.layout.big_endian, values))
			events[count++] = extra_event(events, &decoder->setup.extras,
						      fields->extra_rows.rows[i], values);
	}
	return count;
}

static void prepare(struct decoder *decoder, struct field_layout *fields)
{
	field_layout_prepare(fields, &decoder->setup);
	decoder->has_calls |= fields->typed.type && is_call(fields->typed.type->kind);
}

static inline void read_line(struct decoder *decoder, const struct field_layout *fields,
			     struct event *event, const uint8_t *data, size_t size)
{
	size_t start = fields->core.steps[0].offset;

	name_cache_line(&decoder->cache, event, (const char *)data + start, size - start);
}

G_GNUC_NO_INLINE static size_t decode_any(struct decoder *decoder, struct event *event,
					  const uint8_t *data, size_t size)
{
	bool big_endian = decoder->setup.layout.big_endian;
	uint16_t id = record_id(data, big_endian);
	struct field_layout *fields = fields_of(decoder, id);
	int64_t values[MAX_VALUES];

	if (decoder->is_helper && !(fields && __atomic_load_n(&fields->shared, __ATOMIC_ACQUIRE)))
		return 0;
	event->kind = EVENT_OTHER;
	if (fields && fields->shape == SHAPE_UNPREPARED)
		prepare(decoder, fields);
	if (!fields || fields->shape == SHAPE_UNUSABLE) {
		if (!decoder->undecoded++)
			decoder->first_undecoded = id;
		event->tid = UNKNOWN_TID;
		event->context = CONTEXT_UNKNOWN;
		return 1;
	}
	if (fields->shape == SHAPE_SWITCH && !big_endian)
		decoder->switches = (struct frequent){ id, fields };
	if (fields->shape == SHAPE_WAKE && !big_endian)
		decoder->wakes[fields->typed.type->kind == EVENT_WAKEUP] =
			(struct frequent){ id, fields };
	if (fields->shape == SHAPE_LINE && !big_endian && !fields->labels &&
	    !fields->extra_rows.count)
		decoder->lines = (struct frequent){ id, fields };
	if (!decode_common(fields, event, data, size, big_endian))
		return 0;
	if (fields->shape == SHAPE_LINE) {
		read_line(decoder, fields, event, data, size);
	} else if (fields->shape != SHAPE_BARE) {
		if (!run_steps(decoder, fields, fields->core.steps, fields->core.kinds,
			       fields->core.count, data, size, big_endian, values))
			return 0;
		(decoder->is_helper ? converter_fill_alone : converter_fill)(
			decoder->converter, event, &fields->typed, values);
	}
	if (G_UNLIKELY(fields->labels))
		return 1 + label_record_decode(fields->labels, decoder->setup.names, event,
					       (struct slice){ (const char *)data, size },
					       big_endian, event + 1);
	return fields->extra_rows.count ? add_extras(decoder, fields, event, data, size) : 1;
}

G_ALWAYS_INLINE static inline bool decode_switch(struct decoder *decoder, struct event *event,
						 const uint8_t *data, size_t size)
{
	const struct field_layout *fields = decoder->switches.fields;
	int64_t values[MAX_VALUES];

	if (!decode_common(fields, event, data, size, false) ||
	    !run_steps(decoder, fields, fields->core.steps, switch_steps, sizeof(switch_steps),
		       data, size, false, values))
		return false;
	event->kind = EVENT_SWITCH;
	converter_fill_switch(event, values);
	return true;
}

G_ALWAYS_INLINE static inline bool decode_wake(struct decoder *decoder, struct event *event,
					       const uint8_t *data, size_t size, bool is_wakeup)
{
	const struct field_layout *fields = decoder->wakes[is_wakeup].fields;
	int64_t values[MAX_VALUES];

	if (!decode_common(fields, event, data, size, false) ||
	    !run_steps(decoder, fields, fields->core.steps, wake_steps, sizeof(wake_steps), data,
		       size, false, values))
		return false;
	event->kind = is_wakeup ? EVENT_WAKEUP : EVENT_WAKING;
	converter_fill_wake(event, values);
	return true;
}

G_ALWAYS_INLINE static inline bool decode_line(struct decoder *decoder, struct event *event,
					       const uint8_t *data, size_t size)
{
	if (!decode_common(decoder->lines.fields, event, data, size, false))
		return false;
	event->kind = EVENT_OTHER;
	read_line(decoder, decoder->lines.fields, event, data, size);
	return true;
}

G_ALWAYS_INLINE static inline size_t decode(struct decoder *decoder, struct event *event,
					    const uint8_t *data, size_t size)
{
	if (G_UNLIKELY(size < 4))
		return 0;

	uint16_t id = record_id(data, false);

	if (id == decoder->switches.id)
		return decode_switch(decoder, event, data, size);
	if (id == decoder->wakes[0].id || id == decoder->wakes[1].id)
		return decode_wake(decoder, event, data, size, id != decoder->wakes[0].id);
	if (id == decoder->lines.id)
		return decode_line(decoder, event, data, size);
	return decode_any(decoder, event, data, size);
}

size_t decoder_decode(struct decoder *decoder, struct event *event, const uint8_t *data,
		      size_t size)
{
	return decode(decoder, event, data, size);
}

bool decoder_decode_run(struct decoder *decoder, struct event **events, uint16_t cpu,
			struct record_run *run, size_t *count)
{
	struct record_run rest = *run; /* a copy, which stays in registers */
	struct event *event = *events;
	size_t done = 0, added = 1;

	for (size_t most = *count; done < most && run_next(&rest); done++, event += added) {
		event->time_ns = rest.time_ns;
		event->cpu = cpu;
		added = decode(decoder, event, rest.data, rest.size);
		if (G_UNLIKELY(!added))
			break;
	}
	*run = rest;
	*events = event;
	*count = done;
	return added;
}

/* Copies the events of the page's next records for as long as the cache has them. */
G_GNUC_NO_INLINE static struct event *copy_repeats(struct record_cache *records, struct page *page,
						   uint16_t cpu, struct event *event,
						   const struct event *last)
{
	const uint8_t *next = page->next, *end = page->end;
	uint64_t time_ns = page->time;

	for (; end - next >= 4 && event <= last; event++) {
		struct page_entry entry = entry_at(next, false);
		size_t size = (size_t)entry.type * 4;

		/* The types of long entries give sizes that the cache does not take. */
		const struct event *known = size + 4 <= (size_t)(end - next)
						    ? record_cache_find(records, next + 4, size)
						    : NULL;

		if (!known)
			break;

		/* Another CPU has read this memory last. */
		__builtin_prefetch((char *)event + WRITE_PREFETCH_BYTES, 1);
		*event = *known;
		event->time_ns = time_ns += entry.delta;
		event->cpu = cpu;
		next += 4 + size;
	}
	page->next = next;
	page->time = time_ns;
	return event;
}

size_t decoder_decode_page(struct decoder *helper, struct slice bytes, uint16_t cpu,
			   struct event *events, size_t room, uint64_t *start_ns)
{
	const struct page_layout *layout = &helper->setup.layout;
	struct cursor header = { bytes, layout->big_endian };
	struct event *event = events;
	struct page page;

	*start_ns = take_number(&header, 8);
	helper->balance -= (int64_t)bytes.size;
	helper->cache.refused = false;
	page_open(&page, layout, bytes.at, bytes.size);
	if (page.damaged || page.lost || page.time > LATEST_NS || room < MAX_RECORD_EVENTS)
		return 0;
	for (const struct event *last = events + room - MAX_RECORD_EVENTS;;) {
		const uint8_t *from = page.next;

		if (!page.big_endian)
			event = copy_repeats(helper->records, &page, cpu, event, last);
		helper->balance += 2 * (page.next - from);

		uint64_t latest_ns = page.time;

		if (!page_next(&page))
			return page.damaged || latest_ns > LATEST_NS ? 0 : event - events;
		if (page.time < latest_ns || page.time > LATEST_NS || event > last)
			return 0;
		event->time_ns = page.time;
		event->cpu = cpu;

		size_t added = decode(helper, event, page.data, page.size);

		if (!added || helper->cache.refused)
			return 0;
		if (added == 1)
			record_cache_keep(helper->records, page.data, page.size, event);
		event += added;
	}
}

bool decoder_take_repeated(struct decoder *helper)
{
	bool repeated = helper->balance > 0;

	helper->balance = 0;
	return repeated;
}

void decoder_adopt(struct decoder *decoder, struct event *events, size_t count)
{
	for (size_t i = 0; decoder->has_calls && i < count; i++)
		if (is_call(events[i].kind))
			converter_pair_call(decoder->converter, &events[i]);
}

void decoder_warn(const struct decoder *decoder, GArray *warnings)
{
	const struct field_layout *fields = fields_of(decoder, decoder->first_undecoded);
	g_autofree char *which = fields ? g_strdup(fields->name)
					: g_strdup_printf("event %u", decoder->first_undecoded);

	warnings_add(warnings, "unknown_format", decoder->undecoded,
		     "%" PRIu64 " record%s could not be decoded, because the file has no usable "
		     "format for them (the first: %s); if they matter, record again",
		     decoder->undecoded, plural(decoder->undecoded), which);
}
