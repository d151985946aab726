#include "cause/contrast.h"

#include "base/search.h"
#include "base/sort.h"
#include "cause/arguments.h"
#include "cause/shard.h"
#include "cause/words.h"
#include "interval/request/log.h"

#include <math.h>

/* Counting needs each interval followed by itself. This is the limit, in segments, for a class. */
#define SEGMENTS_PER_EVENT 8
#define SEGMENTS_ALWAYS 250000

/* Past the limit the counts only give shares, so they get an eighth of it, or SEGMENTS_ALWAYS. */
#define SAMPLE_PART 8

/* Estimate the cost from every 61st interval, or from 256. Stop counting at 4 times the limit. */
#define TRIAL_STRIDE 61
#define MOST_TRIED 256
#define MISJUDGED_BY 4

/*
 * Overlapping intervals are added in the order of their ends, so many at a time. Those that end
 * together waited for the same tasks and CPUs, whose steps are then in the CPU's cache.
 */
#define BATCH 16384
#define AHEAD 2

struct counting {
	const struct group *group;
	uint64_t limit;		   /* in segments */
	uint64_t strides[CLASSES]; /* one interval in so many is counted */
	bool with_incomplete;
};

static enum interval_class class_of(const struct group *group, const struct interval *interval)
{
	if (!interval->complete)
		return CLASS_ANY;
	return interval_is_slow(group, interval) ? CLASS_SLOW : CLASS_TYPICAL;
}

/* Takes about one in `stride`. Stepping by the golden ratio avoids any period in the intervals. */
static bool is_sampled(uint32_t ordinal, uint64_t stride)
{
	return (uint32_t)(ordinal * UINT64_C(0x9e3779b9)) * stride <= UINT32_MAX;
}

static bool starts_run(const struct group *group, const struct interval *interval)
{
	return interval == group_interval(group, 0) || !interval_is_slow(group, interval - 1);
}

struct queued_interval {
	uint64_t end_ns;
	uint32_t index, is_sampled;
};

/* Counts the intervals of a class that the limit allows, and only sums the rest. */
static void add_class(struct totals *totals, const struct interval *intervals, size_t count,
		      const struct counting *counting, enum interval_class which)
{
	const struct group *group = counting->group;
	g_autoptr(GArray) batch = g_array_new(FALSE, FALSE, sizeof(struct queued_interval));
	const bool wants_hits = counting->strides[CLASS_SLOW] == 1;
	uint64_t segments = 0;
	uint32_t ordinal = 0;

	totals_set_class(totals, which);
	for (size_t next = 0; next < count;) {
		struct queued_interval *all = (void *)g_array_set_size(batch, BATCH)->data,
				       *it = all;

		for (; next < count && it < all + BATCH; next++)
			if (class_of(group, &intervals[next]) == which)
				*it++ = (struct queued_interval){
					intervals[next].range.end_ns, next,
					is_sampled(ordinal++, counting->strides[which])
				};
		sort_by_key(g_array_set_size(batch, it - all),
			    offsetof(struct queued_interval, end_ns));
		for (it = all; it < all + batch->len; it++) {
			const struct interval *interval = &intervals[it->index];

			if (all + batch->len - it > 3 * AHEAD) {
				totals_expect(totals, &intervals[it[AHEAD].index],
					      &intervals[it[2 * AHEAD].index]);
				__builtin_prefetch(&intervals[it[3 * AHEAD].index]);
				__builtin_prefetch(&intervals[it[3 * AHEAD].index].private_detail);
			}
			if (it->is_sampled && segments < MISJUDGED_BY * counting->limit)
				segments += totals_add_counted(totals, interval,
							       wants_hits &&
								       starts_run(group, interval));
			else
				totals_add_deferred(totals, interval);
		}
	}
}

