#include "view/verdict.h"

#include "base/warnings.h"
#include "interval/budget.h"
#include "view/label.h"
#include "view/text.h"

struct sentence {
	const struct model *model;
	const struct diagnosis *diagnosis;
	GString *text;
	uint64_t least_ns; /* what a waker did is told only if it accounts for this much */
};

#define SAY(sentence, ...) g_string_append_printf((sentence)->text, __VA_ARGS__)

static void say_party(struct sentence *sentence, task_id party)
{
	g_autofree char *label = label_party(sentence->model, party, sentence->diagnosis->end_ns);

	SAY(sentence, "%s", label);
}

/* How much of its parent a node is, as a word to put before it. */
static const char *extent(const struct node *part, const struct node *whole)
{
	return part->ns >= whole->ns - whole->ns / 10 ? ""
	       : part->ns >= whole->ns / 2	      ? "mostly "
						      : "partly ";
}

static const char *idle_phrase(cause_key key)
{
	static const char *const phrases[] = {
		[IDLE_WAKING] = "waking up on an idle CPU",
		[IDLE_QUOTA] = "throttled, which points to a cgroup's CPU quota",
		[IDLE_RT_LIMIT] = "throttled by the limit on real-time and deadline tasks",
		[IDLE_STALLED] =
			"left waiting by an idle CPU, as under a quota or a busy hypervisor",
	};

	return phrases[ID_OF(key)];
}

static void say_sleep(struct sentence *sentence, const struct node *sleep);

static void say_waker(struct sentence *sentence, const struct node *waker)
{
	const struct node *state = node_largest_child(waker), *cause = node_largest_child(state);

	say_party(sentence, waker->id);
	if (waker->ns < sentence->least_ns)
		return;
	if (state->id == STATE_UNKNOWN) {
		SAY(sentence, ", of which the trace says too little");
		return;
	}
	SAY(sentence, ", which was ");
	if (state->id == STATE_RUNNING) {
		SAY(sentence, "%srunning", extent(state, waker));
	} else if (state->id != STATE_RUNNABLE) {
		SAY(sentence, "%s", *extent(cause, state) ? "" : extent(state, waker));
		say_sleep(sentence, state);
	} else if (cause->ns < state->ns / 2) {
		SAY(sentence, "%swaiting for a CPU", extent(state, waker));
	} else if (cause_task(cause->id)) {
		SAY(sentence, "%spreempted by ", cause->ns >= waker->ns / 2 ? "" : "partly ");
		say_party(sentence, cause_task(cause->id));
	} else {
		SAY(sentence, "%s%s", extent(cause, waker), idle_phrase(cause->id));
	}
}

static void say_sleep(struct sentence *sentence, const struct node *sleep)
{
	const struct node *end = node_largest_child(sleep);

	SAY(sentence, "%s", extent(end, sleep));
	if (end->type == NODE_TASK) {
		SAY(sentence, "waiting for ");
		say_waker(sentence, end);
	} else if (cause_kind(end->id) == CAUSE_TIMER) {
		SAY(sentence, "waiting for a timer");
	} else if (cause_kind(end->id) == CAUSE_SLEEP) {
		SAY(sentence, "waiting for something that the trace does not show");
	} else {
		g_autofree char *label =
			label_cause(sentence->model, end->id, NULL, sentence->diagnosis->end_ns);

		SAY(sentence, "%s%s",
		    cause_kind(end->id) == CAUSE_IO ? "" : "in a longer chain: ", label);
	}
}

static void say_wait(struct sentence *sentence, const struct node *wait)
{
	const struct node *holder = node_largest_child(wait);

	if (wait->cpu == UNKNOWN_CPU)
		SAY(sentence, " for a CPU, ");
	else
		SAY(sentence, " for CPU %d, ", wait->cpu);
	if (!cause_task(holder->id)) {
		SAY(sentence, "%s%s", extent(holder, wait), idle_phrase(holder->id));
		return;
	}
	if (holder->ns < wait->ns / 3)
		SAY(sentence, "behind many tasks, first among them ");
	else
		SAY(sentence, "%sbehind ", extent(holder, wait));
	say_party(sentence, cause_task(holder->id));
}

