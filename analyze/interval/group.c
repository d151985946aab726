/* A group's order, distribution and threshold. */
#include "interval/group.h"

#include "base/parallel.h"
#include "base/search.h"
#include "base/sort.h"
#include "interval/modes.h"
#include "sched/walk.h"

struct group *group_new(enum group_kind kind, const char *from, const char *to)
{
	struct group *group = g_new0(struct group, 1);

	*group = (struct group){ kind, from, to,
				 g_array_new(FALSE, FALSE, sizeof(struct interval)) };
	group->unfinished = g_array_new(FALSE, FALSE, sizeof(struct interval));
	return group;
}

struct group *group_like(const struct group *other)
{
	struct group *group = group_new(other->kind, other->from, other->to);

	group->way_back = other->way_back;
	group->direction_unknown = other->direction_unknown;
	group->by = other->by;
	group->value = other->value;
	group->other_values = other->other_values;
	group->periodic = other->periodic;
	group->namesakes = other->namesakes;
	return group;
}

void group_free(void *group)
{
	g_clear_pointer(&((struct group *)group)->latencies, group_free);
	g_array_unref(((struct group *)group)->intervals);
	g_array_unref(((struct group *)group)->unfinished);
	g_free(group);
}

const char *group_kind_name(const struct group *group)
{
	static const char *const names[] = {
		[GROUP_PAIR] = "pair",	 [GROUP_SPAN] = "span", [GROUP_REQUEST] = "request",
		[GROUP_CYCLE] = "cycle", [GROUP_LIFE] = "life", [GROUP_WINDOW] = "window"
	};

	return names[group_has_requests(group) ? GROUP_REQUEST : group->kind];
}

guint group_hash(const void *group)
{
	const struct group *it = group;

	return g_str_hash(it->from) * 31 + g_str_hash(it->to) + 7 * g_str_hash(it->value ?: "");
}

gboolean group_equal(const void *a, const void *b)
{
	const struct group *x = a, *y = b;

	return x->kind == y->kind && g_str_equal(x->from, y->from) && g_str_equal(x->to, y->to) &&
	       !x->by == !y->by && !g_strcmp0(x->value, y->value) &&
	       !x->other_values == !y->other_values && x->namesakes == y->namesakes;
}

static int longest_first(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
	return COMPARE(((const struct interval *)b)->range.end_ns,
		       ((const struct interval *)a)->range.end_ns);
}

/* Of intervals that start together, the longest comes first. */
static void sort_by_start(GArray *intervals)
{
	struct interval *all = (void *)intervals->data;

	sort_by_key(intervals, offsetof(struct interval, range.start_ns));
	for (size_t first = 0, end = 1; first < intervals->len; first = end++) {
		while (end < intervals->len && all[end].range.start_ns == all[first].range.start_ns)
			end++;
		if (end - first > 1)
			g_qsort_with_data(all + first, end - first, sizeof(*all), longest_first,
					  NULL);
	}
}

GArray *group_walls(const struct group *group)
{
	GArray *walls = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	size_t count = 0;

	g_array_set_size(walls, group->intervals->len);
	for (size_t i = 0; i < group->intervals->len; i++)
		if (group_interval(group, i)->complete)
			g_array_index(walls, uint64_t, count++) =
				range_ns(group_interval(group, i)->range);
	values_sort(g_array_set_size(walls, count));
	return walls;
}

static bool is_complete(const struct model *model, const struct interval *interval)
{
	/* Any thread may write a request's line. */
	if (interval_request(interval).log || interval_request(interval).by_path)
		return !task_touched_by_loss(model, NO_TASK, interval->range);

	/* A leg with no thread has NO_TASK, for which a loss on any CPU counts. */
	for (struct leg leg = { 0 }; interval_next_leg(interval, &leg);)
		if (task_touched_by_loss(model, leg.task, leg.range))
			return false;
	return true;
}

/* Slow is over twice the median, or in the upper of two modes if that begins lower. */
static void choose_threshold(struct group *group, const GArray *walls)
{
	const uint64_t *ns = (const uint64_t *)walls->data;
	size_t split = modes_split(walls);

	group->threshold_ns = walls->len
				      ? group->wall.p50_ns + MAX(group->wall.p50_ns, SLOW_FLOOR_NS)
				      : NO_THRESHOLD;
	if (!split || ns[split] > group->threshold_ns)
		return;
	group->threshold_ns = ns[split - 1] + (ns[split] - ns[split - 1]) / 2;
	group->typical_ns = ns[(split - 1) / 2];
	group->upper_mode_ns = ns[split + (walls->len - split - 1) / 2];
}

/* Notes what later readers would otherwise each walk all the intervals for. */
static inline void note_interval(struct group *group, uint32_t number)
{
	const struct interval *it = group_interval(group, number);

	if (!number || range_ns(it->range) > range_ns(group_interval(group, group->worst)->range))
		group->worst = number;
	group->end_ns = MAX(group->end_ns, it->range.end_ns);
	group->has_legs |= !interval_is_plain(it);
	group->has_threads |= interval_thread(it) != interval_thread(group_interval(group, 0));
}

