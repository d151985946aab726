/* The section of what ran on each CPU. For a single range, each CPU also gets a strip of signs. */
#include "base/parallel.h"
#include "base/search.h"
#include "finding/label.h"
#include "finding/report/method.h"
#include "interval/cpu_use.h"

#define CPUS_SHOWN 8
#define STRIP_CELLS 80
#define STRIP_LETTERS 8

/* In the contest for letters, time on a CPU that the thread never used counts 1/16. */
#define OTHER_CPU_WEIGHT 16

static const struct sheet cpus_sheet = {
	.columns =
		(const struct sheet_column[]){
			{ "cpu", NULL, CELL_ID },
			{ "unknown_ns", NULL, CELL_TIME },
			{ "tasks", NULL, CELL_NESTED }, /* [{ label, task, ns }], largest first */
			{ "strip", NULL,
			  CELL_TEXT }, /* a sign for each 1/80 of the range; see the legend */
			{ NULL },
		},
};

struct cpu_load {
	const struct cpu_use *use;
	uint64_t busy_ns;
	bool ran_thread;
};

/* The tasks that have a letter in the strips, from A on. */
struct letters {
	task_id tasks[STRIP_LETTERS];
	size_t count;
};

static const struct cpu_load *load_at(const GArray *loads, size_t index)
{
	return &g_array_index(loads, struct cpu_load, index);
}

static int thread_then_busiest_first(const void *a, const void *b)
{
	const struct cpu_load *x = a, *y = b;

	return COMPARE(y->ran_thread, x->ran_thread) ?: COMPARE(y->busy_ns, x->busy_ns);
}

static int by_cpu(const void *a, const void *b)
{
	const struct cpu_load *x = a, *y = b;

	return COMPARE(x->use->cpu, y->use->cpu);
}

/* Adds a note such as "CPUs 0-3, 7: idle throughout". */
static void note_left_out(struct section *section, GArray *loads, const char *reason)
{
	g_autoptr(GString) list = g_string_new(NULL);

	g_array_sort(loads, by_cpu);
	for (size_t first = 0, last; first < loads->len; first = last + 1) {
		uint32_t cpu = load_at(loads, first)->use->cpu;

		for (last = first; last + 1 < loads->len &&
				   load_at(loads, last + 1)->use->cpu == cpu + last + 1 - first;)
			last++;
		g_string_append_printf(list, "%s%u", first ? ", " : "", cpu);
		if (last > first)
			g_string_append_printf(list, "-%u", load_at(loads, last)->use->cpu);
	}
	if (loads->len)
		section_add_note(section, "CPU%s %s: %s", loads->len > 1 ? "s" : "", list->str,
				 reason);
}

/* Returns the struct cpu_load that get a row, by CPU, and names the other CPUs in notes. */
static GArray *choose_cpus(struct section *section, const GArray *uses, task_id owner, bool full)
{
	GArray *shown = g_array_new(FALSE, FALSE, sizeof(struct cpu_load));
	g_autoptr(GArray) idle = g_array_copy(shown);
	g_autoptr(GArray) unknown = g_array_copy(shown);
	g_autoptr(GArray) hidden = g_array_copy(shown);

	for (size_t i = 0; i < uses->len; i++) {
		struct cpu_load load = { &g_array_index(uses, struct cpu_use, i) };

		for (size_t k = 0; k < load.use->tasks->len; k++) {
			const struct share *share = share_at(load.use->tasks, k);

			load.busy_ns += share->key == IDLE_TASK ? 0 : share->ns;
			load.ran_thread |= share->key == owner;
		}
		if (!load.use->tasks->len)
			g_array_append_val(unknown, load);
		else
			g_array_append_val(load.busy_ns || load.use->unknown_ns ? shown : idle,
					   load);
	}
	if (!full && shown->len > CPUS_SHOWN) {
		g_array_sort(shown, thread_then_busiest_first);
		g_array_append_vals(hidden, load_at(shown, CPUS_SHOWN), shown->len - CPUS_SHOWN);
		g_array_sort(g_array_set_size(shown, CPUS_SHOWN), by_cpu);
	}
	note_left_out(section, hidden, "less busy; --full lists them");
	note_left_out(section, idle, "idle throughout");
	note_left_out(section, unknown, "unknown throughout");
	return shown;
}

static void fill_cpu(json_t *row, const struct model *model, const struct cpu_use *use,
		     uint64_t end_ns)
{
	json_t *tasks = json_array();

	for (size_t i = 0; i < use->tasks->len; i++) {
		const struct share *share = share_at(use->tasks, i);
		json_t *task = json_object();

		row_take_text(task, "label", label_owner(model, share->key, end_ns));
		row_set(task, "task", share->key);
		row_set(task, "ns", share->ns);
		json_array_append_new(tasks, task);
	}
	row_set(row, "cpu", use->cpu);
	row_set(row, "unknown_ns", use->unknown_ns);
	json_object_set_new(row, "tasks", tasks);
}

