/* The budget section: the thread's states, and under each the chain of waits, as a tree. */
#include "base/text.h"
#include "base/warnings.h"
#include "finding/label.h"
#include "finding/report/method.h"

#define ROWS_UNDER_A_NODE 4
#define CALLS_NOTED 3
#define ROWS_ON_A_SCREEN 24
#define LEAST_ROW_SHARE 50 /* a row deep in the tree needs 1/50 of the time */

static const struct sheet budget_sheet = {
	.columns =
		(const struct sheet_column[]){
			{ "label", "", CELL_BRANCH },
			{ "ns", "", CELL_TIME, .before = " ", .after = " ms" },
			{ "ns", "", CELL_SHARE },
			{ "notes", "", CELL_TEXT },
			{ "level", NULL, CELL_ID },
			{ "total_ns", NULL, CELL_TIME },

			/* A row that sums the hidden ones has none of these. */
			{ "state", NULL, CELL_TEXT }, /* of a state's row */
			{ "kind", NULL, CELL_TEXT },  /* of a cause's or a waker's row */
			{ "task", NULL,
			  CELL_ID }, /* the task_id that ran in that time, or NO_TASK */
			{ NULL },
		},
};

struct budget_builder {
	const struct model *model;
	const struct diagnosis *diagnosis;
	struct section *section;
	bool full;
	bool states_only;  /* but for who held the CPU that the thread itself waited for */
	uint64_t least_ns; /* for a row below the second level */
};

G_GNUC_PRINTF(2, 3) static void add_note(GString *notes, const char *format, ...)
{
	va_list args;

	g_string_append(notes, notes->len ? ", " : "");
	va_start(args, format);
	g_string_append_vprintf(notes, format, args);
	va_end(args);
}

static void note_task(GString *notes, const struct model *model, const struct node *node,
		      bool with_prio)
{
	const struct example *example = &node->longest;
	g_autofree char *prio =
		label_prio(task_prio(model, example->holder, example->range.start_ns));
	name_id work = example_work(model, example);

	if (prio && with_prio)
		add_note(notes, "%s", prio);
	if (work)
		add_note(notes, "in %s", model_text(model, work));
}

static void note_calls(GString *notes, const struct sleeps *sleeps, const struct node *state)
{
	const struct call_time *sum;

	for (size_t i = 0; i < CALLS_NOTED && (sum = sleeps_call(sleeps, state->id, i)); i++) {
		if (sum->ns == state->ns)
			add_note(notes, "in %s", sum->call);
		else
			add_note(notes, "%s in %s", text_percent(sum->ns, state->ns, 0).s,
				 sum->call);
	}
}

static char *notes_of(const struct budget_builder *builder, const struct node *node, int level)
{
	const struct diagnosis *diagnosis = builder->diagnosis;
	const struct cause *lead = diagnosis->lead;
	GString *notes = g_string_new(NULL);
	bool is_cause = node->type == NODE_CAUSE;
	bool marks_lead = is_cause && node->id == (lead->key & ~KEY_FOLLOWED) && level > 1 &&
			  !diagnosis->contrast &&
			  lead->key == cause_at(diagnosis->explanation, 0)->key &&
			  node->ns > lead->ns / 2;

	if (marks_lead)
		add_note(notes, "← largest cause%s",
			 lead->inversion_ns > lead->ns / 2 ? ", a priority inversion" : "");
	else if (is_cause && diagnosis->interval && !cause_kind_of(node->id)->without_thread)
		add_note(notes, "%s time%s", text_count(node->times).s, plural(node->times));
	if (is_cause ? cause_task(node->id)
		     : node->type == NODE_STATE && node->id == STATE_RUNNING && node->longest.depth)
		note_task(notes, builder->model, node, is_cause && !marks_lead);
	if (node->type == NODE_STATE && level == 0)
		note_calls(notes, diagnosis->sleeps, node);
	return g_string_free(notes, FALSE);
}

/* Frees the label. */
static json_t *add_row(const struct budget_builder *builder, int level, char *label, uint64_t ns)
{
	json_t *row = section_add_row(builder->section);

	row_take_text(row, "label", label);
	row_set(row, "level", level);
	row_set(row, "ns", ns);
	row_set(row, "total_ns", builder->diagnosis->explanation->tree->ns);
	return row;
}

