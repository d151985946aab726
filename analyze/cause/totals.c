#include "cause/totals_private.h"

#include "base/hash.h"
#include "base/search.h"
#include "cause/deferred_waits.h"
#include "cause/pool_waits.h"

#include <string.h>

#define RECENT_BITS 9
#define RECENT_ENDS (1 << RECENT_BITS)

struct totals *totals_new(const struct model *model, struct totals_options options)
{
	struct totals *totals = g_new0(struct totals, 1);

	totals->options = options;
	totals->sums = &totals->classes[CLASS_ANY];
	totals->cursor.model = model;
	totals->first_cpu = totals->last_cpu = UNKNOWN_CPU;
	if (options.tree)
		tree_start(&totals->tree, options.tree_depth);
	if (options.preemptions)
		totals->preemptions = preemptions_new();
	if (options.occurrences)
		totals->occurrences = occurrences_new(model);
	return totals;
}

void totals_free(struct totals *totals)
{
	if (!totals)
		return;
	for (struct sums *sums = totals->classes; sums < totals->classes + CLASSES; sums++) {
		g_clear_pointer(&sums->ends, g_array_unref);
		index_map_clear(&sums->places);
		index_map_clear(&sums->numbers);
		g_free(sums->recent);
	}
	tree_clear(&totals->tree);
	preemptions_free(totals->preemptions);
	occurrences_free(totals->occurrences);
	g_clear_pointer(&totals->deferred_waits, g_array_unref);
	g_clear_pointer(&totals->pool_waits, pool_waits_free);
	g_clear_pointer(&totals->unheld_waits, g_array_unref);
	g_clear_pointer(&totals->kept, kept_totals_free);
	tally_clear(&totals->delayed_by);
	stretches_unref(totals->stretches);
	g_free(totals);
}

void totals_use_stretches(struct totals *totals, struct stretches *stretches)
{
	totals->stretches = stretches_ref(stretches);
}

static uint32_t add_end(struct sums *sums, cause_key via, cause_key key)
{
	uint64_t both = key;

	if (via != NO_CAUSE) {
		both = KEY_SPARE_BIT | (uint64_t)index_map_get(&sums->numbers, via) << 32;
		both |= index_map_get(&sums->numbers, key);
	}

	uint32_t place = index_map_get(&sums->places, both);

	if (!sums->ends)
		sums->ends = g_array_new(FALSE, FALSE, sizeof(struct end));
	if (place == sums->ends->len)
		g_array_append_vals(sums->ends, &(struct end){ { key, via } }, 1);
	return place;
}

static uint32_t find_end(struct sums *sums, cause_key via, cause_key key)
{
	if (via == NO_CAUSE)
		return add_end(sums, via, key);
	sums->recent = sums->recent ?: g_new0(struct recent_end, RECENT_ENDS);

	struct recent_end *it = &sums->recent[(via + 3 * key) * GOLDEN_RATIO >> (64 - RECENT_BITS)];

	if (it->via != via || it->key != key)
		*it = (struct recent_end){ via, key, add_end(sums, via, key) };
	return it->place;
}

/* The sum for a `via` and an end, which is added if it is new. */
static inline struct end *end_of(struct sums *sums, cause_key via, cause_key key)
{
	uint32_t place = via == NO_CAUSE ? index_map_find(&sums->places, key) : NO_PLACE;

	if (G_UNLIKELY(place == NO_PLACE))
		place = find_end(sums, via, key);
	return &g_array_index(sums->ends, struct end, place);
}

struct end *totals_end(struct totals *totals, cause_key via, cause_key key)
{
	return end_of(totals->sums, via, key);
}

static void add_to_account(struct totals *totals, const struct segment *segment)
{
	const struct link *thread = segment->chain;

	totals->budget.ns[thread->state] += segment->ns;
	if (thread->unwoken)
		totals->budget.unwoken_ns += segment->ns;
	if (thread->state != STATE_RUNNABLE)
		return;
	if (thread->holder != NO_TASK) {
		tally_add(&totals->delayed_by, model_owner(totals->cursor.model, thread->holder),
			  segment->ns);
		return;
	}
	if (!totals->unheld_waits)
		totals->unheld_waits = deferred_waits_new();
	deferred_waits_add(totals->unheld_waits, (struct wait_key){ .id = thread->cpu },
			   segment->range);
}