void group_finish(struct group *group, const struct model *model, uint64_t slower_than_ns)
{
	sort_by_start(group->intervals);
	for (size_t i = 0; i < group->intervals->len; i++) {
		struct interval *interval = &g_array_index(group->intervals, struct interval, i);

		/* A cycle comes with what its own rules say of it. */
		interval->complete = !interval->open && (!group->periodic || interval->complete) &&
				     (!model->has_losses || is_complete(model, interval));
		group->open += interval->open;
		group->open_ns += interval->open ? range_ns(interval->range) : 0;
		group->total_ns += range_ns(interval->range);
		group->incomplete += !interval->complete;
		note_interval(group, i);
	}

	g_autoptr(GArray) walls = group_walls(group);

	group->wall = values_distribution(walls);
	values_bin(walls, group->bins);
	group->typical_ns = group->wall.p50_ns;
	group->threshold_ns = slower_than_ns;
	if (!slower_than_ns)
		choose_threshold(group, walls);
	if (group->threshold_ns < group->wall.max_ns)
		group->slow += walls->len - array_first_from(walls, group->threshold_ns + 1);
}

struct finishing {
	GPtrArray *groups;
	const struct model *model;
	uint64_t slower_than_ns;
};

static void finish_one(void *context, size_t index)
{
	const struct finishing *it = context;

	group_finish(it->groups->pdata[index], it->model, it->slower_than_ns);
}

void groups_finish(GPtrArray *groups, const struct model *model, uint64_t slower_than_ns)
{
	uint64_t intervals = 0;

	for (size_t i = 0; i < groups->len; i++)
		intervals += ((struct group *)groups->pdata[i])->intervals->len;

	/* Sorting an interval's length takes about as long as four steps. */
	parallel_for(groups->len, 4 * intervals, finish_one,
		     &(struct finishing){ groups, model, slower_than_ns });
}

void group_list_open(struct group *group)
{
	struct interval *all = (void *)group->unfinished->data;
	bool none_ended = !group->intervals->len;
	size_t kept = 0;

	for (size_t i = 0; i < group->unfinished->len; i++) {
		if (!none_ended && !interval_is_slow(group, &all[i])) {
			all[kept++] = all[i];
			continue;
		}
		g_array_append_val(group->intervals, all[i]);
		group->total_ns += range_ns(all[i].range);
		note_interval(group, group->intervals->len - 1);
		group->incomplete++;
		group->open++;
		group->open_ns += range_ns(all[i].range);
	}
	g_array_set_size(group->unfinished, kept);
}

static int by_length(const void *a, const void *b, void *group)
{
	return COMPARE(range_ns(group_interval(group, *(const uint32_t *)b)->range),
		       range_ns(group_interval(group, *(const uint32_t *)a)->range));
}

GArray *group_slowest_among(const struct group *group, size_t count, uint32_t first, uint32_t end)
{
	GArray *numbers = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	uint64_t least_ns = 0;

	/* Keeps at most twice `count` candidates, to avoid sorting all the intervals. */
	count = MIN(count, end - first);
	for (uint32_t i = first; i < end && count; i++) {
		if (numbers->len < count || range_ns(group_interval(group, i)->range) > least_ns)
			g_array_append_val(numbers, i);
		if (numbers->len == 2 * count || i + 1 == end) {
			g_array_sort_with_data(numbers, by_length, (void *)group);
			g_array_set_size(numbers, count);
			least_ns = range_ns(
				group_interval(group, g_array_index(numbers, uint32_t, count - 1))
					->range);
		}
	}
	return numbers;
}

GArray *group_slowest(const struct group *group, size_t count)
{
	return group_slowest_among(group, count, 0, group->intervals->len);
}

uint32_t group_worst(const struct group *group)
{
	return group->worst;
}

const struct interval *group_longest_open(const struct group *group)
{
	const struct interval *best = NULL;

	for (size_t i = 0; group->open && i < group->intervals->len; i++) {
		const struct interval *interval = group_interval(group, i);

		if (interval->open && (!best || range_ns(interval->range) > range_ns(best->range)))
			best = interval;
	}
	return best;
}

const struct interval *group_hang(const struct group *group)
{
	uint64_t open_ns = 0, ended_ns = 0;

	for (size_t i = 0; group->open && i < group->intervals->len; i++) {
		const struct interval *interval = group_interval(group, i);
		uint64_t ns = range_ns(interval->range);

		if (interval->open || interval_is_slow(group, interval))
			*(interval->open ? &open_ns : &ended_ns) += ns - MIN(ns, group->typical_ns);
	}
	return open_ns >= ended_ns ? group_longest_open(group) : NULL;
}

/* The intervals are sorted, so this avoids the copy of them all that ranges_unite() needs. */
GArray *group_ended_ranges(const struct group *group)
{
	GArray *ranges = g_array_new(FALSE, FALSE, sizeof(struct range));
	size_t count = group_ended(group);

	for (size_t i = 0; i < count;) {
		struct range united = group_interval(group, i)->range;

		for (; i < count && group_interval(group, i)->range.start_ns <= united.end_ns; i++)
			united.end_ns = MAX(united.end_ns, group_interval(group, i)->range.end_ns);
		g_array_append_val(ranges, united);
	}
	return ranges;
}

GArray *group_ranges(const struct group *group)
{
	GArray *ranges = group_ended_ranges(group);

	for (size_t i = group_ended(group); i < group->intervals->len; i++)
		g_array_append_vals(ranges, &group_interval(group, i)->range, 1);
	if (group->open)
		ranges_unite(ranges);
	return ranges;
}
