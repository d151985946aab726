/* The totals of a stretch of a timeline, kept so that other intervals need not walk it. */
#include "cause/totals_private.h"

#include "cause/logs.h"

#include <string.h>

/* All that the totals of a long walk depend on. */
struct subject {
	struct chain_place place;
	struct totals_options options;
};

struct stretch_totals {
	GArray *ends; /* struct end */
	struct budget budget;
	GArray *delayed_by; /* struct share */
	struct tally followed;
	uint64_t migrations;
	int first_cpu, last_cpu;
	struct tree tree;
};

struct asking {
	struct totals *totals;
	const struct long_walk *walk;
	struct subject subject;
};

static void stretch_totals_free(void *pointer)
{
	struct stretch_totals *kept = pointer;

	g_array_unref(kept->ends);
	g_array_unref(kept->delayed_by);
	tally_clear(&kept->followed);
	tree_clear(&kept->tree);
	g_free(kept);
}

static void walk_steps(void *context, struct range range)
{
	const struct long_walk *walk = ((struct asking *)context)->walk;

	chain_resume(walk, range);
}

/* How a wait beside an idle CPU is explained depends on who waits, and since when. */
static bool has_idle_turn(struct query_cursor *cursor, int cpu, struct range range)
{
	struct cpu_walk walk;

	for (cursor_cpu_walk(&walk, cursor, cpu, range); cpu_next(&walk);)
		if (walk.slice.task == IDLE_TASK)
			return true;
	return false;
}

static void *sum_stretch(void *context, struct range range, size_t *entries)
{
	const struct asking *asking = context;
	const struct chain_place *place = &asking->subject.place;
	struct query_cursor *cursor = &asking->totals->cursor;

	if (place->task == NO_TASK && has_idle_turn(cursor, place->last.cpu, range))
		return NULL;

	g_autoptr(totals) totals = totals_new(cursor->model, asking->totals->options);
	struct stretch_totals *kept = g_new0(struct stretch_totals, 1);

	totals_use_stretches(totals, asking->totals->stretches);
	totals->followed = &kept->followed;
	totals_add_place(totals, place, range);
	kept->ends = g_steal_pointer(&totals->sums->ends)
			     ?: g_array_new(FALSE, FALSE, sizeof(struct end));
	kept->budget = totals->budget;
	kept->delayed_by = tally_take(&totals->delayed_by);
	kept->migrations = totals->sums->migrations;
	kept->first_cpu = totals->first_cpu;
	kept->last_cpu = totals->last_cpu;
	kept->tree = totals->tree;
	totals->tree = (struct tree){ 0 };
	*entries = MAX(kept->ends->len, kept->followed.places.count) + kept->tree.places.count;
	return kept;
}

/* The kept walk had no tasks above it, so it may have followed one that this chain already has. */
static bool meets_chain(const struct stretch_totals *kept, const struct segment *segment)
{
	for (unsigned int i = 0; i < MAX(segment->depth, 1); i++)
		if (index_map_find(&kept->followed.places, segment->chain[i].task) != NO_PLACE)
			return true;
	return false;
}

static void add_cause(const struct asking *asking, const struct cause *part)
{
	const struct segment *segment = asking->walk->segment;
	struct cause *cause = &totals_end(asking->totals, part->via, part->key)->cause;
	uint64_t weight = asking->walk->weight;

	cause->ns += weight * part->ns;
	cause->inversion_ns += weight * part->inversion_ns;
	if (part->followed_bits)
		cause->followed_bits |=
			segment->depth ? followed_bit(segment) : part->followed_bits;
	if (range_ns(part->longest.range) <= range_ns(cause->longest.range))
		return;
	cause->longest = part->longest;
	if (segment->depth)
		cause->longest.first_followed = segment->chain[1].task;
	if (!part->longest.depth)
		cause->longest.victim = segment->chain->task;
}

