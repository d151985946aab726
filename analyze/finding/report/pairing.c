#include "finding/report/pairing.h"
#include "base/warnings.h"

#include "base/text.h"
#include "finding/label.h"

#define ADD g_string_append_printf

static void say_overlap(GString *text, const struct finding *finding)
{
	const struct doubt *doubt = &finding->analysis->selection->doubts.of[DOUBT_OVERLAP];

	if (!doubt->count || doubt->may_be_loops)
		return;
	ADD(text,
	    "The intervals of %s → %s overlap: a start comes while another is open, so the trace "
	    "cannot tell which end belongs to which start, and %s of them %s no known length. ",
	    doubt->from, doubt->to, text_count(doubt->count).s, doubt->count == 1 ? "has" : "have");
	ADD(text, "Give each an id: record with probes on a function at each end, as in '--from "
		  "new_request --from-id ret --to free_request --to-id arg0'. ");
	if (finding->group)
		ADD(text, "What follows covers only the intervals that overlap no other. ");
}

static void say_left_out(GString *text, const struct finding *finding)
{
	const struct doubt *of = finding->analysis->selection->doubts.of;
	const struct doubt *restart = &of[DOUBT_RESTART], *overlap = &of[DOUBT_OVERLAP];

	if (overlap->may_be_loops)
		ADD(text,
		    " If %s starts work that %s ends, those intervals overlap and need --from-id "
		    "and --to-id. If each marks a loop, select one with '--from %s --to %s'.",
		    overlap->from, overlap->to, overlap->from, overlap->from);
	if (restart->count) {
		ADD(text, " %s interval%s left out", text_count(restart->count).s,
		    restart->count == 1 ? " is" : "s are");
		if (restart->longest_ns)
			ADD(text, " (%s took at least %s)", restart->count == 1 ? "it" : "one",
			    text_duration(restart->longest_ns).s);
		ADD(text,
		    ": %s came twice before %s, so a path skips the end, or intervals overlap and "
		    "need --from-id and --to-id.",
		    restart->from, restart->to);
	}
	if (of[DOUBT_REUSED_ID].count)
		ADD(text, " %s interval%s left out, since the same id was already open.",
		    text_count(of[DOUBT_REUSED_ID].count).s,
		    of[DOUBT_REUSED_ID].count == 1 ? " is" : "s are");
	if (of[DOUBT_LEAK].count)
		ADD(text, " %s span%s left out for a missed cpf_end(), first at %s.",
		    text_count(of[DOUBT_LEAK].count).s, of[DOUBT_LEAK].count == 1 ? " is" : "s are",
		    of[DOUBT_LEAK].from);
	if (of[DOUBT_UNPAIRED].count && !restart->count && !of[DOUBT_REUSED_ID].count &&
	    !of[DOUBT_OVERLAP].count)
		ADD(text, " %s checkpoint%s had no partner, so slow intervals may be missing.",
		    text_count(of[DOUBT_UNPAIRED].count).s, plural(of[DOUBT_UNPAIRED].count));
}

/* The step of the same loop that leads to the group's start; NULL if none is selected. */
static const struct group *step_before(const struct selection *selection, const struct group *group)
{
	const struct group *other;

	for (size_t i = 0; (other = selection_group(selection, i)); i++)
		if (other != group && other->direction_unknown && !strcmp(other->to, group->from))
			return other;
	return NULL;
}

static void say_direction(GString *text, const struct finding *finding)
{
	const struct group *group = finding->group;
	const struct group *other = step_before(finding->analysis->selection, group);
	g_autofree char *name = other ? label_group(other) : NULL;

	if (!group->direction_unknown)
		return;

	/* Where the first step has nearly all the time, the table of other groups says enough. */
	if (other && group == selection_group(finding->analysis->selection, 0) &&
	    other->wall.max_ns < group->wall.p50_ns / 10)
		return;
	ADD(text, " The trace does not show where the loop starts, so this may be its way back");
	if (other && other->incomplete < other->intervals->len)
		ADD(text, "; %s took %s at the median and %s at most", name,
		    text_duration(other->wall.p50_ns).s, text_duration(other->wall.max_ns).s);
	ADD(text, ". Choose with --from and --to.");
}

struct request_counts {
	uint32_t all, shared, moved, threadless;
	bool goroutines;
};

/* Of the intervals that the verdict explains: the chosen one, or else the slow ones, or all. */
static struct request_counts count_requests(const struct finding *finding)
{
	const struct group *group = finding->group;
	struct request_counts counts = { 0 };

	for (size_t i = 0; group->has_legs && i < group->intervals->len; i++) {
		const struct interval *interval = group_interval(group, i);

		if (finding->interval ? interval != finding->interval
				      : group->slow && !interval_is_slow(group, interval))
			continue;

		struct request_facts request = interval_request(interval);

		counts.all++;
		counts.shared += request.shared;
		counts.moved += request.by_path && !request.shared;
		counts.threadless += request.first && interval_thread(interval) == NO_TASK;
		counts.goroutines |= request.goroutine;
	}
	return counts;
}

static char *name_some(const struct finding *finding, uint32_t some, uint32_t all)
{
	const char *which = finding->group->slow ? "slow ones" : "intervals";

	if (finding->interval)
		return g_strdup("it");
	if (all == 1)
		return g_strdup("the slow one");
	if (some == all)
		return g_strdup_printf("all the %s", which);
	return g_strdup_printf("%s of the %s %s", text_count(some).s, text_count(all).s, which);
}

static void say_requests(GString *text, const struct finding *finding)
{
	struct request_counts counts = count_requests(finding);
	g_autofree char *shared = name_some(finding, counts.shared, counts.all);
	g_autofree char *moved = name_some(finding, counts.moved, counts.all);
	g_autofree char *threadless = name_some(finding, counts.threadless, counts.all);

	if (counts.shared)
		ADD(text,
		    " During %s, the thread served other requests too. The causes are those of the "
		    "critical path back from the end, which may hold other requests' work.",
		    shared);
	else if (counts.moved)
		ADD(text,
		    " During %s, the work moved to another thread. The causes are those of the "
		    "critical path back from the end, which may hold other requests' work.",
		    moved);
	if (counts.threadless && counts.goroutines)
		ADD(text,
		    " During %s, the goroutine left its thread, or may have. The kernel does not "
		    "see "
		    "where it ran or what it waited for; Go's execution tracer (runtime/trace) "
		    "does.",
		    threadless);
	else if (counts.threadless)
		ADD(text,
		    " During %s, the request may have moved to another thread, and the trace does "
		    "not show which: only the wall time is known.",
		    threadless);
	else if (counts.goroutines)
		ADD(text, " The causes are those of the goroutine's thread, which may have run "
			  "others too.");
}

void finding_add_pairing(struct finding *finding)
{
	const struct doubts *doubts = &finding->analysis->selection->doubts;
	bool is_whole = finding->focus == ANY_INTERVAL;
	GString *text = g_string_new(NULL);

	if (is_whole)
		say_overlap(text, finding);
	if (finding->group || !doubts_reason(doubts))
		g_string_append(text, finding->verdict);
	if (finding->group)
		say_requests(text, finding);
	if (finding->group && is_whole)
		say_direction(text, finding);
	if (is_whole)
		say_left_out(text, finding);
	g_free(finding->verdict);
	finding->verdict = g_strstrip(g_string_free(text, FALSE));
}
