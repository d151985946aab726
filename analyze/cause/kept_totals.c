/*
 * Adds a group's waits to its totals in bulk: a wait for a task from the kept segments of the tasks
 * behind it, and a wait for a CPU straight from that CPU's steps.
 */
#include "cause/totals_private.h"

#include "cause/kept_segments.h"
#include "cause/logs.h"

/* After this many segments, the rest of a wait that may be deferred is: others may share it. */
#define SEGMENTS_UNDEFERRED 512

/* Time that is yet to be added to an end. At 16 bytes each, thousands fit the L1 cache. */
struct pending {
	uint64_t ns;
	uint32_t longest_ns; /* at most that of the end's example; 0 while this is unused */
	uint32_t occurrence; /* its place, if the totals count */
};

/* Pending ends with one `via`. The first are those of a CPU's holders, by task; then kept keys. */
struct pending_ends {
	GArray *all;  /* struct pending */
	GArray *used; /* indexes into `all` */
	cause_key behind, via;
	uint64_t followed_bits;
};

struct kept_totals {
	struct kept_segments segments;
	struct pending_ends own, followed;
	GPtrArray *with_tails; /* the kept tasks whose tail has been added to `followed` */
};

/* One wait of a thread. */
struct adding {
	struct totals *totals;
	struct pending_ends *ends;
	struct occurrences *occurrences; /* NULL unless the interval is counted */
	task_id thread, first_followed;
	uint64_t end_ns;
	uint32_t first_key; /* the index of the first kept key among the ends */
	uint64_t segments;
	struct range left; /* for the chain */
};

static struct pending_ends pending_ends_new(const struct model *model, cause_key followed)
{
	return (struct pending_ends){ g_array_set_size(
					      g_array_new(FALSE, TRUE, sizeof(struct pending)),
					      model->task_count),
				      g_array_new(FALSE, FALSE, sizeof(uint32_t)),
				      cause_logs_of(model)->rest[WHEN_BEHIND_TASK] | followed };
}

struct kept_totals *kept_totals_new(struct query_cursor *cursor)
{
	struct kept_totals *kept = g_new(struct kept_totals, 1);

	kept_segments_init(&kept->segments, cursor);
	kept->own = pending_ends_new(cursor->model, 0);
	kept->followed = pending_ends_new(cursor->model, KEY_FOLLOWED);
	kept->with_tails = g_ptr_array_new();
	return kept;
}

void kept_totals_free(struct kept_totals *kept)
{
	kept_segments_clear(&kept->segments);
	g_array_unref(kept->own.all);
	g_array_unref(kept->own.used);
	g_array_unref(kept->followed.all);
	g_array_unref(kept->followed.used);
	g_ptr_array_unref(kept->with_tails);
	g_free(kept);
}

/* `time_ns` is any time of the turn's epoch. */
static inline uint64_t turn_end_ns(const struct step *turn, uint64_t time_ns)
{
	return time_ns >> 32 << 32 | turn[1].time_low;
}

static struct end *end_at(struct totals *totals, const struct pending_ends *ends, uint32_t index)
{
	const struct model *model = totals->cursor.model;

	return totals_end(totals, ends->via,
			  index < model->task_count
				  ? ends->behind | model_owner(model, index)
				  : kept_key(&totals->kept->segments, index - model->task_count));
}

/* A tree with no wakers has rows for who held the CPU that the thread itself waited for. */
static void add_to_tree(struct tree *tree, const struct cause *cause, uint64_t ns)
{
	struct node *node = tree_cause(tree, tree_own_state(tree, STATE_RUNNABLE), cause->key);

	node_add_time(node, ns, UNKNOWN_CPU);
	example_merge(&node->longest, &cause->longest);
}

static void add_pending_ends(struct totals *totals, struct pending_ends *ends)
{
	for (size_t i = 0; i < ends->used->len; i++) {
		uint32_t index = g_array_index(ends->used, uint32_t, i);
		struct pending *pending = &g_array_index(ends->all, struct pending, index);
		struct cause *cause = &end_at(totals, ends, index)->cause;

		cause->ns += pending->ns;
		cause->followed_bits |= ends->followed_bits;
		if (totals->options.tree && ends == &totals->kept->own)
			add_to_tree(&totals->tree, cause, pending->ns);
		*pending = (struct pending){ 0 };
	}
	g_array_set_size(ends->used, 0);
}

