/* The report for a terminal: the answer, then the evidence, then what to run next. */
#include "base/warnings.h"
#include "view/label.h"
#include "view/report.h"
#include "view/table.h"
#include "view/text.h"
#include "view/verdict.h"

#define OTHER_GROUPS_SHOWN 8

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

static void print_verdict(FILE *out, const struct model *model, const struct diagnosis *diagnosis)
{
	g_autofree char *verdict = verdict_text(model, diagnosis);
	bool colour = text_colour(out);

	fputs(colour ? "\033[1m" : "", out);
	text_sentences(out, verdict);
	fputs(colour ? "\033[0m" : "", out);
}

static void print_remarks(FILE *out, const struct model *model, const struct diagnosis *diagnosis)
{
	g_auto(GStrv) remarks = remarks_text(model, diagnosis);
	g_autofree char *advice = advice_text(model, diagnosis);

	if (advice || *remarks)
		fputc('\n', out);
	for (size_t i = 0; remarks[i]; i++)
		text_sentences(out, remarks[i]);
	if (advice) {
		g_autofree char *line = g_strconcat("Advice: ", advice, NULL);

		text_sentences(out, line);
	}
}

static void print_other_groups(FILE *out, const struct report *report)
{
	static const struct column columns[] = {
		{ "Also in the trace", LEFT }, { "intervals", RIGHT }, { "p50 ms", RIGHT },
		{ "max ms", RIGHT },	       { "slow", RIGHT },      { "select with", LEFT }
	};
	g_autoptr(table) table = table_new(columns, G_N_ELEMENTS(columns));
	size_t count = report->selection->groups->len;
	size_t end = report->full ? count : MIN(count, 1 + OTHER_GROUPS_SHOWN);

	if (count < 2 || report->selection->focus != ANY_INTERVAL)
		return;
	for (size_t i = 1; i < end; i++) {
		const struct group *group = selection_group(report->selection, i);
		bool known = group->incomplete < group->intervals->len;
		g_autofree char *name = label_group(group);

		table_row(table);
		table_cell(table, "%s", name);
		table_cell(table, "%s", text_count(group->intervals->len).s);
		table_cell(table, "%s", known ? text_ms(group->wall.p50_ns).s : "unknown");
		table_cell(table, "%s", known ? text_ms(group->wall.max_ns).s : "unknown");
		table_cell(table, "%s", text_count(group->slow).s);
		table_cell(table, "%s", group->kind == GROUP_SPAN ? "--span" : "--from, --to");
	}
	fputc('\n', out);
	table_print(table, out, 2);
	if (end < count)
		fprintf(out, "  and %s more; --full lists them\n", text_count(count - end).s);
}

static void print_next(FILE *out, const struct report *report, const struct diagnosis *diagnosis)
{
	const struct group *group = diagnosis->group;

	if (!diagnosis->interval)
		fprintf(out, "\nNext: cpftrace report%s --interval %u\n", report->arguments,
			group_worst(group));
	else if (diagnosis->thread == NO_TASK && !group_has_checkpoints(group))
		fprintf(out, "\nNext: cpftrace report%s --tid N, for one thread's budget\n",
			report->arguments);
	else
		fprintf(out, "\nNext: cpftrace timeline%s --interval %td\n", report->arguments,
			diagnosis->interval - group_interval(group, 0));
}

void report_text(FILE *out, const struct report *report)
{
	const struct selection *selection = report->selection;
	const struct group *group = selection_group(selection, 0);

	if (!group) {
		fprintf(out, "No interval lies in the selected %s.\n",
			text_duration(range_ns(selection->window)).s);
		report_cpus(out, report, "Everything that ran", selection->task);
		fprintf(out, "\nNext: cpftrace timeline%s\n", report->arguments);
		return;
	}

	g_autoptr(diagnosis) diagnosis = diagnosis_new(report->model, group, selection->focus);
	const struct interval *interval = diagnosis->interval;

	print_verdict(out, report->model, diagnosis);
	if (!interval) {
		report_distribution(out, report, diagnosis);
		report_slowest(out, report, group);
		fprintf(out, "\nAll %s intervals together", text_count(group->intervals->len).s);
	}
	if (!interval || (interval->task != NO_TASK && diagnosis->lead)) {
		fputc('\n', out);
		report_tree(out, report, diagnosis);
	}
	if (diagnosis->lead)
		report_cpus(out, report,
			    group_has_checkpoints(group) ? "Everything that ran in between"
							 : "Everything that ran",
			    diagnosis->thread);
	print_other_groups(out, report);
	print_remarks(out, report->model, diagnosis);
	print_next(out, report, diagnosis);
}
