#include "interval/selection.h"

#include "base/warnings.h"
#include "interval/group.h"
#include "interval/pairing.h"

#include <inttypes.h>

#define NAMES_LISTED 30

/* A group while its intervals arrive. The names are its key. */
struct entry {
	name_id from, to;
	bool span;
	uint64_t first_ns, order; /* where it first appears, whatever time is selected */
	struct group *group;
};

struct collector {
	const struct model *model;
	const struct selector *selector;
	GHashTable *entries;
	uint64_t pairs, of_thread; /* all, and those of the selected thread */
	uint64_t early;		   /* of those, the spans that end at a tail call */
};

static guint entry_hash(const void *key)
{
	const struct entry *entry = key;

	return entry->from * 2654435761U + entry->to;
}

static gboolean entry_equal(const void *a, const void *b)
{
	const struct entry *x = a, *y = b;

	return x->from == y->from && x->to == y->to && x->span == y->span;
}

static void entry_free(void *pointer)
{
	struct entry *entry = pointer;

	g_clear_pointer(&entry->group, group_free);
	g_free(entry);
}

static int by_appearance(const void *a, const void *b)
{
	const struct entry *x = a, *y = b;

	if (x->first_ns != y->first_ns)
		return x->first_ns < y->first_ns ? -1 : 1;
	return x->order < y->order ? -1 : 1;
}

static bool is_of_thread(const struct collector *collector, const struct mark *mark)
{
	const struct task *task = collector->model->tasks[mark->task];
	int32_t tid = collector->selector->tid;

	return tid == UNKNOWN_TID || task->tid == tid ||
	       (task->retagged_ns && task->early_tid == tid);
}

static void collect(void *context, const struct mark *first, const struct mark *last)
{
	struct collector *collector = context;
	const struct model *model = collector->model;
	bool span = first->role == MARK_BEGIN;
	struct entry key = { first->name, span ? first->name : last->name, span, first->time_ns,
			     collector->pairs++ };

	if (!is_of_thread(collector, first) && !is_of_thread(collector, last))
		return;
	collector->of_thread++;
	collector->early += last->early;

	struct entry *entry = g_hash_table_lookup(collector->entries, &key);
	struct interval interval = { { first->time_ns, last->time_ns },
				     first->task == last->task ? first->task : NO_TASK,
				     first->task };

	if (!entry) {
		key.group = group_new(span ? GROUP_SPAN : GROUP_PAIR, model_text(model, key.from),
				      model_text(model, key.to));
		entry = g_memdup2(&key, sizeof(key));
		g_hash_table_add(collector->entries, entry);
	}
	entry->first_ns = MIN(entry->first_ns, first->time_ns);
	if (first->time_ns >= collector->selector->time.start_ns &&
	    last->time_ns <= collector->selector->time.end_ns)
		g_array_append_val(entry->group->intervals, interval);
}

static const struct mark *mark_at(const struct model *model, size_t index)
{
	return &g_array_index(model->marks, struct mark, index);
}

/* "'a', 'b'": the names of the marks in a role, or NULL if there are none. */
static char *list_names(const struct model *model, enum mark_role role)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GString) list = g_string_new(NULL);

	for (size_t i = 0; i < model->marks->len; i++) {
		const struct mark *mark = mark_at(model, i);

		if (mark->role == role && g_hash_table_add(seen, GUINT_TO_POINTER(mark->name)) &&
		    g_hash_table_size(seen) <= NAMES_LISTED)
			g_string_append_printf(list, "%s'%s'", list->len ? ", " : "",
					       model_text(model, mark->name));
	}
	if (g_hash_table_size(seen) > NAMES_LISTED)
		g_string_append_printf(list, " and %u more",
				       g_hash_table_size(seen) - NAMES_LISTED);
	return list->len ? g_strdup(list->str) : NULL;
}

/* The id of a name that some mark has in this role; NO_NAME otherwise. */
static name_id mark_name(const struct model *model, const char *text, enum mark_role role)
{
	name_id name = text ? names_find(model->facts->names, text) : NO_NAME;

	for (size_t i = 0; name && i < model->marks->len; i++)
		if (mark_at(model, i)->name == name && mark_at(model, i)->role == role)
			return name;
	return NO_NAME;
}

