#include "interval/sift.h"

#include "base/bounds.h"
#include "base/text.h"
#include "base/warnings.h"
#include "interval/group.h"
#include "label/census.h"
#include "label/where.h"
#include "sched/request_marks.h"

/* Goes through the intervals that ended, and then the open ones. Starts out zeroed. */
struct position {
	size_t group, next;
	const struct label *labels;
	uint64_t ns;
};

static bool next_interval(const struct selection *selection, struct position *at)
{
	const struct group *group;

	for (; (group = selection_group(selection, at->group)); at->group++, at->next = 0) {
		if (at->next < group->intervals->len) {
			const struct interval *interval = group_interval(group, at->next++);

			at->labels = interval->labels;
			at->ns = range_ns(interval->range);
			return true;
		}
	}
	if (at->next == selection->open->len)
		return false;

	const struct open_interval *open =
		&g_array_index(selection->open, struct open_interval, at->next++);

	at->labels = open->labels;
	at->ns = range_ns(open->range);
	return true;
}

static bool is_in_trace(const struct model *model, const char *key)
{
	name_id name = names_find(model->facts->names, key);

	for (struct mark_walk walk = request_marks_walk(model); name && mark_next(&walk);)
		if (walk.mark.role == MARK_LABEL && walk.mark.name == name)
			return true;
	return false;
}

static bool check_key(const struct selection *selection, const struct model *model, const char *key,
		      GError **error)
{
	for (struct position at = { 0 }; next_interval(selection, &at);)
		if (labels_value(at.labels, key))
			return true;

	g_autoptr(census) keys = census_new();

	for (struct position at = { 0 }; next_interval(selection, &at);)
		for (const struct label *label = at.labels; label && label->key; label++)
			census_add(keys, label->key, at.ns);

	g_autofree char *list = census_list(keys);
	const char *remedy =
		list ? "" : " Labels come from cpf_label(), or from --label while recording.";

	if (is_in_trace(model, key))
		remedy = " The trace has it elsewhere: a label goes to the thread's active request "
			 "or, with none, to its innermost span.";
	return fail(error, "no selected interval has the label '%s'; they have %s.%s", key,
		    list ?: "no labels", remedy);
}

static bool check_term(const struct selection *selection, const struct model *model,
		       const struct where_term *term, GError **error)
{
	if (!check_key(selection, model, term->key, error))
		return false;
	for (struct position at = { 0 }; next_interval(selection, &at);)
		if (where_term_holds(term, labels_value(at.labels, term->key)))
			return true;

	g_autoptr(census) values = census_new();

	for (struct position at = { 0 }; next_interval(selection, &at);)
		if (labels_value(at.labels, term->key))
			census_add(values, labels_value(at.labels, term->key), at.ns);

	g_autofree char *list = census_list(values);

	return fail(error, "no selected interval has %s=%s; its values are %s", term->key,
		    term->value, list);
}

static void filter_group(struct group *group, const GArray *terms)
{
	g_autoptr(GArray) walls = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	struct interval *all = (void *)group->intervals->data;
	size_t kept = 0;

	g_array_set_size(walls, group->intervals->len);
	for (size_t i = 0; i < group->intervals->len; i++) {
		g_array_index(walls, uint64_t, i) = range_ns(all[i].range);
		if (where_test(terms, all[i].labels) == WHERE_HOLDS)
			all[kept++] = all[i];
	}
	g_array_set_size(group->intervals, kept);
	values_sort(walls);
	group->unfiltered_count = walls->len;
	group->unfiltered_p50_ns = values_distribution(walls).p50_ns;
}

/* One that lacks a key might have got it before its end, so it still forbids a pass. */
static size_t filter_open(GArray *open, const GArray *terms)
{
	struct open_interval *all = (void *)open->data;
	size_t kept = 0, holding = 0;

	for (size_t i = 0; i < open->len; i++) {
		enum where_result result = where_test(terms, all[i].labels);

		all[i].uncertain |= result == WHERE_LACKS_KEY;
		holding += result == WHERE_HOLDS;
		if (result != WHERE_FAILS)
			all[kept++] = all[i];
	}
	g_array_set_size(open, kept);
	return holding;
}

