#include "view/profile.h"

#include "base/warnings.h"
#include "profile/calls.h"
#include "profile/excess.h"
#include "view/profile_export.h"
#include "view/profile_words.h"
#include "view/table.h"

#include <math.h>

#define SUMMARY_ROWS 4
#define MINOR_ROWS(top) (((top) + 1) / 2)
#define TREE_MAX_INDENT 40
#define SOLE_MODULE_PERCENT 90

#define TABLE(...)                                                                                 \
	table_new((const struct column[]){ __VA_ARGS__ },                                          \
		  sizeof((const struct column[]){ __VA_ARGS__ }) / sizeof(struct column))

static void name_cell(struct table *table, const char *raw)
{
	g_autofree char *name = profile_shorten(raw);

	table_cell(table, "%s", name);
}

static void share_cell(struct table *table, const struct profile *profile, uint64_t samples)
{
	table_cell(table, "%s", profile_percent(profile, samples).s);
}

static void function_cells(struct table *table, const struct profile *profile, uint32_t function)
{
	name_cell(table,
		  function == CUT_SHORT ? call_label(profile, function) : profile->names[function]);
	if (function != CUT_SHORT)
		name_cell(table, profile_module_of(profile, function));
}

static void print_table(struct table *table, FILE *out)
{
	fputc('\n', out);
	table_print(table, out, 2);
}

static void print_raw_paragraph(const char *raw, FILE *out)
{
	g_autofree char *safe = text_safe(raw);

	text_paragraph(out, 0, safe);
}

static GArray *modules_by_charged(const struct profile *profile)
{
	return code_shares_ranked(profile->modules, profile->store->modules->len,
				  offsetof(struct code_share, charged));
}

static char *scope_of(const struct profile *profile)
{
	const struct group *group = selection_group(profile->selection, 0);

	if (profile->outside || !group || !group_has_checkpoints(group))
		return g_strdup("that was selected");

	g_autofree char *name = group->kind == GROUP_SPAN
					? g_strdup(group->from)
					: g_strdup_printf("%s → %s", group->from, group->to);

	if (profile->selection->focus != ANY_INTERVAL)
		return g_strdup_printf("in interval %d of %s", (int)profile->selection->focus,
				       name);
	return g_strdup_printf("in %s interval%s of %s", text_count(group->intervals->len).s,
			       plural(group->intervals->len), name);
}

/* Where one module has nearly all, its name says little. */
static void add_leading_function(GString *text, const struct profile *profile)
{
	g_autoptr(GArray) functions =
		code_shares_ranked(profile->functions, profile->store->functions->len,
				   offsetof(struct code_share, charged));
	const struct count *first = count_at(functions, 0);
	g_autofree char *name = profile_shorten(profile->labels[first->key]);

	g_string_append_printf(text, " The leading function is %s, with %s.", name,
			       text_percent(first->samples, profile->samples, 0).s);
}

static void print_verdict(const struct profile *profile, FILE *out)
{
	g_autofree char *scope = scope_of(profile);
	g_autoptr(GArray) modules = modules_by_charged(profile);
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "Of the CPU time %s, ", scope);
	for (size_t i = 0; i < MIN(modules->len, 2) && count_at(modules, i)->samples; i++)
		g_string_append_printf(
			text, i ? " and %s to %s" : "%s is charged to %s",
			text_percent(count_at(modules, i)->samples, profile->samples, 0).s,
			profile_module_name(profile, count_at(modules, i)->key));
	g_string_append_c(text, '.');
	if (count_at(modules, 0)->samples * 100 >= profile->samples * SOLE_MODULE_PERCENT)
		add_leading_function(text, profile);
	if (profile->samples < ENOUGH_SAMPLES)
		g_string_append(text, " There are too few samples to rely on that.");
	print_raw_paragraph(text->str, out);
}

