#include "base/parallel.h"
#include "base/search.h"
#include "interval/request/log.h"
#include "interval/rule.h"
#include "interval/source_private.h"
#include "label/owners.h"
#include "sched/walk.h"

bool source_has_thread(const struct source *source, const struct mark *mark)
{
	return task_has_tid(source->model->tasks[mark->task], source->selector->tid);
}

bool source_selects(const struct source *source, const struct mark *mark)
{
	struct range time = source->selector->time;

	return source_has_thread(source, mark) && mark->time_ns >= time.start_ns &&
	       mark->time_ns <= time.end_ns;
}

void left_out_add(struct left_out *left_out, const struct mark *mark, name_id from, name_id to)
{
	if (!left_out->count) {
		left_out->from = from;
		left_out->to = to;
	}
	if (left_out->count < EXAMPLES_LISTED)
		left_out->examples[left_out->count] = *mark;
	left_out->count++;
}

static void note_pair(void *context, const struct mark *first, const struct mark *last)
{
	((struct source *)context)->ends[first->index] = last->index;
}

/* A loss may hide an end and a later start, and then the time is no lower bound. */
static void note_restart(struct source *source, const struct mark *first, const struct mark *last)
{
	struct pairing_notes *notes = &source->notes;
	struct range range = { first->time_ns, last->time_ns };

	if (range_ns(range) <= notes->longest_restart_ns || !source_selects(source, first) ||
	    !source_selects(source, last) || task_touched_by_loss(source->model, NO_TASK, range))
		return;
	notes->longest_restart_ns = range_ns(range);
	notes->restarts.from = source->rule.from;
	notes->restarts.to = source->rule.to;
}

static void note_mismatch(void *context, enum mismatch why, const struct mark *first,
			  const struct mark *last)
{
	struct source *source = context;
	struct pairing_notes *notes = &source->notes;
	const struct mark *mark = last ?: first;
	struct left_out *const kinds[] = {
		[MISMATCH_OVERLAP] = &notes->overlaps,
		[MISMATCH_RESTART] = &notes->restarts,
		[MISMATCH_REUSED_ID] = &notes->reused_ids,
		[MISMATCH_NO_END] = mark->has_id ? &notes->unended_ids : NULL,
		[MISMATCH_LOST_END] = NULL,
		[MISMATCH_MOVED] = NULL,
		[MISMATCH_NO_START] = mark->has_id ? &notes->unbegun_ids : NULL,
		[MISMATCH_BEGUN_AGAIN] = NULL,
		[MISMATCH_EDGE] = mark->has_id ? &notes->unbegun_ids : NULL,
	};

	source->doubted[mark->task] |= why == MISMATCH_OVERLAP;
	if (!source_selects(source, mark) && !(first && source_selects(source, first)))
		return;
	if (kinds[why])
		left_out_add(kinds[why], mark, source->rule.from, source->rule.to);
	notes->inner_unpaired +=
		why == MISMATCH_NO_END || why == MISMATCH_NO_START || why == MISMATCH_MOVED;
	if (why == MISMATCH_EDGE && !first && mark->has_id)
		note_unbegun_since(notes, mark, source->model->window.start_ns);
	notes->has_moved_call |= why == MISMATCH_MOVED;
	if (why == MISMATCH_RESTART && first && last)
		note_restart(source, first, last);
}

static int32_t process_of(void *context, task_id task)
{
	return ((struct source *)context)->model->tasks[task]->tgid;
}

static bool has_loss(void *context, task_id task, struct range range)
{
	return task_touched_by_loss(((struct source *)context)->model, task, range);
}

static bool has_all_marks(void *context, task_id task)
{
	const struct model *model = ((struct source *)context)->model;

	return !model->has_losses && starts_in_trace(model, task);
}

static void feed_all(struct pairing *pairing, const struct model *model)
{
	for (size_t i = 0; i < model->marks->len; i++)
		pairing_feed(pairing, model_mark(model, i));
}

struct pairing *source_pair(struct source *source)
{
	const struct model *model = source->model;
	struct pairing_notes before = source->notes;
	struct pairing *pairing = pairing_new(
		source->rule, (struct pairing_client){ note_pair, source, note_mismatch, process_of,
						       has_all_marks, has_loss });

	feed_all(pairing, model);
	if (!pairing_rewind(pairing))
		return pairing;
	source->notes = before;
	for (size_t i = 0; i < model->marks->len; i++)
		source->ends[i] = 0;
	for (task_id task = 0; task < model->task_count; task++)
		source->doubted[task] = false;
	feed_all(pairing, model);
	return pairing;
}

struct emitter {
	interval_sink *sink;
	void *context;
	struct selection *selection;
	char *never_paired;
};

