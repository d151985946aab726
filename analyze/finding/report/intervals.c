/* The sections with a row for each interval. A row is computed when a renderer asks for it. */
#include "finding/report/intervals.h"

#include "base/text.h"
#include "cause/largest_causes.h"
#include "cycle/deadline.h"
#include "finding/label.h"
#include "finding/label_fields.h"
#include "finding/report/cycles.h"
#include "finding/report/labels.h"

const struct sheet intervals_sheet = {
	.key = "intervals",
	.columns =
		(const struct sheet_column[]){
			{ "index", NULL, CELL_ID },
			{ "tid", NULL, CELL_ID },
			{ "comm", NULL, CELL_TEXT },
			{ "start_ns", NULL, CELL_INSTANT },
			{ "end_ns", NULL, CELL_INSTANT },
			{ "complete", NULL, CELL_FLAG },
			{ "open", NULL, CELL_FLAG },
			{ "slow", NULL, CELL_FLAG },
			{ "id", NULL, CELL_TEXT },
			{ "shared", NULL, CELL_FLAG },
			{ "critical_path", NULL, CELL_FLAG },
			{ "request_ns", NULL, CELL_NESTED },
			{ "labels", NULL, CELL_NESTED },
			{ "missed", NULL, CELL_FLAG },
			{ "latency_ns", NULL, CELL_TIME },
			{ "latency_exact", NULL, CELL_FLAG },
			{ "release_ns", NULL, CELL_NESTED },
			{ "release_causes", NULL, CELL_NESTED },
			{ "behind_ns", NULL, CELL_TIME },
			{ "state_ns", NULL, CELL_NESTED },
			{ "delayed_by", NULL, CELL_NESTED },
			{ "cpus", NULL, CELL_NESTED },
			{ "causes", NULL, CELL_NESTED },
			{ "migrations", NULL, CELL_COUNT },
			{ "faults", NULL, CELL_COUNT },
			{ "estimate", NULL, CELL_NESTED },
			{ NULL },
		},
};

static const struct sheet flat_sheet = {
	.columns = (const struct sheet_column[]){ FLAT_INTERVAL_COLUMNS,
						  { "open", NULL, CELL_FLAG },
						  { "labels", NULL, CELL_TEXT },
						  REQUEST_COLUMNS,
						  { NULL } },
};

/* With --periodic or --deadline. */
static const struct sheet flat_deadline_sheet = {
	.columns = (const struct sheet_column[]){ FLAT_INTERVAL_COLUMNS,
						  { "open", NULL, CELL_FLAG },
						  { "labels", NULL, CELL_TEXT },
						  REQUEST_COLUMNS,
						  { "missed", NULL, CELL_FLAG },
						  { "latency_ns", NULL, CELL_TIME },
						  { "latency_exact", NULL, CELL_FLAG },
						  { "slack_ns", NULL, CELL_TIME },
						  { "interrupt_ns", NULL, CELL_TIME },
						  { "wakeup_ns", NULL, CELL_TIME },
						  { "queue_ns", NULL, CELL_TIME },
						  { NULL } },
};

static const struct sheet slowest_sheet = {
	.columns =
		(const struct sheet_column[]){
			{ "index", "Slowest", CELL_ID, .left = true, .before = "#" },
			{ "wall_ns", "ms", CELL_TIME },
			{ "id", "id", CELL_TEXT, .sparse = true },
			{ "thread", "thread", CELL_TEXT },
			{ "why", "why", CELL_TEXT },
			{ "labels", "labels", CELL_TEXT, .sparse = true },
			{ "complete", NULL, CELL_FLAG },
			{ "open", NULL, CELL_FLAG },

			/* The parts of "why", which are absent if the interval took no time. */
			{ "label", NULL, CELL_TEXT },
			{ "kind", NULL, CELL_TEXT },
			{ "task", NULL,
			  CELL_ID }, /* the task_id that ran in that time, or NO_TASK */
			{ "ns", NULL, CELL_TIME },
			{ NULL },
		},
};

