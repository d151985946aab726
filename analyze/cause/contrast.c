#include "cause/contrast.h"

#include <math.h>

#define PIECES_PER_EVENT 2
#define PIECES_ALWAYS 250000

struct factor_list {
	const struct model *model;
	GArray *factors;
	GHashTable *places;  /* cause_key -> index + 1 */
	GHashTable *by_name; /* the same by kind and name, for short-lived tasks */
};

static bool is_short_lived(const struct model *model, task_id id)
{
	const struct task *task = model->tasks[id];
	struct range life = { MAX(task->born_ns, model->window.start_ns),
			      task->died_ns ? task->died_ns : model->window.end_ns };

	return model->group_by != BY_CGROUP && task->names.count &&
	       range_ns(life) < range_ns(model->window) / 2;
}

static struct factor *factor_for(struct factor_list *list, cause_key key)
{
	size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(list->places, GUINT_TO_POINTER(key)));
	task_id task = cause_task(key);
	void *name = NULL;

	if (place)
		return &g_array_index(list->factors, struct factor, place - 1);
	if (task && is_short_lived(list->model, task)) {
		name = GUINT_TO_POINTER(
			TAGGED(steps_last(&list->model->tasks[task]->names), cause_kind(key)));
		place = GPOINTER_TO_SIZE(g_hash_table_lookup(list->by_name, name));
	}
	if (!place) {
		g_array_append_vals(list->factors, &(struct factor){ .cause.key = key }, 1);
		place = list->factors->len;
	}
	if (name)
		g_hash_table_insert(list->by_name, name, GSIZE_TO_POINTER(place));
	g_hash_table_insert(list->places, GUINT_TO_POINTER(key), GSIZE_TO_POINTER(place));
	g_array_index(list->factors, struct factor, place - 1).tasks++;
	return &g_array_index(list->factors, struct factor, place - 1);
}

static int64_t extra_of(const struct contrast *contrast, uint64_t slow_ns, uint64_t typical_ns)
{
	long double expected_ns =
		contrast->typical ? (long double)typical_ns * contrast->slow / contrast->typical
				  : 0;

	return (int64_t)(slow_ns - (uint64_t)MIN(roundl(expected_ns), (long double)INT64_MAX / 2));
}

static void sum_factors(struct contrast *contrast, struct factor_list *list,
			const struct group *group, const struct explanation *all)
{
	g_autoptr(explanation) slow = explain_group(list->model, group, EXPLAIN_SLOW);
	g_autoptr(explanation) own = NULL;
	const struct explanation *complete = all;

	if (!all || group->incomplete) {
		own = explain_group(list->model, group, EXPLAIN_COMPLETE);
		complete = own;
	}

	for (size_t i = 0; i < slow->causes->len; i++) {
		const struct cause *cause = cause_at(slow, i);
		struct cause *sum = &factor_for(list, cause->key)->cause;

		if (!sum->ns)
			sum->longest = cause->longest;
		sum->ns += cause->ns;
		sum->inversion_ns += cause->inversion_ns;
	}
	for (size_t i = 0; i < complete->causes->len; i++)
		factor_for(list, cause_at(complete, i)->key)->typical_ns +=
			cause_at(complete, i)->ns;
	for (size_t i = 0; i < list->factors->len; i++) {
		struct factor *factor = &g_array_index(list->factors, struct factor, i);

		factor->typical_ns -= MIN(factor->typical_ns, factor->cause.ns);
		factor->extra_ns = extra_of(contrast, factor->cause.ns, factor->typical_ns);
	}
	contrast->extra_ns =
		extra_of(contrast, slow->total_ns, complete->total_ns - slow->total_ns);
}

/* Counts the intervals in which each factor is seen. */
struct census {
	struct factor_list *list;
	size_t known;		/* how many factors the sums gave */
	uint64_t *last_seen_in; /* by factor: the value of `serial` */
	GArray **hits; /* by factor: when it first hit each slow interval that starts a run */
	uint64_t serial, pieces;
	bool slow;
	bool starts_run; /* within a run of slow intervals, a period would be the program's own */
};

