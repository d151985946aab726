#include "cause/common/blockers.h"

#include "base/search.h"
#include "base/text.h"
#include "cause/common/ending.h"
#include "cause/pool_waits.h"
#include "cause/words.h"
#include "label/vote.h"

#define INTERVALS_SAMPLED 64
#define CHAIN_START ", in which " /* as the two kinds lead on to the worker */
#define MOST_TURNS 100000
#define COMMON_LABEL_PERCENT 75 /* of the time spent behind the requests */
#define LABELS_SAID 2

struct search {
	struct blockers *found;
	name_id name;
	bool several;
};

static void add_turns(void *context, struct worker_share *share)
{
	struct search *search = context;
	struct blockers *found = search->found;
	uint64_t trace_end_ns = share->log->model->window.end_ns;
	struct step_walk walk;

	if (!share->by_turns)
		return;
	found->log = share->log;
	for (steps_walk(&walk, &share->log->turns[share->worker], share->range);
	     found->turns->len < MOST_TURNS && steps_next(&walk);) {
		struct blocker turn = { MIN(walk.whole.end_ns, trace_end_ns) - walk.whole.start_ns,
					range_ns(walk.range), walk.value,
					walk.whole.start_ns <= share->log->model->window.start_ns ||
						walk.whole.end_ns > trace_end_ns };

		if (!walk.value || share->log->names[walk.value] != search->name)
			continue;
		g_array_append_val(found->turns, turn);
		found->workers = MAX(found->workers, share->meter.workers);
		search->several |= share->meter.workers > 1 ||
				   (found->worker && found->worker != share->worker);
		found->worker = search->several ? NO_TASK : share->worker;
	}
}

static void search_interval(struct search *search, const struct interval *interval, cause_key via)
{
	bool queued = cause_kind_of(via)->situations & ASK(WHEN_QUEUED);

	for (struct leg leg = { 0 }; interval_next_leg(interval, &leg);)
		if (leg.state == (queued ? LEG_QUEUED : LEG_SUSPENDED) && leg.request->log)
			leg_each_share(&leg, add_turns, search);
}

struct blockers blockers_of(const struct diagnosis *diagnosis)
{
	struct blockers found = { .turns = g_array_new(FALSE, FALSE, sizeof(struct blocker)) };
	cause_key via = diagnosis->lead ? diagnosis->lead->via : NO_CAUSE;
	struct search search = { &found, cause_object(via) };
	const struct group *group = diagnosis->group;

	if (via == NO_CAUSE || !cause_mechanism(via)->behind_request)
		return found;
	if (diagnosis->interval) {
		search_interval(&search, diagnosis->interval, via);
	} else {
		g_autoptr(GArray) slowest = group_slowest(
			group, diagnosis->contrast ? MIN(group->slow, INTERVALS_SAMPLED)
						   : INTERVALS_SAMPLED);

		for (size_t i = 0; i < slowest->len; i++)
			search_interval(&search,
					group_interval(group, g_array_index(slowest, uint32_t, i)),
					via);
	}
	g_array_sort(found.turns, by_first_u64);
	return found;
}

void blockers_clear(struct blockers *blockers)
{
	g_clear_pointer(&blockers->turns, g_array_unref);
}

/* The median by time waited, so that many short turns do not hide the long ones that mattered. */
static const struct blocker *usual_turn(const GArray *turns)
{
	const struct blocker *turn = (void *)turns->data;
	uint64_t total_ns = 0;

	for (size_t i = 0; i < turns->len; i++)
		total_ns += turn[i].overlap_ns;
	for (uint64_t ns = turn->overlap_ns; ns < total_ns / 2; ns += turn->overlap_ns)
		turn++;
	return turn;
}

static void say_servers(GString *text, const struct diagnosis *diagnosis,
			const struct blockers *found)
{
	g_autofree char *thread = label_thread(diagnosis->model, found->worker, diagnosis->end_ns);

	if (found->workers > 1)
		g_string_append_printf(text, "the %s workers", text_count(found->workers).s);
	else
		g_string_append(text, found->worker ? thread : "their thread");
}