static void add_node(const struct budget_builder *builder, const struct node *node,
		     const struct node *parent, int level)
{
	const struct diagnosis *diagnosis = builder->diagnosis;
	json_t *row =
		add_row(builder, level, label_node(builder->model, node, parent, diagnosis->end_ns),
			node->ns);

	row_take_text(row, "notes", notes_of(builder, node, level));
	if (node->type == NODE_STATE) {
		task_id thread = level ? parent->id : diagnosis->thread;

		row_set_text(row, "state", state_name(node->id));
		row_set(row, "task", node->id == STATE_RUNNING ? thread : NO_TASK);
	} else {
		bool is_waker = node->type == NODE_TASK;

		row_set_text(row, "kind",
			     cause_family_name(is_waker ? CAUSE_WAITED : cause_family(node->id)));
		row_set(row, "task", is_waker ? node->id : cause_task(node->id));
	}
}

/* The thread's states and who held its CPU always show. Other rows must be large enough. */
static bool is_shown(const struct budget_builder *builder, const struct node *parent, size_t index,
		     int level)
{
	const struct node *node = node_child(parent, index);
	bool holds_cpu = level == 1 && parent->id == STATE_RUNNABLE;

	if (builder->full || !level)
		return true;
	if (index >= ROWS_UNDER_A_NODE && node->type != NODE_STATE)
		return false;
	if (holds_cpu || (parent->type == NODE_TASK && node == node_largest_child(parent)))
		return true;
	return !builder->states_only && node->ns >= builder->least_ns / (level == 1 ? 4 : 1);
}

static void add_children(const struct budget_builder *builder, const struct node *parent, int level)
{
	uint64_t hidden_ns = 0, hidden = 0, shown = 0;
	const struct node *node;

	for (size_t i = 0; (node = node_child(parent, i)); i++) {
		if (is_shown(builder, parent, i, level)) {
			add_node(builder, node, parent, level);
			add_children(builder, node, level + 1);
			shown++;
		} else {
			hidden_ns += node->ns;
			hidden++;
		}
	}
	if (hidden && shown && parent->type == NODE_STATE)
		add_row(builder, level,
			parent->id == STATE_RUNNING
				? g_strdup("other interrupts")
				: g_strdup_printf("%s more", text_count(hidden).s),
			hidden_ns);
	else if (hidden && level == 1 && parent->id == STATE_RUNNING)
		add_row(builder, level, g_strdup("interrupts"), hidden_ns);
}

static void note_legs(struct section *section, const struct finding *finding)
{
	const uint64_t *ns = finding->diagnosis->explanation->leg_ns;

	if (ns[LEG_QUEUED] || ns[LEG_SUSPENDED])
		section_add_note(
			section,
			"active %s ms; queued %s and suspended %s, which count as sleeping",
			text_ms(ns[LEG_ACTIVE]).s, text_ms(ns[LEG_QUEUED]).s,
			text_ms(ns[LEG_SUSPENDED]).s);
}

struct section *budget_section(const struct finding *finding, struct row_limits limits)
{
	const struct diagnosis *diagnosis = finding->diagnosis;

	if (!diagnosis || !diagnosis->lead ||
	    (finding->interval && interval_thread(finding->interval) == NO_TASK))
		return NULL;

	const struct node *root = diagnosis->explanation->tree;
	struct budget_builder builder = { finding->analysis->model, diagnosis,
					  section_new(&budget_sheet), limits.full,
					  diagnosis->contrast && !limits.scrolls };

	if (!finding->interval)
		builder.section->heading = g_strdup_printf(
			"All %s intervals together", text_count(finding->group->intervals->len).s);
	else if (finding->interval->open)
		builder.section->heading = g_strdup("The open interval so far");

	if (group_has_requests(finding->group))
		note_legs(builder.section, finding);

	/* Raise the least share of a row, up to a half, until the tree fits a screen. */
	for (unsigned int parts = LEAST_ROW_SHARE;; parts = parts * 2 / 3) {
		builder.least_ns = root->ns / parts;
		json_array_clear(builder.section->rows);
		add_children(&builder, root, 0);
		if (limits.full || limits.scrolls || parts <= 2 ||
		    json_array_size(builder.section->rows) <= ROWS_ON_A_SCREEN)
			return builder.section;
	}
}