/* What is left when nobody took the CPU. */
static void say_undisturbed(struct sentence *sentence)
{
	const struct diagnosis *diagnosis = sentence->diagnosis;
	uint64_t irq_ns = explanation_kind_ns(diagnosis->explanation, CAUSE_INTERRUPT);
	const char *parts[3];
	g_autofree char *irqs = g_strdup_printf("%s of interrupts", text_duration(irq_ns).s);
	g_autofree char *faults = g_strdup_printf(
		"%s page fault%s", text_count(diagnosis->faults).s, plural(diagnosis->faults));
	size_t count = 0;

	if (irq_ns || !model_has(sentence->model, EVENT_IRQ_ENTER))
		parts[count++] = irq_ns ? irqs : "any interrupts (not recorded)";
	if (diagnosis->faults)
		parts[count++] = faults;
	if (sentence->model->facts->notes->steal_ns)
		parts[count++] = "perhaps the hypervisor";
	SAY(sentence, " No other task took its CPU: the time is its own work");
	for (size_t i = 0; i < count; i++)
		SAY(sentence, "%s%s", i + 1 < count ? ", " : " and ", parts[i]);
	SAY(sentence, ".");
}

/* "demo[110] ran for 51% of it and waited 49% for CPU 0, mostly behind hog[111]." */
static void say_budget(struct sentence *sentence, const char *whole)
{
	static const char *const verbs[STATES] = { [STATE_RUNNING] = "ran for",
						   [STATE_RUNNABLE] = "waited",
						   [STATE_SLEEPING] = "slept for",
						   [STATE_BLOCKED] = "was blocked for",
						   [STATE_UNKNOWN] = "is unaccounted for in" };
	const struct node *root = sentence->diagnosis->explanation->tree, *state;
	const struct node *said[STATES];
	uint64_t least_ns = root->ns / 10;
	size_t count = 0;

	/* Where the thread ran nearly throughout, even a small delay is the news. */
	if (node_largest_child(root)->id == STATE_RUNNING)
		least_ns = node_largest_child(root)->ns >= root->ns - root->ns / 5 ? root->ns / 100
										   : least_ns;
	for (size_t i = 0; (state = node_child(root, i)); i++)
		if (state->ns >= least_ns)
			said[count++] = state;
	for (size_t i = 0; i < count; i++) {
		const char *before = !i					? " "
				     : i + 1 < count			? ", "
				     : said[i - 1]->id == STATE_RUNNING ? " and "
									: ", and ";

		SAY(sentence, "%s%s %s%s%s", before, verbs[said[i]->id],
		    text_percent(said[i]->ns, root->ns, 0).s, i ? "" : " of ", i ? "" : whole);
		if (said[i]->id == STATE_RUNNABLE) {
			say_wait(sentence, said[i]);
		} else if (state_is_asleep(said[i]->id)) {
			const struct call_time *in =
				sleeps_call(sentence->diagnosis->sleeps, said[i]->id, 0);

			if (in && in->ns > said[i]->ns / 2)
				SAY(sentence, "%s in %s", in->ns == said[i]->ns ? "" : ", mostly",
				    in->call);
			SAY(sentence, ", ");
			sentence->least_ns = said[i]->ns / 2;
			say_sleep(sentence, said[i]);
		}
	}
	SAY(sentence, ".");
	if (node_child(root, 0)->id == STATE_RUNNING && !node_child(root, 1))
		say_undisturbed(sentence);
}

