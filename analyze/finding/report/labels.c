#include "finding/report/labels.h"

#include "base/text.h"
#include "finding/label.h"
#include "finding/label_fields.h"
#include "label/separation.h"
#include "sched/request_marks.h"

#define SEPARATIONS_SAID 2
#define VALUES_SHOWN 10
#define VALUE_CHARACTERS 56 /* a W3C traceparent has 55 */
#define CELL_CHARACTERS 72

#define ADD g_string_append_printf

static bool read_judged(const void *group, size_t number, struct judged_interval *judged)
{
	const struct interval *interval = group_interval(group, number);
	uint64_t ns = range_ns(interval->range);

	*judged =
		(struct judged_interval){ interval->labels, interval_is_slow(group, interval),
					  ns - MIN(ns, ((const struct group *)group)->typical_ns) };
	return interval->complete;
}

static void say_separation(GString *text, const struct group *group, const struct separation *it)
{
	g_autofree char *label = label_in_words(it->label.key, it->label.value);
	struct word others = text_count(group_complete(group) - group->slow);

	if (it->slow == group->slow)
		ADD(text, " All %s slow ones have %s", text_count(it->slow).s, label);
	else
		ADD(text, " %s of the %s slow ones, with %s of the extra time, have %s",
		    text_count(it->slow).s, text_count(group->slow).s,
		    text_percent(it->extra_ns, it->all_extra_ns, 0).s, label);
	if (it->typical)
		ADD(text, ", against %s of the %s others.", text_count(it->typical).s, others.s);
	else
		ADD(text, ", and none of the %s others does.", others.s);
}

static void say_filter(GString *text, const struct finding *finding)
{
	const struct group *group = finding->group;

	if (group->unfiltered_count > group_ended(group))
		ADD(text, " --where keeps %s of %s intervals; the median of all is %s.",
		    text_count(group_ended(group)).s, text_count(group->unfiltered_count).s,
		    text_duration(group->unfiltered_p50_ns).s);
}

/* With --by, a value can lead though none of its intervals is slow among its own. */
static void say_commonest(GString *text, const struct finding *finding)
{
	const struct group *lead = finding->group, *commonest = lead, *group;

	for (size_t i = 0; (group = selection_group(finding->analysis->selection, i)); i++)
		if (group_is_sibling(group, lead) &&
		    group_complete(group) > group_complete(commonest))
			commonest = group;
	if (commonest == lead || lead->wall.p50_ns <= commonest->threshold_ns)
		return;

	g_autofree char *label =
		commonest->value ? label_in_words(commonest->by, commonest->value) : NULL;
	const char *others = commonest->other_values ? "the other values" : "no such label";

	ADD(text, " The %s with %s took %s at the median.", text_count(group_complete(commonest)).s,
	    label ?: others, text_duration(commonest->wall.p50_ns).s);
}

void finding_say_labels(struct finding *finding)
{
	const struct group *group = finding->group;
	g_autofree char *verdict = finding->verdict;
	GString *text = g_string_new(verdict);

	if (finding->interval && finding->interval->labels) {
		g_autofree char *labels =
			labels_text(finding->interval->labels, 2 * VALUE_CHARACTERS);

		ADD(text, " It has the label%s %s.", finding->interval->labels[1].key ? "s" : "",
		    labels);
	}

	const struct model *model = finding->analysis->model;

	if (!finding->interval && group->slow && model->request_marks.count)
		finding->separations = separations_find(
			read_judged, group,
			request_marks_have(model, MARK_LABEL) ? group->intervals->len : 0);
	for (size_t i = 0;
	     finding->separations && i < MIN(finding->separations->len, SEPARATIONS_SAID); i++)
		say_separation(text, group,
			       &g_array_index(finding->separations, struct separation, i));
	if (group->by && finding->focus == ANY_INTERVAL)
		say_commonest(text, finding);
	say_filter(text, finding);
	finding->verdict = g_string_free(text, FALSE);
}

json_t *json_separations(const struct finding *finding)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < finding->separations->len; i++) {
		const struct separation *it =
			&g_array_index(finding->separations, struct separation, i);

		json_array_append_new(
			rows, json_pack("{so so sI sI sI}", "key", json_name(it->label.key),
					"value", json_name(it->label.value), "slow",
					(json_int_t)it->slow, "typical", (json_int_t)it->typical,
					"extra_ns", (json_int_t)it->extra_ns));
	}
	return rows;
}

static const struct sheet values_sheet = {
	.columns =
		(const struct sheet_column[]){
			{ "value", "Value", CELL_TEXT },
			{ "count", "count", CELL_COUNT },
			{ "total_ns", "total ms", CELL_TIME },
			{ "p50_ns", "p50 ms", CELL_TIME, .if_null = "unknown" },
			{ "max_ns", "max ms", CELL_TIME, .if_null = "unknown" },
			{ "slow", "slow", CELL_COUNT },
			{ NULL },
		},
};

static void fill_value(json_t *row, const struct group *group, bool full)
{
	if (group->other_values)
		row_take_text(
			row, "value",
			g_strdup_printf("(%s other values)", text_count(group->other_values).s));
	else if (!group->value || !*group->value)
		row_set_text(row, "value", group->value ? "(empty)" : "(no such label)");
	else
		row_take_text(row, "value",
			      full ? g_strdup(group->value)
				   : text_shorten(group->value, VALUE_CHARACTERS));
	row_set(row, "count", group->intervals->len);
	row_set(row, "total_ns", group->total_ns);
	row_set_if(row, "p50_ns", group_complete(group), group->wall.p50_ns);
	row_set_if(row, "max_ns", group_complete(group), group->wall.max_ns);
	row_set(row, "slow", group->slow);
}

struct section *values_section(const struct finding *finding, struct row_limits limits)
{
	const struct group *lead = finding->group, *group;

	if (!lead->by || finding->focus != ANY_INTERVAL)
		return NULL;

	struct section *section = section_new(&values_sheet);
	size_t hidden = 0;

	section->first_title = lead->by;
	for (size_t i = 0; (group = selection_group(finding->analysis->selection, i)); i++) {
		if (!group_is_sibling(group, lead))
			continue;
		if (limits.full || group == lead || json_array_size(section->rows) < VALUES_SHOWN)
			fill_value(section_add_row(section), group, limits.full);
		else
			hidden++;
	}
	if (hidden)
		section_add_note(section, "and %s more; --full lists them", text_count(hidden).s);
	return section;
}

char *labels_cell(const struct label *labels)
{
	g_autofree char *text = labels_text(labels, VALUE_CHARACTERS);

	return text_shorten(text, CELL_CHARACTERS);
}
