#include "finding/excerpt/metadata.h"

#include "base/search.h"
#include "interval/partial.h"
#include "trace/objects.h"
#include "trace/stack_store.h"

char *excerpt_comms(const struct excerpt *excerpt)
{
	const struct model *model = excerpt->model;
	GString *text = g_string_new(NULL);

	for (task_id task = IDLE_TASK + 1; task < model->task_count; task++) {
		g_autofree char *comm = g_strdup(task_comm(model, task, excerpt->range.end_ns));

		if (excerpt_involves(excerpt, task) && names_find(model->facts->names, comm))
			g_string_append_printf(text, "%d %s\n",
					       task_tid(model, task, excerpt->range.end_ns),
					       g_strdelimit(comm, "\n", ' '));
	}
	return g_string_free(text, FALSE);
}

struct selection_note excerpt_overlap(const struct excerpt *excerpt)
{
	const struct doubt *overlap = &excerpt->selection->doubts.of[DOUBT_OVERLAP];
	const struct notes *notes = excerpt->model->facts->notes;

	if (overlap->count && !overlap->may_be_loops && excerpt->selection->focus == ANY_INTERVAL)
		return (struct selection_note){ (char *)overlap->from, (char *)overlap->to };
	return (struct selection_note){ notes->overlap_from, notes->overlap_to };
}

static int by_tid(const void *a, const void *b)
{
	return COMPARE(*(const int32_t *)a, *(const int32_t *)b);
}

static void append_tid(void *tid, G_GNUC_UNUSED void *value, void *tids)
{
	g_array_append_vals(tids, &(int32_t){ GPOINTER_TO_INT(tid) }, 1);
}

GArray *excerpt_unpinned(const struct excerpt *excerpt)
{
	GHashTable *unpinned = excerpt->model->facts->unpinned_tids;

	if (!unpinned)
		return NULL;

	GArray *tids = g_array_new(FALSE, FALSE, sizeof(int32_t));

	g_hash_table_foreach(unpinned, append_tid, tids);
	g_array_sort(tids, by_tid);
	return tids;
}

void excerpt_attach_notes(const struct excerpt *excerpt, struct redactor *redactor,
			  GPtrArray *attachments)
{
	const struct model *model = excerpt->model;
	const struct group *group = selection_lead(excerpt->selection);
	g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(struct task_note));
	g_autoptr(GArray) unpinned = excerpt_unpinned(excerpt);
	struct notes notes = *model->facts->notes;
	struct selection_note overlap = excerpt_overlap(excerpt);
	bool is_whole = excerpt->selection->focus == ANY_INTERVAL;

	for (task_id id = IDLE_TASK + 1; id < model->task_count; id++) {
		const struct task *task = model->tasks[id];
		struct task_note note = { task_tid(model, id, excerpt->range.end_ns), task->tgid,
					  task->kernel_thread,
					  task->cgroup ? (char *)model_text(model, task->cgroup)
						       : NULL };

		if (task->tgid && excerpt_involves(excerpt, id))
			g_array_append_val(tasks, note);
	}
	notes.steal_known &= range_ns(excerpt->range) == range_ns(model->window);
	if (!notes.target_tid && model->root != NO_TASK)
		notes.target_tid = model->tasks[model->root]->tid;
	if (redactor) {
		redactor_add_task(redactor, notes.target_tid);
		redactor_filter_tasks(redactor, tasks);
	}
	notes.tasks = tasks;
	notes.unpinned = unpinned;
	notes.source_incomplete = partial_beyond_attachments(model->facts->warnings);
	notes.overlap_from = overlap.from;
	notes.overlap_to = overlap.to;
	if (excerpt->range.start_ns > model->window.start_ns)
		notes.restated = NULL; /* the excerpt's opening has its own */
	notes.periodic = excerpt->selection->cycles;
	notes.deadline_ns = excerpt->selection->deadline_ns;

	/* Naming what may be a loop's way back would let the cut pass a gate on that alone. */
	if (group && group_has_checkpoints(group) &&
	    (!is_whole || (excerpt->selection->groups->len == 1 && !group->way_back &&
			   !group->direction_unknown))) {
		notes.span = group_has_one_name(group) ? (char *)group->from : NULL;
		notes.from = group->kind == GROUP_PAIR ? (char *)group->from : NULL;
		notes.to = group->kind == GROUP_PAIR ? (char *)group->to : NULL;
	}
	notes_attach(&notes, attachments);
}

static void keep_samples(GArray *samples, struct range range)
{
	g_array_set_size(samples, samples_find(samples, range.end_ns + 1));
	g_array_remove_range(samples, 0, samples_find(samples, range.start_ns));
}

/* The excerpt's records have stand-ins of their own, so each futex gets its new one. */
static void attach_objects(const struct excerpt *excerpt, const struct redactor *redactor,
			   GPtrArray *attachments)
{
	g_autoptr(objects) objects = objects_read(excerpt->model->facts->attachments, NULL);

	if (!objects)
		return;

	struct object_note *notes = (struct object_note *)objects->notes->data;
	size_t kept = 0;

	/* The others move to the end, where the array's own function clears them. */
	for (size_t i = 0; i < objects->notes->len; i++) {
		struct object_note note = notes[i];

		if (note.type == OBJECT_FUTEX)
			note.key = stand_ins_find(redactor_stand_ins(redactor), note.key);
		if (range_ns(range_clip(note.range, excerpt->range)) &&
		    (note.type != OBJECT_FUTEX || note.key)) {
			notes[i] = notes[kept];
			notes[kept++] = note;
		}
	}
	g_array_set_size(objects->notes, kept);
	objects_attach(objects, attachments);
}

GPtrArray *excerpt_attachments(const struct excerpt *excerpt, struct redactor *redactor)
{
	const GPtrArray *all = excerpt->model->facts->attachments;
	g_autoptr(store) store = store_read(all, NULL);
	GPtrArray *attachments = attachments_new();

	excerpt_attach_notes(excerpt, redactor, attachments);
	if (attachments_find(all, OBJECTS_ATTACHMENT))
		attach_objects(excerpt, redactor, attachments);
	if (store) {
		keep_samples(store->samples, excerpt->range);
		keep_samples(store->sleeps, (struct range){ 0, excerpt->range.end_ns });
		store_attach(store, attachments);
	}
	for (size_t i = 0; i < all->len; i++) {
		const struct attachment *it = g_ptr_array_index(all, i);

		if (!attachments_find(attachments, it->name))
			attachments_add(attachments, it->name, it->version, it->data);
	}
	return attachments;
}
