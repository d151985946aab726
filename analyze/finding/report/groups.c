/* The sections about wall times: a group's histogram, and the selection's other groups. */
#include "base/text.h"
#include "finding/label.h"
#include "finding/report/method.h"
#include "interval/partial.h"

#define HISTOGRAM_WIDTH 40
#define OTHER_GROUPS_SHOWN 8

const struct sheet histogram_sheet = {
	.columns =
		(const struct sheet_column[]){
			{ "min_ns", "", CELL_SPAN },
			{ "max_ns", "", CELL_SPAN, .left = true, .before = "to " },
			{ "count", "", CELL_COUNT },
			{ "bar", "", CELL_TEXT },
			{ NULL },
		},
};

static const struct sheet other_groups_sheet = {
	.columns =
		(const struct sheet_column[]){
			{ "label", "Also in the trace", CELL_TEXT },
			{ "count", "intervals", CELL_COUNT },
			{ "p50_ns", "p50 ms", CELL_TIME, .if_null = "unknown" },
			{ "max_ns", "max ms", CELL_TIME, .if_null = "unknown" },
			{ "slow", "slow", CELL_COUNT },
			{ "options", "select with", CELL_TEXT },
			{ NULL },
		},
};

char *percentiles_text(const struct group *group)
{
	const struct distribution *wall = &group->wall;

	return g_strdup_printf("p50 %s   p90 %s   p99 %s   max %s ms", text_ms(wall->p50_ns).s,
			       text_ms(wall->p90_ns).s, text_ms(wall->p99_ns).s,
			       text_ms(wall->max_ns).s);
}

static void add_bins(struct section *section, const struct group *group)
{
	const struct value_bin *bins = group->bins;
	uint64_t most = 1;

	for (size_t i = 0; i < VALUE_BINS; i++)
		most = MAX(most, bins[i].count);
	for (size_t i = 0; i < VALUE_BINS; i++) {
		if (!bins[i].count)
			continue;

		json_t *row = section_add_row(section);

		row_set(row, "min_ns", bins[i].min_ns);
		row_set(row, "max_ns", bins[i].max_ns);
		row_set(row, "count", bins[i].count);
		row_take_text(row, "bar",
			      g_strnfill((bins[i].count * HISTOGRAM_WIDTH + most - 1) / most, '#'));
	}
}

static const char *losses_text(const struct model *model)
{
	if (model->has_losses)
		return "events were lost";
	return partial_reason(model->facts->warnings) ? "a partial trace" : "no events lost";
}

struct section *histogram_section(const struct finding *finding,
				  struct row_limits limits G_GNUC_UNUSED)
{
	const struct group *group = finding->group;
	size_t complete = group->intervals->len - group->incomplete;

	if (!complete)
		return NULL;

	struct section *section = section_new(&histogram_sheet);
	g_autofree char *name = label_group(group);
	g_autofree char *percentiles = percentiles_text(group);

	section->heading = g_strdup_printf("%s   %s   %s", name, percentiles,
					   losses_text(finding->analysis->model));

	/* With fewer intervals, the table of the slowest lists them all. */
	if (complete > SLOWEST_SHOWN)
		add_bins(section, group);
	return section;
}

static void fill_group(json_t *row, const struct group *group)
{
	bool known = group->incomplete < group->intervals->len;
	g_autofree char *name = label_group(group);
	const char *remark = !group_has_checkpoints(group) ? ""
			     : group->way_back		   ? " (the way back)"
			     : group->open		   ? " (still open)"
							   : "";

	row_take_text(row, "label", g_strconcat(name, remark, NULL));
	row_set(row, "count", group->intervals->len);
	row_set_if(row, "p50_ns", known, group->wall.p50_ns);
	row_set_if(row, "max_ns", known, group->wall.max_ns);
	row_set(row, "slow", group->slow);
	row_set_text(row, "options",
		     group_has_one_name(group)	    ? "--span"
		     : group_has_checkpoints(group) ? "--from, --to"
						    : "");
}

/* The other values of the finding's label have a section of their own. */
static bool is_other(const struct group *group, const struct finding *finding)
{
	return group != finding->group && !group_is_sibling(group, finding->group);
}

struct section *other_groups_section(const struct finding *finding, struct row_limits limits)
{
	const struct selection *selection = finding->analysis->selection;
	size_t others = 0;

	for (size_t i = 0; i < selection->groups->len; i++)
		others += is_other(selection_group(selection, i), finding);
	if (!others || finding->focus != ANY_INTERVAL)
		return NULL;

	struct section *section = section_new(&other_groups_sheet);
	size_t shown = limits.full ? others : MIN(others, OTHER_GROUPS_SHOWN);

	for (size_t i = 0; json_array_size(section->rows) < shown; i++)
		if (is_other(selection_group(selection, i), finding))
			fill_group(section_add_row(section), selection_group(selection, i));
	if (shown < others)
		section_add_note(section, "and %s more; --full lists them",
				 text_count(others - shown).s);
	return section;
}