static void add_holders(void *context, const struct wait_key *key, struct range range,
			uint64_t weight)
{
	struct totals *totals = context;
	struct cpu_walk walk;

	for (cursor_cpu_walk(&walk, &totals->cursor, key->id, range); cpu_next(&walk);)
		tally_add(&totals->delayed_by, model_owner(totals->cursor.model, walk.slice.task),
			  weight * range_ns(walk.slice.range));
}

WALK_INLINE struct end *sum_segment(struct totals *totals, const struct segment *segment)
{
	const struct link *thread = segment->chain;
	struct end *end = end_of(totals->sums, thread->via, segment_end(segment));

	if (thread->via != NO_CAUSE && segment->depth)
		end->cause.followed_bits |= followed_bit(segment);
	totals->segments++;
	end->cause.ns += segment->ns;
	example_offer(&end->cause.longest, segment);
	if (G_UNLIKELY(segment_is_inversion(&totals->cursor, segment)))
		end->cause.inversion_ns += segment->ns;
	if (thread->state == STATE_RUNNING)
		totals_run_on(totals, thread->cpu);
	if (totals->options.tree)
		tree_add(&totals->tree, segment);
	if (totals->options.account)
		add_to_account(totals, segment);
	return end;
}

void totals_add_segment(void *context, const struct segment *segment)
{
	struct totals *totals = context;

	sum_segment(totals, segment);
	if (totals->preemptions && cause_family(segment->cause) == CAUSE_PREEMPTED)
		preemptions_add(totals->preemptions, segment);
}

static void count_segment(void *context, const struct segment *segment)
{
	struct totals *totals = context;

	occurrences_see(totals->occurrences,
			totals_occurrence(totals, sum_segment(totals, segment)),
			segment->range.start_ns);
}

static struct chain_walk walk_of(struct totals *totals, GArray *deferred_waits, bool counted)
{
	const struct totals_options *options = &totals->options;
	struct chain_walk walk = { &totals->cursor, counted ? count_segment : totals_add_segment,
				   totals, deferred_waits, options->thread_only };

	walk.pool_waits = deferred_waits ? totals->pool_waits : NULL;

	walk.followed = totals->followed;
	walk.only_sums = !counted && !options->tree && !options->preemptions && !walk.followed;

	/* Counts and preemptions need every segment. A tree has nodes for each link above a walk.
	 */
	walk.visit_long_walk = totals_take_long_walk;
	if (!counted && !options->preemptions)
		walk.long_walk_links = options->tree ? 1 : CHAIN_DEPTH + 1;
	return walk;
}

/*
 * A tree's wakers, an account and preemptions each need every segment with its chain. Bulk sums
 * take 40 bytes for each task of the trace, so they start after as many segments.
 */
static bool may_add_in_bulk(const struct totals *totals)
{
	const struct totals_options *options = &totals->options;

	return !(options->tree && options->tree_depth) && !options->account &&
	       !options->preemptions && totals->segments >= totals->cursor.model->task_count;
}

/* Whether the options are those of a single interval's tree. */
static bool is_one_tree(const struct totals_options *options)
{
	return options->tree && options->tree_depth && options->preemptions && !options->account &&
	       !options->thread_only;
}

static void follow_legs(struct totals *totals, const struct interval *interval, int last_cpu,
			GArray *deferred_waits, bool counted)
{
	struct chain_walk walk = walk_of(totals, deferred_waits, counted);

	totals->is_counting = counted;
	if ((counted || deferred_waits) && may_add_in_bulk(totals)) {
		totals->kept = totals->kept ?: kept_totals_new(&totals->cursor);
		walk.take_wait = totals_take_wait;
		walk.visit_turns = totals_take_turns;
	}
	totals->sums->total_ns += range_ns(interval->range);
	for (struct leg leg = { 0 }; interval_next_leg(interval, &leg); last_cpu = UNKNOWN_CPU) {
		totals->last_cpu = last_cpu;
		totals->sums->leg_ns[leg.state] += range_ns(leg.range);
		if (leg.state == LEG_ACTIVE && !counted && !deferred_waits &&
		    is_one_tree(&totals->options))
			totals_add_repeats(totals, &walk, &leg);
		else
			chain_follow_leg(&walk, &leg);
	}
}

WALK_INLINE void prefetch_steps(const struct steps *steps, struct step_hint hint)
{
	if (hint.index + 32 >= steps->count || hint.epoch >= steps->epoch_count)
		return;
	__builtin_prefetch(&steps->epochs[hint.epoch]);
#pragma GCC unroll 5
	for (uint32_t ahead = 0; ahead <= 32; ahead += 8)
		__builtin_prefetch(&steps->at[hint.index + ahead]);
}

