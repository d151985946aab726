/* The attachment is a little-endian GVariant dictionary, so a later release can add keys. */
#include "trace/notes.h"

#include <string.h>

#define QUOTA_TYPE "(tttt)"
#define TASK_TYPE "(iibay)"

static const struct {
	const char *key;
	size_t offset;
} texts[] = {
	{ "command", offsetof(struct notes, command) },
	{ "from", offsetof(struct notes, from) },
	{ "to", offsetof(struct notes, to) },
	{ "span", offsetof(struct notes, span) },
	{ "from-id", offsetof(struct notes, from_id) },
	{ "to-id", offsetof(struct notes, to_id) },
	{ "overlap-from", offsetof(struct notes, overlap_from) },
	{ "overlap-to", offsetof(struct notes, overlap_to) },
	{ "restated", offsetof(struct notes, restated) },
	{ "quota-cgroup", offsetof(struct notes, quota_cgroup) },
};

static void clear_task(void *task)
{
	g_free(((struct task_note *)task)->cgroup);
}

static void clear_selection(void *pointer)
{
	struct selection_note *selection = pointer;

	g_free(selection->from);
	g_free(selection->to);
	g_free(selection->span);
}

static void clear_removal(void *removal)
{
	g_free(((struct removal_note *)removal)->name);
}

struct notes *notes_new(void)
{
	struct notes *notes = g_new0(struct notes, 1);

	notes->tasks = g_array_new(FALSE, FALSE, sizeof(struct task_note));
	g_array_set_clear_func(notes->tasks, clear_task);
	notes->probe_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	notes->more = g_array_new(FALSE, FALSE, sizeof(struct selection_note));
	g_array_set_clear_func(notes->more, clear_selection);
	notes->removals = g_array_new(FALSE, FALSE, sizeof(struct removal_note));
	g_array_set_clear_func(notes->removals, clear_removal);
	notes->probe_gaps = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	return notes;
}

void notes_free(struct notes *notes)
{
	if (!notes)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		g_free(G_STRUCT_MEMBER(char *, notes, texts[i].offset));
	g_array_unref(notes->tasks);
	g_hash_table_unref(notes->probe_names);
	g_array_unref(notes->more);
	g_array_unref(notes->removals);
	g_array_unref(notes->probe_gaps);
	g_clear_pointer(&notes->unpinned, g_array_unref);
	g_free(notes);
}

static gboolean is_name(void *event G_GNUC_UNUSED, void *name, void *wanted)
{
	return g_str_equal(name, wanted);
}

uint64_t notes_probe_end_ns(const struct notes *notes, const char *name)
{
	if (notes->removals->len && !g_hash_table_find(notes->probe_names, is_name, (void *)name))
		name = "";
	for (size_t i = 0; i < notes->removals->len; i++) {
		const struct removal_note *removal =
			&g_array_index(notes->removals, struct removal_note, i);

		if (g_str_equal(removal->name, name))
			return removal->time_ns;
	}
	return UINT64_MAX;
}

static void put_quota(GVariantDict *dict, const char *key, const struct quota_note *quota)
{
	if (quota->known)
		g_variant_dict_insert(dict, key, QUOTA_TYPE, quota->quota_ns, quota->period_ns,
				      quota->throttled_count, quota->throttled_ns);
}

static GVariant *tasks_value(const GArray *tasks)
{
	GVariantBuilder list;

	g_variant_builder_init(&list, G_VARIANT_TYPE("a" TASK_TYPE));
	for (size_t i = 0; i < tasks->len; i++) {
		const struct task_note *task = &g_array_index(tasks, struct task_note, i);

		g_variant_builder_add(&list, "(iib^ay)", task->tid, task->tgid, task->kernel_thread,
				      task->cgroup ? task->cgroup : "");
	}
	return g_variant_builder_end(&list);
}

static GVariant *probes_value(GHashTable *probe_names)
{
	GVariantBuilder list;
	GHashTableIter iter;
	void *event, *name;

	g_variant_builder_init(&list, G_VARIANT_TYPE("a(ayay)"));
	g_hash_table_iter_init(&iter, probe_names);
	while (g_hash_table_iter_next(&iter, &event, &name))
		g_variant_builder_add(&list, "(^ay^ay)", event, name);
	return g_variant_builder_end(&list);
}

static GVariant *more_value(const GArray *more)
{
	GVariantBuilder list;

	g_variant_builder_init(&list, G_VARIANT_TYPE("a(ayayay)"));
	for (size_t i = 0; i < more->len; i++) {
		const struct selection_note *note = &g_array_index(more, struct selection_note, i);

		g_variant_builder_add(&list, "(^ay^ay^ay)", note->from ?: "", note->to ?: "",
				      note->span ?: "");
	}
	return g_variant_builder_end(&list);
}