static void emit_pairs(struct source *source, const struct loops *loops,
		       const struct emitter *emitter)
{
	const struct pairing_rule *rule = &source->rule;
	g_autoptr(requests) requests = NULL;

	for (size_t i = 0; i < source->model->marks->len; i++) {
		const struct mark *first = model_mark(source->model, i);
		const struct mark *last = source_end(source, i);
		bool span = first->role == MARK_BEGIN;

		if (!last || (rule->span && first->name != rule->span))
			continue;

		struct group_key key = { span ? GROUP_SPAN : GROUP_PAIR, first->name,
					 span ? first->name : last->name, span ? NULL : loops };
		struct range range = { first->time_ns, last->time_ns };
		struct interval interval = interval_on_thread(first->task, range);

		if (is_request(source, first) || first->task != last->task) {
			requests = requests ?: requests_new(source, &source->details);
			interval = requests_interval(requests, first, last);
			source->notes.across_threads += !is_request(source, first);
		}
		if (!source_has_thread(source, first) && !source_has_thread(source, last))
			continue;
		source->notes.intervals += source_selects(source, last);
		source->notes.tail_calls += last->early;
		interval.labels = source_labels(source, first, last);
		emitter->sink(emitter->context, &key, &interval);
	}
}

/* Two passes over the marks that need nothing of each other. */
struct first_passes {
	struct source *source;
	struct pairing *pairing;
	struct loops *loops;
};

static void make_pass(void *context, size_t index)
{
	struct first_passes *passes = context;

	if (index)
		passes->loops = loops_new(passes->source->model);
	else
		passes->pairing = source_pair(passes->source);
}

static void emit_by_rule(struct source *source, struct emitter *emitter)
{
	const struct model *model = source->model;
	const struct pairing_rule *rule = &source->rule;
	const struct request_log *log = emitter->selection->requests;
	bool consecutive = !rule->span && !(rule->from && rule->to);
	g_autofree uint32_t *ends = source->ends = g_new0(uint32_t, model->marks->len);
	g_autofree bool *settled G_GNUC_UNUSED = source->settled = g_new0(bool, model->marks->len);
	g_autofree bool *doubted G_GNUC_UNUSED = source->doubted = g_new0(bool, model->task_count);
	struct first_passes passes = { source };

	parallel_for(1 + consecutive, 2 * (uint64_t)model->marks->len, make_pass, &passes);

	g_autoptr(pairing) pairing = passes.pairing;
	g_autoptr(loops) loops = passes.loops;
	bool is_chosen = rule->from || rule->to || rule->span;
	uint64_t unpaired = pairing_unpaired(pairing);

	emitter->selection->unpaired += unpaired;
	if (unpaired && !is_chosen && source->selector->tid == UNKNOWN_TID)
		emitter->never_paired = list_never_paired(source);
	if (consecutive)
		interleaved_remove(source);
	if (!rule->from && !rule->to && (unpaired || rule->span))
		leaks_remove(source);

	g_autoptr(label_store) labels = source->labels =
		labels_of_marks((struct paired_marks){ model, ends, rule->from, rule->to,
						       log ? log->owners : NULL },
				emitter->selection->details);

	emit_pairs(source, is_chosen ? NULL : loops, emitter);
	open_intervals_add(source, pairing, loops, emitter->selection->open);
	source->notes.overfull += labels ? label_store_overfull(labels) : 0;
	if (!is_chosen)
		detours_add(source, loops, emitter->selection->detours);
}

static int by_start(const void *a, const void *b)
{
	const struct open_interval *x = a, *y = b;

	return COMPARE(x->range.start_ns, y->range.start_ns) ?: COMPARE(x->thread, y->thread);
}

bool source_emit(const struct model *model, const struct selector *selector, interval_sink *sink,
		 void *context, struct selection *selection, GArray *warnings, GError **error)
{
	g_autoptr(GArray) rules = rules_make(model, selector, error);
	struct source source = { model, selector, .details.all = selection->details };
	struct emitter emitter = { sink, context, selection };

	if (!rules)
		return false;
	selection->requests = request_log_new(model, selector->tid);
	for (size_t i = 0; i < rules->len; i++) {
		source.rule = g_array_index(rules, struct pairing_rule, i);
		source.rule.all_spans = true;
		emit_by_rule(&source, &emitter);
	}

	/* Requests come after all other groups, so that they never displace a file's first. */
	for (size_t i = 0; selection->requests && i < rules->len; i++) {
		source.rule = g_array_index(rules, struct pairing_rule, i);
		if (!source.rule.from && !source.rule.to)
			written_requests_emit(&source, sink, context, selection);
	}
	g_array_sort(selection->open, by_start);
	source_warn(model, &source.notes, emitter.never_paired, selection, warnings);
	label_store_warn(source.notes.overfull, warnings);
	g_free(emitter.never_paired);
	return true;
}
