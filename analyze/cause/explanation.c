#include "cause/explanation.h"

#include "cause/tree.h"
#include "interval/backlog.h"
#include "interval/tally.h"

struct summer {
	const struct model *model;
	struct explanation *explanation;
	struct tally places; /* a share's index is its cause's */
	struct tree tree;
	int last_cpu;
};

static void add_piece(void *context, const struct piece *piece)
{
	struct summer *summer = context;
	GArray *causes = summer->explanation->causes;
	size_t index = tally_index(&summer->places, piece->cause);
	uint64_t ns = piece->weight * range_ns(piece->range);

	if (index == causes->len)
		g_array_append_vals(causes, &(struct cause){ .key = piece->cause }, 1);

	struct cause *cause = &g_array_index(causes, struct cause, index);

	cause->ns += ns;
	example_offer(&cause->longest, piece);
	if (piece->depth && piece_is_inversion(summer->model, piece))
		cause->inversion_ns += ns;
	if (piece->chain[0].state == STATE_RUNNING) {
		summer->explanation->migrations +=
			summer->last_cpu != UNKNOWN_CPU && summer->last_cpu != piece->cpu;
		summer->last_cpu = piece->cpu;
	}
	if (summer->tree.root)
		tree_add(&summer->tree, piece);
}

static void summer_start(struct summer *summer, const struct model *model, bool with_tree)
{
	*summer = (struct summer){ .model = model, .explanation = g_new0(struct explanation, 1) };
	summer->explanation->causes = g_array_new(FALSE, FALSE, sizeof(struct cause));
	if (with_tree)
		tree_start(&summer->tree, model);
}

static void add_interval(struct summer *summer, const struct interval *interval, GArray *backlog)
{
	summer->explanation->intervals++;
	summer->explanation->total_ns += range_ns(interval->range);
	summer->last_cpu = UNKNOWN_CPU;
	chain_follow_later(summer->model, interval->task, interval->range, backlog, add_piece,
			   summer);
}

static int largest_first(const void *a, const void *b)
{
	const struct cause *x = a, *y = b;

	if (x->ns != y->ns)
		return x->ns > y->ns ? -1 : 1;
	return (x->key > y->key) - (x->key < y->key);
}

static struct explanation *summer_finish(struct summer *summer)
{
	tally_clear(&summer->places);
	g_array_sort(summer->explanation->causes, largest_first);
	if (summer->tree.root)
		node_sort(summer->tree.root);
	summer->explanation->tree = summer->tree.root;
	return summer->explanation;
}

struct explanation *explain_group(const struct model *model, const struct group *group,
				  enum explain which)
{
	g_autoptr(GArray) backlog = backlog_new();
	struct summer summer;

	summer_start(&summer, model, which & EXPLAIN_TREE);
	for (size_t i = 0; i < group->intervals->len; i++) {
		const struct interval *interval = group_interval(group, i);
		enum explain class = interval_is_slow(group, interval) ? EXPLAIN_SLOW
				     : interval->complete	       ? EXPLAIN_TYPICAL
								       : EXPLAIN_INCOMPLETE;

		if (which & class)
			add_interval(&summer, interval, backlog);
	}
	chain_settle(model, backlog, add_piece, &summer);
	return summer_finish(&summer);
}

struct explanation *explain_interval(const struct model *model, const struct interval *interval,
				     bool with_tree)
{
	struct summer summer;

	summer_start(&summer, model, with_tree);
	add_interval(&summer, interval, NULL);
	return summer_finish(&summer);
}

void explanation_free(struct explanation *explanation)
{
	if (!explanation)
		return;
	g_array_unref(explanation->causes);
	g_clear_pointer(&explanation->tree, node_free);
	g_free(explanation);
}

name_id example_work(const struct model *model, const struct example *example)
{
	struct tally functions = { 0 };
	struct step_walk walk;

	for (steps_walk(&walk, &model->tasks[example->holder]->work, example->range);
	     steps_next(&walk);)
		if (walk.value != NO_NAME)
			tally_add(&functions, walk.value, range_ns(walk.range));

	g_autoptr(GArray) shares = tally_take(&functions);

	return shares->len ? share_at(shares, 0)->key : NO_NAME;
}

const struct cause *telling_cause(const struct group *group, const struct interval *interval,
				  const struct explanation *explanation)
{
	uint64_t wall_ns = range_ns(interval->range);
	uint64_t excess_ns = interval_is_slow(group, interval) && wall_ns > group->wall.p50_ns
				     ? wall_ns - group->wall.p50_ns
				     : wall_ns / 2;

	if (cause_kind(cause_at(explanation, 0)->key) == CAUSE_OWN &&
	    explanation->causes->len > 1 && cause_at(explanation, 1)->ns >= excess_ns / 2)
		return cause_at(explanation, 1);
	return cause_at(explanation, 0);
}