static void see_piece(void *context, const struct piece *piece)
{
	struct census *census = context;
	struct factor *factor = factor_for(census->list, piece->cause);
	size_t index = factor - &g_array_index(census->list->factors, struct factor, 0);

	census->pieces++;
	if (index >= census->known || census->last_seen_in[index] == census->serial)
		return;
	census->last_seen_in[index] = census->serial;
	if (!census->slow) {
		factor->seen_typical++;
		return;
	}
	factor->seen_slow++;
	if (!census->starts_run)
		return;
	if (!census->hits[index])
		census->hits[index] = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	g_array_append_val(census->hits[index], piece->range.start_ns);
}

/* Visits every stride'th interval, then those in between, so that stopping leaves an even sample.
 */
static uint64_t examine(struct census *census, const struct group *group, bool slow)
{
	const struct model *model = census->list->model;
	uint64_t limit = PIECES_ALWAYS + PIECES_PER_EVENT * model->facts->events, examined = 0;
	size_t count = group->intervals->len, stride = MAX((size_t)sqrt(count) / 8, 1);

	census->slow = slow;
	census->pieces = 0;
	for (size_t first = 0; first < stride; first++) {
		for (size_t i = first; i < count && census->pieces < limit; i += stride) {
			const struct interval *interval = group_interval(group, i);

			if (!interval->complete || interval_is_slow(group, interval) != slow)
				continue;
			census->serial++;
			census->starts_run = !i || !interval_is_slow(group, interval - 1);
			examined++;
			chain_follow(model, interval->task, interval->range, see_piece, census);
		}
	}
	return examined;
}

uint64_t period_of(const GArray *times)
{
	g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	uint64_t sum_ns = 0, periods = 0, fitting = 0;

	for (size_t i = 1; i < times->len; i++) {
		uint64_t gap_ns =
			g_array_index(times, uint64_t, i) - g_array_index(times, uint64_t, i - 1);

		g_array_append_val(gaps, gap_ns);
	}
	values_sort(gaps);

	uint64_t guess_ns = values_percentile(gaps, 50000);

	for (size_t i = 0; guess_ns && i < gaps->len; i++) {
		uint64_t gap_ns = g_array_index(gaps, uint64_t, i);
		uint64_t multiple = (gap_ns + guess_ns / 2) / guess_ns;

		if (multiple &&
		    llabs((int64_t)(gap_ns - multiple * guess_ns)) <= (int64_t)(guess_ns / 10)) {
			sum_ns += gap_ns;
			periods += multiple;
			fitting++;
		}
	}
	return fitting >= 4 && fitting * 5 >= (uint64_t)gaps->len * 4 ? sum_ns / periods : 0;
}

static void take_census(struct contrast *contrast, struct factor_list *list,
			const struct group *group)
{
	size_t count = list->factors->len;
	g_autofree uint64_t *last_seen_in = g_new0(uint64_t, count);
	g_autofree GArray **hits = g_new0(GArray *, count);
	struct census census = { list, count, last_seen_in, hits };

	contrast->examined_slow = examine(&census, group, true);
	contrast->examined_typical = examine(&census, group, false);
	g_array_set_size(list->factors, count);
	for (size_t i = 0; i < count; i++) {
		g_autoptr(GArray) times = hits[i];

		if (!times || contrast->examined_slow < contrast->slow)
			continue;
		values_sort(times);
		g_array_index(list->factors, struct factor, i).period_ns = period_of(times);
	}
}

static int most_extra_first(const void *a, const void *b)
{
	const struct factor *x = a, *y = b;

	return (x->extra_ns < y->extra_ns) - (x->extra_ns > y->extra_ns);
}

struct contrast *contrast_new(const struct model *model, const struct group *group,
			      const struct explanation *all)
{
	struct contrast *contrast = g_new0(struct contrast, 1);

	contrast->slow = group->slow;
	contrast->typical = group->intervals->len - group->incomplete - group->slow;
	contrast->factors = g_array_new(FALSE, FALSE, sizeof(struct factor));
	if (!group->slow)
		return contrast;

	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
	struct factor_list list = { model, contrast->factors, places, by_name };

	sum_factors(contrast, &list, group, all);
	take_census(contrast, &list, group);
	g_array_sort(contrast->factors, most_extra_first);
	return contrast;
}

void contrast_free(struct contrast *contrast)
{
	if (!contrast)
		return;
	g_array_unref(contrast->factors);
	g_free(contrast);
}