/* The numbers (uint32_t) of the focus, of all intervals in order, or of the `count` slowest. */
static GArray *listed_numbers(const struct finding *finding, size_t count, enum listed_part part)
{
	const struct group *group = finding->group;
	uint32_t first = group && part == ONLY_OPEN ? group_ended(group) : 0;
	uint32_t end = group ? group->intervals->len : 0;

	if (group && finding->focus == ANY_INTERVAL && part == ONLY_ENDED)
		end = group_ended(group);
	if (group && finding->focus == ANY_INTERVAL && count != LIST_ALL)
		return group_slowest_among(group, count, first, end);

	GArray *numbers = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	for (uint32_t i = first; i < end; i++)
		if (finding->focus == ANY_INTERVAL || finding->focus == i)
			g_array_append_val(numbers, i);
	return numbers;
}

struct section *interval_section_new(const struct sheet *sheet, const struct finding *finding,
				     struct row_limits limits, size_t usual,
				     void (*fill)(json_t *row, void *context, uint32_t number))
{
	struct section *section = section_new(sheet);
	struct interval_rows rows = { finding, limits };

	section->maker = (struct row_maker){
		fill, g_memdup2(&rows, sizeof(rows)),
		listed_numbers(finding, limits.listed == LIST_DEFAULT ? usual : limits.listed,
			       limits.part)
	};
	return section;
}

void interval_row_start(json_t *row, const struct finding *finding, uint32_t number)
{
	const struct model *model = finding->analysis->model;
	const struct interval *interval = group_interval(finding->group, number);
	uint64_t end_ns = interval->range.end_ns;
	uint64_t deadline_ns = group_deadline_ns(finding->analysis->selection, finding->group);
	struct request_facts request = interval_request(interval);
	task_id thread = interval_listed_thread(interval);

	row_set(row, "index", number);
	row_set_if(row, "tid", thread, task_tid(model, thread, end_ns));
	row_set_text(row, "comm", thread ? task_comm(model, thread, end_ns) : NULL);
	row_set(row, "start_ns", interval->range.start_ns);
	row_set(row, "end_ns", end_ns);
	row_set_flag(row, "complete", interval->complete);
	row_set_flag(row, "open", interval->open);
	row_set_flag(row, "slow", interval_is_slow(finding->group, interval));
	if (deadline_ns)
		row_set_flag(row, "missed", interval_is_over(interval, deadline_ns));
	if (interval->labels)
		json_object_set_new(row, "labels", json_labels(interval->labels));
	if (!request.has_id)
		return;
	row_set_text(row, "id", interval_id_text(interval).s);
	row_set_flag(row, "shared", request.shared);
	row_set_flag(row, "critical_path", request.by_path);
	json_object_set_new(row, "request_ns", json_legs(interval, 1));
}

/* Gives the cells of INTERVAL_BUDGET_COLUMNS, and the end of them. */
static struct cell *set_budget_cells(struct cell *cell, const struct finding *finding,
				     uint32_t number, const struct budget *budget)
{
	const struct model *model = finding->analysis->model;
	const struct interval *interval = group_interval(finding->group, number);
	task_id thread = interval_listed_thread(interval);
	uint64_t end_ns = interval->range.end_ns;

	*cell++ = (struct cell){ finding->group->from };
	*cell++ = (struct cell){ finding->group->to };
	*cell++ = cell_of_number(number);
	*cell++ = cell_if(thread, task_tid(model, thread, end_ns));
	*cell++ = (struct cell){ thread ? task_comm(model, thread, end_ns) : NULL };
	*cell++ = cell_of_number(interval->range.start_ns);
	*cell++ = cell_of_number(end_ns);
	*cell++ = cell_of_number(range_ns(interval->range));
	*cell++ = cell_of_number(interval->complete);
	*cell++ = cell_of_number(interval_is_slow(finding->group, interval));
	for (int state = 1; state <= STATES; state++) /* unknown last */
		*cell++ = cell_of_number(budget->ns[state % STATES]);
	return cell;
}

