#include "cmd/watch/explain.h"

#include "base/text.h"
#include "cmd/host/clock.h"
#include "finding/counts.h"
#include "finding/report/finding.h"
#include "interval/group.h"
#include "sched/walk.h"
#include "view/text/report.h"

/*
 * A task that the interval waited for may have gone to sleep long before it. So a model starts
 * earlier than --history, by up to this time and this much of any one buffer (12,000 events).
 */
#define CONTEXT_NS (5 * NS_PER_S)
#define CONTEXT_BYTES (512 << 10)

/* Where that leaves time unknown, a second model starts this much of any one buffer earlier. */
#define DEEP_CONTEXT_BYTES (4 << 20)

/* A model of intervals that have waited ends this long after them. */
#define AFTER_NS (500 * NS_PER_MS)

#define OVERLOADED ". It was not explained, since slow intervals came too fast."

void slow_interval_clear(void *pointer)
{
	struct slow_interval *slow = pointer;

	g_free(slow->verdict);
	json_decref(slow->json);
	g_free(slow->report);
	g_free(slow->file);
}

/* The members that need no model. */
static json_t *start_json(const struct slow_interval *slow)
{
	const struct live_group *group = slow->group;

	return json_pack("{so so ss sI sI}", "from", json_name(group->from), "to",
			 json_name(group->to), "kind", group->shown.kind, "wall_ns",
			 (json_int_t)range_ns(slow->live.time), "threshold_ns",
			 (json_int_t)slow->threshold_ns);
}

/* `rest` follows the length, and says why there are no causes. */
static void leave_unexplained(struct slow_interval *slow, const char *rest)
{
	const struct live_interval *live = &slow->live;
	const char *verb = live->across_loss		   ? "has shown no end for"
			   : live->state == LIVE_OPEN	   ? "is still open after"
			   : live->state == LIVE_AMBIGUOUS ? "took at least"
							   : "took";

	slow->verdict =
		g_strdup_printf("%s: an interval of thread %d %s %s%s", slow->group->shown.name,
				live->tid, verb, text_duration(range_ns(live->time)).s, rest);
	slow->json = start_json(slow);
	json_object_update_new(slow->json, json_pack("{si sI sI sb sb sn sn}", "tid", live->tid,
						     "start_ns", (json_int_t)live->time.start_ns,
						     "end_ns", (json_int_t)live->time.end_ns,
						     "open", live->state == LIVE_OPEN, "slow", true,
						     "causes", "advice"));
	if (live->across_loss)
		json_object_set_new(slow->json, "end_may_be_lost", json_true());
}

/* The model may place a release a little differently, if its timer is on another clock. */
static bool is_same(const struct model *model, const struct interval *interval,
		    const struct live_interval *live)
{
	uint64_t slack_ns = live->period_ns / 4;
	task_id first = interval_first_thread(interval);

	return interval->range.start_ns <= live->time.start_ns + slack_ns &&
	       (live->state == LIVE_OPEN
			? interval->open
			: !interval->open &&
				  (slack_ns || interval->range.end_ns == live->time.end_ns)) &&
	       (!first || task_tid(model, first, interval->range.start_ns) == live->tid);
}

/* Searches intervals that are in order of start. */
static const struct interval *find_among(const struct model *model,
					 const struct interval *intervals, size_t count,
					 const struct live_interval *live)
{
	uint64_t slack_ns = live->period_ns / 4;
	size_t low = 0;

	for (size_t high = count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (intervals[middle].range.start_ns + slack_ns < live->time.start_ns)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < count && intervals[low].range.start_ns <= live->time.start_ns + slack_ns;
	     low++)
		if (is_same(model, &intervals[low], live))
			return &intervals[low];
	return NULL;
}

static const struct interval *find_in(const struct model *model, const struct group *group,
				      const struct live_interval *live)
{
	const struct interval *found = NULL;

	if (live->state != LIVE_OPEN)
		return find_among(model, (struct interval *)group->intervals->data,
				  group_ended(group), live);
	for (size_t i = group_ended(group); !found && i < group->intervals->len; i++)
		found = find_among(model, group_interval(group, i), 1, live);
	for (size_t i = 0; !found && i < group->unfinished->len; i++)
		found = find_among(model, &g_array_index(group->unfinished, struct interval, i), 1,
				   live);
	return found;
}

static char *report_of(const struct finding *finding)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	report_text(out, finding, DEFAULT_LIMITS, NULL);
	fclose(out);
	return text;
}