static void add_shard(struct totals *totals, const struct interval *intervals, size_t count,
		      const void *context)
{
	const struct counting *counting = context;

	add_class(totals, intervals, count, counting, CLASS_SLOW);
	add_class(totals, intervals, count, counting, CLASS_TYPICAL);
	totals_set_class(totals, CLASS_ANY);
	for (size_t i = 0; counting->with_incomplete && i < count; i++)
		if (!intervals[i].complete)
			totals_add_deferred(totals, &intervals[i]);
}

static void count_segment(void *count, G_GNUC_UNUSED const struct segment *segment)
{
	++*(uint64_t *)count;
}

struct trial {
	uint64_t stride, until_next, intervals, tried, segments;
};

static void choose_strides(const struct model *model, struct counting *counting)
{
	const struct group *group = counting->group;
	struct query_cursor cursor = { model };
	struct trial trials[CLASSES] = {
		[CLASS_SLOW].intervals = group->slow,
		[CLASS_TYPICAL].intervals = group->intervals->len - group->incomplete - group->slow,
	};

	for (struct trial *it = trials; it < trials + CLASSES; it++)
		it->stride = it->until_next = MAX(TRIAL_STRIDE, it->intervals / MOST_TRIED | 1);
	for (size_t i = 0; i < group->intervals->len; i++) {
		const struct interval *interval = group_interval(group, i);
		struct trial *it = &trials[class_of(group, interval)];
		struct chain_walk walk = { &cursor, count_segment, &it->segments };

		if (--it->until_next)
			continue;
		it->until_next = it->stride;
		if (!it->intervals || it->segments >= counting->limit / 8)
			continue;
		for (struct leg leg = { 0 }; interval_next_leg(interval, &leg);)
			chain_follow_leg(&walk, &leg);
		it->tried++;
	}
	for (enum interval_class which = 0; which < CLASSES; which++) {
		const struct trial *it = &trials[which];
		uint64_t segments = it->tried ? it->segments / it->tried * it->intervals : 0;
		uint64_t sampled = MAX(counting->limit / SAMPLE_PART, SEGMENTS_ALWAYS);

		counting->strides[which] = segments < counting->limit ? 1 : segments / sampled + 1;
	}
}

/* A queued request has segments for each worker, and counting them would outweigh all else. */
static uint64_t more_segments(const struct model *model, const struct group *group)
{
	const struct request_log *log = interval_request(group_interval(group, 0)).log;
	uint64_t workers = 1;

	for (size_t i = 0; log && i < log->pools->len; i++)
		workers = MAX(workers, g_array_index(log->pools, struct pool, i).workers->len);
	return SEGMENTS_PER_EVENT * model->facts->events / workers;
}

static struct totals *sum_classes(const struct model *model, const struct group *group,
				  bool with_tree, unsigned int tree_depth)
{
	struct counting counting = { group, SEGMENTS_ALWAYS + more_segments(model, group),
				     .with_incomplete = with_tree };
	struct shard_job job = { .intervals = group_interval(group, 0),
				 .count = group->intervals->len,
				 .options = { with_tree, tree_depth, .occurrences = true },
				 .add = add_shard,
				 .context = &counting };

	choose_strides(model, &counting);
	return shards_sum(model, &job);
}

struct factor_list {
	struct occurrences *occurrences;
	GArray *factors;
	struct index_map listed; /* by the place of the occurrence */
	struct index_map reasons;
};

/* Causes come largest first, so the largest of merged tasks gives a factor its keys. */
static struct factor *factor_for(struct factor_list *list, const struct cause *cause)
{
	cause_key reason = cause_reason(cause);
	uint32_t index = index_map_get(&list->listed, occurrences_place(list->occurrences, reason));
	uint32_t known = list->reasons.count;

	if (index == list->factors->len)
		g_array_append_vals(list->factors, &(struct factor){ { cause->key, cause->via } },
				    1);

	struct factor *factor = &g_array_index(list->factors, struct factor, index);

	factor->tasks += index_map_get(&list->reasons, reason) == known;
	return factor;
}