/* What makes a preemption more, or less, than it seems. */
static void say_meaning(struct sentence *sentence)
{
	const struct diagnosis *diagnosis = sentence->diagnosis;

	if (diagnosis->throttled_ns)
		SAY(sentence,
		    " A cgroup quota throttled the workload for %s in all, so other tasks may only "
		    "have used a CPU that it was denied.",
		    text_duration(diagnosis->throttled_ns).s);
	else if (diagnosis->lead->inversion_ns > diagnosis->lead->ns / 2)
		SAY(sentence, " That is a priority inversion.");
	else if (diagnosis->advice == ADVICE_RAISE_RT_LIMIT && diagnosis->blow.holder)
		SAY(sentence, " A real-time task gave way to a normal one, which points to the "
			      "limit on real-time and deadline tasks.");
}

/* Before its birth and after its death, a thread's time counts as unknown. */
static void say_life(struct sentence *sentence, const struct interval *interval)
{
	const struct task *task = sentence->model->tasks[interval->task];
	struct range life = { task->born_ns, task->died_ns ? task->died_ns : UINT64_MAX };
	uint64_t life_ns = range_ns(range_clip(interval->range, life));

	if (life_ns < range_ns(interval->range) - range_ns(interval->range) / 10)
		SAY(sentence, " It existed for only %s of that time.", text_duration(life_ns).s);
}

static void say_threads(struct sentence *sentence, const char *whole)
{
	const struct diagnosis *diagnosis = sentence->diagnosis;
	g_autofree char *thread =
		label_thread(sentence->model, diagnosis->thread, diagnosis->end_ns);

	SAY(sentence, " %s", diagnosis->thread ? thread : "On average a thread");
	say_budget(sentence, whole);
	say_meaning(sentence);
}

/* With no thread to account for, the answer is who ran. */
static void say_busiest(struct sentence *sentence, const GArray *ranges)
{
	g_autoptr(GArray) uses = cpu_uses(sentence->model, (void *)ranges->data, ranges->len);
	struct tally tasks = { 0 };

	for (size_t i = 0; i < uses->len; i++) {
		const GArray *shares = g_array_index(uses, struct cpu_use, i).tasks;

		for (size_t k = 0; k < shares->len; k++)
			if (share_at(shares, k)->key != IDLE_TASK)
				tally_add(&tasks, share_at(shares, k)->key,
					  share_at(shares, k)->ns);
	}

	g_autoptr(GArray) busiest = tally_take(&tasks);

	if (!busiest->len) {
		SAY(sentence, " No task is known to have run.");
		return;
	}
	SAY(sentence, " %s task%s ran; the busiest was ", text_count(busiest->len).s,
	    plural(busiest->len));
	say_party(sentence, share_at(busiest, 0)->key);
	SAY(sentence, ", for %s.", text_duration(share_at(busiest, 0)->ns).s);
}

static void say_interval(struct sentence *sentence)
{
	const struct diagnosis *diagnosis = sentence->diagnosis;
	const struct interval *interval = diagnosis->interval;
	const struct group *group = diagnosis->group;
	g_autofree char *name = label_group(group);
	struct word wall = text_duration(range_ns(interval->range));

	if (!group_has_checkpoints(group))
		SAY(sentence, "With no %scheckpoints to go by, %s %s %s.",
		    sentence->model->marks->len ? "pair of " : "", name,
		    group->kind == GROUP_LIFE ? "took" : "is", wall.s);
	else if (group->intervals->len > 1)
		SAY(sentence, "%s #%td took %s (the median is %s).", name,
		    interval - group_interval(group, 0), wall.s,
		    group->incomplete < group->intervals->len ? text_duration(group->wall.p50_ns).s
							      : "unknown");
	else
		SAY(sentence, "%s took %s.", name, wall.s);
	if (!interval->complete)
		SAY(sentence, " Events were lost in it%s.",
		    group_has_checkpoints(group) ? ", perhaps checkpoints too" : "");
	if (interval->task == NO_TASK) {
		g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct range));

		if (group_has_checkpoints(group))
			SAY(sentence,
			    " It starts and ends in different threads, so it has no budget.");
		say_busiest(sentence, g_array_append_vals(ranges, &interval->range, 1));
	} else if (diagnosis->lead) {
		say_threads(sentence, "it");
		if (group->kind == GROUP_WINDOW)
			say_life(sentence, interval);
	}
}

