/* The intervals of the requests that a program wrote lines for. */
#include "interval/request/legs.h"
#include "interval/source_private.h"
#include "sched/request_marks.h"
#include "sched/walk.h"

struct writer {
	struct source *source;
	struct selection *selection;
	const struct request_log *log;
	struct path_finder *finder;
	GArray *legs;
	struct index_map
		moving; /* the names of requests that changed threads with no line for it */
};

static bool is_wanted(const struct writer *writer, name_id name)
{
	return !writer->source->rule.span || writer->source->rule.span == name;
}

static struct interval interval_of(struct writer *writer, request_number number,
				   const struct interval_detail *detail, uint64_t start_ns)
{
	GArray *legs = writer->legs;
	struct interval interval;

	if (detail->request.is_draft) {
		struct request_facts facts =
			draft_finish(writer->finder, detail, start_ns, g_array_set_size(legs, 0));

		interval = interval_of_request((struct leg *)legs->data, legs->len, detail->id,
					       facts, &writer->source->details);
	} else {
		interval = interval_of_detail(detail, start_ns);
	}
	interval.labels = writer->log->labels ? writer->log->labels[number] : NULL;
	return interval;
}

static struct interval ended_interval(struct writer *writer, request_number number)
{
	const struct logged_request *request = logged_request(writer->log, number);
	const struct request_facts *facts = &request->detail->request;
	struct interval interval = interval_of(writer, number, request->detail, request->start_ns);

	if (facts->by_path && facts->first != facts->last)
		index_map_get(&writer->moving, writer->log->names[number]);
	writer->source->notes.intervals += source_selects(
		writer->source, &(struct mark){ interval.range.end_ns, .task = facts->last });
	return interval;
}

static struct interval open_interval_of(struct writer *writer, const struct request_record *request,
					struct range range)
{
	struct interval_detail *detail =
		request_draft(writer->log, request, range.end_ns, &writer->source->details);

	/* With only a begin, it may have gone to any thread, unless such requests never do. */
	if (!request->has_steps && range_ns(range) &&
	    (request->shared || index_map_find(&writer->moving, request->name) != NO_PLACE))
		detail->legs[0] =
			(struct stored_leg){ range.end_ns, NO_TASK, LEG_ACTIVE, .is_last = true };
	return interval_of(writer, request->number, detail, range.start_ns);
}

static void add_open(struct writer *writer, const struct request_record *request)
{
	const struct model *model = writer->log->model;
	const struct mark *first = &request->first;
	struct range time = writer->source->selector->time;
	uint64_t died_ns = process_death(model, first->task);
	struct range range = { first->time_ns,
			       MAX(first->time_ns, died_ns ?: model->window.end_ns) };
	bool past_time = range.end_ns > time.end_ns;

	if (range.start_ns < time.start_ns || range.start_ns > time.end_ns)
		return;
	range.end_ns = MIN(range.end_ns, time.end_ns);

	const char *name = model_text(model, request->name);
	struct open_interval open = {
		.from = name,
		.to = name,
		.round_from = name,
		.is_request = true,
		.thread = first->task,
		.range = range,
		.thread_ended = died_ns && died_ns == range.end_ns,
		.uncertain = request->fate == FATE_OPEN_REUSED || past_time ||
			     task_touched_by_loss(model, NO_TASK, range),
		.request = open_interval_of(writer, request, range),
	};

	open.labels = open.request.labels;
	g_array_append_val(writer->selection->open, open);
	writer->selection->unpaired++;
	if (!past_time)
		left_out_add(&writer->source->notes.unended_ids, first, request->name,
			     request->name);
}

/* `left_out` is NULL where lost events are the likely reason. */
static void leave_out(struct writer *writer, const struct mark *mark, struct left_out *left_out,
		      bool inner)
{
	if (!source_selects(writer->source, mark))
		return;
	writer->selection->unpaired += left_out != &writer->source->notes.reused_ids;
	writer->source->notes.inner_unpaired += inner;
	if (left_out)
		left_out_add(left_out, mark, mark->name, mark->name);
}