static bool resolve(const struct model *model, const char *text, enum mark_role role, name_id *name,
		    GError **error)
{
	*name = mark_name(model, text, role);
	if (!text || *name)
		return true;

	g_autofree char *points = list_names(model, MARK_POINT);
	g_autofree char *spans = list_names(model, MARK_BEGIN);
	g_autofree char *known = g_strconcat(points ? "its checkpoints (--from, --to) are " : "",
					     points ? points : "", points && spans ? "; " : "",
					     spans ? "its spans (--span) are " : "", spans, NULL);

	return fail(error, "the trace has no %s named '%s'; %s",
		    role == MARK_POINT ? "checkpoint" : "span", text,
		    *known ? known : "it has no checkpoints or spans at all");
}

static bool some_thread_has_both(const struct model *model, const struct pairing_rule *rule)
{
	g_autofree uint8_t *has = g_new0(uint8_t, model->task_count);

	for (size_t i = 0; i < model->marks->len; i++) {
		const struct mark *mark = mark_at(model, i);

		if (mark->role != MARK_POINT)
			continue;
		has[mark->task] |= (mark->name == rule->from) | (mark->name == rule->to) << 1;
		if (has[mark->task] == 3)
			return true;
	}
	return false;
}

static bool make_rule(const struct model *model, const struct selector *selector,
		      struct pairing_rule *rule, GError **error)
{
	const struct notes *notes = model->facts->notes;

	*rule = (struct pairing_rule){ 0 };
	if (selector->from || selector->to || selector->span) {
		if (!resolve(model, selector->from, MARK_POINT, &rule->from, error) ||
		    !resolve(model, selector->to, MARK_POINT, &rule->to, error) ||
		    !resolve(model, selector->span, MARK_BEGIN, &rule->span, error))
			return false;
	} else if (mark_name(model, notes->from, MARK_POINT) &&
		   mark_name(model, notes->to, MARK_POINT)) {
		rule->from = mark_name(model, notes->from, MARK_POINT);
		rule->to = mark_name(model, notes->to, MARK_POINT);
	} else {
		rule->span = mark_name(model, notes->span, MARK_BEGIN);
	}
	rule->across_threads = rule->from && rule->to && !some_thread_has_both(model, rule);
	return true;
}

/* With no checkpoints to go by: the command's life, or the window. */
static struct group *whole_group(const struct model *model, const struct selection *selection)
{
	struct range life = range_clip(model->life, selection->window);
	task_id task = selection->task ? selection->task : model->root;
	bool lives = task == model->root && range_ns(life);
	bool whole_life = lives && range_ns(life) == range_ns(model->life);
	struct interval interval = { lives ? life : selection->window, task, task };
	struct group *group = whole_life ? group_new(GROUP_LIFE, "start", "exit")
					 : group_new(GROUP_WINDOW, "start", "end");

	g_array_append_val(group->intervals, interval);
	return group;
}

static bool make_groups(struct selection *selection, const struct model *model,
			const struct selector *selector, GArray *warnings, GError **error)
{
	g_autoptr(GHashTable) entries =
		g_hash_table_new_full(entry_hash, entry_equal, entry_free, NULL);
	struct collector collector = { model, selector, entries };
	struct pairing_rule rule;

	if (!make_rule(model, selector, &rule, error))
		return false;

	g_autoptr(pairing) pairing = pairing_new(rule, collect, &collector);

	for (size_t i = 0; i < model->marks->len; i++)
		if (!pairing_feed(pairing, mark_at(model, i), error))
			return false;

	g_autoptr(GList) ordered = g_list_sort(g_hash_table_get_keys(entries), by_appearance);

	for (GList *link = ordered; link; link = link->next) {
		struct entry *entry = link->data;

		if (entry->group->intervals->len)
			g_ptr_array_add(selection->groups, g_steal_pointer(&entry->group));
	}
	if (!collector.of_thread && !selector->from && !selector->to && !selector->span)
		g_ptr_array_add(selection->groups, whole_group(model, selection));

	selection->unpaired = pairing_unpaired(pairing);
	warnings_add(warnings, "unpaired_checkpoints", selection->unpaired,
		     "%" PRIu64
		     " checkpoint%s had no partner: the thread ended or skipped one, or the "
		     "trace starts or ends in between; 'cpftrace timeline --whole' shows them all",
		     selection->unpaired, plural(selection->unpaired));
	warnings_add(
		warnings, "tail_calls", collector.early,
		"the function left by a tail call to a library or through a pointer in %" PRIu64
		" span%s, which then lack%s the callee's time; to include it, probe the caller",
		collector.early, plural(collector.early), collector.early == 1 ? "s" : "");
	warnings_add(
		warnings, "across_threads", rule.across_threads ? collector.pairs : 0,
		"no thread passes both checkpoints, so they are paired across threads; such an "
		"interval has CPU tables, but no thread's budget");
	warnings_add(warnings, "no_intervals", !selection->groups->len,
		     collector.of_thread ? "no interval lies wholly inside --time; widen it"
					 : "the selected checkpoints make no interval; check their "
					   "order, and --tid");
	return true;
}