static GVariant *removals_value(const GArray *removals)
{
	GVariantBuilder list;

	g_variant_builder_init(&list, G_VARIANT_TYPE("a(ayt)"));
	for (size_t i = 0; i < removals->len; i++) {
		const struct removal_note *note = &g_array_index(removals, struct removal_note, i);

		g_variant_builder_add(&list, "(^ayt)", note->name, note->time_ns);
	}
	return g_variant_builder_end(&list);
}

static void put_numbers(GVariantDict *dict, const char *key, const GVariantType *type,
			GArray *numbers)
{
	g_variant_dict_insert_value(dict, key,
				    g_variant_new_fixed_array(type, numbers->data, numbers->len,
							      g_array_get_element_size(numbers)));
}

void notes_attach(const struct notes *notes, GPtrArray *attachments)
{
	GVariantDict dict;

	g_variant_dict_init(&dict, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		const char *text = G_STRUCT_MEMBER(char *, notes, texts[i].offset);

		if (text)
			g_variant_dict_insert(&dict, texts[i].key, "^ay", text);
	}
	if (notes->with_arguments)
		g_variant_dict_insert(&dict, "with-arguments", "b", TRUE);
	g_variant_dict_insert(&dict, "target-tid", "i", notes->target_tid);
	if (notes->periodic)
		g_variant_dict_insert(&dict, "periodic", "b", TRUE);
	if (notes->deadline_ns)
		g_variant_dict_insert(&dict, "deadline-ns", "t", notes->deadline_ns);
	if (notes->ended_early)
		g_variant_dict_insert(&dict, "ended-early", "b", TRUE);
	if (notes->steal_known)
		g_variant_dict_insert(&dict, "steal-ns", "t", notes->steal_ns);
	put_quota(&dict, "quota-start", &notes->quota_start);
	put_quota(&dict, "quota-end", &notes->quota_end);
	g_variant_dict_insert(&dict, "marker-cost-ns", "t", notes->marker_cost_ns);
	g_variant_dict_insert(&dict, "probe-cost-ns", "t", notes->probe_cost_ns);
	if (notes->fault_cost_ns)
		g_variant_dict_insert(&dict, "fault-cost-ns", "t", notes->fault_cost_ns);
	if (notes->some_faults)
		g_variant_dict_insert(&dict, "some-faults", "b", TRUE);
	if (notes->some_requests)
		g_variant_dict_insert(&dict, "some-requests", "b", TRUE);
	if (notes->lost_checkpoints || notes->outlived || notes->channel_damaged)
		g_variant_dict_insert(&dict, "lost-checkpoints", "(tbb)", notes->lost_checkpoints,
				      notes->outlived, notes->channel_damaged);
	g_variant_dict_insert_value(&dict, "tasks", tasks_value(notes->tasks));
	g_variant_dict_insert_value(&dict, "probes", probes_value(notes->probe_names));
	if (notes->more->len)
		g_variant_dict_insert_value(&dict, "more", more_value(notes->more));
	if (notes->removals->len)
		g_variant_dict_insert_value(&dict, "removals", removals_value(notes->removals));
	if (notes->probe_gaps->len)
		put_numbers(&dict, "probe-gaps", G_VARIANT_TYPE_UINT64, notes->probe_gaps);
	if (notes->unpinned)
		put_numbers(&dict, "unpinned", G_VARIANT_TYPE_INT32, notes->unpinned);
	if (notes->source_incomplete)
		g_variant_dict_insert(&dict, "source-incomplete", "b", TRUE);

	g_autoptr(GVariant) value = variant_little_endian(g_variant_dict_end(&dict));
	g_autoptr(GBytes) data = g_variant_get_data_as_bytes(value);

	attachments_add(attachments, NOTES_ATTACHMENT, NOTES_VERSION, data);
}

static void get_quota(GVariant *dict, const char *key, struct quota_note *quota)
{
	quota->known = g_variant_lookup(dict, key, QUOTA_TYPE, &quota->quota_ns, &quota->period_ns,
					&quota->throttled_count, &quota->throttled_ns);
}

static char *null_if_empty(char *text)
{
	if (!*text)
		g_clear_pointer(&text, g_free);
	return text;
}

static void get_probe_lists(GVariant *dict, struct notes *notes)
{
	g_autoptr(GVariantIter) more = NULL;
	g_autoptr(GVariantIter) removals = NULL;
	struct removal_note removal;
	char *from, *to, *span;

	g_variant_lookup(dict, "more", "a(ayayay)", &more);
	while (more && g_variant_iter_next(more, "(^ay^ay^ay)", &from, &to, &span)) {
		struct selection_note note = { null_if_empty(from), null_if_empty(to),
					       null_if_empty(span) };

		g_array_append_val(notes->more, note);
	}
	g_variant_lookup(dict, "removals", "a(ayt)", &removals);
	while (removals && g_variant_iter_next(removals, "(^ayt)", &removal.name, &removal.time_ns))
		g_array_append_val(notes->removals, removal);
}