/* The tail has been added before, so its ends are in use and have their examples. */
static void add_tail_repeats(struct kept_totals *kept, struct kept_task *task)
{
	struct pending *all = (void *)kept->followed.all->data;
	const uint64_t times = task->tail_repeats;

	for (uint32_t i = task->tail; times && i < task->count; i++) {
		const struct kept_segment *it = &task->segments[i];
		uint64_t at_ns = it[-1].end_ns;

		if (it->key != KEPT_TURNS) {
			all[kept->segments.cursor->model->task_count + it->key].ns +=
				times * (it->end_ns - at_ns);
			continue;
		}
		for (const struct step *turn = it->turns; at_ns < it->end_ns; turn++) {
			uint64_t until_ns = CLAMP(turn_end_ns(turn, at_ns), at_ns, it->end_ns);

			all[ID_OF(turn->value)].ns += times * (until_ns - at_ns);
			at_ns = until_ns;
		}
	}
	task->tail_repeats = 0;
	task->tail_added = false;
}

static void add_pending_followed(struct totals *totals)
{
	struct kept_totals *kept = totals->kept;

	for (size_t i = 0; i < kept->with_tails->len; i++) {
		struct kept_task *task = kept->with_tails->pdata[i];

		add_tail_repeats(kept, task);
		task->is_listed = false;
	}
	g_ptr_array_set_size(kept->with_tails, 0);
	add_pending_ends(totals, &kept->followed);
}

void totals_add_pending(struct totals *totals)
{
	add_pending_ends(totals, &totals->kept->own);
	add_pending_followed(totals);
}

/* For the first segment of an end, and for one that may be its longest. */
G_GNUC_NO_INLINE static void offer_example(const struct adding *adding, uint32_t index,
					   const struct example *example)
{
	struct pending *pending = &g_array_index(adding->ends->all, struct pending, index);
	struct end *end = end_at(adding->totals, adding->ends, index);

	if (!pending->longest_ns) {
		g_array_append_val(adding->ends->used, index);
		if (adding->totals->occurrences)
			pending->occurrence = totals_occurrence(adding->totals, end);
	}
	example_merge(&end->cause.longest, example);
	pending->longest_ns = MIN(range_ns(end->cause.longest.range), UINT32_MAX);
}

/* The last link of a chain. */
struct last_link {
	task_id task;
	int cpu;
	unsigned int depth;
};

WALK_INLINE void add_segment(const struct adding *adding, struct pending *all, uint32_t index,
			     struct range range, task_id holder, struct last_link link,
			     struct occurrences *occurrences)
{
	if (G_UNLIKELY(range_ns(range) > all[index].longest_ns))
		offer_example(adding, index,
			      &(struct example){ range, link.task, holder, link.cpu, link.depth,
						 adding->first_followed });
	all[index].ns += range_ns(range);
	if (occurrences)
		occurrences_see(occurrences, all[index].occurrence, range.start_ns);
}

WALK_INLINE uint32_t add_each_turn(const struct adding *adding, const struct step *turn,
				   struct range range, struct last_link link,
				   struct occurrences *occurrences)
{
	struct pending *all = (void *)adding->ends->all->data;
	const uint64_t first_ns = range.start_ns;
	const struct step *first = turn;

	for (; range_ns(range); turn++) {
		uint64_t until_ns = MIN(turn_end_ns(turn, first_ns), range.end_ns);

		if (G_UNLIKELY(until_ns <= range.start_ns))
			continue;
		add_segment(adding, all, ID_OF(turn->value),
			    (struct range){ range.start_ns, until_ns }, ID_OF(turn->value), link,
			    occurrences);
		range.start_ns = until_ns;
	}
	return turn - first;
}

/* As for a turns_visitor, but the range may be any part of the turns. */
WALK_INLINE void add_turns(struct adding *adding, const struct step *turns, struct range range,
			   struct last_link link)
{
	adding->segments += adding->occurrences
				    ? add_each_turn(adding, turns, range, link, adding->occurrences)
				    : add_each_turn(adding, turns, range, link, NULL);
}

static bool leave(struct adding *adding, uint64_t start_ns, uint64_t end_ns)
{
	adding->left = (struct range){ start_ns, end_ns };
	return false;
}

static bool add_link(struct adding *adding, struct kept_task *task, struct range range,
		     unsigned int depth);

