#include "interval/rule.h"

#include "base/index_map.h"
#include "interval/loops.h"
#include "sched/request_marks.h"
#include "trace/marker.h"
#include "trace/remedy.h"

#define NAMES_LISTED 30

/* The names of the marks in one role, in time order. */
struct name_walk {
	const struct model *model;
	enum mark_role role;
	struct mark_walk lines;
	size_t next; /* in the model's `marks` */
	name_id name;
};

/* The next mark, of any role, in the list that holds the walk's role; NULL after the last. */
static const struct mark *next_mark(struct name_walk *walk)
{
	if (is_request_or_label(walk->role))
		return mark_next(&walk->lines) ? &walk->lines.mark : NULL;
	return walk->next < walk->model->marks->len ? model_mark(walk->model, walk->next++) : NULL;
}

static bool next_name(struct name_walk *walk)
{
	for (const struct mark *mark; (mark = next_mark(walk));) {
		if (mark->role == walk->role) {
			walk->name = mark->name;
			return true;
		}
	}
	return false;
}

/* "'a', 'b'": the names of the marks in a role, or NULL if there are none. */
static char *list_names(const struct model *model, enum mark_role role)
{
	struct name_walk walk = { model, role, request_marks_walk(model) };
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GString) list = g_string_new(NULL);

	while (next_name(&walk))
		if (g_hash_table_add(seen, GUINT_TO_POINTER(walk.name)) &&
		    g_hash_table_size(seen) <= NAMES_LISTED)
			g_string_append_printf(list, "%s'%s'", list->len ? ", " : "",
					       model_text(model, walk.name));
	if (g_hash_table_size(seen) > NAMES_LISTED)
		g_string_append_printf(list, " and %u more",
				       g_hash_table_size(seen) - NAMES_LISTED);
	return list->len ? g_strdup(list->str) : NULL;
}

/* The id of a name that some mark has in this role, or NO_NAME. A request counts as a span. */
static name_id mark_name(const struct model *model, const char *text, enum mark_role role)
{
	struct name_walk walk = { model, role, request_marks_walk(model) };
	name_id name = text ? marker_find(model->facts->names, text) : NO_NAME;

	while (name && next_name(&walk))
		if (walk.name == name)
			return name;
	return role == MARK_BEGIN ? mark_name(model, text, MARK_REQUEST_BEGIN) : NO_NAME;
}

static void add_names(GString *known, const struct model *model, enum mark_role role,
		      const char *what)
{
	g_autofree char *names = list_names(model, role);

	if (names)
		g_string_append_printf(known, "%sits %s are %s", known->len ? "; " : "", what,
				       names);
}

static bool resolve(const struct model *model, const char *text, enum mark_role role, name_id *name,
		    GError **error)
{
	*name = mark_name(model, text, role);
	if (!text || *name)
		return true;

	g_autoptr(GString) known = g_string_new(NULL);

	add_names(known, model, MARK_POINT, "checkpoints (--from, --to)");
	add_names(known, model, MARK_BEGIN, "spans (--span)");
	add_names(known, model, MARK_REQUEST_BEGIN, "requests (--span)");
	if (!known->len)
		g_string_printf(known, "it has no checkpoints or spans at all; %s",
				remedy_for(model->facts, LACK_CHECKPOINTS));
	return fail(error, "the trace has no %s named '%s'; %s",
		    role == MARK_POINT ? "checkpoint" : "span", text, known->str);
}

/* A goroutine counts as a thread. */
static bool some_thread_has_both(const struct model *model, const struct pairing_rule *rule)
{
	g_autoptr(GArray) seen = g_array_new(FALSE, TRUE, sizeof(uint8_t));
	struct index_map indexes = { 0 };
	bool both = false;

	for (size_t i = 0; i < model->marks->len && !both; i++) {
		const struct mark *mark = model_mark(model, i);

		if (mark->role != MARK_POINT)
			continue;

		uint32_t index = index_map_get(&indexes, walker_key(model, mark));
		uint8_t *has =
			&g_array_index(g_array_set_size(seen, indexes.count), uint8_t, index);

		*has |= (mark->name == rule->from) | (mark->name == rule->to) << 1;
		both = *has == 3;
	}
	index_map_clear(&indexes);
	return both;
}