static void sum_factors(GArray *factors, struct occurrences *occurrences,
			const struct explanation *slow, const struct explanation *typical)
{
	struct factor_list list = { occurrences, factors };

	for (size_t i = 0; i < slow->causes->len; i++) {
		const struct cause *cause = cause_at(slow, i);
		struct cause *sum = &factor_for(&list, cause)->cause;

		if (!sum->ns)
			sum->longest = cause->longest;
		sum->ns += cause->ns;
		sum->other_ends_ns += cause->other_ends_ns;
		sum->inversion_ns += cause->inversion_ns;
		sum->followed_bits |= cause->followed_bits;
	}
	for (size_t i = 0; i < typical->causes->len; i++)
		factor_for(&list, cause_at(typical, i))->typical_ns += cause_at(typical, i)->ns;
	index_map_clear(&list.listed);
	index_map_clear(&list.reasons);
}

static int64_t extra_of(const struct contrast *contrast, uint64_t slow_ns, uint64_t typical_ns)
{
	long double expected_ns =
		contrast->typical ? (long double)typical_ns * contrast->slow / contrast->typical
				  : 0;

	return (int64_t)(slow_ns - (uint64_t)MIN(roundl(expected_ns), (long double)INT64_MAX / 2));
}

static int most_extra_first(const void *a, const void *b)
{
	const struct factor *x = a, *y = b;

	return COMPARE(y->extra_ns, x->extra_ns);
}

static void weigh_factors(struct contrast *contrast, struct totals *totals)
{
	g_autoptr(explanation) slow = totals_of_class(totals, CLASS_SLOW);
	g_autoptr(explanation) typical = totals_of_class(totals, CLASS_TYPICAL);
	struct occurrences *occurrences = totals_occurrences(totals);

	contrast->examined_slow = occurrences->examined_slow;
	contrast->examined_typical = occurrences->examined_typical;
	contrast->extra_ns = extra_of(contrast, slow->total_ns, typical->total_ns);
	sum_factors(contrast->factors, occurrences, slow, typical);
	for (size_t i = 0; i < contrast->factors->len; i++) {
		struct factor *factor = &g_array_index(contrast->factors, struct factor, i);
		struct occurrence *occurrence = occurrences_at(
			occurrences, occurrences_place(occurrences, cause_reason(&factor->cause)));

		factor->extra_ns = extra_of(contrast, factor->cause.ns, factor->typical_ns);
		factor->seen_slow = occurrence->seen[true];
		factor->seen_typical = occurrence->seen[false];
		if (contrast->examined_slow == contrast->slow)
			factor->period_ns = occurrence_period(occurrence);
	}
	g_array_sort(contrast->factors, most_extra_first);
}

struct contrast *contrast_explain(const struct model *model, const struct group *group,
				  unsigned int tree_depth, struct explanation **all)
{
	struct contrast *contrast = g_new0(struct contrast, 1);

	contrast->slow = group->slow;
	contrast->typical = group->intervals->len - group->incomplete - group->slow;
	contrast->factors = g_array_new(FALSE, FALSE, sizeof(struct factor));
	if (group->slow) {
		g_autoptr(totals) totals = sum_classes(model, group, all, tree_depth);

		weigh_factors(contrast, totals);
		if (all)
			*all = totals_finish(g_steal_pointer(&totals));
	}
	return contrast;
}

struct contrast *contrast_new(const struct model *model, const struct group *group)
{
	return contrast_explain(model, group, 0, NULL);
}

char *label_tasks(const struct model *model, const struct factor *factor, uint64_t time_ns)
{
	task_id task = cause_task(factor->cause.key);

	if (factor->tasks > 1)
		return g_strdup_printf("%s%s (%u tasks)", task_comm(model, task, UINT64_MAX),
				       arguments_suffix(task_arguments(model, task, UINT64_MAX)),
				       factor->tasks);
	return label_owner(model, task, time_ns);
}

void contrast_free(struct contrast *contrast)
{
	if (!contrast)
		return;
	g_array_unref(contrast->factors);
	g_free(contrast);
}
