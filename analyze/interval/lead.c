#include "interval/lead.h"

/* Requests named "NAME (job)" are the work that those named NAME hand to a pool. */
#define JOB_SUFFIX " (job)"

/* With this share of their owners' lost time, jobs tell why that was lost. */
#define JOB_LEADS_PERCENT 75

/* What a group is measured against, besides its own typical interval. */
struct baselines {
	/* From a checkpoint's name to the commonest group that starts there, or that ends there. */
	GHashTable *usual_from, *usual_to;
	uint64_t last_end_ns, longest_ns; /* of the complete intervals */
};

static void keep_commonest(GHashTable *usual, const char *name, const struct group *group)
{
	const struct group *other = g_hash_table_lookup(usual, name);

	if (group_complete(group) > (other ? group_complete(other) : 0))
		g_hash_table_insert(usual, (void *)name, (void *)group);
}

static void measure(struct baselines *baselines, const struct group *group)
{
	if (group->kind == GROUP_PAIR || group->by) {
		keep_commonest(baselines->usual_from, group->from, group);
		keep_commonest(baselines->usual_to, group->to, group);
	}
	baselines->longest_ns = MAX(baselines->longest_ns, group->wall.max_ns);
	if (!group->incomplete)
		baselines->last_end_ns = MAX(baselines->last_end_ns, group->end_ns);
	for (size_t i = 0; group->incomplete && i < group->intervals->len; i++)
		if (group_interval(group, i)->complete)
			baselines->last_end_ns =
				MAX(baselines->last_end_ns, group_interval(group, i)->range.end_ns);
}

/* The time beyond the typical interval of `usual`, in the intervals that would be slow there. */
static uint64_t lost_against(const struct group *group, const struct group *usual)
{
	uint64_t lost_ns = 0;

	if (!usual || (!group->incomplete && group->wall.max_ns <= usual->threshold_ns))
		return 0;
	for (size_t i = 0; i < group->intervals->len; i++) {
		uint64_t wall_ns = range_ns(group_interval(group, i)->range);

		if (wall_ns > usual->threshold_ns)
			lost_ns += wall_ns - MIN(usual->typical_ns, usual->threshold_ns);
	}
	return lost_ns;
}

/*
 * A group of open intervals has no typical one. It has lost the time for which nothing else ended
 * either: that tells a hang from a span around the whole program.
 */
static uint64_t lost_while_open(const struct group *group, const struct baselines *baselines)
{
	struct range after = { baselines->last_end_ns, UINT64_MAX };
	uint64_t ns = range_ns(range_clip(group_interval(group, group_worst(group))->range, after));

	return ns - MIN(ns, baselines->longest_ns);
}

/*
 * A detour, such as a → retry → b, is also measured against the usual way, a → b. So is a label's
 * value against the commonest.
 */
static uint64_t lost_ns(const struct group *group, const struct baselines *baselines)
{
	uint64_t ns = group->open == group->intervals->len ? lost_while_open(group, baselines) : 0;
	const struct group *usual[] = { group,
					g_hash_table_lookup(baselines->usual_from, group->from),
					g_hash_table_lookup(baselines->usual_to, group->to) };

	for (size_t i = 0; i < (group->kind == GROUP_PAIR || group->by ? G_N_ELEMENTS(usual) : 1);
	     i++) {
		uint64_t against_ns = lost_against(group, usual[i]);

		ns = MAX(ns, against_ns);
	}
	return ns;
}

/*
 * Between groups that lost the same time, whether a later one leads. In a loop of unknown
 * direction the first is most often the work, so another needs ten times its time.
 */
static bool outweighs(const struct group *later, const struct group *lead)
{
	bool in_loop = later->direction_unknown && lead->direction_unknown;

	return later->total_ns / (in_loop ? 10 : 1) > lead->total_ns;
}

/* What the slow jobs lost while an owner was slow. The ended ones of both are in order of start. */
static uint64_t lost_within(const struct group *jobs, const struct group *owners)
{
	uint64_t lost_ns = 0, slow_until_ns = 0;

	for (size_t i = 0, next = 0; i < group_ended(jobs); i++) {
		const struct interval *job = group_interval(jobs, i);

		for (; next < group_ended(owners) &&
		       group_interval(owners, next)->range.start_ns <= job->range.start_ns;
		     next++)
			if (interval_is_slow(owners, group_interval(owners, next)))
				slow_until_ns = MAX(slow_until_ns,
						    group_interval(owners, next)->range.end_ns);

		uint64_t ns = range_ns(range_clip(job->range, (struct range){ 0, slow_until_ns }));

		if (interval_is_slow(jobs, job))
			lost_ns += ns - MIN(ns, jobs->typical_ns);
	}
	return lost_ns;
}

static size_t job_or_owner(const struct selection *selection, size_t owner_index, uint64_t owner_ns)
{
	const struct group *owner = selection_group(selection, owner_index), *group;
	g_autofree char *name = g_strconcat(owner->from, JOB_SUFFIX, NULL);

	for (size_t i = 0; (group = selection_group(selection, i)); i++)
		if (group->kind == GROUP_REQUEST && g_str_equal(group->from, name) &&
		    !g_strcmp0(group->value, owner->value) &&
		    100 * (double)lost_within(group, owner) >= JOB_LEADS_PERCENT * (double)owner_ns)
			return i;
	return owner_index;
}

size_t lead_choose(const struct selection *selection)
{
	g_autoptr(GHashTable) from = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) to = g_hash_table_new(g_str_hash, g_str_equal);
	struct baselines baselines = { from, to };
	const struct group *group, *lead = NULL;
	size_t index = 0, judged = selection_judged(selection);
	uint64_t most_ns = 0;

	for (size_t i = 0; judged > 1 && (group = selection_group(selection, i)); i++)
		if (!group->way_back)
			measure(&baselines, group);
	for (size_t i = 0; (group = selection_group(selection, i)); i++) {
		/* --by asks about the groups that have its label. */
		if (group->way_back || (lead && lead->by && !group->by))
			continue;

		uint64_t ns = judged > 1 ? lost_ns(group, &baselines) : 0;

		if (!lead || (group->by && !lead->by) || ns > most_ns ||
		    (ns == most_ns && outweighs(group, lead))) {
			lead = group;
			most_ns = ns;
			index = i;
		}
	}
	return most_ns && lead->kind == GROUP_REQUEST ? job_or_owner(selection, index, most_ns)
						      : index;
}
