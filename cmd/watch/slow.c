/* Judges the intervals that are found, and explains, saves and hands on the slow ones. */
#include "base/text.h"
#include "cmd/cli/verb.h"
#include "cmd/host/clock.h"
#include "cmd/watch/private.h"
#include "finding/sheet.h"

/* Slow intervals share a model, of which there are at most four a second. */
#define BATCH_EVERY_NS (250 * NS_PER_MS)

/* Further ones of a batch are only counted. */
#define MOST_WAITING 2048

/* Explaining takes a tenth of a CPU at most, but for a burst. One batch's intervals get 100 ms. */
#define EXPLAINING_SHARE 10
#define FURTHER_SHARE 50 /* explain_further() has a fiftieth besides */
#define BURST_NS ((int64_t)NS_PER_S)
#define BATCH_CPU_NS (100 * (int64_t)NS_PER_MS)

/* An interval with nothing to be judged by counts as hanging once it has been open for so long. */
#define LONE_HANG_NS (2 * NS_PER_S)

/* A watch runs for months, so one start that is left open for hours must not hide every hang. */
#define MOST_GRACE_NS (10 * NS_PER_S)

static struct live_group *group_of(struct engine *engine, const struct live_interval *interval)
{
	return groups_find(engine->groups, interval, engine->request->slower_than_ns,
			   engine->finder->names);
}

static uint64_t threshold_of(const struct engine *engine, const struct live_group *group,
			     const struct live_interval *interval)
{
	return live_group_threshold_ns(group, interval, engine->request->slower_than_ns);
}

static struct slow_interval slow_of(const struct live_group *group,
				    const struct live_interval *interval, uint64_t threshold_ns)
{
	return (struct slow_interval){ { interval->time, interval->tid, interval->state,
					 interval->period_ns,
					 .across_loss = interval->across_loss },
				       group,
				       threshold_ns };
}

/* The longest of a batch always has a place, and hangs, which come last, have as many again. */
static void add_waiting(struct engine *engine, struct slow_interval slow)
{
	GArray *waiting = engine->waiting;

	if (waiting->len < (slow.live.state == LIVE_OPEN ? 2 * MOST_WAITING : MOST_WAITING)) {
		g_array_append_val(waiting, slow);
		return;
	}

	struct slow_interval *last =
		&g_array_index(waiting, struct slow_interval, waiting->len - 1);
	struct slow_interval shed = slow;

	if (range_ns(slow.live.time) > range_ns(last->live.time)) {
		shed = *last;
		*last = slow;
	}
	engine->status.unexplained += shed.live.state != LIVE_OPEN;
	if (shed.live.state == LIVE_ENDED)
		consumers_shed(engine->consumers,
			       &(struct watch_interval){ &shed.group->shown, shed.live.time,
							 shed.live.tid, true });
}

/*
 * An interval that seemed to hang did not, once its start has come again. The program evidently
 * leaves intervals open for that long, so the next must stay open for longer.
 */
static void take_abandoned(struct engine *engine, const struct live_interval *interval)
{
	g_autofree char *path = saved_files_drop(engine->saver->files, interval);
	uint64_t grace_ns = 2 * range_ns(interval->time);

	if (engine->recording->request->watching &&
	    interval->time.start_ns < group_of(engine, interval)->hangs_before_ns)
		engine->open_grace_ns = MAX(engine->open_grace_ns, MIN(grace_ns, MOST_GRACE_NS));
	else if (path)
		engine->open_grace_ns = MAX(engine->open_grace_ns, grace_ns);
	if (path)
		say("removed %s: its interval was begun again with no end, so it did not hang",
		    path);
}

void slow_take_interval(void *context, const struct live_interval *interval)
{
	struct engine *engine = context;
	bool watching = engine->recording->request->watching;

	if (interval->state == LIVE_ABANDONED) {
		take_abandoned(engine, interval);
		return;
	}

	struct live_group *group = group_of(engine, interval);
	uint64_t threshold_ns = threshold_of(engine, group, interval);
	bool slow = threshold_ns && range_ns(interval->time) > threshold_ns;

	if (interval->state == LIVE_ENDED) {
		slow = live_group_add(group, interval, engine->request->slower_than_ns);
		consumers_interval(engine->consumers,
				   &(struct watch_interval){ &group->shown, interval->time,
							     interval->tid, slow });
	}
	if (!slow || !(watching || engine->request->slower_than_ns || interval->period_ns))
		return;
	engine->slow_count++;
	if (watching)
		add_waiting(engine, slow_of(group, interval, threshold_ns));
	if (engine->saves && range_ns(interval->time) > range_ns(engine->slowest.live.time))
		engine->slowest = slow_of(group, interval, threshold_ns);
}