static void get_losses(GVariant *dict, struct notes *notes)
{
	g_autoptr(GVariantIter) gaps = NULL;
	g_autoptr(GVariantIter) unpinned = NULL;
	gboolean outlived = FALSE, damaged = FALSE;
	uint64_t time_ns;
	int32_t tid;

	g_variant_lookup(dict, "probe-gaps", "at", &gaps);
	while (gaps && g_variant_iter_next(gaps, "t", &time_ns))
		g_array_append_val(notes->probe_gaps, time_ns);
	if (g_variant_lookup(dict, "unpinned", "ai", &unpinned))
		notes->unpinned = g_array_new(FALSE, FALSE, sizeof(tid));
	while (unpinned && g_variant_iter_next(unpinned, "i", &tid))
		g_array_append_val(notes->unpinned, tid);
	notes->source_incomplete = g_variant_lookup(dict, "source-incomplete", "b", NULL);
	g_variant_lookup(dict, "lost-checkpoints", "(tbb)", &notes->lost_checkpoints, &outlived,
			 &damaged);
	notes->outlived = outlived;
	notes->channel_damaged = damaged;
}

static void get_lists(GVariant *dict, struct notes *notes)
{
	g_autoptr(GVariantIter) tasks = NULL;
	g_autoptr(GVariantIter) probes = NULL;
	struct task_note task;
	gboolean kernel_thread;
	char *event, *name;

	g_variant_lookup(dict, "tasks", "a" TASK_TYPE, &tasks);
	while (tasks && g_variant_iter_next(tasks, "(iib^ay)", &task.tid, &task.tgid,
					    &kernel_thread, &task.cgroup)) {
		task.kernel_thread = kernel_thread;
		if (!*task.cgroup)
			g_clear_pointer(&task.cgroup, g_free);
		g_array_append_val(notes->tasks, task);
	}
	g_variant_lookup(dict, "probes", "a(ayay)", &probes);
	while (probes && g_variant_iter_next(probes, "(^ay^ay)", &event, &name))
		g_hash_table_insert(notes->probe_names, event, name);
}

/* Ends the line after its first word, which is quoted as by text_shell_word(). */
static void drop_arguments(char *command)
{
	bool escapes = *command == '$', quoted = false;
	char *at = command;

	for (; *at && (quoted || *at != ' '); at++) {
		if (*at == '\\' && at[1] && (escapes || !quoted))
			at++;
		else if (*at == '\'')
			quoted = !quoted;
	}
	*at = '\0';
}

static void get_command(GVariant *dict, struct notes *notes)
{
	gboolean with_arguments = FALSE;

	g_variant_lookup(dict, "with-arguments", "b", &with_arguments);
	notes->with_arguments = with_arguments;
	if (notes->command && !with_arguments)
		drop_arguments(notes->command);
}

struct notes *notes_read(const GPtrArray *attachments, GError **error)
{
	const struct attachment *attachment = attachments_find(attachments, NOTES_ATTACHMENT);

	if (!attachment)
		return notes_new();
	if (attachment->version != NOTES_VERSION) {
		fail(error, "the recorder's notes are of version %u, which needs a later cpftrace",
		     attachment->version);
		return NULL;
	}

	g_autoptr(GVariant) stored = g_variant_ref_sink(
		g_variant_new_from_bytes(G_VARIANT_TYPE_VARDICT, attachment->data, FALSE));

	if (!g_variant_is_normal_form(stored)) {
		fail(error, "the recorder's notes are damaged");
		return NULL;
	}

	g_autoptr(GVariant) dict = variant_little_endian(stored);
	struct notes *notes = notes_new();

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		g_variant_lookup(dict, texts[i].key, "^ay",
				 G_STRUCT_MEMBER_P(notes, texts[i].offset));
	get_command(dict, notes);
	g_variant_lookup(dict, "target-tid", "i", &notes->target_tid);
	notes->periodic = g_variant_lookup(dict, "periodic", "b", NULL);
	g_variant_lookup(dict, "deadline-ns", "t", &notes->deadline_ns);
	notes->ended_early = g_variant_lookup(dict, "ended-early", "b", NULL);
	notes->steal_known = g_variant_lookup(dict, "steal-ns", "t", &notes->steal_ns);
	get_quota(dict, "quota-start", &notes->quota_start);
	get_quota(dict, "quota-end", &notes->quota_end);
	g_variant_lookup(dict, "marker-cost-ns", "t", &notes->marker_cost_ns);
	g_variant_lookup(dict, "probe-cost-ns", "t", &notes->probe_cost_ns);
	g_variant_lookup(dict, "fault-cost-ns", "t", &notes->fault_cost_ns);
	notes->some_faults = g_variant_lookup(dict, "some-faults", "b", NULL);
	notes->some_requests = g_variant_lookup(dict, "some-requests", "b", NULL);
	get_losses(dict, notes);
	get_lists(dict, notes);
	get_probe_lists(dict, notes);
	return notes;
}
