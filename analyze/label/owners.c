#include "label/owners.h"

#include "sched/request_marks.h"
#include "trace/label.h"

/* Marks are given by their place, which is 1 + their index; 0 is none. */
struct thread {
	uint32_t last, span, pair;
	uint32_t others_until; /* the latest end of its earlier pairs with ids */
	GArray *early;	       /* struct mark: labels that await their hit; or NULL */
};

struct sweep {
	struct paired_marks paired;
	struct label_store *store;
	struct thread *threads; /* by task */

	/* By a mark's index. For a begin, the span around it; for its end, the same plus 1. */
	uint32_t *outer;
};

/* UINT32_MAX if the interval that starts at that place never ends. */
static uint32_t end_of(const struct sweep *sweep, uint32_t place)
{
	return sweep->paired.ends[place - 1] ?: UINT32_MAX;
}

static void give_early_labels(struct sweep *sweep, GArray *early, const struct mark *hit)
{
	size_t kept = 0;

	for (size_t i = 0; i < early->len; i++) {
		const struct mark *label = &g_array_index(early, struct mark, i);
		name_id wanted = label->of_end ? sweep->paired.to : sweep->paired.from;

		if (!wanted || wanted == hit->name)
			label_store_add(sweep->store, hit->index, label);
		else
			g_array_index(early, struct mark, kept++) = *label;
	}
	g_array_set_size(early, kept);
}

static void pass_point(struct sweep *sweep, struct thread *thread, const struct mark *mark)
{
	if (thread->early)
		give_early_labels(sweep, thread->early, mark);
	if (sweep->paired.from && mark->name != sweep->paired.from)
		return;
	if (thread->pair && mark->has_id)
		thread->others_until = MAX(thread->others_until, end_of(sweep, thread->pair));
	thread->pair = mark->index + 1;
}

static void pass_mark(struct sweep *sweep, const struct mark *mark)
{
	struct thread *thread = &sweep->threads[mark->task];
	uint32_t *outer = sweep->outer, end = sweep->paired.ends[mark->index];

	thread->last = mark->index + 1;

	/* A written line does not say which goroutine wrote it. */
	if (mark->goroutine)
		return;
	if (mark->role == MARK_POINT) {
		pass_point(sweep, thread, mark);
	} else if (mark->role == MARK_BEGIN) {
		outer[mark->index] = thread->span;
		if (end)
			outer[end] = thread->span + 1;
		thread->span = thread->last;
	} else if (outer[mark->index]) {
		thread->span = outer[mark->index] - 1;
	} else if (thread->span && !mark->frame) {
		thread->span = outer[thread->span - 1];
	}
}

/* A call that never reached its return leaves labels behind, which the next call's replace. */
static void keep_early_label(struct thread *thread, const struct mark *label)
{
	thread->early = thread->early ?: g_array_new(FALSE, FALSE, sizeof(struct mark));
	for (size_t i = thread->early->len; i-- > 0;) {
		const struct mark *other = &g_array_index(thread->early, struct mark, i);

		if (other->name == label->name || thread->early->len == 2 * PROBE_LABELS)
			g_array_remove_index(thread->early, i);
	}
	g_array_append_vals(thread->early, label, 1);
}

static void pass_label(struct sweep *sweep, const struct mark *label)
{
	struct thread *thread = &sweep->threads[label->task];
	uint64_t marks_before = label->id;

	if (label->probe && label->early) {
		keep_early_label(thread, label);
	} else if (label->probe) {
		if (thread->last &&
		    model_mark(sweep->paired.model, thread->last - 1)->time_ns == label->time_ns)
			label_store_add(sweep->store, thread->last - 1, label);
	} else {
		if (thread->span)
			label_store_add(sweep->store, thread->span - 1, label);

		/* With several pairs open on the thread, the label could be of any. */
		if (thread->pair && end_of(sweep, thread->pair) >= marks_before &&
		    thread->others_until < marks_before)
			label_store_add(sweep->store, thread->pair - 1, label);
	}
}

static bool is_left(struct paired_marks paired, const struct mark *mark)
{
	return mark->role == MARK_LABEL &&
	       (mark->probe || !paired.taken || !paired.taken[mark->index]);
}

/* Moves on to the next label that no request took. */
static bool next_left(struct paired_marks paired, struct mark_walk *walk)
{
	while (mark_next(walk))
		if (is_left(paired, &walk->mark))
			return true;
	return false;
}

struct label_store *labels_of_marks(struct paired_marks paired, GPtrArray *blocks)
{
	const struct model *model = paired.model;
	struct mark_walk labels = request_marks_walk(model);
	size_t passed = 0;

	if (!model->marks->len || !request_marks_have(model, MARK_LABEL) ||
	    !next_left(paired, &labels))
		return NULL;

	g_autofree struct thread *threads = g_new0(struct thread, model->task_count);
	g_autofree uint32_t *outer = g_new0(uint32_t, model->marks->len);
	struct sweep sweep = { paired, label_store_new(model, model->marks->len, blocks), threads,
			       outer };

	do {
		while (passed < labels.mark.id)
			pass_mark(&sweep, model_mark(model, passed++));
		pass_label(&sweep, &labels.mark);
	} while (next_left(paired, &labels));
	while (passed < model->marks->len)
		pass_mark(&sweep, model_mark(model, passed++));
	for (task_id task = 0; task < model->task_count; task++)
		g_clear_pointer(&threads[task].early, g_array_unref);
	return sweep.store;
}