static char *label_tasks(const struct model *model, const struct factor *factor, uint64_t time_ns)
{
	task_id task = cause_task(factor->cause.key);

	if (factor->tasks > 1)
		return g_strdup_printf("%s (%u tasks)", task_comm(model, task, UINT64_MAX),
				       factor->tasks);
	return label_party(model, task, time_ns);
}

char *label_factor(const struct model *model, const struct factor *factor, uint64_t time_ns)
{
	g_autofree char *tasks = label_tasks(model, factor, time_ns);

	return label_cause(model, factor->cause.key, tasks, time_ns);
}

char *label_culprit(const struct model *model, const struct diagnosis *diagnosis)
{
	return diagnosis->contrast
		       ? label_tasks(model, factor_at(diagnosis->contrast, 0), diagnosis->end_ns)
		       : label_party(model, cause_task(diagnosis->lead->key), diagnosis->end_ns);
}

static void say_occurrence(struct sentence *sentence, const struct factor *factor)
{
	const struct contrast *contrast = sentence->diagnosis->contrast;

	if (contrast->examined_slow < contrast->slow ||
	    contrast->examined_typical < contrast->typical)
		return;
	if (contrast->slow == 1)
		SAY(sentence, ", seen in it");
	else if (factor->seen_slow == contrast->slow)
		SAY(sentence, ", seen in %s %s", contrast->slow == 2 ? "both" : "all",
		    contrast->slow == 2 ? "of them" : text_count(contrast->slow).s);
	else
		SAY(sentence, ", seen in %s of them", text_count(factor->seen_slow).s);
	if (contrast->typical)
		SAY(sentence, " and %s of the others",
		    factor->seen_typical ? text_count(factor->seen_typical).s : "none");
}

/* The lead as something that time can be. */
static void say_factor(struct sentence *sentence, const struct factor *factor)
{
	const struct cause *cause = &factor->cause;
	const struct example *blow = &sentence->diagnosis->blow;
	uint64_t end_ns = sentence->diagnosis->end_ns;
	g_autofree char *label = label_factor(sentence->model, factor, end_ns);
	g_autofree char *tasks = label_tasks(sentence->model, factor, end_ns);
	g_autofree char *sufferer = label_thread(sentence->model, blow->sufferer, end_ns);
	enum cause_kind kind = cause_kind(cause->key);

	if (kind == CAUSE_OWN)
		SAY(sentence, "the thread's own work");
	else if (kind == CAUSE_PREEMPTED && blow->depth && sentence->diagnosis->one_sufferer)
		SAY(sentence, "%s preempting %s, which the thread was waiting for", tasks,
		    sufferer);
	else if (kind == CAUSE_PREEMPTED && blow->depth)
		SAY(sentence, "%s preempting tasks that the thread was waiting for", tasks);
	else if (kind == CAUSE_PREEMPTED)
		SAY(sentence, "%s taking the CPU", tasks);
	else if (kind == CAUSE_WAITED)
		SAY(sentence, "waiting for the work of %s", tasks);
	else if (kind == CAUSE_INTERRUPT || kind == CAUSE_UNKNOWN)
		SAY(sentence, "%s", label);
	else
		SAY(sentence, "spent %s", kind == CAUSE_IDLE_CPU ? idle_phrase(cause->key) : label);
}

static void say_uninvolved(struct sentence *sentence)
{
	const struct contrast *contrast = sentence->diagnosis->contrast;
	uint64_t others_ns = 0;
	int64_t extra_ns = 0;

	/* Where the trace does not tell, a task may be behind it. */
	for (size_t i = 0; i < contrast->factors->len; i++) {
		const struct factor *factor = factor_at(contrast, i);
		enum cause_kind kind = cause_kind(factor->cause.key);

		if (cause_task(factor->cause.key) || kind == CAUSE_UNKNOWN || kind == CAUSE_SLEEP) {
			others_ns += factor->cause.ns;
			extra_ns += MAX(factor->extra_ns, 0);
		}
	}
	if (!others_ns)
		SAY(sentence, " No other task was involved.");
	else if (extra_ns < contrast->extra_ns / 20)
		SAY(sentence, " Other tasks add nothing to speak of.");
}