static struct letters choose_letters(const GArray *loads, task_id owner)
{
	struct letters letters = { { owner }, owner != NO_TASK };
	struct tally tasks = { 0 };

	for (size_t i = 0; i < loads->len; i++) {
		const struct cpu_load *load = load_at(loads, i);

		for (size_t k = 0; k < load->use->tasks->len; k++)
			tally_add(&tasks, share_at(load->use->tasks, k)->key,
				  share_at(load->use->tasks, k)->ns /
					  (load->ran_thread ? 1 : OTHER_CPU_WEIGHT));
	}

	g_autoptr(GArray) ranked = tally_take(&tasks);

	for (size_t i = 0; i < ranked->len && letters.count < STRIP_LETTERS; i++)
		if (share_at(ranked, i)->key != IDLE_TASK && share_at(ranked, i)->key != owner)
			letters.tasks[letters.count++] = share_at(ranked, i)->key;
	return letters;
}

struct strip {
	const struct model *model;
	const struct letters *letters;
	uint32_t cpu;
	struct range range;
	size_t cells;
	char signs[STRIP_CELLS + 1];
};

/* The sign of the task that ran for the largest part of a cell. */
static char cell_sign(const struct strip *strip, size_t cell)
{
	const struct letters *letters = strip->letters;
	task_id most = cpu_main_owner(strip->model, strip->cpu,
				      range_part(strip->range, cell, strip->cells));

	for (size_t i = 0; i < letters->count; i++)
		if (letters->tasks[i] == most)
			return 'A' + i;
	return most == IDLE_TASK ? '.' : most == NO_TASK ? '?' : '+';
}

static void fill_cell(void *strip, size_t cell)
{
	((struct strip *)strip)->signs[cell] = cell_sign(strip, cell);
}

static void add_legend(struct section *section, const struct model *model,
		       const struct letters *letters, const bool *used, uint64_t end_ns)
{
	static const char *const others[] = { "+ others", ". idle", "? unknown" };

	for (size_t i = 0; i < letters->count; i++) {
		g_autofree char *task = label_owner(model, letters->tasks[i], end_ns);

		if (used['A' + i])
			g_ptr_array_add(section->legend,
					g_strdup_printf("%c %s", (char)('A' + i), task));
	}
	for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
		if (used[(int)*others[i]])
			g_ptr_array_add(section->legend, g_strdup(others[i]));
}

static void add_strips(struct section *section, const struct model *model, const GArray *loads,
		       task_id owner, struct range range)
{
	size_t cells = MIN(STRIP_CELLS, range_ns(range));
	struct letters letters = choose_letters(loads, owner);
	bool used[128] = { false };

	for (size_t i = 0; i < loads->len; i++) {
		struct strip strip = { model, &letters, load_at(loads, i)->use->cpu, range, cells };

		parallel_for(cells, cpu_steps_in(model, strip.cpu, range), fill_cell, &strip);
		for (size_t k = 0; k < cells; k++)
			used[(int)strip.signs[k]] = true;
		row_set_text(json_array_get(section->rows, i), "strip", strip.signs);
	}
	add_legend(section, model, &letters, used, range.end_ns);
}

/* The time that the finding is about, as united struct range. */
static GArray *ranges_of(const struct finding *finding)
{
	if (finding->interval)
		return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(struct range)),
					   &finding->interval->range, 1);
	if (finding_is_of_selection(finding))
		return g_array_ref(finding->analysis->selection->ranges);
	return group_ranges(finding->group);
}

struct section *cpus_section(const struct finding *finding, struct row_limits limits)
{
	const struct model *model = finding->analysis->model;
	const struct diagnosis *diagnosis = finding->diagnosis;

	/* A diagnosis has no lead if its intervals took no time. */
	if (diagnosis && !diagnosis->lead)
		return NULL;

	g_autoptr(GArray) ranges = ranges_of(finding);
	const struct range *first = (void *)ranges->data;
	task_id owner = model_owner(model, diagnosis ? diagnosis->thread
						     : finding->analysis->selection->task);
	g_autoptr(GArray) uses = cpu_uses(model, first, ranges->len);
	struct section *section = section_new(&cpus_sheet);
	g_autoptr(GArray) loads = choose_cpus(section, uses, owner, limits.full);

	section->heading = g_strdup(finding->group && group_has_checkpoints(finding->group)
					    ? "Everything that ran in between, ms"
					    : "Everything that ran, ms");
	for (size_t i = 0; i < loads->len; i++)
		fill_cpu(section_add_row(section), model, load_at(loads, i)->use,
			 first[ranges->len - 1].end_ns);
	if (ranges->len == 1 && !limits.scrolls)
		add_strips(section, model, loads, owner, *first);
	return section;
}
