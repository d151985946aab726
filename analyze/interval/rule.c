#include "interval/rule.h"

#define NAMES_LISTED 30

/* "'a', 'b'": the names of the marks in a role, or NULL if there are none. */
static char *list_names(const struct model *model, enum mark_role role)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GString) list = g_string_new(NULL);

	for (size_t i = 0; i < model->marks->len; i++) {
		const struct mark *mark = model_mark(model, i);

		if (mark->role == role && g_hash_table_add(seen, GUINT_TO_POINTER(mark->name)) &&
		    g_hash_table_size(seen) <= NAMES_LISTED)
			g_string_append_printf(list, "%s'%s'", list->len ? ", " : "",
					       model_text(model, mark->name));
	}
	if (g_hash_table_size(seen) > NAMES_LISTED)
		g_string_append_printf(list, " and %u more",
				       g_hash_table_size(seen) - NAMES_LISTED);
	return list->len ? g_strdup(list->str) : NULL;
}

/* The id of a name that some mark has in this role; NO_NAME otherwise. */
static name_id mark_name(const struct model *model, const char *text, enum mark_role role)
{
	name_id name = text ? names_find(model->facts->names, text) : NO_NAME;

	for (size_t i = 0; name && i < model->marks->len; i++)
		if (model_mark(model, i)->name == name && model_mark(model, i)->role == role)
			return name;
	return NO_NAME;
}

static bool resolve(const struct model *model, const char *text, enum mark_role role, name_id *name,
		    GError **error)
{
	*name = mark_name(model, text, role);
	if (!text || *name)
		return true;

	g_autofree char *points = list_names(model, MARK_POINT);
	g_autofree char *spans = list_names(model, MARK_BEGIN);
	g_autofree char *known = g_strconcat(points ? "its checkpoints (--from, --to) are " : "",
					     points ? points : "", points && spans ? "; " : "",
					     spans ? "its spans (--span) are " : "", spans, NULL);

	return fail(error, "the trace has no %s named '%s'; %s",
		    role == MARK_POINT ? "checkpoint" : "span", text,
		    *known ? known : "it has no checkpoints or spans at all");
}

static bool some_thread_has_both(const struct model *model, const struct pairing_rule *rule)
{
	g_autofree uint8_t *has = g_new0(uint8_t, model->task_count);

	for (size_t i = 0; i < model->marks->len; i++) {
		const struct mark *mark = model_mark(model, i);

		if (mark->role != MARK_POINT)
			continue;
		has[mark->task] |= (mark->name == rule->from) | (mark->name == rule->to) << 1;
		if (has[mark->task] == 3)
			return true;
	}
	return false;
}

bool rule_make(const struct model *model, const struct selector *selector,
	       struct pairing_rule *rule, GError **error)
{
	const struct notes *notes = model->facts->notes;

	*rule = (struct pairing_rule){ 0 };
	if (selector->from || selector->to || selector->span) {
		if (!resolve(model, selector->from, MARK_POINT, &rule->from, error) ||
		    !resolve(model, selector->to, MARK_POINT, &rule->to, error) ||
		    !resolve(model, selector->span, MARK_BEGIN, &rule->span, error))
			return false;
	} else if (mark_name(model, notes->from, MARK_POINT) &&
		   mark_name(model, notes->to, MARK_POINT)) {
		rule->from = mark_name(model, notes->from, MARK_POINT);
		rule->to = mark_name(model, notes->to, MARK_POINT);
	} else {
		rule->span = mark_name(model, notes->span, MARK_BEGIN);
	}
	rule->across_threads = rule->from && rule->to && !some_thread_has_both(model, rule);
	return true;
}