static void say_lead_factor(struct sentence *sentence)
{
	const struct contrast *contrast = sentence->diagnosis->contrast;
	const struct factor *first = factor_at(contrast, 0);
	struct word share =
		text_percent(MIN(first->extra_ns, contrast->extra_ns), contrast->extra_ns, 0);

	if (first->extra_ns < contrast->extra_ns / 3)
		SAY(sentence, " No one cause stands out:");
	SAY(sentence, " %s of %s %stime is ", share.s, contrast->slow == 1 ? "its" : "their",
	    contrast->typical ? "extra " : "");
	say_factor(sentence, first);
	if (cause_kind(first->cause.key) != CAUSE_OWN)
		say_occurrence(sentence, first);
	if (first->period_ns)
		SAY(sentence, "; it happens every %s", text_duration(first->period_ns).s);
	SAY(sentence, ".");
	say_meaning(sentence);
	say_uninvolved(sentence);
}

static void say_group(struct sentence *sentence)
{
	const struct diagnosis *diagnosis = sentence->diagnosis;
	const struct group *group = diagnosis->group;
	g_autofree char *name = label_group(group);
	uint32_t complete = group->intervals->len - group->incomplete;
	bool threadless = !node_child(diagnosis->explanation->tree, 0) ||
			  node_child(diagnosis->explanation->tree, 0)->id == STATE_UNKNOWN;

	if (!complete)
		SAY(sentence, "All %s intervals of %s lost events, so none can be judged.",
		    text_count(group->intervals->len).s, name);
	else if (group->slow)
		SAY(sentence, "%s of %s intervals %s slow (over %s; the median is %s).",
		    text_count(group->slow).s, text_count(complete).s,
		    group->slow == 1 ? "was" : "were", text_duration(group->threshold_ns).s,
		    text_duration(group->wall.p50_ns).s);
	else if (complete == 1)
		SAY(sentence, "%s took %s in its one complete interval.", name,
		    text_duration(group->wall.p50_ns).s);
	else if (group->wall.max_ns / 2 > group->wall.p50_ns)
		SAY(sentence,
		    "%s took %s at the median and %s at most; none of %s intervals is slow (over "
		    "%s).",
		    name, text_duration(group->wall.p50_ns).s, text_duration(group->wall.max_ns).s,
		    text_count(complete).s, text_duration(group->threshold_ns).s);
	else
		SAY(sentence,
		    "%s took %s at the median and %s at most; none of %s intervals stands out.",
		    name, text_duration(group->wall.p50_ns).s, text_duration(group->wall.max_ns).s,
		    text_count(complete).s);
	if (complete && group->incomplete)
		SAY(sentence, " Events were lost in %s more, which cannot be judged.",
		    text_count(group->incomplete).s);

	if (!group->total_ns)
		return;
	if (threadless) {
		g_autoptr(GArray) ranges = group_ranges(group);

		if (group_interval(group, 0)->task == NO_TASK)
			SAY(sentence,
			    " They start and end in different threads, so they have no budget.");
		say_busiest(sentence, ranges);
	} else if (diagnosis->contrast) {
		say_lead_factor(sentence);
	} else {
		say_threads(sentence, "the time");
	}
}

char *verdict_text(const struct model *model, const struct diagnosis *diagnosis)
{
	struct sentence sentence = { model, diagnosis, g_string_new(NULL) };

	if (diagnosis->interval)
		say_interval(&sentence);
	else
		say_group(&sentence);
	return g_string_free(sentence.text, FALSE);
}