/* Sets "open", "missed", "labels" and REQUEST_COLUMNS. */
static void flat_row_end(json_t *row, const struct finding *finding, uint32_t number)
{
	const struct interval *interval = group_interval(finding->group, number);
	uint64_t deadline_ns = group_deadline_ns(finding->analysis->selection, finding->group);

	row_set_flag(row, "open", interval->open);
	if (deadline_ns)
		row_set_flag(row, "missed", interval_is_over(interval, deadline_ns));
	row_set_flat_labels(row, interval->labels);
	if (interval_request(interval).has_id)
		row_set_text(row, "id", interval_id_text(interval).s);
	if (!group_has_requests(finding->group))
		return;

	uint64_t ns[LEG_STATES] = { 0 };

	interval_sum_legs(interval, ns);
	row_set(row, "active_ns", ns[LEG_ACTIVE]);
	row_set(row, "queued_ns", ns[LEG_QUEUED]);
	row_set(row, "suspended_ns", ns[LEG_SUSPENDED]);
}

void flat_row_start(json_t *row, const struct finding *finding, uint32_t number,
		    const struct budget *budget)
{
	struct cell cells[MOST_CELLS];

	row_set_cells(row, flat_sheet.columns, cells,
		      set_budget_cells(cells, finding, number, budget) - cells);
	flat_row_end(row, finding, number);
}

static json_t *json_causes(const struct model *model, const struct explanation *explanation,
			   uint64_t end_ns)
{
	json_t *causes = json_array();

	for (size_t i = 0; i < explanation->causes->len; i++) {
		json_t *cause = json_object();

		row_set_total(cause, model, cause_at(explanation, i), end_ns);
		row_set(cause, "ns", cause_at(explanation, i)->ns);
		json_array_append_new(causes, cause);
	}
	rows_set_ends(causes, model, explanation, end_ns);
	return causes;
}

static uint64_t faults_in(const struct model *model, const struct interval *interval)
{
	uint64_t faults = 0;

	for (struct leg leg = { 0 }; interval_next_leg(interval, &leg);)
		faults += task_faults(model, leg.task, leg.range);
	return faults;
}

static void fill_interval(json_t *row, void *context, uint32_t number)
{
	const struct finding *finding = ((struct interval_rows *)context)->finding;
	const struct model *model = finding->analysis->model;
	const struct interval *interval = group_interval(finding->group, number);
	uint64_t end_ns = interval->range.end_ns;

	/* A group's only interval can be the whole trace, so do not walk it again. */
	bool summed = finding->group->intervals->len == 1 && !interval->open &&
		      finding->diagnosis && finding->account;
	g_autoptr(explanation) own =
		summed ? NULL
		       : stretches_explain_interval(finding->stretches, interval, EXPLAIN_ACCOUNT);
	const struct explanation *explanation = summed ? finding->diagnosis->explanation : own;
	const struct account *account = summed ? finding->account : &own->account;

	interval_row_start(row, finding, number);
	row_set_cycle(row, finding, interval, false);
	json_object_set_new(row, "state_ns", json_states(&account->budget));
	json_object_set_new(row, "delayed_by", json_tasks(model, account->delayed_by, end_ns));
	json_object_set_new(row, "cpus", json_cpus(finding->stretches, &interval->range, 1));
	json_object_set_new(row, "causes", json_causes(model, explanation, end_ns));
	row_set(row, "migrations", account->migrations);
	if (model_has(model, EVENT_FAULT))
		row_set(row, "faults", faults_in(model, interval));
}

struct section *intervals_section(const struct finding *finding, struct row_limits limits)
{
	return interval_section_new(&intervals_sheet, finding, limits, INTERVALS_LISTED,
				    fill_interval);
}

/* Gives a tid and a name, which are null for no owner, and the end of them. */
static struct cell *set_owner_cells(struct cell *cell, const struct model *model, bool known,
				    task_id task, uint64_t time_ns)
{
	struct owner owner =
		known ? owner_of(model, task, time_ns) : (struct owner){ NULL, UNKNOWN_TID };

	*cell++ = cell_if(owner.tid != UNKNOWN_TID, owner.tid);
	*cell++ = (struct cell){ owner.name };
	return cell;
}