static void print_totals(const struct profile *profile, FILE *out)
{
	/* The widest 95% confidence interval of a proportion, which is that of a half. */
	double margin = 98 / sqrt((double)profile->samples);
	const uint64_t *kinds = profile->kinds;

	fprintf(out,
		"\n  %s sample%s, or %.3f s; a share is good to ±%.1f points; %s lost, %s cut "
		"short\n",
		text_count(profile->samples).s, plural(profile->samples),
		(double)(profile->samples * profile->store->period_ns) / NS_PER_S, margin,
		text_count(profile->losses[LOSS_SAMPLES]).s, text_count(profile->cut).s);
	fprintf(out, "  kernel %s   program %s   shared libraries %s",
		profile_percent(profile, kinds[MODULE_KERNEL]).s,
		profile_percent(profile, kinds[MODULE_PROGRAM]).s,
		profile_percent(profile, kinds[MODULE_LIBRARY]).s);
	if (kinds[MODULE_GENERATED])
		fprintf(out, "   generated code %s",
			profile_percent(profile, kinds[MODULE_GENERATED]).s);
	if (kinds[MODULE_UNKNOWN])
		fprintf(out, "   unknown %s", profile_percent(profile, kinds[MODULE_UNKNOWN]).s);
	fputc('\n', out);
}

static void add_rest(struct table *table, size_t shown, size_t all)
{
	if (shown >= all)
		return;
	table_row(table);
	table_cell(table, "and %s more", text_count(all - shown).s);
}

static void print_tasks(const struct profile *profile, const char *title, const GArray *tasks,
			size_t top, FILE *out)
{
	g_autoptr(table) table = TABLE({ title, LEFT }, { "samples", RIGHT }, { "share", RIGHT });

	for (size_t i = 0; i < MIN(tasks->len, top); i++) {
		g_autofree char *name = profile_thread_name(profile, count_at(tasks, i)->key);

		table_row(table);
		table_cell(table, "%s", name);
		table_cell(table, "%s", text_count(count_at(tasks, i)->samples).s);
		share_cell(table, profile, count_at(tasks, i)->samples);
	}
	add_rest(table, top, tasks->len);
	print_table(table, out);
}

static struct table *module_table(const struct profile *profile, size_t top)
{
	struct table *table = TABLE({ "Module", LEFT }, { "charged", RIGHT }, { "self", RIGHT },
				    { "inclusive", RIGHT });
	struct counts *counts = counts_new();

	/* Those that are charged come first, and then the system's by their own samples. */
	for (size_t i = 0; i < profile->store->modules->len; i++) {
		const struct code_share *share = &profile->modules[i];

		if (share->charged || share->inclusive)
			counts_add(counts, i, 0,
				   profile->is_system[i] ? MAX(share->self, share->charged)
							 : share->charged,
				   0);
	}

	g_autoptr(GArray) modules = counts_finish(counts);

	for (int system = 0; system < 2; system++) {
		for (size_t i = 0; i < MIN(modules->len, top); i++) {
			uint32_t module = count_at(modules, i)->key;

			if (profile->is_system[module] != system)
				continue;
			table_row(table);
			name_cell(table, profile_module_name(profile, module));
			share_cell(table, profile, profile->modules[module].charged);
			share_cell(table, profile, profile->modules[module].self);
			share_cell(table, profile, profile->modules[module].inclusive);
		}
	}
	add_rest(table, top, modules->len);
	return table;
}

/* By the greater of self and charged, so that both memcpy and its caller are listed. */
static struct table *function_table(const struct profile *profile, size_t top)
{
	struct table *table = TABLE({ "Function", LEFT }, { "module", LEFT }, { "charged", RIGHT },
				    { "self", RIGHT }, { "inclusive", RIGHT });
	struct counts *counts = counts_new();

	for (size_t i = 0; i < profile->store->functions->len; i++) {
		const struct code_share *share = &profile->functions[i];

		if (share->charged || share->self)
			counts_add(counts, i, 0, MAX(share->charged, share->self), 0);
	}

	g_autoptr(GArray) functions = counts_finish(counts);