struct hang_search {
	struct engine *engine;
	uint64_t before_ns[WATCH_GROUPS + 1]; /* each group's next hangs_before_ns */
	struct slow_interval oldest;	      /* of those that may be saved */
};

static void take_open(void *context, const struct live_interval *open)
{
	struct hang_search *search = context;
	struct engine *engine = search->engine;
	bool watching = engine->recording->request->watching;

	if (range_ns(open->time) <= engine->open_grace_ns ||
	    open->time.start_ns < engine->removed_ns)
		return;

	const struct live_group *group = group_of(engine, open);
	uint64_t threshold_ns = threshold_of(engine, group, open) ?: LONE_HANG_NS;
	uint64_t *before_ns = &search->before_ns[group->shown.index];

	if (range_ns(open->time) <= threshold_ns + engine->open_grace_ns ||
	    !(watching || engine->request->slower_than_ns || open->period_ns))
		return;
	if (watching && open->time.start_ns >= group->hangs_before_ns) {
		add_waiting(engine, slow_of(group, open, threshold_ns));
		*before_ns = MAX(*before_ns, open->time.start_ns + 1);
	}
	if (!open->across_loss && open->time.start_ns >= engine->open_since_ns &&
	    (!search->oldest.group || open->time.start_ns < search->oldest.live.time.start_ns))
		search->oldest = slow_of(group, open, threshold_ns);
}

/* Adds the new hangs to the waiting ones. Returns the oldest that has no file yet, if there is one.
 */
static struct slow_interval find_hangs(struct engine *engine)
{
	struct hang_search search = { engine };

	finder_each_open(engine->finder, take_open, &search);
	for (size_t i = 0; i < engine->groups->len; i++) {
		struct live_group *group = engine->groups->pdata[i];

		group->hangs_before_ns = MAX(group->hangs_before_ns, search.before_ns[i]);
	}
	return search.oldest;
}

/* Adds what a share of the time since the last batch has earned. Returns whether any is left. */
static bool earn(int64_t *credit_ns, uint64_t passed_ns, unsigned int share)
{
	*credit_ns = MIN(*credit_ns + (int64_t)(passed_ns / share), BURST_NS);
	return *credit_ns > 0;
}

static void explain_waiting(struct engine *engine)
{
	uint64_t passed_ns = monotonic_ns() - engine->batch_ns;
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	bool with_reports = engine->consumers->wishes.wants_report;

	engine->batch_ns += passed_ns;
	if (earn(&engine->credit_ns, passed_ns, EXPLAINING_SHARE))
		explain_all(&engine->past, engine->waiting, MIN(engine->credit_ns, BATCH_CPU_NS),
			    with_reports);
	else
		explain_none(engine->waiting);
	engine->credit_ns -= (int64_t)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);
	cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	if (earn(&engine->further_credit_ns, passed_ns, FURTHER_SHARE))
		explain_further(&engine->past, engine->waiting, BATCH_CPU_NS, with_reports);
	engine->further_credit_ns -= (int64_t)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);
}

/*
 * The slowest interval is saved once the cooldown is over, or at once if it replaces a file from
 * when it was still open. Otherwise a hang is.
 */
static struct slow_interval choose_to_save(struct engine *engine, struct slow_interval hang,
					   bool is_last)
{
	bool may_save = is_last || engine->finder->now_ns >= engine->saver->cooldown_end_ns;
	struct slow_interval chosen = { 0 };

	if (engine->slowest.group &&
	    (may_save || saved_files_has(engine->saver->files, &engine->slowest.live))) {
		chosen = engine->slowest;
		engine->slowest = (struct slow_interval){ 0 };
	} else if (engine->saves && may_save && hang.group) {
		chosen = hang;
		engine->open_since_ns = hang.live.time.start_ns + 1;
	}
	return chosen.group && saved_files_wants(engine->saver->files, &chosen.live)
		       ? chosen
		       : (struct slow_interval){ 0 };
}

static struct slow_interval *find_waiting(const struct engine *engine,
					  const struct live_interval *live)
{
	for (size_t i = 0; i < engine->waiting->len; i++) {
		struct slow_interval *slow =
			&g_array_index(engine->waiting, struct slow_interval, i);

		if (slow->live.time.start_ns == live->time.start_ns &&
		    slow->live.tid == live->tid && slow->live.state == live->state)
			return slow;
	}
	return NULL;
}

