/* Makes marks of what a flight file's notes say of pools and requests before its start. */
#include "sched/builder_private.h"
#include "sched/event_mark.h"
#include "sched/request_marks.h"
#include "trace/marker.h"

#include <string.h>

/* Each line is looked up among all tasks, so a damaged file must not bring millions. */
#define MOST_RESTATED 32768

/* A worker that is stuck throughout has no event, and so is no task yet. */
static task_id first_life(struct builder *builder, int32_t tid)
{
	const struct model *model = builder->model;

	for (task_id task = IDLE_TASK + 1; task < model->task_count; task++)
		if (model->tasks[task]->tid == tid && !model->tasks[task]->parent)
			return task;
	return task_get(builder, tid)->id;
}

void restated_finish(struct builder *builder)
{
	struct model *model = builder->model;
	const char *text = builder->facts->notes->restated;

	if (!text || !range_ns(model->window))
		return;

	g_auto(GStrv) lines = g_strsplit(text, "\n", MOST_RESTATED);
	struct request_marks marks = { 0 };

	for (char **line = lines; *line; line++) {
		struct event event = { .time_ns = model->window.start_ns };

		marker_parse(&event, builder->facts->names, *line, strlen(*line));
		if (event.kind != EVENT_MARK || event.mark.role < MARK_WORKER ||
		    event.mark.pid <= 0)
			continue;

		struct mark mark = mark_of_event(&event, first_life(builder, event.mark.pid));

		request_marks_add(&marks, &mark);
	}
	for (struct mark_walk walk = request_marks_walk(model); mark_next(&walk);)
		request_marks_add(&marks, &walk.mark);
	request_marks_clear(&model->request_marks);
	model->request_marks = marks;
}
