#include "cause/occurrences.h"

#include "cause/arguments.h"
#include "interval/selection.h"

/* A cause whose first 128 hits in a shard have no period is taken to have none. */
#define HITS_TRIED 128

static void occurrence_clear(void *occurrence)
{
	g_clear_pointer(&((struct occurrence *)occurrence)->hits, g_array_unref);
}

struct occurrences *occurrences_new(const struct model *model)
{
	struct occurrences *occurrences = g_new0(struct occurrences, 1);

	occurrences->model = model;
	occurrences->by_place = g_array_new(FALSE, FALSE, sizeof(struct occurrence));
	g_array_set_clear_func(occurrences->by_place, occurrence_clear);
	return occurrences;
}

void occurrences_free(struct occurrences *occurrences)
{
	if (!occurrences)
		return;
	index_map_clear(&occurrences->places);
	g_array_unref(occurrences->by_place);
	g_free(occurrences);
}

/* Whether a task lived for under half of the trace. */
static bool is_short_lived(const struct model *model, task_id id)
{
	const struct task *task = model->tasks[id];
	struct range life = { MAX(task->born_ns, model->window.start_ns),
			      task->died_ns ? task->died_ns : model->window.end_ns };

	return model->group_by != BY_CGROUP && task->names.count &&
	       range_ns(life) < range_ns(model->window) / 2;
}

static uint32_t place_of(struct occurrences *occurrences, uint64_t key)
{
	uint32_t place = index_map_get(&occurrences->places, key);

	if (place == occurrences->by_place->len)
		g_array_append_vals(occurrences->by_place, &(struct occurrence){ key }, 1);
	return place;
}

uint32_t occurrences_place(struct occurrences *occurrences, cause_key reason)
{
	const struct model *model = occurrences->model;
	task_id task = cause_task(reason);

	if (!task || !is_short_lived(model, task))
		return place_of(occurrences, reason);

	const struct arguments *arguments = task_arguments(model, task, UINT64_MAX);
	name_id name = arguments && arguments->title ? arguments->title
						     : steps_last(&model->tasks[task]->names);

	return place_of(occurrences, KEY_SPARE_BIT | (reason & ~KEY_TASK_MASK) | name);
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

uint64_t occurrence_period(struct occurrence *occurrence)
{
	if (!occurrence->hits || occurrence->irregular)
		return 0;
	values_sort(occurrence->hits);
	return period_of(occurrence->hits);
}

static void add_hits(struct occurrence *occurrence, const uint64_t *times, size_t count)
{
	if (!occurrence->hits)
		occurrence->hits = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	g_array_append_vals(occurrence->hits, times, count);
}

void occurrences_start_interval(struct occurrences *occurrences, bool slow, bool starts_run)
{
	occurrences->interval++;
	occurrences->slow = slow;
	occurrences->starts_run = slow && starts_run;
	occurrences->examined_slow += slow;
	occurrences->examined_typical += !slow;
}

void occurrence_add_hit(struct occurrence *occurrence, uint64_t time_ns)
{
	add_hits(occurrence, &time_ns, 1);
	if (occurrence->hits->len == HITS_TRIED && !occurrence_period(occurrence)) {
		occurrence_clear(occurrence);
		occurrence->irregular = true;
	}
}

void occurrences_merge(struct occurrences *occurrences, const struct occurrences *later)
{
	occurrences->examined_slow += later->examined_slow;
	occurrences->examined_typical += later->examined_typical;
	for (uint32_t i = 0; i < later->by_place->len; i++) {
		const struct occurrence *part = occurrences_at(later, i);
		struct occurrence *sum =
			occurrences_at(occurrences, place_of(occurrences, part->key));

		sum->seen[false] += part->seen[false];
		sum->seen[true] += part->seen[true];
		sum->irregular |= part->irregular;
		if (part->hits)
			add_hits(sum, (void *)part->hits->data, part->hits->len);
	}
}
