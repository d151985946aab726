#include "cause/diagnosis.h"

#include "base/search.h"
#include "base/text.h"
#include "base/warnings.h"
#include "cause/logs.h"
#include "cause/words.h"

#define INTERVALS_SAMPLED 16

/* Any machine has single delays of a few milliseconds. One is no reason to change anything. */
#define BLIP_NS (5 * NS_PER_MS)

#define PROBE_COST_PERCENT 3

/* An interval holds the second half of its first checkpoint and the first half of its last. */
static uint64_t checkpoint_cost(const struct model *model, const struct interval *interval,
				bool *probed)
{
	const struct notes *notes = model->facts->notes;
	size_t end = array_first_from(model->marks, interval->range.end_ns);
	uint64_t cost_ns = 0;

	for (size_t i = array_first_from(model->marks, interval->range.start_ns); i < end; i++) {
		const struct mark *mark = model_mark(model, i);

		if (mark->task == interval_thread(interval)) {
			cost_ns += mark->probe ? notes->probe_cost_ns : notes->marker_cost_ns;
			*probed |= mark->probe;
		}
	}
	return cost_ns;
}

static const struct interval *median_interval(const struct group *group)
{
	for (size_t i = 0; i < group->intervals->len; i++)
		if (range_ns(group_interval(group, i)->range) == group->wall.p50_ns)
			return group_interval(group, i);
	return group_interval(group, 0);
}

void diagnose_probe_cost(const struct model *model, const struct group *group, GArray *warnings)
{
	const struct interval *median = median_interval(group);
	uint64_t wall_ns = MAX(range_ns(median->range), 1);
	bool probed = false;
	uint64_t cost_ns = checkpoint_cost(model, median, &probed);

	/* The program also pays for the halves of the two hits that lie outside the interval. */
	uint64_t added_ns = cost_ns + model->facts->notes->probe_cost_ns;

	warnings_add(warnings, "checkpoint_cost",
		     probed && cost_ns * 100 > wall_ns * PROBE_COST_PERCENT,
		     "the probes slow the program by about %s for each typical interval (%s a "
		     "hit), and part of that is in its measured %s; probe a longer stretch, or "
		     "start a program with cpftrace.h under cpftrace, which costs less",
		     text_duration(added_ns).s, text_duration(model->facts->notes->probe_cost_ns).s,
		     text_duration(wall_ns).s);
}

bool quota_throttled(const struct notes *notes, uint64_t *count, uint64_t *ns)
{
	const struct quota_note *start = &notes->quota_start, *end = &notes->quota_end;

	if (!start->known || !end->known || end->throttled_count < start->throttled_count ||
	    end->throttled_ns < start->throttled_ns)
		return false;
	*count = end->throttled_count - start->throttled_count;
	*ns = end->throttled_ns - start->throttled_ns;
	return true;
}

static struct preemptions *preemptions_in_slowest(const struct diagnosis *diagnosis)
{
	g_autoptr(GArray) slowest = group_slowest(diagnosis->group, INTERVALS_SAMPLED);
	struct preemptions *preemptions = preemptions_new();
	struct query_cursor cursor = { diagnosis->model };
	struct chain_walk walk = { &cursor, preemptions_add, preemptions };

	for (size_t i = 0; i < slowest->len; i++) {
		const struct interval *interval =
			group_interval(diagnosis->group, g_array_index(slowest, uint32_t, i));

		if (diagnosis->contrast && !interval_is_slow(diagnosis->group, interval))
			continue;
		for (struct leg leg = { 0 }; interval_next_leg(interval, &leg);)
			chain_follow_leg(&walk, &leg);
	}
	return preemptions;
}

/* Finds the lead's worst segment, and from it the tasks that any advice would be about. */
static void find_subjects(struct diagnosis *diagnosis)
{
	const struct cause *lead = diagnosis->lead;
	const struct example *worst = NULL;

	if (cause_family(lead->key) == CAUSE_PREEMPTED) {
		struct explanation *all = diagnosis->explanation;

		all->preemptions = all->preemptions ?: preemptions_in_slowest(diagnosis);
		diagnosis->preemptions = all->preemptions;
		worst = preemptions_worst(diagnosis->preemptions, lead->key,
					  &diagnosis->one_victim);
	}
	diagnosis->worst = worst ? *worst : lead->longest;
	diagnosis->advice.victim = diagnosis->worst.victim ?: diagnosis->thread;
	diagnosis->advice.culprit = cause_task(lead->key);
}

void no_advice(G_GNUC_UNUSED const void *log, G_GNUC_UNUSED cause_key key,
	       G_GNUC_UNUSED struct diagnosis *diagnosis)
{
}