void totals_expect(const struct totals *totals, const struct interval *sooner,
		   const struct interval *later)
{
	const struct query_cursor *cursor = &totals->cursor;
	const struct task *first = cursor->model->tasks[interval_thread(sooner)];
	const struct task *second = cursor->model->tasks[interval_thread(later)];

	prefetch_steps(&first->states, cursor->states[interval_thread(sooner) % CURSOR_TASKS]);
	prefetch_steps(&first->wakers, cursor->wakers[interval_thread(sooner) % CURSOR_TASKS]);
	__builtin_prefetch(&second->states);
	__builtin_prefetch(&second->states.epochs);
	__builtin_prefetch(&second->wakers);
	__builtin_prefetch(&second->wakers.epochs);
}

void totals_add_rest(struct totals *totals, const struct interval *part, int last_cpu)
{
	follow_legs(totals, part, last_cpu, NULL, false);
}

void totals_add(struct totals *totals, const struct interval *interval)
{
	totals->sums->intervals++;
	totals_add_rest(totals, interval, UNKNOWN_CPU);
}

void totals_add_deferred(struct totals *totals, const struct interval *interval)
{
	if (!totals->deferred_waits) {
		totals->deferred_waits = deferred_waits_new();
		totals->pool_waits =
			pool_waits_new(totals->options.tree && totals->options.tree_depth);
	}
	totals->sums->intervals++;
	follow_legs(totals, interval, UNKNOWN_CPU, totals->deferred_waits, false);
}

uint64_t totals_add_counted(struct totals *totals, const struct interval *interval, bool starts_run)
{
	uint64_t before = totals->segments;

	occurrences_start_interval(totals->occurrences,
				   totals->sums == &totals->classes[CLASS_SLOW], starts_run);
	totals->sums->intervals++;
	follow_legs(totals, interval, UNKNOWN_CPU, NULL, true);
	return totals->segments - before;
}

void totals_complete(struct totals *totals)
{
	struct chain_walk walk = walk_of(totals, totals->deferred_waits, false);

	if (totals->kept)
		totals_add_pending(totals);
	if (totals->deferred_waits)
		chain_follow_deferred(&walk);
	if (totals->unheld_waits)
		deferred_waits_sweep(totals->unheld_waits, add_holders, totals);
}

void totals_add_place(struct totals *totals, const struct chain_place *place, struct range range)
{
	struct chain_walk walk = walk_of(totals, NULL, false);

	chain_follow_place(&walk, place, range);
	totals_complete(totals);
}

void totals_set_class(struct totals *totals, enum interval_class which)
{
	totals_complete(totals);
	totals->sums = &totals->classes[which];
}

bool totals_tree_is_full(struct totals *totals)
{
	totals_complete(totals);
	return totals->tree.left_out;
}

static void merge_sums(struct sums *sums, const struct sums *other)
{
	sums->intervals += other->intervals;
	sums->total_ns += other->total_ns;
	sums->migrations += other->migrations;
	for (enum leg_state state = 0; state < LEG_STATES; state++)
		sums->leg_ns[state] += other->leg_ns[state];
	for (size_t i = 0; other->ends && i < other->ends->len; i++) {
		const struct cause *part = &g_array_index(other->ends, struct end, i).cause;
		struct cause *cause = &end_of(sums, part->via, part->key)->cause;

		cause->ns += part->ns;
		cause->inversion_ns += part->inversion_ns;
		cause->followed_bits |= part->followed_bits;
		example_merge(&cause->longest, &part->longest);
	}
}

static void merge_accounts(struct totals *totals, struct totals *later)
{
	g_autoptr(GArray) shares = tally_take(&later->delayed_by);

	for (enum state state = 0; state < STATES; state++)
		totals->budget.ns[state] += later->budget.ns[state];
	totals->budget.unwoken_ns += later->budget.unwoken_ns;
	for (size_t i = 0; i < shares->len; i++)
		tally_add(&totals->delayed_by, share_at(shares, i)->key, share_at(shares, i)->ns);
}

void totals_merge(struct totals *totals, struct totals *later)
{
	totals_complete(totals);
	totals_complete(later);
	for (enum interval_class which = 0; which < CLASSES; which++)
		merge_sums(&totals->classes[which], &later->classes[which]);
	if (totals->options.tree)
		tree_merge(&totals->tree, &later->tree);
	if (totals->options.account)
		merge_accounts(totals, later);
	if (totals->preemptions)
		preemptions_merge(totals->preemptions, later->preemptions);
	if (totals->occurrences)
		occurrences_merge(totals->occurrences, later->occurrences);
	totals_free(later);
}

