#include "format/ftrace/field_layout.h"

#include "format/ftrace/event_format.h"
#include "format/ftrace/label_records.h"
#include "format/ftrace/name_cache.h"
#include "trace/converter.h"

struct field_layout *field_layout_new(char *name, struct slice text)
{
	struct field_layout *fields = g_new0(struct field_layout, 1);

	fields->name = name;
	fields->text = g_strndup(text.at, text.size);
	return fields;
}

void field_layout_free(void *pointer)
{
	struct field_layout *fields = pointer;

	if (!fields)
		return;
	g_free(fields->name);
	g_free(fields->text);
	g_free(fields->labels);
	g_free(fields);
}

/* Recent kernels add the text behind a syscall's argument NAME as the field __NAME_val. */
static bool is_path_field(const struct format_field *field)
{
	static const char *const paths[] = { "__filename_val", "__pathname_val", "__path_val",
					     "__oldname_val", NULL };

	return g_strv_contains(paths, field->name);
}

static const struct format_field *find_field(const struct event_format *format, const char *name)
{
	if (name[0] != '@')
		return event_format_field(format, name);

	const struct format_field *fields = (const struct format_field *)format->fields->data;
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

static enum step_kind text_step(const struct format_field *field)
{
	if (field->shape == FIELD_ARRAY)
		return field->size == COMM_BYTES ? STEP_COMM : STEP_ARRAY;
	if (field->size != 4)
		return STEP_ABSENT;
	return field->shape == FIELD_DATA_LOC ? STEP_DATA_LOC : STEP_REL_LOC;
}

static enum step_kind number_step(const struct format_field *field, unsigned int size,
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

static struct field_step step_for(const struct format_field *field, enum value_kind kind,
				  unsigned int long_bytes)
{
	if (!field)
		return (struct field_step){ .kind = STEP_ABSENT };
	if (kind == VALUE_STACK)
		return (struct field_step){ field->offset, 0, STEP_STACK };
	if ((kind == VALUE_COMM || kind == VALUE_STRING) && field->shape != FIELD_SCALAR)
		return (struct field_step){ field->offset, field->size, text_step(field) };

	/* For an array of longs, such as sys_enter's args, only the first element is read. */
	unsigned int size = field->shape == FIELD_ARRAY ? long_bytes : field->size;

	return (struct field_step){ field->offset, size, number_step(field, size, kind) };
}

/* False if the format lacks a required field. */
static bool list_steps(struct step_list *list, const struct event_type *type,
		       const struct event_format *format, unsigned int long_bytes)
{
	static const struct value_type line[MAX_VALUES] = { FIELD_STRING("buf") };
	const struct value_type *values = is_marker_line(type) ? line : type->values;

	for (size_t i = 0; i < MAX_VALUES && values[i].field; i++) {
		struct field_step step =
			step_for(find_field(format, values[i].field), values[i].kind, long_bytes);

		if (step.kind == STEP_ABSENT && !values[i].optional)
			return false;
		list->kinds[list->count] = step.kind;
		list->steps[list->count++] = step;
		list->least_size = MAX(list->least_size, (uint32_t)step.offset + step.size);
	}
	return true;
}

static void list_extras(struct field_layout *fields, const struct event_format *format,
			const struct decoder_setup *setup)
{
	struct extra_matches matches = extra_types_match(&setup->extras, fields->name);

	for (size_t i = 0; i < matches.count; i++) {
		struct step_list list = { 0 };

		if (!list_steps(&list, setup->extras.rows[matches.rows[i]], format,
				setup->layout.long_bytes))
			continue;
		fields->extras[fields->extra_rows.count] = list;
		fields->extra_rows.rows[fields->extra_rows.count++] = matches.rows[i];
	}
}

static bool has_steps(const struct field_layout *fields, const uint8_t *kinds, size_t count)
{
	return !fields->extra_rows.count && fields->core.count == count &&
	       !memcmp(fields->core.kinds, kinds, count);
}

static enum record_shape shape_of(const struct field_layout *fields)
{
	const struct event_type *type = fields->typed.type;

	if (is_marker_line(type))
		return SHAPE_LINE;
	if (type->kind == EVENT_SWITCH && has_steps(fields, switch_steps, sizeof(switch_steps)))
		return SHAPE_SWITCH;
	if ((type->kind == EVENT_WAKING || type->kind == EVENT_WAKEUP) &&
	    has_steps(fields, wake_steps, sizeof(wake_steps)))
		return SHAPE_WAKE;
	return SHAPE_OTHER;
}

/* Whether the records may be decoded only in order, by one decoder. */
static bool needs_order(const struct field_layout *fields)
{
	return fields->labels || (fields->typed.type && converter_needs_time(&fields->typed));
}

void field_layout_prepare(struct field_layout *fields, const struct decoder_setup *setup)
{
	g_autoptr(event_format) format = event_format_parse(slice_of(fields->text));
	const struct format_field *pid = event_format_field(format, "common_pid");
	const struct format_field *flags = event_format_field(format, "common_flags");

	fields->shape = SHAPE_UNUSABLE;
	if (!pid || !flags)
		return;
	fields->pid_offset = pid->offset;
	fields->flags_offset = flags->offset;
	fields->core.least_size = MAX(pid->offset + 4, flags->offset + 1);
	list_extras(fields, format, setup);
	if (setup->with_labels)
		fields->labels = label_fields_new(fields->name, format);
	fields->typed = event_type_find(fields->name, setup->names, setup->notes);
	if (!fields->typed.type)
		fields->shape = SHAPE_BARE;
	else if (list_steps(&fields->core, fields->typed.type, format, setup->layout.long_bytes))
		fields->shape = shape_of(fields);
	if (fields->typed.type && fields->typed.type->kind == EVENT_SWITCH)
		fields->states = prev_state_bits_parse(format->print);
	__atomic_store_n(&fields->shared, fields->shape != SHAPE_UNUSABLE && !needs_order(fields),
			 __ATOMIC_RELEASE);
}
