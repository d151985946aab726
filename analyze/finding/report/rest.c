/* The sentences that end a verdict: what else was judged, and what could not be. */
#include "base/parallel.h"
#include "base/text.h"
#include "cause/diagnosis.h"
#include "finding/counts.h"
#include "finding/label.h"
#include "finding/report/cycles.h"
#include "interval/budget.h"
#include "interval/partial.h"

/* With no checkpoints, another thread is named if it waited for a CPU this part of the time. */
#define NOTABLE_WAIT_PERCENT 5

static void say_rest_of_group(GString *text, const struct finding *finding)
{
	const struct group *group = finding->group;
	const struct interval *open = group_longest_open(group);

	if (!open)
		return;
	if (open != finding->interval) {
		g_string_append_c(text, ' ');
		say_still_open(text, finding->analysis->model, group, open);
	} else if (group->slow) {
		g_string_append_printf(text, " Of those that ended, %s %s slow too (over %s).",
				       text_count(group->slow).s, group->slow == 1 ? "was" : "were",
				       text_duration(group->threshold_ns).s);
	}
	if (group->open > 1)
		g_string_append_printf(text, " %s more %s still open.",
				       text_count(group->open - 1).s,
				       group->open == 2 ? "was" : "were");
}

/* Names the one with the longest interval, of those that have a slow one or outlast the lead. */
static void say_other_group(GString *text, const struct finding *finding)
{
	const struct group *lead = finding->group, *group, *other = NULL;
	uint64_t lead_ns = range_ns(group_interval(lead, group_worst(lead))->range);
	const struct interval *longest = NULL;

	for (size_t i = 0; (group = selection_group(finding->analysis->selection, i)); i++) {
		const struct interval *worst = group_interval(group, group_worst(group));

		if (group == lead || group->way_back || !(worst->complete || worst->open) ||
		    !(interval_is_slow(group, worst) || range_ns(worst->range) > lead_ns))
			continue;
		if (!longest || range_ns(worst->range) > range_ns(longest->range)) {
			longest = worst;
			other = group;
		}
	}
	if (!other)
		return;

	g_autofree char *name = label_group(other);

	g_string_append(text, " Besides, ");
	if (longest->open)
		say_still_open(text, finding->analysis->model, other, longest);
	else if (other->slow)
		g_string_append_printf(text, "%s had %s slow %s%s, of up to %s.", name,
				       text_count(other->slow).s,
				       group_has_requests(other) ? "request" : "interval",
				       plural(other->slow), text_duration(other->wall.max_ns).s);
	else
		g_string_append_printf(text, "%s took %s%s.", name,
				       other->intervals->len > 1 ? "up to " : "",
				       text_duration(other->wall.max_ns).s);
}

/* One task's time waiting for a CPU, summed in parts. */
struct wait_sum {
	const struct model *model;
	task_id task;
	struct range range;
	size_t parts;
	uint64_t ns[PARALLEL_MOST_PARTS];
};

static void sum_wait_part(void *context, size_t part)
{
	struct wait_sum *sum = context;

	sum->ns[part] = budget_of(sum->model, sum->task, range_part(sum->range, part, sum->parts))
				.ns[STATE_RUNNABLE];
}

static uint64_t sum_runnable_ns(const struct model *model, task_id task, struct range range)
{
	uint64_t steps = model->tasks[task]->states.count, ns = 0;
	struct wait_sum sum = { model, task, range, parallel_parts(steps) };

	parallel_for(sum.parts, steps, sum_wait_part, &sum);
	for (size_t part = 0; part < sum.parts; part++)
		ns += sum.ns[part];
	return ns;
}

/* The diagnosis has the figure for the interval's own thread, which saves a walk. */
static uint64_t runnable_ns(const struct finding *finding, task_id task)
{
	if (task != interval_thread(finding->interval))
		return sum_runnable_ns(finding->analysis->model, task, finding->interval->range);

	const struct node *waits =
		node_state(finding->diagnosis->explanation->tree, STATE_RUNNABLE);

	return waits ? waits->ns : 0;
}

static void say_other_thread(GString *text, const struct finding *finding)
{
	const struct model *model = finding->analysis->model;
	struct range range = finding->interval->range;
	uint64_t most_ns = range_ns(range) / 100 * NOTABLE_WAIT_PERCENT;
	task_id worst = NO_TASK;

	for (task_id id = IDLE_TASK + 1; id < model->task_count; id++) {
		uint64_t ns = model->tasks[id]->traced ? runnable_ns(finding, id) : 0;

		if (ns > most_ns) {
			most_ns = ns;
			worst = id;
		}
	}
	if (worst == NO_TASK || worst == interval_thread(finding->interval))
		return;

	g_autofree char *label = label_thread(model, worst, range.end_ns);

	g_string_append_printf(text,
			       " Of the command's threads, %s waited longest for a CPU, %s; --tid "
			       "%d explains it.",
			       label, text_duration(most_ns).s, model->tasks[worst]->tid);
}

static void say_what_is_missing(GString *text, const struct finding *finding)
{
	const struct selection *selection = finding->analysis->selection;
	const struct model *model = finding->analysis->model;
	const char *reason = partial_reason(model->facts->warnings);
	const struct open_interval *open = selection_uncertain_open(selection, finding->group);
	const struct detour *detour = selection_slow_detour(selection);

	if (reason)
		g_string_append_printf(text, " This is only a part of what happened: %s.", reason);
	else if (!finding->group->incomplete &&
		 task_touched_by_loss(model, NO_TASK, selection->window))
		g_string_append(text,
				" Events were lost, and a slow interval may have gone with them.");
	if (open)
		g_string_append_printf(
			text, " A '%s' at %s s has no end in the next %s: it may have hung.",
			open->from, text_seconds(open->range.start_ns).s,
			text_duration(range_ns(open->range)).s);
	if (detour)
		g_string_append_printf(
			text, " The longest detour from '%s' to '%s', at %s s, took %s in all.",
			detour->from, detour->to, text_seconds(detour->range.start_ns).s,
			text_duration(range_ns(detour->range)).s);
}

void finding_say_rest(struct finding *finding)
{
	const struct selection *selection = finding->analysis->selection;
	g_autofree char *verdict = finding->verdict;
	GString *text = g_string_new(verdict);

	if (!finding->cycles)
		say_missed(text, finding);
	if (finding->focus == ANY_INTERVAL && !finding->cycles)
		say_rest_of_group(text, finding);
	if (finding_is_of_selection(finding)) {
		if (finding->focus == ANY_INTERVAL && !finding->cycles)
			say_other_group(text, finding);
		if (!group_has_checkpoints(finding->group) && !selection->task &&
		    !finding->analysis->model->marks_only)
			say_other_thread(text, finding);
		if (selection->wanted < 0)
			say_what_is_missing(text, finding);
	}
	finding->verdict = g_string_free(text, FALSE);
}
