/* What the forms of the report have in common. */
#include "view/report.h"

GArray *report_listed(const struct report *report, const struct group *group, size_t usual)
{
	size_t count = report->listed == LIST_DEFAULT ? usual : report->listed;
	int64_t focus = report->selection->focus;

	if (focus == ANY_INTERVAL && count != LIST_ALL)
		return group_slowest(group, count);

	GArray *numbers = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	for (uint32_t i = 0; i < group->intervals->len; i++)
		if (focus == ANY_INTERVAL || focus == i)
			g_array_append_val(numbers, i);
	return numbers;
}

struct diagnosis *report_diagnose(const struct report *report)
{
	const struct selection *selection = report->selection;

	if (!selection->groups->len)
		return NULL;

	struct diagnosis *diagnosis = (report->full ? diagnosis_new : diagnosis_new_brief)(
		report->model, selection_group(selection, 0), selection->focus);

	if (report->syscalls || report->profile)
		diagnosis_add_sleeps(diagnosis, report->model, report->syscalls);
	return diagnosis;
}