	for (size_t i = 0; i < MIN(functions->len, top); i++) {
		uint32_t function = count_at(functions, i)->key;

		table_row(table);
		function_cells(table, profile, function);
		share_cell(table, profile, profile->functions[function].charged);
		share_cell(table, profile, profile->functions[function].self);
		share_cell(table, profile, profile->functions[function].inclusive);
	}
	add_rest(table, top, functions->len);
	return table;
}

/* Of one function, or with CUT_SHORT of all. */
static void print_lines(const struct profile *profile, uint32_t function, size_t top, FILE *out)
{
	g_autoptr(table) table = TABLE({ "Line", LEFT }, { "self", RIGHT }, { "function", LEFT });
	size_t shown = 0;

	for (size_t i = 0; i < profile->places->len && shown < top; i++) {
		const struct count *count = count_at(profile->places, i);
		const struct place *place = store_place(profile->store, count->key);

		if (!place->line || (function != CUT_SHORT && place->function != function))
			continue;

		g_autofree char *line = profile_line_of(profile, count->key);

		table_row(table);
		name_cell(table, line);
		share_cell(table, profile, count->samples);
		name_cell(table, profile->labels[place->function]);
		shown++;
	}
	if (shown)
		print_table(table, out);
}

static void signed_ms_cell(struct table *table, int64_t ns, uint64_t intervals)
{
	table_cell(table, "%s%s", ns < 0 ? "-" : "+", text_ms(ABS(ns) / intervals).s);
}

static void print_excess(const struct profile *profile, size_t top, FILE *out)
{
	g_autoptr(excess) excess = excess_new(profile);

	if (!excess)
		return;

	g_autoptr(table) table =
		TABLE({ "Extra per slow interval, ms", LEFT }, { "module", LEFT },
		      { "charged", RIGHT }, { "self", RIGHT }, { "inclusive", RIGHT });
	size_t shown = 0;

	for (size_t i = 0; i < excess->rows->len && shown < top; i++) {
		const struct excess_row *row = &g_array_index(excess->rows, struct excess_row, i);

		if (!row->beyond_chance || row->charged_ns <= 0)
			continue;
		table_row(table);
		function_cells(table, profile, row->function);
		signed_ms_cell(table, row->charged_ns, excess->slow);
		signed_ms_cell(table, row->self_ns, excess->slow);
		signed_ms_cell(table, row->inclusive_ns, excess->slow);
		shown++;
	}

	g_autofree char *text = g_strdup_printf(
		"Against %s typical interval%s, %s slow one%s took %s longer on average, and about "
		"%s more CPU time (%s and %s samples).%s",
		text_count(excess->typical).s, plural(excess->typical), text_count(excess->slow).s,
		plural(excess->slow), text_duration(MAX(excess->wall_ns, 0) / excess->slow).s,
		text_duration(MAX(excess->cpu_ns, 0) / excess->slow).s,
		text_count(excess->typical_samples).s, text_count(excess->slow_samples).s,
		shown ? "" : " No function took more than chance would explain.");

	fputc('\n', out);
	text_paragraph(out, 0, text);
	if (shown)
		print_table(table, out);
}

static void print_overview(const struct profile *profile, size_t top, FILE *out)
{
	g_autoptr(table) modules = module_table(profile, top);
	g_autoptr(table) functions = function_table(profile, top);

	if (profile->processes->len > 1)
		print_tasks(profile, "Process", profile->processes, MINOR_ROWS(top), out);
	print_tasks(profile, "Thread", profile->threads, MINOR_ROWS(top), out);
	print_table(modules, out);
	print_table(functions, out);
	print_lines(profile, CUT_SHORT, MINOR_ROWS(top), out);
	print_excess(profile, MINOR_ROWS(top), out);
}