/* An interval that is not in this batch is explained for the line that names its file. */
static void save(struct engine *engine, struct slow_interval chosen)
{
	struct slow_interval *in_batch = find_waiting(engine, &chosen.live);
	struct range kept = saver_range(engine->saver, &chosen.live, engine->finder->now_ns);
	g_autoptr(GArray) alone = g_array_new(FALSE, FALSE, sizeof(chosen));

	g_array_set_clear_func(alone, slow_interval_clear);
	if (!in_batch)
		explain_all(&engine->past, g_array_append_val(alone, chosen), 0, false);

	g_autofree char *path = saver_save_interval(engine->saver, &chosen.live, &kept);

	if (!path)
		return;
	if (in_batch)
		in_batch->file = g_strdup(path);
	else
		print_saved(engine, path, g_array_index(alone, struct slow_interval, 0).verdict);
	consumers_save(engine->consumers, path);
}

static const char *text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static json_int_t number_at(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static void hand_on(struct engine *engine, const struct slow_interval *slow)
{
	const json_t *list = json_object_get(slow->json, "causes");
	g_autofree struct watch_cause *causes = g_new(struct watch_cause, json_array_size(list));
	gint64 time_us =
		g_get_real_time() - (gint64)((monotonic_ns() - slow->live.time.end_ns) / NS_PER_US);
	g_autoptr(GDateTime) second = g_date_time_new_from_unix_utc(time_us / G_USEC_PER_SEC);
	g_autofree char *date = g_date_time_format(second, "%FT%T");
	struct watch_explanation explanation = { { &slow->group->shown, slow->live.time,
						   slow->live.tid, true },
						 slow->live.state == LIVE_OPEN,
						 slow->live.state == LIVE_AMBIGUOUS,
						 time_us,
						 slow->verdict,
						 slow->file,
						 slow->json,
						 causes,
						 json_array_size(list),
						 slow->report };

	for (size_t i = 0; i < explanation.cause_count; i++) {
		const json_t *cause = json_array_get(list, i);

		causes[i] =
			(struct watch_cause){ text_at(cause, "kind"), text_at(cause, "mechanism"),
					      text_at(cause, "comm"), number_at(cause, "ns") };
	}

	/* The causes of an open interval stop at the model's last event, a little before now. */
	json_object_set_new(
		slow->json, "wall_ns",
		json_integer(number_at(slow->json, "end_ns") - number_at(slow->json, "start_ns")));
	json_object_set_new(slow->json, "verdict", json_name(slow->verdict));
	json_object_set_new(slow->json, "time",
			    json_sprintf("%s.%06dZ", date, (int)(time_us % G_USEC_PER_SEC)));
	json_object_set_new(slow->json, "file", json_name(slow->file));
	engine->status.unexplained += !explanation.cause_count && !explanation.open;
	summary_add(engine, &explanation);
	print_slow(engine, &explanation);
	consumers_slow(engine->consumers, &explanation);
}

void slow_do_what_is_due(struct engine *engine, bool is_last)
{
	if (!is_last && engine->finder->now_ns < engine->batch_ns + BATCH_EVERY_NS)
		return;

	struct slow_interval chosen = choose_to_save(engine, find_hangs(engine), is_last);

	if (engine->waiting->len)
		explain_waiting(engine);
	if (chosen.group)
		save(engine, chosen);
	for (size_t i = 0; i < engine->waiting->len; i++)
		hand_on(engine, &g_array_index(engine->waiting, struct slow_interval, i));
	g_array_set_size(engine->waiting, 0);
}

void slow_save_on_request(struct engine *engine)
{
	struct range kept = { 0, engine->finder->now_ns };
	g_autofree char *path = saver_save_range(engine->saver, &kept);
	g_autofree char *text =
		g_strdup_printf("the last %s, on request.", text_duration(range_ns(kept)).s);

	if (!path)
		return;
	print_saved(engine, path, text);
	consumers_save(engine->consumers, path);
}

uint64_t slow_needed_since_ns(const struct engine *engine)
{
	uint64_t since_ns = UINT64_MAX;

	for (size_t i = 0; i < engine->waiting->len; i++)
		since_ns = MIN(
			since_ns,
			g_array_index(engine->waiting, struct slow_interval, i).live.time.start_ns);
	return since_ns;
}