static bool lacks_ids(const struct model *model, name_id name)
{
	for (size_t i = 0; i < model->marks->len; i++)
		if (model_mark(model, i)->name == name && model_mark(model, i)->role == MARK_POINT)
			return !model_mark(model, i)->has_id;
	return false;
}

struct pairing_rule rule_of_noted_overlap(const struct model *model)
{
	const struct notes *notes = model->facts->notes;

	return (struct pairing_rule){ mark_name(model, notes->overlap_from, MARK_POINT),
				      mark_name(model, notes->overlap_to, MARK_POINT),
				      .overlaps = true };
}

static void add_rule(GArray *rules, const struct model *model, struct pairing_rule rule)
{
	if (rule.from && rule.to) {
		struct pairing_rule noted = rule_of_noted_overlap(model);

		rule.overlaps = rule.from == noted.from && rule.to == noted.to;
		rule.without_ids = lacks_ids(model, rule.from) || lacks_ids(model, rule.to);
		rule.across_threads = rule.without_ids && !some_thread_has_both(model, &rule) &&
				      mark_name(model, model_text(model, rule.to), MARK_POINT);
	}
	g_array_append_val(rules, rule);
}

/* The end that a recording was made for counts even if it never came: the one interval hangs. */
static name_id noted_end(const struct model *model, const char *text)
{
	return text ? names_intern(model->facts->names, text, strlen(text)) : NO_NAME;
}

/* Adds nothing if the trace lacks the start. */
static void add_noted(GArray *rules, const struct model *model, const struct selection_note *note)
{
	struct pairing_rule pair = { mark_name(model, note->from, MARK_POINT),
				     noted_end(model, note->to) };
	struct pairing_rule span = { .span = mark_name(model, note->span, MARK_BEGIN) };

	if (pair.from && pair.to)
		add_rule(rules, model, pair);
	else if (span.span)
		add_rule(rules, model, span);
}

/* The neighbour of a checkpoint with an id may be another request's, so take its recorded mate. */
static void complete_by_id(const struct model *model, struct pairing_rule *rule)
{
	const struct notes *notes = model->facts->notes;
	name_id from = mark_name(model, notes->from_id ? notes->from : NULL, MARK_POINT);
	name_id to = mark_name(model, notes->from_id ? notes->to : NULL, MARK_POINT);

	if (rule->from && rule->from == from && !rule->to)
		rule->to = to;
	if (rule->to && rule->to == to && !rule->from)
		rule->from = from;
}

GArray *rules_make(const struct model *model, const struct selector *selector, GError **error)
{
	const struct notes *notes = model->facts->notes;
	g_autoptr(GArray) rules = g_array_new(FALSE, FALSE, sizeof(struct pairing_rule));
	struct pairing_rule rule = { 0 };

	if (selector->from && selector->to && !g_strcmp0(selector->to, notes->to))
		rule.to = noted_end(model, notes->to);
	if (!resolve(model, selector->from, MARK_POINT, &rule.from, error) ||
	    (!rule.to && !resolve(model, selector->to, MARK_POINT, &rule.to, error)) ||
	    !resolve(model, selector->span, MARK_BEGIN, &rule.span, error))
		return NULL;
	if (!selector->from && !selector->to && !selector->span) {
		add_noted(rules, model,
			  &(struct selection_note){ notes->from, notes->to, notes->span });
		for (size_t i = 0; i < notes->more->len; i++)
			add_noted(rules, model,
				  &g_array_index(notes->more, struct selection_note, i));
	}
	complete_by_id(model, &rule);
	if (!rules->len)
		add_rule(rules, model, rule);
	return g_steal_pointer(&rules);
}
