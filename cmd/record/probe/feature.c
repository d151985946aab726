/* The recorder feature for probes: --from, --to, --func, --usdt, and cpftrace.h's sites with -p. */
#include "cmd/record/feature.h"
#include "base/search.h"
#include "cmd/cli/verb.h"
#include "cmd/host/clock.h"
#include "cmd/record/probe/labels.h"
#include "cmd/record/probe/private.h"
#include "cmd/record/probe/remarks.h"
#include "trace/label.h"
#include "trace/marker.h"

#define EVENT_NAME_BYTES 32 /* of the checkpoint's name; the kernel takes 63 in all */

static void *create(GOptionContext *options)
{
	struct probes *probes = g_new0(struct probes, 1);

	probes->list = g_ptr_array_new_with_free_func((GDestroyNotify)probe_free);
	probes->gaps = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	probe_choice_init(&probes->choice, options);
	return probes;
}

static const char *option_given(const void *state)
{
	return probe_choice_given(&((const struct probes *)state)->choice);
}

static bool check(void *state, const struct record_plan *plan, GError **error)
{
	return probe_choice_check(&((struct probes *)state)->choice, plan->query, error);
}

static bool names_any(const struct probes *probes)
{
	return probes->choice.functions || probes->choice.points->len;
}

/* A program that cannot be read may still write markers, or be probed by PATH:NAME. */
static struct program *open_program(const struct probes *probes)
{
	const struct record_target *target = probes->target;
	g_autoptr(GError) error = NULL;
	g_autoptr(parser) parser = parser_new(PARSER_LIMIT_MS);
	struct program *program = NULL;

	if (probes->pid)
		program = program_of_process(parser, probes->pid, &error);
	else if (target->executable)
		program = program_of_command(parser, target->executable, target->plan->command,
					     target->environment, &error);
	if (error && parser_check(parser, NULL) &&
	    !(target->plan->service && error->code == ENOENT))
		say("warning: cannot look for functions and probe sites: %s", error->message);
	return program ?: program_new(parser);
}

static struct probe *find_probe(const struct probes *probes, const char *name, enum mark_role role)
{
	for (guint i = 0; name && i < probes->list->len; i++) {
		struct probe *probe = probes->list->pdata[i];

		if (probe->role == role && !g_strcmp0(probe->name, name))
			return probe;
	}
	return NULL;
}

static bool look_up_point(struct probes *probes, const struct chosen_point *point, GError **error)
{
	guint known = probes->list->len;

	if (find_probe(probes, point->name, MARK_POINT))
		return true;
	if (!(point->is_usdt ? lookup_usdt : lookup_point)(probes->program, point->name, point->id,
							   probes->list, error))
		return false;
	/* The order of two probes on one instruction is not defined. */
	for (guint i = 0; i < known && known < probes->list->len; i++)
		if (probes_overlap(probes->list->pdata[i], probes->list->pdata[known]))
			return fail(error,
				    "%s and %s are one place in the code: they are aliases, or "
				    "the compiler merged identical functions",
				    ((struct probe *)probes->list->pdata[i])->name, point->name);
	return true;
}

/* A marker or a C function knows only its thread, so a Go function pairs with it by thread. */
static void match_go_points(const struct probes *probes, const struct query *query)
{
	struct probe *from = find_probe(probes, query->from, MARK_POINT);
	struct probe *to = find_probe(probes, query->to, MARK_POINT);

	if (from && !(to && to->is_go))
		probe_omit_goroutine(from);
	if (to && !(from && from->is_go))
		probe_omit_goroutine(to);
}

static bool look_up_all(struct probes *probes, GError **error)
{
	const struct record_plan *plan = probes->target->plan;
	const GArray *points = probes->choice.points;

	probes->program = open_program(probes);
	for (guint i = 0; i < points->len; i++)
		if (!look_up_point(probes, &g_array_index(points, struct chosen_point, i), error))
			return false;
	for (char **name = probes->choice.functions; name && *name; name++)
		if (!find_probe(probes, *name, MARK_BEGIN) &&
		    !lookup_span(probes->program, *name, probes->list, error))
			return false;

	struct labelled_probes labelled = { &probes->choice, plan->query, probes->program,
					    probes->list };

	if (!labels_move_points(labelled, error))
		return false;
	match_go_points(probes, plan->query);
	if (!labels_add_fields(labelled, error))
		return false;
	return !probes->pid || lookup_header_sites(probes->program, probes->list, error);
}

/* A command's binaries are opened with its user's rights, since that user chooses their paths. */
bool probes_find(struct probes *probes, GError **error)
{
	const struct record_plan *plan = probes->target->plan;

	if (plan->command)
		user_enter(plan->user);

	bool ok = look_up_all(probes, error);

	if (plan->command)
		user_leave(plan->user);
	if (parser_check(probes->program->parser, NULL))
		return ok;
	/* A binary that the parser failed on seems empty, so a function would pass for a marker. */
	g_clear_error(error);
	return parser_check(probes->program->parser, error);
}

/* The event's name, in the form that trace/marker.h describes. */
static char *event_name(const struct probes *probes, guint index)
{
	static const char *const prefixes[] = { [MARK_POINT] = PROBE_POINT_PREFIX,
						[MARK_BEGIN] = PROBE_BEGIN_PREFIX,
						[MARK_END] = PROBE_END_PREFIX,
						[MARK_LABEL] = PROBE_LABEL_PREFIX };
	const struct probe *probe = probes->list->pdata[index];

	if (probe->line)
		return g_strdup_printf(LINE_PROBE_PREFIX "%u_%s", index, probe->line->name);

	char *name = g_strdup_printf("%s%u_%.*s", prefixes[probe->role], index, EVENT_NAME_BYTES,
				     probe->name ?: "header");

	return g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
}