static void add_account(struct totals *totals, const struct stretch_totals *kept, uint64_t weight)
{
	for (enum state state = 0; state < STATES; state++)
		totals->budget.ns[state] += weight * kept->budget.ns[state];
	totals->budget.unwoken_ns += weight * kept->budget.unwoken_ns;
	for (size_t i = 0; i < kept->delayed_by->len; i++)
		tally_add(&totals->delayed_by, share_at(kept->delayed_by, i)->key,
			  weight * share_at(kept->delayed_by, i)->ns);
}

static bool add_stretch(void *context, const void *sums)
{
	const struct asking *asking = context;
	const struct chain_place *place = &asking->subject.place;
	const struct stretch_totals *kept = sums;
	struct totals *totals = asking->totals;
	const GArray *followed = totals->followed ? kept->followed.shares : NULL;

	if ((place->depth || place->task == NO_TASK) && meets_chain(kept, asking->walk->segment))
		return false;
	if (totals->options.tree && !tree_has_room_for(&totals->tree, &kept->tree))
		return false;
	for (size_t i = 0; i < kept->ends->len; i++)
		add_cause(asking, &g_array_index(kept->ends, struct end, i).cause);
	for (size_t i = 0; followed && i < followed->len; i++)
		tally_add(totals->followed, share_at(followed, i)->key, 1);
	if (kept->first_cpu != UNKNOWN_CPU) {
		totals_run_on(totals, kept->first_cpu);
		totals->sums->migrations += kept->migrations;
		totals->last_cpu = kept->last_cpu;
	}
	if (totals->options.tree)
		tree_merge(&totals->tree, &kept->tree);
	add_account(totals, kept, asking->walk->weight);
	return true;
}

static const struct stretch_method method = { walk_steps, sum_stretch, add_stretch,
					      stretch_totals_free, sizeof(struct subject) };

/* A task that is woken on an idle CPU starts its wait with an idle turn, which is walked. */
static void list_cpu_wait(struct totals *totals, const struct long_walk *walk, struct range range)
{
	const struct link *thread = walk->segment->chain;
	unsigned int depth = walk->segment->depth;
	struct cpu_wait wait = { range, thread[depth].cpu, depth ? thread[1].task : NO_TASK,
				 thread->via };
	struct cpu_walk turns;

	for (cursor_cpu_walk(&turns, &totals->cursor, wait.cpu, range);
	     cpu_next(&turns) && turns.slice.task == IDLE_TASK;)
		wait.range.start_ns = turns.slice.range.end_ns;
	chain_resume(walk, (struct range){ range.start_ns, wait.range.start_ns });
	totals->budget.ns[thread->state] += range_ns(wait.range);
	totals->budget.unwoken_ns += thread->unwoken ? range_ns(wait.range) : 0;
	if (range_ns(wait.range))
		g_array_append_val(totals->cpu_waits, wait);
}

void totals_take_long_walk(void *context, const struct long_walk *walk, struct range range)
{
	struct totals *totals = context;
	struct asking asking;

	/* Behind a real-time task there may be an inversion, and a kind may claim a turn. */
	if (totals->cpu_waits && walk->task == NO_TASK &&
	    !cause_logs_of(totals->cursor.model)->asked[WHEN_BEHIND_TASK] &&
	    walk->segment->best_prio == NORMAL_PRIO_FROM &&
	    (!walk->segment->depth || state_is_asleep(walk->segment->chain->state))) {
		list_cpu_wait(totals, walk, range);
		return;
	}

	/* The tree of a wait for a CPU has the waiting thread in its examples. */
	if (totals->options.tree && walk->task == NO_TASK) {
		chain_resume(walk, range);
		return;
	}
	memset(&asking, 0, sizeof(asking)); /* the subject's padding too */
	asking.totals = totals;
	asking.walk = walk;
	chain_place_of(walk, &asking.subject.place);
	asking.subject.options.tree = totals->options.tree;
	asking.subject.options.tree_depth = totals->options.tree_depth;
	asking.subject.options.account = totals->options.account;
	asking.subject.options.thread_only = totals->options.thread_only;
	totals->stretches = totals->stretches ?: stretches_new(totals->cursor.model);
	stretches_ask(totals->stretches,
		      &(struct stretch_question){ &method, &asking, walk->steps, &asking.subject },
		      range);
}
