#include "base/text.h"
#include "cause/diagnosis.h"
#include "cause/largest_causes.h"
#include "finding/label_fields.h"
#include "finding/report/cycles.h"
#include "finding/report/estimate_summary.h"
#include "finding/report/labels.h"
#include "finding/report/pairing.h"

struct finding *finding_new(const struct analysis *analysis, const struct group *group,
			    struct finding_options options)
{
	const struct finding_method *method = analysis->observation	 ? &estimated_method
					      : group && group->periodic ? &cycle_method
									 : &traced_method;
	struct finding *finding = g_rc_box_new0(struct finding);

	finding->analysis = analysis;
	finding->group = group;
	finding->focus = options.focus;
	finding->method = method;
	finding->stretches = options.stretches ? stretches_ref(options.stretches)
					       : stretches_new(analysis->model);
	finding->largest_causes = largest_causes_new(finding->stretches);
	if (group && (options.focus != ANY_INTERVAL || group->intervals->len == 1))
		finding->interval = group_interval(group, MAX(options.focus, 0));
	else if (group)
		finding->interval = group_hang(group);
	if (options.figures_only)
		return finding;
	if (group) {
		method->diagnose(finding, options);
		finding_say_labels(finding);
		finding_say_rest(finding);
		finding->outline = options.focus != ANY_INTERVAL || group->intervals->len == 1
					   ? method->outline_of_one
					   : method->outline_of_several;
	} else {
		finding->verdict =
			aperiodic_verdict(analysis)
				?: g_strdup_printf(
					   "No interval lies in the selected %s.",
					   text_duration(range_ns(analysis->selection->window)).s);
		finding->outline = method->outline_of_none;
	}
	finding_add_pairing(finding);
	return finding;
}

struct finding *finding_ref(struct finding *finding)
{
	return g_rc_box_acquire(finding);
}

static void finding_clear(void *pointer)
{
	struct finding *finding = pointer;

	g_free(finding->verdict);
	g_free(finding->advice);
	g_strfreev(finding->remarks);
	g_free(finding->failing_calls);
	json_decref(finding->failing_calls_json);
	largest_causes_free(finding->largest_causes);
	stretches_unref(finding->stretches);
	diagnosis_free(finding->diagnosis);
	if (finding->account)
		account_clear(finding->account);
	g_free(finding->account);
	cycle_finding_free(finding->cycles);
	estimate_summary_free(finding->estimate);
	g_clear_pointer(&finding->separations, g_array_unref);
}

void finding_unref(struct finding *finding)
{
	if (finding)
		g_rc_box_release_full(finding, finding_clear);
}

struct section *finding_section(const struct finding *finding, enum section_kind kind,
				struct row_limits limits)
{
	section_builder *build = finding->method->sections[kind];

	if (!build && finding->method->base)
		build = finding->method->base->sections[kind];
	return build ? build(finding, limits) : NULL;
}

json_t *finding_group(const struct finding *finding)
{
	const struct group *group = finding->group;
	json_t *fields =
		json_pack("{so so ss sI sI sI sI sb so}", "from", json_name(group->from), "to",
			  json_name(group->to), "kind", group_kind_name(group), "count",
			  (json_int_t)group_ended(group), "incomplete",
			  (json_int_t)(group->incomplete - group->open), "open",
			  (json_int_t)group->open, "unfinished", (json_int_t)group->unfinished->len,
			  "judged", !group->way_back, "wall_ns", wall_fields(group));

	row_set_group_label(fields, group);
	row_set_deadline(fields, finding);
	if (finding->separations)
		json_object_set_new(fields, "slow_labels", json_separations(finding));
	if (group_has_requests(group))
		json_object_set_new(fields, "request_ns",
				    json_legs(group_interval(group, 0), group_ended(group)));
	return fields;
}

json_t *finding_totals(struct finding *finding)
{
	return finding->method->totals(finding);
}

char *finding_next_command(const struct finding *finding, const char *arguments)
{
	return finding->method->next_command(finding, arguments);
}

bool finding_is_of_selection(const struct finding *finding)
{
	const struct selection *selection = finding->analysis->selection;

	return finding->group == selection_lead(selection) && finding->focus == selection->focus;
}