static void note_unpaired(struct writer *writer, const struct request_record *request)
{
	struct pairing_notes *notes = &writer->source->notes;

	if (request->fate == FATE_OPEN || request->fate == FATE_OPEN_REUSED)
		add_open(writer, request);
	else if (request->fate == FATE_REUSED)
		leave_out(writer, &request->last, &notes->reused_ids, false);
	else if (request->fate == FATE_ABANDONED)
		leave_out(writer, &request->first, &notes->unended_ids, true);
	else if (request->fate == FATE_END_LOST)
		leave_out(writer, &request->first, NULL, false);
}

/* A request that is entered, and neither begun nor ended, has no end to be counted by. */
static void note_unbegun(struct writer *writer)
{
	const struct request_log *log = writer->log;
	struct left_out *unbegun = &writer->source->notes.unbegun_ids;
	struct index_map counted = { 0 };

	for (size_t i = 0; i < log->stray_ends->len; i++) {
		struct stray_end end = g_array_index(log->stray_ends, struct stray_end, i);
		const struct mark *last = &end.mark;

		index_map_get(&counted, last->id);
		if (!is_wanted(writer, last->name))
			continue;
		leave_out(writer, last, unbegun, !end.at_edge);
		if (source_selects(writer->source, last))
			note_unbegun_since(&writer->source->notes, last, end.since_ns);
	}
	for (size_t i = 0; i < log->unpaired->len; i++) {
		const struct request_record *request = log->unpaired->pdata[i];
		uint32_t known = counted.count;

		if (request->fate == FATE_UNBEGUN && request->first.role == MARK_ENTER &&
		    is_wanted(writer, NO_NAME) &&
		    index_map_get(&counted, request->first.id) == known)
			leave_out(writer, &request->first, unbegun, false);
	}
	index_map_clear(&counted);
}

/* Sets the log's `labels`. Returns how many requests had too many. */
static uint64_t label_requests(struct request_log *log, GPtrArray *blocks)
{
	const struct model *model = log->model;
	g_autoptr(label_store) store = NULL;

	for (struct mark_walk walk = request_marks_walk(model);
	     log->has_labels && mark_next(&walk);) {
		const struct mark *label = &walk.mark;

		if (label->role != MARK_LABEL || label->probe || !log->owners[label->index])
			continue;
		store = store ?: label_store_new(model, log->requests->len, blocks);
		label_store_add(store, log->owners[label->index], label);
	}
	if (!store)
		return 0;
	log->labels = g_new(const struct label *, log->requests->len);
	g_ptr_array_add(blocks, log->labels);
	for (request_number number = 0; number < log->requests->len; number++)
		log->labels[number] = label_store_get(store, number, NO_OWNER);
	return label_store_overfull(store);
}

void written_requests_emit(struct source *source, interval_sink *sink, void *context,
			   struct selection *selection)
{
	const struct request_log *log = selection->requests;
	g_autoptr(path_finder) finder = path_finder_new(source->model, log);
	g_autoptr(GArray) legs = g_array_new(FALSE, FALSE, sizeof(struct leg));
	struct writer writer = { source, selection, log, finder, legs };

	if (!log->labels)
		source->notes.overfull += label_requests(selection->requests, selection->details);
	for (request_number number = 1; number < log->requests->len; number++) {
		const struct interval_detail *detail = logged_request(log, number)->detail;
		name_id name = log->names[number];

		if (!detail || !is_wanted(&writer, name) || !detail->request.has_thread)
			continue;

		struct interval interval = ended_interval(&writer, number);

		sink(context, &(struct group_key){ GROUP_REQUEST, name, name }, &interval);
	}
	for (size_t i = 0; i < log->unpaired->len; i++) {
		const struct request_record *request = log->unpaired->pdata[i];

		if (is_wanted(&writer, request->name) && request->has_thread)
			note_unpaired(&writer, request);
	}
	note_unbegun(&writer);
	index_map_clear(&writer.moving);
}