void diagnosis_advise(struct diagnosis *diagnosis, const char *id, const char *format, ...)
{
	va_list args;

	if (diagnosis->advice.id)
		return;
	va_start(args, format);
	diagnosis->advice.id = id;
	diagnosis->advice.text = g_strdup_vprintf(format, args);
	va_end(args);
}

void diagnosis_remark(struct diagnosis *diagnosis, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);

	va_end(args);
	if (!g_ptr_array_find_with_equal_func(diagnosis->remarks, text, g_str_equal, NULL))
		g_ptr_array_add(diagnosis->remarks, g_steal_pointer(&text));
}

void diagnosis_suggest(struct diagnosis *diagnosis, const char *option, const char *reason)
{
	if (diagnosis->next_option)
		return;
	diagnosis->next_option = option;
	diagnosis->next_reason = reason;
}

char *diagnosis_victim(const struct diagnosis *diagnosis)
{
	if (diagnosis->advice.victim == NO_TASK)
		return g_strdup("the thread");
	return label_thread(diagnosis->model, diagnosis->advice.victim, diagnosis->end_ns);
}

char *diagnosis_culprit(const struct diagnosis *diagnosis)
{
	return g_strdup(diagnosis->choice.many_tasks)
		       ?: label_tasks(diagnosis->model, &diagnosis->choice.factor,
				      diagnosis->end_ns);
}

static void ask_for_advice(struct diagnosis *diagnosis, cause_key key)
{
	if (key != NO_CAUSE && !diagnosis->advice.id && !diagnosis->overruled[cause_family(key)])
		cause_kind_of(key)->advise(cause_log(diagnosis->model, cause_row(key)), key,
					   diagnosis);
}

/* Whether the lead is one short delay in a group whose other intervals do without it. */
static bool is_blip(const struct diagnosis *diagnosis)
{
	const struct contrast *contrast = diagnosis->contrast;
	const struct factor *factor = &diagnosis->choice.factor;

	/* A periodic thread is judged by its worst cycle. */
	return !diagnosis->group->periodic && contrast && contrast->typical &&
	       factor->extra_ns < (int64_t)BLIP_NS &&
	       (contrast->slow == 1 ||
		(factor->seen_slow == 1 && contrast->examined_slow == contrast->slow));
}

/*
 * Advice on the end of most of the lead's chains comes first, since it is the more specific: a
 * holder that was preempted needs a CPU, not a shorter critical section. A holder's own sleep or
 * I/O is a fault in the use of the lock, so there the thread's own wait is asked first.
 */
static void advise_on_lead(struct diagnosis *diagnosis)
{
	const struct cause *lead = diagnosis->lead;

	/* A request that holds up others would do so too if it were only delayed less. */
	bool is_behind = lead->via != NO_CAUSE && cause_mechanism(lead->via)->behind_request;
	cause_key end =
		lead->other_ends_ns <= lead->ns / (is_behind ? 5 : 2) ? lead->key : NO_CAUSE;
	enum cause_family family = cause_family(end);

	if (end & KEY_FOLLOWED && (family == CAUSE_PREEMPTED || family == CAUSE_IDLE_CPU ||
				   family == CAUSE_INTERRUPT || cause_kind_of(end)->imposed))
		ask_for_advice(diagnosis, end);
	ask_for_advice(diagnosis, lead->via);
	ask_for_advice(diagnosis, end);
}

/* `lead` may be NULL. */
static void diagnose_lead(struct diagnosis *diagnosis, const struct lead *lead)
{
	const struct cause_logs *logs = cause_logs_of(diagnosis->model);

	if (lead) {
		diagnosis->choice = *lead;
		diagnosis->lead = &diagnosis->choice.factor.cause;
		find_subjects(diagnosis);
	}
	for (size_t row = 0; cause_kinds[row]; row++)
		if (logs->present[row] && cause_kinds[row]->review)
			cause_kinds[row]->review(logs->logs[row], diagnosis);
	if (!lead || !lead->matters)
		return;
	if (is_blip(diagnosis))
		diagnosis_remark(diagnosis, "That happened once, and briefly; a longer recording "
					    "would show whether it comes back.");
	else
		advise_on_lead(diagnosis);
}

static void ask_for_remarks(struct diagnosis *diagnosis)
{
	const struct cause_logs *logs = cause_logs_of(diagnosis->model);

	for (size_t row = 0; cause_kinds[row]; row++)
		if (logs->present[row] && cause_kinds[row]->remark)
			cause_kinds[row]->remark(logs->logs[row], diagnosis);
}

static void describe_legs(struct diagnosis *diagnosis, const struct interval *interval)
{
	for (struct leg leg = { 0 }; interval_next_leg(interval, &leg);) {
		if (leg.task == NO_TASK)
			continue;
		if (leg.task != diagnosis->thread)
			diagnosis->thread = NO_TASK;
		diagnosis->faults += task_faults(diagnosis->model, leg.task, leg.range);
	}
}