static void take_finding(struct slow_interval *slow, const struct finding *finding,
			 bool with_report)
{
	g_autoptr(section) section = finding_section(finding, SECTION_INTERVALS, DEFAULT_LIMITS);

	slow->verdict = g_strdup(finding->verdict);
	slow->json = start_json(slow);
	json_object_update(slow->json, sheet_prepare_json(section->sheet, section_next(section)));
	json_object_del(slow->json, "index");
	json_object_set_new(slow->json, "slow", json_true());
	json_object_set_new(slow->json, "advice", json_name(finding->advice));
	slow->report = with_report ? report_of(finding) : NULL;
}

/* The model's other intervals are no sample of all, so the finding is of a group of this one alone.
 */
static void explain_alone(struct slow_interval *slow, const struct analysis *whole,
			  const struct group *like, const struct interval *interval,
			  bool with_report)
{
	g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(group_free);
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct range));
	g_autoptr(GArray) no_open = g_array_new(FALSE, FALSE, sizeof(struct open_interval));
	g_autoptr(GArray) no_detours = g_array_new(FALSE, FALSE, sizeof(struct detour));
	struct group *group = group_like(like);
	struct selection selection = *whole->selection;
	struct analysis analysis = *whole;

	group->way_back = group->direction_unknown = false;
	g_array_append_vals(interval->open ? group->unfinished : group->intervals, interval, 1);
	group_finish(group, whole->model, slow->threshold_ns);
	group_list_open(group);
	g_ptr_array_add(groups, group);
	g_array_append_vals(ranges, &interval->range, 1);
	selection.groups = groups;
	selection.ranges = ranges;
	selection.open = no_open;
	selection.detours = no_detours;
	selection.doubts = (struct doubts){ 0 };
	selection.lead = selection.unpaired = selection.focus = selection.wanted = 0;
	analysis.selection = &selection;

	g_autoptr(finding) finding =
		finding_new(&analysis, group, (struct finding_options){ .focus = 0 });
	GString *verdict = g_string_new(finding->verdict);

	g_string_replace(verdict, WHEN_TRACE_ENDED, "", 0);
	g_free(finding->verdict);
	finding->verdict = g_string_free(verdict, FALSE);
	take_finding(slow, finding, with_report);
}

/* The stream gives a loop's last cycle as open once its releases have stopped. */
static bool has_stalled(const struct model *model, const struct group *group,
			const struct live_interval *live)
{
	struct live_interval ended = *live;

	ended.state = LIVE_ENDED;
	return group->periodic && live->state == LIVE_OPEN &&
	       find_in(model, group, &ended) == group_interval(group, group->intervals->len - 1);
}

static void explain(struct slow_interval *slow, const struct analysis *analysis, bool with_report)
{
	const struct group *group;

	for (size_t i = 0; analysis && (group = selection_group(analysis->selection, i)); i++) {
		const struct interval *interval = find_in(analysis->model, group, &slow->live);

		if (!interval && !has_stalled(analysis->model, group, &slow->live))
			continue;
		if (!interval)
			leave_unexplained(slow,
					  ": no release has come since, so the thread left its "
					  "loop, or stalled.");
		else if (interval->open
				 ? task_touched_by_loss(analysis->model, NO_TASK, interval->range)
				 : !interval->complete)
			leave_unexplained(
				slow,
				", and events of that time were lost; a larger -b keeps more.");
		else
			explain_alone(slow, analysis, group, interval, with_report);
		return;
	}
	leave_unexplained(slow,
			  slow->live.period_ns
				  ? ", and the cycles around it are too few to show its period."
				  : ", if its checkpoints belong together, which those around them "
				    "put in doubt.");
}

static int longest_first(const void *a, const void *b)
{
	uint64_t x = range_ns(((const struct slow_interval *)a)->live.time),
		 y = range_ns(((const struct slow_interval *)b)->live.time);

	return (x < y) - (x > y);
}

static int by_end(const void *a, const void *b)
{
	uint64_t x = ((const struct slow_interval *)a)->live.time.end_ns,
		 y = ((const struct slow_interval *)b)->live.time.end_ns;

	return (x > y) - (x < y);
}

/* Returns whether the interval was settled without a model. */
static bool rule_out(struct slow_interval *slow, uint64_t since_ns)
{
	if (slow->live.across_loss)
		leave_unexplained(
			slow, ". Events of that time were lost, so it hangs or has ended unseen.");
	else if (slow->live.time.start_ns < since_ns)
		leave_unexplained(
			slow, ", and its start is no longer in memory; a larger -b keeps more.");
	else if (slow->live.state == LIVE_AMBIGUOUS)
		leave_unexplained(slow, ". Several starts were open, and --from-id and --to-id "
					"would tell which ended.");
	return slow->verdict;
}

