#include "finding/counts.h"

#include "base/text.h"
#include "finding/label.h"

/* A few intervals far above the upper mode may hold most of the extra time, whose cause follows. */
static void say_modes(GString *text, const struct group *group, const char *name)
{
	g_string_append_printf(text, "%s has two modes: %s of %s intervals were slow, at about %s",
			       name, text_count(group->slow).s, text_count(group_complete(group)).s,
			       text_duration(group->upper_mode_ns).s);
	if (group->wall.max_ns / 2 > group->upper_mode_ns)
		g_string_append_printf(text, " but up to %s", text_duration(group->wall.max_ns).s);
	g_string_append_printf(text, ", and the others took about %s.",
			       text_duration(group->typical_ns).s);
}

static void say_slow(GString *text, const struct group *group, const char *name, const char *about)
{
	struct word slow = text_count(group->slow), complete = text_count(group_complete(group));

	if (group->upper_mode_ns)
		say_modes(text, group, name);
	else if (group->kind == GROUP_REQUEST && !group->by)
		g_string_append_printf(
			text, "%s of %s %s requests %s slow (over %s; the median is %s%s).", slow.s,
			complete.s, name, group->slow == 1 ? "was" : "were",
			text_duration(group->threshold_ns).s, about,
			text_duration(group->wall.p50_ns).s);
	else
		g_string_append_printf(
			text, "%s of %s intervals%s%s %s slow (over %s; the median is %s%s).",
			slow.s, complete.s, group->one_of_several ? " of " : "",
			group->one_of_several ? name : "", group->slow == 1 ? "was" : "were",
			text_duration(group->threshold_ns).s, about,
			text_duration(group->wall.p50_ns).s);
}

static void say_none_slow(GString *text, const struct group *group, const char *name,
			  const char *about)
{
	struct word complete = text_count(group_complete(group));

	g_string_append_printf(text, "%s took %s%s at the median and %s%s at most", name, about,
			       text_duration(group->wall.p50_ns).s, about,
			       text_duration(group->wall.max_ns).s);
	if (group->may_lack_intervals || group->open)
		g_string_append_printf(text, ", in the %s intervals that are known.", complete.s);
	else if (group->wall.max_ns / 2 > group->wall.p50_ns)
		g_string_append_printf(text, "; none of %s intervals is slow (over %s).",
				       complete.s, text_duration(group->threshold_ns).s);
	else
		g_string_append_printf(text, "; none of %s intervals stands out.", complete.s);
}

void say_counts(GString *text, const struct group *group, const char *about)
{
	g_autofree char *name = label_group(group);
	uint32_t complete = group_complete(group), lossy = group->incomplete - group->open;

	if (!complete)
		g_string_append_printf(text,
				       "All %s intervals of %s lost events, so none can be judged.",
				       text_count(lossy).s, name);
	else if (group->slow)
		say_slow(text, group, name, about);
	else if (complete == 1)
		g_string_append_printf(text, "%s took %s%s in its one complete interval.", name,
				       about, text_duration(group->wall.p50_ns).s);
	else
		say_none_slow(text, group, name, about);
	if (complete && lossy)
		g_string_append_printf(text,
				       " Events were lost in %s more, which cannot be judged.",
				       text_count(lossy).s);
}

void say_still_open(GString *text, const struct model *model, const struct group *group,
		    const struct interval *interval)
{
	g_autofree char *name = label_interval(group, interval);
	uint64_t died_ns = model->tasks[interval_thread(interval)]->died_ns;
	const char *when = "";

	if (interval_request(interval).has_id && interval->range.end_ns < model->window.end_ns)
		when = process_death(model, interval_first_thread(interval))
			       ? ", when its process ended"
			       : "";
	else if (!interval_request(interval).has_id && died_ns && died_ns <= interval->range.end_ns)
		when = ", when its thread ended";
	else if (interval->range.end_ns == model->window.end_ns)
		when = WHEN_TRACE_ENDED;
	g_string_append(text, name);
	g_string_append_printf(text, " was still open after %s%s",
			       text_duration(range_ns(interval->range)).s, when);
	if (group_complete(group))
		g_string_append_printf(text, " (the median is %s)",
				       text_duration(group->wall.p50_ns).s);
	g_string_append_c(text, '.');
}