/* A task's id depends on where the trace begins, so ties go by its tid. Workers often tie. */
static cause_key key_by_tid(const struct model *model, cause_key key)
{
	task_id task = cause_task(key);

	return task ? (key & ~KEY_TASK_MASK) | ((model->tasks[task]->tid + 1) & KEY_TASK_MASK)
		    : key;
}

int cause_compare(const void *a, const void *b, void *model)
{
	const struct cause *x = a, *y = b;

	return COMPARE(y->ns, x->ns) ?: COMPARE(key_by_tid(model, x->via), key_by_tid(model, y->via))
	?: COMPARE(key_by_tid(model, x->key), key_by_tid(model, y->key))
	?: COMPARE(x->via, y->via) ?: COMPARE(x->key, y->key);
}

/*
 * Adds up the ends that share a `via` and the bits `mask` of their key. They come largest first, so
 * each sum keeps its largest one's key.
 */
static GArray *add_up(const struct model *model, const GArray *ends, cause_key mask)
{
	GArray *causes = g_array_new(FALSE, FALSE, sizeof(struct cause));
	struct index_map places = { 0 }, numbers = { 0 };

	for (size_t i = 0; i < ends->len; i++) {
		const struct cause *end = &g_array_index(ends, struct cause, i);
		uint64_t both = (uint64_t)index_map_get(&numbers, cause_reason(end)) << 32;
		uint32_t place =
			index_map_get(&places, both | index_map_get(&numbers, end->key & mask));

		if (place == causes->len) {
			g_array_append_vals(causes, end, 1);
			continue;
		}

		struct cause *cause = &g_array_index(causes, struct cause, place);

		cause->ns += end->ns;
		cause->inversion_ns += end->inversion_ns;
		if (mask)
			cause->followed_bits |= end->followed_bits;
		else
			cause->other_ends_ns += end->ns;
	}
	index_map_clear(&places);
	index_map_clear(&numbers);
	g_array_sort_with_data(causes, cause_compare, (void *)model);
	return causes;
}

/* By mechanism first, so that eight holders that sleep outweigh one that was preempted. */
static GArray *add_up_by_reason(const struct model *model, const GArray *ends)
{
	g_autoptr(GArray) by_mechanism = add_up(model, ends, ~KEY_TASK_MASK);

	return add_up(model, by_mechanism, 0);
}

struct explanation *totals_of_class(struct totals *totals, enum interval_class which)
{
	struct explanation *explanation = g_new(struct explanation, 1);
	const struct sums *sums = &totals->classes[which];
	const struct model *model = totals->cursor.model;

	totals_complete(totals);

	size_t count = sums->ends ? sums->ends->len : 0;
	GArray *ends = g_array_sized_new(FALSE, FALSE, sizeof(struct cause), count);
	bool has_via = sums->numbers.count;

	for (size_t i = 0; i < count; i++)
		g_array_append_val(ends, g_array_index(sums->ends, struct end, i).cause);
	g_array_sort_with_data(ends, cause_compare, (void *)model);
	*explanation =
		(struct explanation){ sums->intervals, sums->total_ns,
				      has_via ? add_up_by_reason(model, ends) : g_array_ref(ends),
				      ends, sums->migrations };
	memcpy(explanation->leg_ns, sums->leg_ns, sizeof(sums->leg_ns));
	return explanation;
}

struct occurrences *totals_occurrences(struct totals *totals)
{
	return totals->occurrences;
}

struct explanation *totals_finish(struct totals *totals)
{
	totals_complete(totals);
	merge_sums(&totals->classes[CLASS_ANY], &totals->classes[CLASS_SLOW]);
	merge_sums(&totals->classes[CLASS_ANY], &totals->classes[CLASS_TYPICAL]);

	struct explanation *explanation = totals_of_class(totals, CLASS_ANY);

	if (totals->options.tree)
		explanation->tree = tree_finish(&totals->tree);
	if (totals->options.account)
		explanation->account =
			(struct account){ totals->budget, tally_take(&totals->delayed_by),
					  explanation->migrations };
	explanation->preemptions = g_steal_pointer(&totals->preemptions);
	totals_free(totals);
	return explanation;
}