static bool choose_focus(struct selection *selection, int64_t wanted, GError **error)
{
	const struct group *group = selection_group(selection, 0);
	struct range only = selection->window;

	if (wanted == ANY_INTERVAL && group) {
		selection->ranges = group_ranges(group);
		return true;
	}
	if (wanted != ANY_INTERVAL) {
		if (!group)
			return fail(error,
				    "--interval has nothing to choose from: the selection has "
				    "no intervals");
		if (wanted >= group->intervals->len)
			return fail(error, "there is no interval %" PRId64 "; they go from 0 to %u",
				    wanted, group->intervals->len - 1);
		selection->focus = wanted == WORST_INTERVAL ? group_worst(group) : wanted;
		only = group_interval(group, selection->focus)->range;
	}
	selection->ranges = g_array_new(FALSE, FALSE, sizeof(struct range));
	g_array_append_val(selection->ranges, only);
	return true;
}

static bool narrow(struct selection *selection, const struct model *model,
		   const struct selector *selector, GError **error)
{
	struct range all = model->window;

	selection->window = range_clip(all, selector->time);
	if (!range_ns(selection->window) &&
	    (range_ns(all) || selection->window.end_ns != all.end_ns))
		return fail(error,
			    "--time is outside the trace, which runs from %" PRIu64 ".%09" PRIu64
			    " to %" PRIu64 ".%09" PRIu64 " s",
			    all.start_ns / NS_PER_S, all.start_ns % NS_PER_S, all.end_ns / NS_PER_S,
			    all.end_ns % NS_PER_S);
	if (selector->tid == UNKNOWN_TID)
		return true;
	selection->task = model_find_task(model, selector->tid, selection->window);
	return selection->task ||
	       fail(error,
		    "the selected time has no thread %d; 'cpftrace system' lists the threads",
		    selector->tid);
}

struct selection *selection_new(const struct model *model, const struct selector *selector,
				GArray *warnings, GError **error)
{
	g_autoptr(selection) selection = g_new0(struct selection, 1);

	selection->groups = g_ptr_array_new_with_free_func(group_free);
	selection->focus = ANY_INTERVAL;
	if (!narrow(selection, model, selector, error) ||
	    !make_groups(selection, model, selector, warnings, error))
		return NULL;
	for (size_t i = 0; i < selection->groups->len; i++)
		group_finish(g_ptr_array_index(selection->groups, i), model,
			     selector->slower_than_ns);
	return choose_focus(selection, selector->interval, error) ? g_steal_pointer(&selection)
								  : NULL;
}

void selection_free(struct selection *selection)
{
	if (!selection)
		return;
	g_ptr_array_unref(selection->groups);
	g_clear_pointer(&selection->ranges, g_array_unref);
	g_free(selection);
}

void selection_keep_focus(struct selection *selection, const struct model *model)
{
	if (selection->focus == ANY_INTERVAL)
		return;

	const struct group *whole = selection_group(selection, 0);
	struct group *only = group_new(whole->kind, whole->from, whole->to);

	g_array_append_vals(only->intervals, group_interval(whole, selection->focus), 1);
	group_finish(only, model, whole->threshold_ns);
	g_ptr_array_set_size(selection->groups, 0);
	g_ptr_array_add(selection->groups, only);
	selection->focus = 0;
}

void selection_cover_window(struct selection *selection)
{
	g_array_set_size(selection->ranges, 0);
	g_array_append_val(selection->ranges, selection->window);
}