/* The cells are those of FLAT_INTERVAL_COLUMNS. */
static size_t fill_flat(struct cell cells[MOST_CELLS], json_t *row, void *context, uint32_t number)
{
	const struct finding *finding = ((struct interval_rows *)context)->finding;
	const struct model *model = finding->analysis->model;
	const struct interval *interval = group_interval(finding->group, number);
	g_autoptr(explanation) explanation =
		largest_causes_of(finding->largest_causes, interval, EXPLAIN_ACCOUNT);
	const GArray *delayed_by = explanation->account.delayed_by;
	const struct share *delay = delayed_by->len ? share_at(delayed_by, 0) : NULL;
	const struct cause *cause = explanation->causes->len ? cause_at(explanation, 0) : NULL;
	task_id culprit = cause ? cause_task(cause->key) : NO_TASK;
	uint64_t end_ns = interval->range.end_ns;
	struct cell *cell = set_budget_cells(cells, finding, number, &explanation->account.budget);

	cell = set_owner_cells(cell, model, delay, delay ? delay->key : NO_TASK, end_ns);
	*cell++ = cell_of_number(delay ? delay->ns : 0);
	*cell++ = (struct cell){ cause ? cause_family_name(cause_total_family(cause)) : NULL };
	cell = set_owner_cells(cell, model, culprit, culprit, end_ns);
	*cell++ = cell_of_number(cause ? cause->ns : 0);
	flat_row_end(row, finding, number);
	row_set_cycle(row, finding, interval, true);
	return cell - cells;
}

struct section *flat_intervals_section(const struct finding *finding, struct row_limits limits)
{
	const struct selection *selection = finding->analysis->selection;
	bool has_deadlines = selection->cycles || selection->deadline_ns;
	struct section *section =
		interval_section_new(has_deadlines ? &flat_deadline_sheet : &flat_sheet, finding,
				     limits, LIST_ALL, NULL);

	section->maker.fill_cells = fill_flat;
	return section;
}

static void fill_slowest(json_t *row, void *context, uint32_t number)
{
	const struct finding *finding = ((struct interval_rows *)context)->finding;
	const struct model *model = finding->analysis->model;
	const struct interval *interval = group_interval(finding->group, number);
	g_autoptr(explanation) explanation =
		largest_causes_to_name(finding->largest_causes, interval);
	uint64_t end_ns = interval->range.end_ns;

	row_set(row, "index", number);
	row_set(row, "wall_ns", range_ns(interval->range));
	row_take_text(row, "thread", label_thread(model, interval_listed_thread(interval), end_ns));
	if (interval_request(interval).has_id)
		row_set_text(row, "id", interval_id_text(interval).s);
	row_set_flag(row, "complete", interval->complete);
	row_set_flag(row, "open", interval->open);
	if (interval->labels)
		row_take_text(row, "labels", labels_cell(interval->labels));
	if (!explanation->causes->len)
		return;

	const struct cause *cause = telling_cause(finding->group, interval, explanation);
	g_autofree char *label = label_total(model, cause, end_ns);
	bool is_own = cause_family(cause->key) == CAUSE_OWN;

	row_take_text(row, "why",
		      g_strdup_printf("%s%s %s",
				      interval->complete ? ""
				      : interval->open	 ? "still open; "
							 : "incomplete; ",
				      label, text_ms(cause->ns).s));
	row_set_text(row, "label", label);
	row_set_text(row, "kind", cause_family_name(cause_total_family(cause)));
	row_set(row, "task", is_own ? interval_thread(interval) : cause_task(cause->key));
	row_set(row, "ns", cause->ns);
}

struct section *slowest_section(const struct finding *finding, struct row_limits limits)
{
	struct section *section =
		interval_section_new(&slowest_sheet, finding, limits, SLOWEST_SHOWN, fill_slowest);

	if (limits.listed == LIST_ALL)
		section->first_title = "Interval";
	for (size_t i = 0; i < section->maker.numbers->len; i++)
		section->with_sparse |=
			group_interval(finding->group,
				       g_array_index(section->maker.numbers, uint32_t, i))
				->labels != NULL;
	return section;
}