static void print_neighbours(const struct profile *profile, const struct call_graph *graph,
			     uint32_t function, bool callers, size_t top, FILE *out)
{
	g_autoptr(table) table =
		TABLE({ callers ? "Called by" : "Calls", LEFT }, { "module", LEFT },
		      { "samples", RIGHT }, { "share", RIGHT });
	size_t count = 0;

	for (size_t i = 0; i < graph->arcs->len; i++) {
		const struct count *arc = count_at(graph->arcs, i);
		uint32_t other = callers ? arc->key : arc->subkey;

		if ((callers ? arc->subkey : arc->key) != function || count++ >= top)
			continue;
		table_row(table);
		function_cells(table, profile, other);
		if (other == CUT_SHORT)
			table_cell(table, "%s", "");
		table_cell(table, "%s", text_count(arc->samples).s);
		share_cell(table, profile, arc->samples);
	}
	add_rest(table, top, count);
	if (count)
		print_table(table, out);
}

static void print_functions(const struct profile *profile, const struct profile_view *view,
			    FILE *out)
{
	g_autoptr(call_graph) graph = call_graph_new(profile, NULL);

	for (size_t i = 0; i < MIN(view->functions->len, view->top); i++) {
		uint32_t function = count_at(view->functions, i)->key;
		const struct code_share *share = &profile->functions[function];
		g_autofree char *title =
			g_strdup_printf("%s in %s: %s inclusive, %s self", profile->names[function],
					profile_module_of(profile, function),
					profile_percent(profile, share->inclusive).s,
					profile_percent(profile, share->self).s);

		fputc('\n', out);
		print_raw_paragraph(title, out);
		print_neighbours(profile, graph, function, true, view->top, out);
		print_neighbours(profile, graph, function, false, view->top, out);
		print_lines(profile, function, view->top, out);
	}
	if (view->functions->len > view->top)
		fprintf(out, "\n%s more functions match.\n",
			text_count(view->functions->len - view->top).s);
}

static void print_tree(const struct profile *profile, uint64_t least, FILE *out)
{
	g_autoptr(GArray) nodes = call_outline(profile, least);

	fputs("\n  inclusive    self  function\n", out);
	for (size_t i = 0; i < nodes->len; i++) {
		const struct call_node *node = &g_array_index(nodes, struct call_node, i);
		g_autofree char *name = profile_shorten(call_label(profile, node->function));

		fprintf(out, "  %9s  %6s  %*s", profile_percent(profile, node->inclusive).s,
			node->self ? profile_percent(profile, node->self).s : "",
			(int)MIN(node->depth, TREE_MAX_INDENT), "");
		if (node->depth > TREE_MAX_INDENT)
			fprintf(out, "(%u) ", node->depth);
		fprintf(out, "%s\n", name);
	}
}

void profile_print(const struct profile *profile, const struct profile_view *view, FILE *out)
{
	if (!profile->samples) {
		g_autofree char *scope = scope_of(profile);
		g_autofree char *text = g_strdup_printf(
			"No sample fell %s. One is taken for every %s that a thread runs.", scope,
			text_duration(profile->store->period_ns).s);

		print_raw_paragraph(text, out);
		return;
	}
	print_verdict(profile, out);
	print_totals(profile, out);
	if (view->functions)
		print_functions(profile, view, out);
	if (view->tree)
		print_tree(profile, view->least, out);
	if (view->functions || view->tree)
		fputs("\n" NO_CALL_COUNTS "\n", out);
	else
		print_overview(profile, view->top, out);
}

void profile_print_summary(const struct profile *profile, FILE *out)
{
	if (!profile->samples)
		return;

	g_autoptr(table) modules = module_table(profile, SUMMARY_ROWS);
	g_autoptr(table) functions = function_table(profile, SUMMARY_ROWS);

	fprintf(out, "Which code used the CPU (%s sample%s%s)\n", text_count(profile->samples).s,
		plural(profile->samples),
		profile->samples < ENOUGH_SAMPLES ? ", too few to rely on" : "");
	table_print(modules, out, 2);
	print_table(functions, out);
	print_excess(profile, SUMMARY_ROWS, out);
}