bool probes_install(struct probes *probes, guint index, struct session *session, GError **error)
{
	struct probe *probe = probes->list->pdata[index];
	const char *event = probe->event = event_name(probes, index);
	bool ok = true;

	for (guint i = 0; ok && i < probe->sites->len; i++) {
		g_autofree char *site =
			site_definition(&g_array_index(probe->sites, struct site, i));

		ok = definitions_add(probes->definitions, 'p', event, site, error);
	}
	if (ok && session_enable(session, SCOPE_TREE, definitions_group(probes->definitions), event,
				 NULL, error))
		return true;
	g_prefix_error(error, "cannot probe %s ('cpftrace doctor' checks this machine): ",
		       probe->name ?: "the sites of cpftrace.h");
	return false;
}

static bool install_all(struct probes *probes, struct session *session, GError **error)
{
	probes->definitions = definitions_new(error);
	if (!probes->definitions)
		return false;

	struct hit_cost cost = hit_cost_measure(probes->definitions, session);

	for (guint i = 0; i < probes->list->len; i++)
		if (!probes_install(probes, i, session, error))
			return false;
	probes->cost_limit = cost_limit_new((struct cost_limit_setup){
		probes->target, session, definitions_group(probes->definitions), probes->list, cost,
		probes->choice.cost_share });
	return true;
}

static bool prepare(void *state, const struct record_target *target, struct session *session,
		    GError **error)
{
	struct probes *probes = state;
	g_autoptr(GError) cause = NULL;

	probes->target = target;
	probes->pid = target->plan->attach_pid;
	definitions_remove_leftovers();
	if (target->plan->service) {
		probes->following = following_new(probes, session, error);
		return probes->following;
	}
	if (!names_any(probes) && !target->plan->attach_pid)
		return true;
	if (probes_find(probes, &cause) &&
	    (!probes->list->len || install_all(probes, session, &cause)))
		return true;
	if (names_any(probes))
		return fail(error, "%s", cause->message);
	say("warning: %s", cause->message);

	/* Nothing would limit the cost of the probes that were installed before the failure. */
	g_clear_pointer(&probes->definitions, definitions_free);
	g_ptr_array_set_size(probes->list, 0);
	return true;
}

static void note_probes(const struct probes *probes, struct range kept, struct notes *notes)
{
	size_t end = array_first_from(probes->gaps, kept.end_ns);

	g_array_set_size(notes->probe_gaps, 0);
	for (size_t i = array_first_from(probes->gaps, kept.start_ns); i < end; i++)
		g_array_append_val(notes->probe_gaps, g_array_index(probes->gaps, uint64_t, i));
	g_array_set_size(notes->removals, 0);
	for (guint i = 0; i < probes->list->len; i++) {
		const struct probe *probe = probes->list->pdata[i];

		if (probe->name)
			g_hash_table_insert(notes->probe_names, g_strdup(probe->event),
					    g_strdup(probe->name));
		if (probe->removed_ns && probe->removed_ns < kept.end_ns &&
		    notes_probe_end_ns(notes, probe->name ?: "") == UINT64_MAX) {
			struct removal_note removal = { g_strdup(probe->name ?: ""),
							probe->removed_ns };

			g_array_append_val(notes->removals, removal);
		}
	}
}

static bool start(void *state, GError **error G_GNUC_UNUSED)
{
	const struct probes *probes = state;

	if (probes->cost_limit)
		cost_limit_start(probes->cost_limit);
	return true;
}

static uint64_t tick(void *state, struct notes *live)
{
	const struct probes *probes = state;

	if (probes->following)
		following_update(probes->following);
	else if (!probes->cost_limit)
		return UINT64_MAX;
	if (probes->cost_limit)
		cost_limit_check(probes->cost_limit);
	note_probes(probes, (struct range){ 0, UINT64_MAX }, live);
	return monotonic_ns() + COST_CHECK_EVERY_NS;
}

static void stop(void *state)
{
	const struct probes *probes = state;

	if (probes->cost_limit)
		cost_limit_finish(probes->cost_limit);
}

static bool save(void *state, struct range kept, struct notes *notes,
		 GPtrArray *attachments G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
	const struct probes *probes = state;

	note_probes(probes, kept, notes);
	probe_choice_note(&probes->choice, probes->target->plan->query, notes);
	notes->probe_cost_ns = probes->cost_limit ? cost_limit_hit_ns(probes->cost_limit) : 0;
	return true;
}

static void saved(void *state, const char *path)
{
	const struct probes *probes = state;

	if (path && names_any(probes))
		remarks_on_missing(probes->target->plan, probes->program, probes->list, path);
	else if (path)
		remarks_on_checkpoint_functions(probes->target, path);
}

static void destroy(void *state)
{
	struct probes *probes = state;

	cost_limit_free(probes->cost_limit);
	definitions_free(probes->definitions);
	following_free(probes->following);
	g_ptr_array_unref(probes->list);
	g_array_unref(probes->gaps);
	program_free(probes->program);
	probe_choice_clear(&probes->choice);
	g_free(probes);
}

const struct feature feature_probes = {
	.create = create,
	.option_given = option_given,
	.check = check,
	.prepare = prepare,
	.start = start,
	.tick = tick,
	.stop = stop,
	.save = save,
	.saved = saved,
	.destroy = destroy,
};
