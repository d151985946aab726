#include "interval/selection.h"

#include "interval/collect.h"
#include "interval/group.h"
#include "interval/lead.h"
#include "interval/partial.h"
#include "interval/request/log.h"
#include "interval/sift.h"
#include "interval/unfinished.h"
#include "sched/walk.h"

#include <inttypes.h>

static bool choose_focus(struct selection *selection, GError **error)
{
	const struct group *group = selection_lead(selection);
	struct range only = selection->window;
	int64_t wanted = selection->wanted;

	g_clear_pointer(&selection->ranges, g_array_unref);
	if (wanted == ANY_INTERVAL && group) {
		selection->ranges = group_ranges(group);
		return true;
	}
	if (wanted != ANY_INTERVAL) {
		if (!group)
			return fail(error, "there is no interval to choose: %s",
				    doubts_reason(&selection->doubts) ?: "the selection has none");
		if (wanted >= group->intervals->len)
			return fail(error, "there is no interval %" PRId64 "; they go from 0 to %u",
				    wanted, group->intervals->len - 1);
		selection->focus = wanted == WORST_INTERVAL ? group_worst(group) : wanted;
		only = group_interval(group, selection->focus)->range;
	}
	selection->ranges = g_array_new(FALSE, FALSE, sizeof(struct range));
	g_array_append_val(selection->ranges, only);
	return true;
}

static bool narrow(struct selection *selection, const struct model *model,
		   const struct selector *selector, GError **error)
{
	struct range all = model->window;

	selection->window = range_clip(all, selector->time);
	if (!range_ns(selection->window) &&
	    (range_ns(all) || selection->window.end_ns != all.end_ns))
		return fail(error,
			    "--time is outside the trace, which runs from %" PRIu64 ".%09" PRIu64
			    " to %" PRIu64 ".%09" PRIu64 " s",
			    all.start_ns / NS_PER_S, all.start_ns % NS_PER_S, all.end_ns / NS_PER_S,
			    all.end_ns % NS_PER_S);
	if (selector->tid == UNKNOWN_TID)
		return true;
	selection->task = model_find_task(model, selector->tid, selection->window);
	return selection->task ||
	       fail(error,
		    "the selected time has no thread %d; 'cpftrace system' lists the threads",
		    selector->tid);
}

static void qualify_groups(struct selection *selection, const struct model *model)
{
	bool several = selection_judged(selection) > 1;
	bool in_doubt = selection_doubt(selection, model) ||
			task_touched_by_loss(model, NO_TASK, selection->window);

	for (size_t i = 0; i < selection->groups->len; i++) {
		struct group *group = g_ptr_array_index(selection->groups, i);

		group->one_of_several = several;
		group->may_lack_intervals =
			in_doubt ||
			(i == selection->lead && selection_uncertain_open(selection, group));
	}
}

struct selection *selection_start(const struct model *model, const struct selector *selector,
				  GError **error)
{
	g_autoptr(selection) selection = g_new0(struct selection, 1);

	selection->groups = g_ptr_array_new_with_free_func(group_free);
	selection->open = g_array_new(FALSE, FALSE, sizeof(struct open_interval));
	selection->detours = g_array_new(FALSE, FALSE, sizeof(struct detour));
	selection->details = g_ptr_array_new_with_free_func(g_free);
	selection->focus = ANY_INTERVAL;
	selection->wanted = selector->interval;
	selection->by = selector->by;
	selection->where = selector->where;
	selection->deadline_ns = selector->deadline_ns;
	return narrow(selection, model, selector, error) ? g_steal_pointer(&selection) : NULL;
}

bool selection_settle(struct selection *selection, const struct model *model, GError **error)
{
	qualify_groups(selection, model);
	return choose_focus(selection, error);
}

struct selection *selection_new(const struct model *model, const struct selector *selector,
				GArray *warnings, GError **error)
{
	g_autoptr(selection) selection = selection_start(model, selector, error);

	if (!selection || !collect_intervals(selection, model, selector, warnings, error) ||
	    !sift_by_labels(selection, model, warnings, error))
		return NULL;
	groups_finish(selection->groups, model, selector->slower_than_ns);
	unfinished_assign(selection, model, selector->slower_than_ns);
	selection->lead = lead_choose(selection);
	return selection_settle(selection, model, error) ? g_steal_pointer(&selection) : NULL;
}

size_t selection_judged(const struct selection *selection)
{
	size_t count = 0;

	for (size_t i = 0; i < selection->groups->len; i++)
		count += !selection_group(selection, i)->way_back;
	return count;
}

const char *selection_doubt(const struct selection *selection, const struct model *model)
{
	/* What pairing left out has no bearing on an interval that was chosen by its number. */
	const char *reason = selection->wanted < 0 ? doubts_reason(&selection->doubts) : NULL;

	return partial_reason(model->facts->warnings) ?: reason;
}

const struct open_interval *selection_uncertain_open(const struct selection *selection,
						     const struct group *group)
{
	const struct open_interval *longest = NULL;

	for (size_t i = 0; i < selection->open->len; i++) {
		const struct open_interval *open =
			&g_array_index(selection->open, struct open_interval, i);

		if (open->uncertain && g_str_equal(open->round_from, group->from) &&
		    range_ns(open->range) >
			    (longest ? range_ns(longest->range) : group->threshold_ns))
			longest = open;
	}
	return longest;
}

const struct detour *selection_slow_detour(const struct selection *selection)
{
	const struct detour *longest = NULL;
	const struct group *group;

	for (size_t i = 0; i < selection->detours->len; i++) {
		const struct detour *it = &g_array_index(selection->detours, struct detour, i);

		if (!longest || range_ns(it->range) > range_ns(longest->range))
			longest = it;
	}
	for (size_t i = 0; longest && (group = selection_group(selection, i)); i++)
		if (group->kind == GROUP_PAIR && g_str_equal(group->from, longest->from) &&
		    g_str_equal(group->to, longest->to))
			return range_ns(longest->range) > group->threshold_ns ? longest : NULL;
	return NULL;
}

bool selection_lead_with(struct selection *selection, const struct group *like, GError **error)
{
	guint index;

	if (!like ||
	    !g_ptr_array_find_with_equal_func(selection->groups, like, group_equal, &index))
		return true;
	selection->lead = index;
	return choose_focus(selection, error);
}

void selection_free(struct selection *selection)
{
	if (!selection)
		return;
	g_ptr_array_unref(selection->groups);
	g_array_unref(selection->open);
	g_array_unref(selection->detours);
	g_ptr_array_unref(selection->details);
	request_log_free(selection->requests);
	g_clear_pointer(&selection->ranges, g_array_unref);
	g_free(selection);
}

void selection_keep_focus(struct selection *selection, const struct model *model)
{
	if (selection->focus == ANY_INTERVAL)
		return;

	const struct group *whole = selection_lead(selection);
	struct group *only = group_like(whole);

	only->way_back = false;
	g_array_append_vals(only->intervals, group_interval(whole, selection->focus), 1);
	group_finish(only, model, whole->threshold_ns);
	g_ptr_array_set_size(selection->groups, 0);
	g_ptr_array_add(selection->groups, only);
	selection->lead = 0;
	selection->focus = 0;
}

void selection_cover_window(struct selection *selection)
{
	g_array_set_size(selection->ranges, 0);
	g_array_append_val(selection->ranges, selection->window);
}
