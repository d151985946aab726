/*
 * Adds one long interval to a tree. A thread that switches a million times has few shapes of slice,
 * and most slices are a single segment. The chain explains the first of each shape, and the long
 * ones; the others are added to the same sums without it.
 */
#include "base/hash.h"
#include "cause/logs.h"
#include "cause/totals_private.h"

#define KNOWN_BITS 6
#define QUIET_CPUS 4

/*
 * A shape is all that the one segment of a slice depends on: the thread's state, a CPU, and who
 * held that. The holder is the thread, its waker, or the task that kept it waiting.
 */
#define SHAPE(state, cpu, holder) ((state) | (uint64_t)(cpu) << 8 | (uint64_t)(holder) << 32)
#define NO_SHAPE 0 /* the slice may have several segments, or a kind may claim it */

/* Where the segment of a shape was added. */
struct known_shape {
	uint64_t shape;
	uint64_t longest_ns; /* a longer segment could be an example */
	uint64_t ns;	     /* that is yet to be added */
	struct node *node;
	uint32_t end, victim; /* places; NO_PLACE if it is no preemption */
};

struct repeats {
	struct totals *totals;
	const struct task *thread;
	task_id id;
	bool is_plain[STATES];		/* no kind is asked about the state */
	struct quiet quiet[QUIET_CPUS]; /* without a gap, too */
	struct step_hint wakers;
	struct known_shape known[1 << KNOWN_BITS], *learning;
};

G_GNUC_NO_INLINE static struct quiet without_gap_at(struct query_cursor *cursor, int cpu,
						    uint64_t time_ns)
{
	struct quiet quiet = quiet_at(cursor, cpu, time_ns);

	quiet.range = range_clip(quiet.range, cpu_between_gaps(&cursor->model->cpus[cpu], time_ns));
	return quiet;
}

/* An interrupt or a gap in the CPU's events would cut the slice. */
WALK_INLINE bool is_uncut(struct repeats *repeats, int cpu, struct range range)
{
	struct quiet *quiet = &repeats->quiet[(unsigned int)cpu % QUIET_CPUS];

	if (G_LIKELY(quiet_covers(quiet, cpu, range)))
		return true;
	if (cpu != UNKNOWN_CPU)
		*quiet = without_gap_at(&repeats->totals->cursor, cpu, range.start_ns);
	return quiet_covers(quiet, cpu, range);
}

WALK_INLINE uint64_t shape_of(struct repeats *repeats, union state_value own, struct range range)
{
	struct query_cursor *cursor = &repeats->totals->cursor;
	const struct model *model = cursor->model;
	int cpu = (int)own.cpu_plus_1 - 1;
	task_id holder = repeats->id;

	if (!repeats->is_plain[own.state] || own.unwoken || !is_uncut(repeats, cpu, range))
		return NO_SHAPE;
	if (own.state == STATE_RUNNABLE) {
		holder = ID_OF(steps_value_throughout(&model->cpus[cpu].holders,
						      &cursor->holders[cpu % CURSOR_CPUS], range));
		if (own.origin == WAIT_THROTTLED)
			return NO_SHAPE;
	} else if (own.state == STATE_SLEEPING) {
		holder = waker_from_value(model, steps_value_set_at(&repeats->thread->wakers,
								    &repeats->wakers, range.end_ns))
				 .task;

		union state_value waker = { steps_value_throughout(
			&model->tasks[holder]->states, &cursor->states[holder % CURSOR_TASKS],
			range) };

		cpu = (int)waker.cpu_plus_1 - 1;
		if (waker.state != STATE_RUNNING || !is_uncut(repeats, cpu, range))
			return NO_SHAPE;
	}
	return holder > IDLE_TASK ? SHAPE(own.state, cpu, holder) : NO_SHAPE;
}

static void learn(void *context, const struct segment *segment)
{
	struct repeats *repeats = context;
	struct totals *totals = repeats->totals;
	struct known_shape *known = repeats->learning;

	totals_add_segment(totals, segment);

	struct end *end = totals_end(totals, NO_CAUSE, segment_end(segment));

	known->end = end - (struct end *)totals->sums->ends->data;
	known->node = tree_node_of(&totals->tree, segment);
	known->longest_ns =
		MIN(range_ns(end->cause.longest.range), range_ns(known->node->longest.range));
	known->victim = preemptions_place(totals->preemptions, segment, &known->longest_ns);
}

static void add_known(struct totals *totals, struct known_shape *known)
{
	if (!known->ns)
		return;
	g_array_index(totals->sums->ends, struct end, known->end).cause.ns += known->ns;
	known->node->ns += known->ns;
	if (known->victim != NO_PLACE)
		preemptions_add_short(totals->preemptions, known->victim, known->ns);
	totals->repeated_ns += known->ns;
	known->ns = 0;
}

static void follow_part(const struct chain_walk *walk, task_id thread, uint64_t start_ns,
			uint64_t end_ns)
{
	chain_follow_leg(walk, &(struct leg){ { start_ns, end_ns }, LEG_ACTIVE, thread });
}

void totals_add_repeats(struct totals *totals, const struct chain_walk *plain,
			const struct leg *leg)
{
	const struct cause_logs *logs = cause_logs_of(totals->cursor.model);
	struct repeats repeats = {
		totals, totals->cursor.model->tasks[leg->task], leg->task,
		.is_plain = {
			[STATE_RUNNING] = !logs->asked[WHEN_RUNNING],
			[STATE_RUNNABLE] = !logs->asked[WHEN_RUNNABLE] && !logs->asked[WHEN_BEHIND_TASK],
			[STATE_SLEEPING] = !logs->asked[WHEN_SLEEPING] && !logs->asked[WHEN_FOLLOWED_RUNNING],
		},
	};
	const struct chain_walk learning = { &totals->cursor, learn, &repeats };
	uint64_t done_ns = leg->range.start_ns;
	struct step_walk walk;

	for (steps_walk(&walk, &repeats.thread->states, leg->range); steps_next(&walk);) {
		const union state_value own = { walk.value };
		const uint64_t ns = range_ns(walk.range);
		uint64_t shape = ns && ns == range_ns(walk.whole)
					 ? shape_of(&repeats, own, walk.range)
					 : NO_SHAPE;

		if (shape == NO_SHAPE)
			continue;
		if (done_ns < walk.range.start_ns)
			follow_part(plain, leg->task, done_ns, walk.range.start_ns);
		done_ns = walk.range.end_ns;

		struct known_shape *known =
			&repeats.known[shape * GOLDEN_RATIO >> (64 - KNOWN_BITS)];

		if (G_LIKELY(known->shape == shape && ns <= known->longest_ns)) {
			if (own.state == STATE_RUNNING)
				totals_run_on(totals, (int)own.cpu_plus_1 - 1);
			node_count_stretch(known->node, walk.range);
			known->ns += ns;
			continue;
		}
		add_known(totals, known);
		known->shape = shape;
		repeats.learning = known;
		follow_part(&learning, leg->task, walk.range.start_ns, done_ns);
	}
	follow_part(plain, leg->task, done_ns, leg->range.end_ns);
	for (size_t i = 0; i < G_N_ELEMENTS(repeats.known); i++)
		add_known(totals, &repeats.known[i]);
}