/* The time that a model needs for the intervals that can be explained; empty if none can. */
static struct range time_needed(const struct recent_past *past, GArray *slow)
{
	uint64_t since_ns = rings_start_ns(past->rings), now_ns = past->finder->now_ns;
	struct range all = { UINT64_MAX, 0 };
	uint64_t first_ns = UINT64_MAX;

	for (size_t i = 0; i < slow->len; i++) {
		struct slow_interval *it = &g_array_index(slow, struct slow_interval, i);
		struct range saved = saver_range(past->saver, &it->live, now_ns);

		if (rule_out(it, since_ns))
			continue;
		first_ns = MIN(first_ns, it->live.time.start_ns);
		all = (struct range){ MIN(all.start_ns, saved.start_ns),
				      MAX(all.end_ns, saved.end_ns) };
	}
	if (!all.end_ns)
		return (struct range){ 0 };

	uint64_t context_ns = MAX(rings_reach_ns(past->rings, first_ns, CONTEXT_BYTES),
				  first_ns - MIN(first_ns, CONTEXT_NS));

	return (struct range){ MIN(all.start_ns, context_ns), MIN(all.end_ns + AFTER_NS, now_ns) };
}

void explain_all(const struct recent_past *past, GArray *slow, uint64_t cpu_ns, bool with_reports)
{
	struct range range = time_needed(past, slow);
	g_autoptr(analysis) analysis = range_ns(range) ? recent_analysis(past, &range, NULL) : NULL;
	uint64_t until_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + cpu_ns;
	bool is_first = true;

	g_array_sort(slow, longest_first);
	for (size_t i = 0; i < slow->len; i++) {
		struct slow_interval *it = &g_array_index(slow, struct slow_interval, i);

		if (it->verdict || rule_out(it, range.start_ns))
			continue;
		if (!is_first && clock_ns(CLOCK_THREAD_CPUTIME_ID) > until_ns)
			break;
		explain(it, analysis, with_reports);
		it->model_start_ns = range.start_ns;
		is_first = false;
	}
	explain_none(slow);
}

static bool has_unknown(const json_t *causes)
{
	const json_t *cause;
	size_t i;

	json_array_foreach(causes, i, cause)
		if (!g_strcmp0(json_string_value(json_object_get(cause, "kind")), "unknown") ||
		    has_unknown(json_object_get(cause, "ends")))
			return true;
	return false;
}

void explain_further(const struct recent_past *past, GArray *slow, uint64_t cpu_ns,
		     bool with_reports)
{
	struct range range = { UINT64_MAX, past->finder->now_ns };

	for (size_t i = 0; i < slow->len; i++) {
		const struct slow_interval *it = &g_array_index(slow, struct slow_interval, i);

		if (it->model_start_ns > rings_start_ns(past->rings) &&
		    has_unknown(json_object_get(it->json, "causes")))
			range.start_ns = MIN(range.start_ns, it->model_start_ns);
	}
	if (range.start_ns == UINT64_MAX)
		return;
	range.start_ns = rings_reach_ns(past->rings, range.start_ns, DEEP_CONTEXT_BYTES);

	g_autoptr(analysis) analysis = recent_analysis(past, &range, NULL);
	uint64_t until_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + cpu_ns;

	for (size_t i = 0; i < slow->len && clock_ns(CLOCK_THREAD_CPUTIME_ID) < until_ns; i++) {
		struct slow_interval *it = &g_array_index(slow, struct slow_interval, i);
		struct slow_interval again = { it->live, it->group, it->threshold_ns };

		if (range.start_ns >= it->model_start_ns ||
		    !has_unknown(json_object_get(it->json, "causes")))
			continue;
		explain(&again, analysis, with_reports);
		if (json_is_array(json_object_get(again.json, "causes"))) {
			slow_interval_clear(it);
			*it = again;
		} else {
			slow_interval_clear(&again);
		}
	}
}

void explain_none(GArray *slow)
{
	for (size_t i = 0; i < slow->len; i++)
		if (!g_array_index(slow, struct slow_interval, i).verdict)
			leave_unexplained(&g_array_index(slow, struct slow_interval, i),
					  OVERLOADED);
	g_array_sort(slow, by_end);
}
