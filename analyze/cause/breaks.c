#include "cause/breaks.h"

#include "base/warnings.h"
#include "cause/largest_causes.h"

/* Unknown time counts from 1/100 of the intervals' time, or of the slow ones' extra time. */
#define LEAST_SHARE 100

static bool is_much_unknown(const struct explanation *explanation, const struct contrast *contrast)
{
	uint64_t whole_ns = explanation->total_ns;

	if (contrast && contrast->extra_ns > 0)
		whole_ns = MIN(whole_ns, (uint64_t)contrast->extra_ns);
	return explanation_family_ns(explanation, CAUSE_UNKNOWN, NO_TASK) > whole_ns / LEAST_SHARE;
}

static GArray *all_gaps(const struct model *model)
{
	GArray *gaps = g_array_new(FALSE, FALSE, sizeof(struct range));

	for (uint32_t cpu = 0; cpu < model->cpu_count; cpu++)
		if (model->cpus[cpu].present)
			g_array_append_vals(gaps, model->cpus[cpu].gaps->data,
					    model->cpus[cpu].gaps->len);
	ranges_unite(gaps);
	return gaps;
}

/* An interval without a thread is unknown throughout, and its answer is who ran on any CPU. */
static bool is_affected(struct largest_causes *largest, const GArray *gaps,
			const struct interval *interval)
{
	size_t next = ranges_find(gaps, interval->range.start_ns);

	if (next == gaps->len ||
	    g_array_index(gaps, struct range, next).start_ns >= interval->range.end_ns)
		return false;

	g_autoptr(explanation) explanation = largest_causes_of(largest, interval, 0);

	return is_much_unknown(explanation, NULL);
}

static bool affects_any(const struct model *model, const struct selection *selection,
			const struct diagnosis *lead)
{
	if (lead && is_much_unknown(lead->explanation, lead->contrast))
		return true;
	if (lead && selection->focus != ANY_INTERVAL)
		return false;

	g_autoptr(GArray) gaps = all_gaps(model);
	g_autoptr(stretches) stretches = stretches_new(model);
	g_autoptr(largest_causes) largest = largest_causes_new(stretches);

	for (size_t i = 0; i < selection->groups->len; i++) {
		const struct group *group = selection_group(selection, i);

		if (lead && group == lead->group)
			continue;
		for (size_t k = 0; k < group->intervals->len; k++)
			if (is_affected(largest, gaps, group_interval(group, k)))
				return true;
	}
	return !selection->groups->len;
}

void breaks_drop_unrelated(const struct model *model, const struct selection *selection,
			   const struct diagnosis *lead, GArray *warnings)
{
	for (size_t i = 0; i < warnings->len; i++) {
		if (!g_str_equal(g_array_index(warnings, struct warning, i).code, "chain_breaks"))
			continue;
		if (!affects_any(model, selection, lead))
			g_array_remove_index(warnings, i);
		return;
	}
}
