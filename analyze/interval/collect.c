#include "interval/collect.h"

#include "base/appender.h"
#include "base/index_map.h"
#include "base/warnings.h"
#include "interval/group.h"
#include "interval/loops.h"
#include "interval/request/log.h"
#include "interval/source.h"
#include "sched/walk.h"
#include "trace/latency_trace.h"

struct collector {
	const struct model *model;
	struct range time;
	GPtrArray *groups;
	GArray *appenders;	  /* of each group's intervals */
	struct index_map indexes; /* from a group's key to its index in `groups` */
};

static struct group *group_of_key(const struct model *model, const struct group_key *key)
{
	struct group *group =
		group_new(key->kind, model_text(model, key->from), model_text(model, key->to));
	enum direction direction =
		key->loops ? loops_direction(key->loops, key->from, key->to) : DIRECTION_FORWARD;

	group->way_back = direction == DIRECTION_BACK;
	group->direction_unknown = direction == DIRECTION_UNKNOWN;
	return group;
}

/* An interval outside the time still adds its group, so that --time never reorders the groups. */
static void add_to_group(void *context, const struct group_key *key,
			 const struct interval *interval)
{
	struct collector *collector = context;
	uint32_t index = index_map_get(&collector->indexes,
				       (uint64_t)key->from << 32 | key->to << 3 | key->kind);

	if (index == collector->groups->len) {
		struct group *group = group_of_key(collector->model, key);

		g_ptr_array_add(collector->groups, group);
		g_array_append_vals(collector->appenders, &(struct appender){ group->intervals },
				    1);
	}
	if (interval->range.start_ns >= collector->time.start_ns &&
	    interval->range.end_ns <= collector->time.end_ns)
		APPENDED(&g_array_index(collector->appenders, struct appender, index),
			 struct interval) = *interval;
}

/* What a latency tracer caught; NULL if there is none, or --tid or --time asks for other things. */
static struct group *latency_group(const struct model *model, const struct selection *selection)
{
	const struct latency_trace *trace = model->facts->latency_trace;

	if (!trace ||
	    range_ns(range_clip(trace->range, selection->window)) != range_ns(trace->range))
		return NULL;

	task_id task = trace->tid > 0 ? model_find_task(model, trace->tid, model->window) : NO_TASK;

	if (selection->task && selection->task != task)
		return NULL;

	struct interval interval = interval_on_thread(task, trace->range);
	struct group *group = group_new(GROUP_WINDOW, "start", "end");

	group->of_latency_trace = true;
	g_array_append_val(group->intervals, interval);
	return group;
}

/* The only group when there are no checkpoints: the command's life, or else the window. */
static struct group *whole_group(const struct model *model, const struct selection *selection)
{
	struct range life = range_clip(model->life, selection->window);
	task_id task = selection->task ? selection->task : model->root;
	bool lives = task == model->root && range_ns(life);
	bool whole_life = lives && range_ns(life) == range_ns(model->life);
	struct interval interval = interval_on_thread(task, lives ? life : selection->window);
	struct group *group = whole_life ? group_new(GROUP_LIFE, "start", "exit")
					 : group_new(GROUP_WINDOW, "start", "end");

	g_array_append_val(group->intervals, interval);
	return group;
}

/* Whether there were intervals, though none can be given a length. */
static bool explains_absence(const struct selection *selection)
{
	for (size_t i = 0; i < selection->open->len; i++)
		if (!g_array_index(selection->open, struct open_interval, i).uncertain)
			return true;
	for (int kind = 0; kind < DOUBT_UNPAIRED; kind++)
		if (selection->doubts.of[kind].count)
			return true;
	return false;
}

/*
 * Before atrace's asynchronous slices were read as requests, a capture with nothing else had the
 * whole time as its first group. Scripts rely on that group, so it stays, but is not judged.
 */
static bool keeps_whole_group(const struct selection *selection, const GPtrArray *groups)
{
	return selection->requests && !selection->requests->has_steps &&
	       (!groups->len || ((struct group *)groups->pdata[0])->kind == GROUP_REQUEST);
}

bool collect_intervals(struct selection *selection, const struct model *model,
		       const struct selector *selector, GArray *warnings, GError **error)
{
	g_autoptr(GPtrArray) groups = g_ptr_array_new();
	g_autoptr(GArray) appenders = g_array_new(FALSE, FALSE, sizeof(struct appender));
	struct collector collector = { model, selector->time, groups, appenders };

	if (!source_emit(model, selector, add_to_group, &collector, selection, warnings, error))
		return false;
	index_map_clear(&collector.indexes);
	for (size_t i = 0; i < appenders->len; i++)
		appender_close(&g_array_index(appenders, struct appender, i));

	bool keeps_whole = !selector->from && !selector->to && !selector->span &&
			   !model->facts->notes->span && keeps_whole_group(selection, groups);

	for (size_t i = 0; i < groups->len; i++) {
		struct group *group = g_ptr_array_index(groups, i);

		if (group->intervals->len)
			g_ptr_array_add(selection->groups, group);
		else
			group_free(group);
	}
	if (keeps_whole) {
		struct group *whole = whole_group(model, selection);

		whole->way_back = selection->groups->len;
		g_ptr_array_insert(selection->groups, 0, whole);
		return true;
	}
	if (!selection->groups->len && explains_absence(selection))
		return true;
	if (!groups->len && !selector->from && !selector->to && !selector->span)
		g_ptr_array_add(selection->groups,
				latency_group(model, selection) ?: whole_group(model, selection));
	warnings_add(warnings, "no_intervals", !selection->groups->len,
		     groups->len ? "no interval lies wholly inside --time; widen it"
				 : "the selected checkpoints make no interval; check their "
				   "order, and --tid");
	return true;
}