/* " (table=orders)". A label that the waiting request has too tells nothing about the others. */
static void say_common_labels(GString *text, const struct diagnosis *diagnosis,
			      const struct blockers *found)
{
	const struct blocker *turns = (void *)found->turns->data;
	const struct label *const *labels = found->log ? found->log->labels : NULL;
	struct vote vote = { 0 };
	size_t said = 0;

	if (!labels)
		return;
	for (size_t i = 0; i < found->turns->len; i++)
		vote_propose(&vote, labels[turns[i].number], turns[i].overlap_ns);
	for (size_t i = 0; i < found->turns->len; i++)
		vote_count(&vote, labels[turns[i].number], turns[i].overlap_ns);

	const struct interval *waiting =
		diagnosis->interval
			?: group_interval(diagnosis->group, group_worst(diagnosis->group));

	for (size_t i = 0; i < vote.count && said < LABELS_SAID; i++) {
		struct label label = vote.candidates[i].label;

		if (vote.candidates[i].weight <= vote.weight / 100 * COMMON_LABEL_PERCENT ||
		    labels_have(waiting->labels, label))
			continue;

		g_autofree char *words = label_in_words(label.key, label.value);

		g_string_append_printf(text, "%s%s", said++ ? ", " : " (", words);
	}
	g_string_append(text, said ? ")" : "");
}

/* " served export requests (table=orders), 38 ms each" */
static void say_served(GString *text, const struct diagnosis *diagnosis,
		       const struct blockers *found)
{
	const char *name = cause_object_name(diagnosis->model, diagnosis->lead->via);
	bool alike = g_str_equal(name, diagnosis->group->from), several = false;
	const struct blocker *usual = usual_turn(found->turns);

	for (size_t i = 0; i < found->turns->len; i++)
		several |= g_array_index(found->turns, struct blocker, i).number != usual->number;
	if (several)
		g_string_append_printf(text, " served %s%s requests", alike ? "other " : "", name);
	else
		g_string_append_printf(text, " served %s %s request", alike ? "another" : "one",
				       name);
	say_common_labels(text, diagnosis, found);
	g_string_append_printf(text, "%s %s%s%s", several ? "," : " for",
			       usual->is_cut ? "at least " : "", text_duration(usual->turn_ns).s,
			       several ? " each" : "");
}

void tell_blockers(G_GNUC_UNUSED const void *log, struct diagnosis *diagnosis)
{
	const struct cause *lead = diagnosis->lead;

	if (!lead || cause_object(lead->via) == NO_OBJECT)
		return;

	g_auto(blockers) found = blockers_of(diagnosis);

	if (!found.turns->len)
		return;

	const struct model *model = diagnosis->model;
	g_autofree char *own = cause_words(model, lead->via, FORM_FACTOR, NULL, diagnosis->end_ns);
	g_autofree char *culprit = diagnosis_culprit(diagnosis);
	g_autofree char *whole =
		cause_total_words(model, lead, FORM_FACTOR, culprit, diagnosis->end_ns);
	GString *text = g_string_new(NULL);

	g_string_printf(text, "spent %s while ", cause_mechanism_name(lead->via));
	say_servers(text, diagnosis, &found);
	say_served(text, diagnosis, &found);

	/* That a worker ran goes without saying. */
	const char *chain = strstr(whole + strlen(own), CHAIN_START);

	if (chain && (cause_family(lead->key) != CAUSE_WAITED || lead->longest.depth > 1)) {
		g_autofree char *before = diagnosis->meaning;

		diagnosis->meaning =
			g_strdup_printf("Meanwhile %s.%s%s", chain + strlen(CHAIN_START),
					before ? " " : "", before ?: "");
	}
	g_free(diagnosis->lead_words);
	diagnosis->lead_words = g_string_free(text, FALSE);
}

void advise_on_handler(struct diagnosis *diagnosis, cause_key key)
{
	diagnosis_advise(diagnosis, "unblock_thread",
			 "Move the long part of the %s requests to another thread, or cut it into "
			 "short steps: while it goes on, their thread serves nothing else.",
			 cause_object_name(diagnosis->model, key) ?: "other");
}