/* Adds a task's segments from `it` on. False at a part that only the chain can explain. */
WALK_INLINE bool add_segments(struct adding *adding, const struct kept_task *task,
			      const struct kept_segment *it, struct range range, unsigned int depth)
{
	for (; range_ns(range); it++) {
		struct range part = { range.start_ns, MIN(it->end_ns, range.end_ns) };
		struct last_link link = { task->task, it->cpu, depth };

		range.start_ns = part.end_ns;
		if (it->key == KEPT_TURNS) {
			add_turns(adding, it->turns, part, link);
		} else if (G_UNLIKELY(it->key == NOT_KEPT ||
				      (it->key == KEPT_WAIT &&
				       (it->next->in_chain || it->next->task == adding->thread)))) {
			return leave(adding, part.start_ns, part.end_ns);
		} else if (it->key == KEPT_WAIT && depth < CHAIN_DEPTH) {
			if (!add_link(adding, it->next, part, depth + 1))
				return false;
		} else {
			add_segment(adding, (void *)adding->ends->all->data,
				    adding->first_key +
					    (depth < CHAIN_DEPTH ? it->key : it->last_key),
				    part, it->holder, link, adding->occurrences);
			adding->segments++;
		}
	}
	return true;
}

G_GNUC_NO_INLINE static void cover(struct kept_totals *kept, struct kept_task *task,
				   struct range range)
{
	add_tail_repeats(kept, task);
	kept_task_cover(&kept->segments, task, range, kept->followed.via);

	uint32_t ends = kept->segments.cursor->model->task_count + kept->segments.keys->len;

	if (kept->followed.all->len < ends)
		g_array_set_size(kept->followed.all, ends);
}

/*
 * Adds a link's time, in order. Its list mostly ends in a wait for a CPU and a run, which every
 * thread behind it has whole. Unless causes are counted, that tail is added once, with a weight.
 */
static bool add_link(struct adding *adding, struct kept_task *task, struct range range,
		     unsigned int depth)
{
	struct kept_totals *kept = adding->totals->kept;

	if (G_UNLIKELY(task->born_ns > range.start_ns))
		return leave(adding, range.start_ns, MIN(task->born_ns, range.end_ns));
	if (G_UNLIKELY(adding->segments > SEGMENTS_UNDEFERRED && !adding->occurrences))
		return leave(adding, range.start_ns, adding->end_ns);
	if (!kept_task_covers(task, range, kept->followed.via))
		cover(kept, task, range);

	const uint64_t tail_ns = task->segments[task->tail - 1].end_ns;
	const bool has_tail = range.start_ns <= tail_ns && range.end_ns == task->range.end_ns;
	const bool repeats = has_tail && task->tail_added && !adding->occurrences;

	task->in_chain = true;

	bool goes_on = add_segments(
		adding, task, kept_segment_at(task, range.start_ns),
		(struct range){ range.start_ns, repeats ? tail_ns : range.end_ns }, depth);

	task->in_chain = false;
	if (!goes_on || !has_tail)
		return goes_on;
	task->tail_repeats += repeats;
	task->tail_added = true;
	if (G_UNLIKELY(!task->is_listed))
		g_ptr_array_add(kept->with_tails, task);
	task->is_listed = true;
	return true;
}

struct range totals_take_wait(void *context, const struct link *thread, task_id task,
			      struct range range)
{
	struct totals *totals = context;
	struct kept_totals *kept = totals->kept;
	uint64_t followed_bits =
		thread->via != NO_CAUSE ? owner_bit(model_owner(totals->cursor.model, task)) : 0;
	struct adding adding = { totals,
				 &kept->followed,
				 totals->is_counting ? totals->occurrences : NULL,
				 thread->task,
				 task,
				 range.end_ns,
				 totals->cursor.model->task_count,
				 .left = { range.end_ns, range.end_ns } };

	bool drops = kept_segments_are_many(&kept->segments);

	if (drops || thread->via != kept->followed.via ||
	    followed_bits != kept->followed.followed_bits)
		add_pending_followed(totals);
	if (drops)
		kept_segments_drop(&kept->segments);
	kept->followed.via = thread->via;
	kept->followed.followed_bits = followed_bits;
	add_link(&adding, kept_task(&kept->segments, task), range, 1);
	totals->segments += adding.segments;
	if (totals->options.tree && adding.left.start_ns > range.start_ns)
		tree_own_state(&totals->tree, thread->state)->ns +=
			adding.left.start_ns - range.start_ns;
	return adding.left;
}

void totals_take_turns(void *context, const struct link *link, const struct step *turns,
		       struct range range)
{
	struct totals *totals = context;
	struct adding adding = { totals, &totals->kept->own,
				 totals->is_counting ? totals->occurrences : NULL };

	add_turns(&adding, turns, range, (struct last_link){ link->task, link->cpu });
	totals->segments += adding.segments;
}