static bool filter(struct selection *selection, const struct model *model, GError **error)
{
	g_autoptr(GArray) terms = where_new(selection->where);
	size_t count;
	g_autofree struct group **groups = NULL;

	for (size_t i = 0; i < terms->len; i++)
		if (!check_term(selection, model, &g_array_index(terms, struct where_term, i),
				error))
			return false;
	groups = (struct group **)g_ptr_array_steal(selection->groups, &count);
	for (size_t i = 0; i < count; i++) {
		filter_group(groups[i], terms);
		if (groups[i]->intervals->len)
			g_ptr_array_add(selection->groups, groups[i]);
		else
			group_free(groups[i]);
	}
	return filter_open(selection->open, terms) || selection->groups->len ||
	       fail(error, "each label of --where occurs, but no selected interval has them all");
}

static struct group *add_part(GPtrArray *groups, const struct group *whole, const char *key,
			      const char *value)
{
	struct group *part = group_like(whole);

	part->by = key;
	part->value = value;
	g_ptr_array_add(groups, part);
	return part;
}

/* Adds the group's parts to `groups`, those with most time first. False if it lacks the key. */
static bool split_group(const struct group *whole, const char *key, GPtrArray *groups,
			GArray *warnings)
{
	g_autoptr(census) census = census_new();

	for (size_t i = 0; i < whole->intervals->len; i++) {
		const struct interval *interval = group_interval(whole, i);

		if (labels_value(interval->labels, key))
			census_add(census, labels_value(interval->labels, key),
				   range_ns(interval->range));
	}

	const GArray *values = census_ranked(census);
	g_autoptr(GHashTable) parts = g_hash_table_new(g_str_hash, g_str_equal);
	struct group *rest = NULL, *without = NULL;

	for (size_t i = 0; i < MIN(values->len, LIMIT_VALUE_GROUPS); i++) {
		const char *value = g_array_index(values, struct census_row, i).text;

		g_hash_table_insert(parts, (void *)value, add_part(groups, whole, key, value));
	}
	if (values->len > LIMIT_VALUE_GROUPS) {
		rest = add_part(groups, whole, key, NULL);
		rest->other_values = values->len - LIMIT_VALUE_GROUPS;
		warnings_add(warnings, "many_values", rest->other_values,
			     "%s has %s values; the %s with most time get a group each, and the "
			     "rest share one. --where selects any value",
			     key, text_count(values->len).s, text_count(LIMIT_VALUE_GROUPS).s);
	}
	for (size_t i = 0; values->len && i < whole->intervals->len; i++) {
		const struct interval *interval = group_interval(whole, i);
		const char *value = labels_value(interval->labels, key);
		struct group *part = value ? g_hash_table_lookup(parts, value) ?: rest : without;

		if (!part)
			part = without = add_part(groups, whole, key, NULL);
		g_array_append_vals(part->intervals, interval, 1);
	}
	return values->len;
}

static void split(struct selection *selection, GArray *warnings)
{
	size_t count;
	g_autofree struct group **groups =
		(struct group **)g_ptr_array_steal(selection->groups, &count);

	for (size_t i = 0; i < count; i++) {
		if (split_group(groups[i], selection->by, selection->groups, warnings))
			group_free(groups[i]);
		else
			g_ptr_array_add(selection->groups, groups[i]);
	}
}

bool sift_by_labels(struct selection *selection, const struct model *model, GArray *warnings,
		    GError **error)
{
	uint64_t dropped = names_dropped_values(model->facts->names);

	warnings_add(warnings, "dropped_labels", dropped,
		     "the labels' values pass the limit of %d MiB, so %s labels are left out; cut "
		     "the trace with 'cpftrace export --time'",
		     LIMIT_ALL_LABEL_BYTES >> 20, text_count(dropped).s);
	if (dropped && (selection->by || selection->where))
		return fail(
			error,
			"the labels' values pass the limit of %d MiB, so --by and --where would "
			"miss intervals; cut the trace with 'cpftrace export --time'",
			LIMIT_ALL_LABEL_BYTES >> 20);
	if (selection->where && !filter(selection, model, error))
		return false;
	if (!selection->by)
		return true;
	if (!check_key(selection, model, selection->by, error))
		return false;
	split(selection, warnings);
	return true;
}
