/* A timeline's overlay: wake-ups, checkpoints and spans. */
#include "base/search.h"
#include "finding/page/timeline.h"
#include "interval/request/log.h"

/* A span that began before the view is drawn if it is among this many latest ones. */
#define SPANS_LOOKED_BACK 4096

static json_t *list_arrows(struct timeline *timeline)
{
	json_t *list = json_array();

	for (size_t i = 0; i < timeline->arrows->len; i++) {
		const struct arrow *arrow = &g_array_index(timeline->arrows, struct arrow, i);

		if (timeline_has_lane(timeline, arrow->waker) &&
		    timeline_has_lane(timeline, arrow->sleeper))
			json_array_append_new(
				list, json_pack("[III]", timeline_offset(timeline, arrow->time_ns),
						timeline_task(timeline, arrow->waker),
						timeline_task(timeline, arrow->sleeper)));
	}
	return list;
}

G_STATIC_ASSERT(!offsetof(struct mark, time_ns) && !offsetof(struct page_span, range.start_ns));

static json_t *list_marks(struct timeline *timeline)
{
	GArray *marks = timeline->model->marks;
	size_t end = array_first_from(marks, timeline->view.end_ns + 1);
	json_t *list = json_array();

	for (size_t i = array_first_from(marks, timeline->view.start_ns); i < end; i++) {
		const struct mark *mark = &g_array_index(marks, struct mark, i);

		if (mark->role != MARK_POINT || !timeline_has_lane(timeline, mark->task))
			continue;
		if (!timeline_has_room(timeline, json_array_size(list)))
			break;
		json_array_append_new(list,
				      json_pack("[III]", timeline_offset(timeline, mark->time_ns),
						timeline_task(timeline, mark->task),
						page_name(&timeline->builder->tables, mark->name)));
	}
	return list;
}

static json_t *list_spans(struct timeline *timeline)
{
	GArray *spans = timeline->builder->spans;
	size_t first = array_first_from(spans, timeline->view.start_ns);
	size_t end = array_first_from(spans, timeline->view.end_ns);

	/* If there are too many spans, leave out the shortest, which would be hardest to see. */
	uint64_t least_ns =
		timeline_has_room(timeline, end - first)
			? 0
			: range_ns(timeline->view) / (timeline->most_slices / OVERLAY_SHARE + 1);
	json_t *list = json_array();

	for (size_t i = first - MIN(first, SPANS_LOOKED_BACK); i < end; i++) {
		const struct page_span *span = &g_array_index(spans, struct page_span, i);

		if (span->range.end_ns <= timeline->view.start_ns ||
		    range_ns(span->range) < least_ns || !timeline_has_lane(timeline, span->task))
			continue;
		if (!timeline_has_room(timeline, json_array_size(list)))
			break;
		json_array_append_new(
			list, json_pack("[IIII]", timeline_offset(timeline, span->range.start_ns),
					timeline_task(timeline, span->task),
					page_name(&timeline->builder->tables, span->name),
					(json_int_t)range_ns(span->range)));
	}
	return list;
}

/* Adds the time for which a thread served each request, as spans. Leaves out the shortest. */
static void add_turns(struct timeline *timeline, json_t *list, task_id task)
{
	const struct request_log *log = timeline->builder->analysis->selection->requests;

	if (!log || task >= log->task_count)
		return;

	const struct steps *turns = &log->turns[task];
	size_t count = steps_in(turns, timeline->view);
	size_t most = timeline->most_slices / OVERLAY_SHARE / CHAIN_LANES + 1;
	uint64_t least_ns = count > most ? range_ns(timeline->view) / most : 1;
	struct step_walk walk;

	timeline->thinned |= count > most;
	for (steps_walk(&walk, turns, timeline->view); steps_next(&walk);) {
		struct range turn = { walk.whole.start_ns,
				      MIN(walk.whole.end_ns, timeline->model->window.end_ns) };

		if (walk.value != NO_REQUEST && log->names[walk.value] &&
		    range_ns(walk.range) >= least_ns)
			json_array_append_new(
				list, json_pack("[IIII]", timeline_offset(timeline, turn.start_ns),
						timeline_task(timeline, task),
						page_name(&timeline->builder->tables,
							  log->names[walk.value]),
						(json_int_t)range_ns(turn)));
	}
}

void timeline_add_overlay(struct timeline *timeline, json_t *object)
{
	json_object_set_new(object, "arrows", list_arrows(timeline));
	json_object_set_new(object, "marks", list_marks(timeline));
	json_object_set_new(object, "spans", list_spans(timeline));

	json_t *turns = json_array();

	for (size_t i = 0; i < timeline->first_count; i++)
		add_turns(timeline, turns, timeline->first_lanes[i]);
	json_object_set_new(object, "turns", turns);
	json_object_set_new(object, "thinned", json_boolean(timeline->thinned));
}