static void describe_interval(struct diagnosis *diagnosis, const struct interval *interval)
{
	diagnosis->thread = interval_thread(interval);
	diagnosis->end_ns = interval->range.end_ns;
	describe_legs(diagnosis, interval);
	diagnosis->checkpoint_ns = checkpoint_cost(diagnosis->model, interval, &diagnosis->probed);
}

static void describe_group(struct diagnosis *diagnosis, const struct group *group)
{
	bool has_faults = model_has(diagnosis->model, EVENT_FAULT);

	diagnosis->thread =
		group->has_threads ? NO_TASK : interval_thread(group_interval(group, 0));
	diagnosis->end_ns = group->end_ns;

	/* The legs add only the faults, and whether a second thread had a part. */
	for (size_t i = 0;
	     i < group->intervals->len && (has_faults || (group->has_legs && diagnosis->thread));
	     i++)
		describe_legs(diagnosis, group_interval(group, i));
	diagnosis->checkpoint_ns =
		checkpoint_cost(diagnosis->model, median_interval(group), &diagnosis->probed);
}

static struct diagnosis *diagnose(const struct model *model, const struct group *group,
				  int64_t focus, unsigned int depth_beside_contrast)
{
	struct diagnosis *diagnosis = g_new0(struct diagnosis, 1);

	diagnosis->group = group;
	diagnosis->model = model;
	diagnosis->advice.cpu = UNKNOWN_CPU;
	diagnosis->remarks = g_ptr_array_new_with_free_func(g_free);
	if (focus != ANY_INTERVAL || group->intervals->len == 1) {
		diagnosis->interval = group_interval(group, MAX(focus, 0));
		diagnosis->explanation = explain_interval(model, diagnosis->interval, EXPLAIN_TREE);
		describe_interval(diagnosis, diagnosis->interval);
	} else {
		if (group->slow)
			diagnosis->contrast = contrast_explain(model, group, depth_beside_contrast,
							       &diagnosis->explanation);
		else
			diagnosis->explanation =
				explain_group(model, group, EXPLAIN_ALL | EXPLAIN_TREE);
		describe_group(diagnosis, group);
	}

	struct lead leads[MAX_LEADS];
	size_t count = leads_choose(model, diagnosis->explanation, diagnosis->contrast,
				    diagnosis->end_ns, leads);
	struct diagnosis *second = count > 1 ? g_memdup2(diagnosis, sizeof(*diagnosis)) : NULL;

	diagnose_lead(diagnosis, count ? &leads[0] : NULL);
	if (second) {
		second->is_second = true;
		diagnose_lead(diagnosis->second = second, &leads[1]);
	}
	ask_for_remarks(diagnosis);
	return diagnosis;
}

struct diagnosis *diagnosis_new(const struct model *model, const struct group *group, int64_t focus)
{
	return diagnose(model, group, focus, TREE_DEPTH);
}

struct diagnosis *diagnosis_new_brief(const struct model *model, const struct group *group,
				      int64_t focus)
{
	return diagnose(model, group, focus, 0);
}

void diagnosis_add_sleeps(struct diagnosis *diagnosis, const struct model *model,
			  const struct syscall_log *log)
{
	const struct group *group = diagnosis->group;

	diagnosis->sleeps = diagnosis->interval ? sleeps_new(model, log, diagnosis->interval, 1)
						: sleeps_new(model, log, group_interval(group, 0),
							     group->intervals->len);
}

bool diagnosis_is_own_work(const struct diagnosis *diagnosis)
{
	const struct cause *largest = diagnosis->lead ? cause_at(diagnosis->explanation, 0) : NULL;

	/* A command whose main thread waits for its workers is doing its own work too. */
	return largest && (cause_family(largest->key) == CAUSE_OWN ||
			   cause_family(largest->key) == CAUSE_WAITED ||
			   cause_family(diagnosis->lead->key) == CAUSE_OWN);
}

static void free_unshared(struct diagnosis *diagnosis)
{
	g_free(diagnosis->choice.many_tasks);
	g_free(diagnosis->advice.text);
	g_free(diagnosis->lead_words);
	g_free(diagnosis->meaning);
	g_free(diagnosis);
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	if (!diagnosis)
		return;
	explanation_free(diagnosis->explanation);
	contrast_free(diagnosis->contrast);
	g_ptr_array_unref(diagnosis->remarks);
	sleeps_free(diagnosis->sleeps);
	if (diagnosis->second)
		free_unshared(diagnosis->second);
	free_unshared(diagnosis);
}
