#include "cause/follower.h"

#include "cause/deferred_waits.h"
#include "cause/logs.h"
#include "cause/pool_waits.h"

/* A sleep of under 1 ms holds too few segments to be worth deferring. */
#define DEFERRED_SLEEP_NS NS_PER_MS

/* A wait of which take_wait() leaves more parts is deferred, so that its waiters share one walk. */
#define MOST_OFFERS 8

/* Most walks end within these, two cache lines, and then their steps need not be counted. */
#define FEW_STEPS 16

/* The cause of what no kind claims; NO_CAUSE where the chain goes on. */
WALK_INLINE cause_key rest_of(const struct follower *follower, enum situation situation,
			      const struct link *link)
{
	cause_key cause = follower->logs->rest[situation];

	if (situation == WHEN_BEHIND_TASK)
		return cause | model_owner(follower->walk.cursor->model, link->holder);
	return situation == WHEN_FOLLOWED_RUNNING ? cause | link->owner : cause;
}

/* Asks the kinds by precedence, and gives the cause of the time before claim->until_ns. */
WALK_INLINE cause_key ask_kinds(const struct follower *follower, const struct wait *wait,
				struct claim *claim)
{
	uint64_t until_ns = wait->range.end_ns;
	const struct asked_kind *it = follower->logs->asked[wait->situation];

	for (; it && it->kind; it++) {
		*claim = (struct claim){ until_ns };

		bool claimed = it->kind->classify(it->log, wait, claim);

		if (G_UNLIKELY(claim->until_ns != until_ns)) {
			g_assert(claim->until_ns >
				 wait->range.start_ns); /* or it would never end */
			until_ns = claim->until_ns = MIN(claim->until_ns, until_ns);
		}
		if (claimed)
			return claim_key(it, claim) | claim->task;
	}
	*claim = (struct claim){ until_ns, .plain = ASK(wait->situation) &
						    (ASK_RUNNING | ASK(WHEN_UNKNOWN)) };
	return rest_of(follower, wait->situation, wait->link);
}

/* A wait of the chain's last link. */
static inline struct wait wait_at(const struct follower *follower, enum situation situation,
				  struct range range)
{
	unsigned int depth = follower->segment.depth;

	return (struct wait){ follower->walk.cursor->model, situation, range,
			      &follower->chain[depth], depth };
}

static inline void emit(struct follower *follower, struct range range, cause_key cause)
{
	follower->segment.range = range;
	follower->segment.ns = follower->weight * range_ns(range);
	follower->segment.cause = cause;
	if (G_UNLIKELY(follower->share)) {
		follower->segment.ns = share_take(follower->share, range, follower->weight);
		if (!follower->segment.ns)
			return;
	}
	follower->walk.visit(follower->walk.context, &follower->segment);
}

static void emit_interrupt(struct follower *follower, struct range range, irq_id irq)
{
	struct wait wait = wait_at(follower, WHEN_INTERRUPTED, range);
	struct claim claim;

	for (wait.irq = irq; range_ns(wait.range); wait.range.start_ns = claim.until_ns) {
		cause_key cause = ask_kinds(follower, &wait, &claim);

		emit(follower, (struct range){ wait.range.start_ns, claim.until_ns }, cause);
	}
}

WALK_INLINE bool is_handed_over(struct follower *follower, task_id task,
				const struct step_walk *walk);

static void emit_around_irqs(struct follower *follower, struct range range, cause_key cause)
{
	int cpu = follower->segment.cpu;
	struct irq_walk walk;

	cursor_irq_walk(&walk, follower->walk.cursor, cpu, range);
	if (follower->first_link && is_handed_over(follower, NO_TASK, &walk.steps))
		return; /* see chain_follow_alone() */
	while (irq_next(&walk)) {
		if (walk.slice.irq != NO_IRQ) {
			emit_interrupt(follower, walk.slice.range, walk.slice.irq);
			continue;
		}
		if (range_ns(walk.slice.range))
			emit(follower, walk.slice.range, cause);
		*cursor_quiet(follower->walk.cursor, cpu) = (struct quiet){ walk.steps.whole, cpu };
	}
}

/* Emits a claimed part. If a task held the CPU, the interrupts that hit it are taken out. */
WALK_INLINE void emit_held(struct follower *follower, task_id holder, int cpu, struct range range,
			   cause_key cause, bool plain)
{
	const struct quiet *quiet = cursor_quiet(follower->walk.cursor, cpu);
	struct segment *segment = &follower->segment;

	segment->holder = holder;
	segment->cpu = cpu;
	segment->held_by = cause;
	segment->plain = plain;
	if (G_LIKELY(quiet_covers(quiet, cpu, range)) || holder == NO_TASK)
		emit(follower, range, cause);
	else
		emit_around_irqs(follower, range, cause);
}

WALK_INLINE void emit_claim(struct follower *follower, const struct link *link, struct range range,
			    cause_key cause, bool plain)
{
	emit_held(follower, link->state == STATE_RUNNING ? link->task : link->holder, link->cpu,
		  range, cause, plain);
}

static inline void pass_on(struct follower *follower, struct range range, cause_key via,
			   task_id task);

WALK_INLINE void follow_waker(struct follower *follower, struct waker waker, struct range range);

/* Explains all of wait->range, claim by claim. */
WALK_INLINE void explain_wait(struct follower *follower, struct wait *wait)
{
	struct claim claim;

	for (; range_ns(wait->range); wait->range.start_ns = claim.until_ns) {
		cause_key cause = ask_kinds(follower, wait, &claim);
		struct range part = { wait->range.start_ns, claim.until_ns };

		if (claim.follow != NO_TASK ||
		    (claim.follow_cpu && wait->situation == WHEN_THROTTLED) ||
		    (wait->situation == WHEN_RUNNABLE && (claim.follow_cpu || cause == NO_CAUSE)))
			pass_on(follower, part, claim.plain ? NO_CAUSE : cause & ~KEY_TASK_MASK,
				claim.follow);
		else if (cause == NO_CAUSE)
			follow_waker(follower, wait->waker, part);
		else
			emit_claim(follower, wait->link, part, cause, claim.plain);
	}
}

/* explain_wait(), not inlined, for the situations that are rare. */
static void explain_as(struct follower *follower, enum situation situation, struct range range)
{
	struct wait wait = wait_at(follower, situation, range);

	explain_wait(follower, &wait);
}

/* explain_as() for a sleep. */
static void explain_asleep(struct follower *follower, enum situation situation, struct waker waker,
			   struct range range)
{
	struct wait wait = wait_at(follower, situation, range);

	wait.waker = waker;
	explain_wait(follower, &wait);
}

/* Explains a sleep that no kind claims by the task that ended it, if one did. */
WALK_INLINE void follow_waker(struct follower *follower, struct waker waker, struct range range)
{
	if (waker.task > IDLE_TASK)
		pass_on(follower, range, NO_CAUSE, waker.task);
	else
		explain_asleep(follower, WHEN_NO_WAKING_TASK, waker, range);
}

static bool may_defer(const struct follower *follower)
{
	return follower->walk.deferred_waits && !follower->segment.depth;
}

/* Defers a wait of the thread itself. `id` is the CPU if it is runnable, or the task to follow. */
static void defer(struct follower *follower, uint32_t id, struct range range)
{
	const struct link *link = follower->chain;
	int prio = MIN(link->prio, NORMAL_PRIO_FROM);

	/* Waits for a CPU differ only by scheduling class; sleeps by priority, for inversions. */
	if (link->state == STATE_RUNNABLE && prio < NORMAL_PRIO_FROM)
		prio = NORMAL_PRIO_FROM - 1;

	struct wait_key key = { link->via, id, NORMAL_PRIO_FROM - prio, link->state,
				link->was_preempted };

	deferred_waits_add(follower->walk.deferred_waits, key, range);
}

/* Asks the kinds about one turn of the CPU's holder. */
static void explain_turn(struct follower *follower, task_id holder, struct range range,
			 struct range turn)
{
	struct wait wait =
		wait_at(follower, holder == IDLE_TASK ? WHEN_BESIDE_IDLE : WHEN_BEHIND_TASK, range);

	wait.held = turn;
	explain_wait(follower, &wait);
}

/* Puts off a worker's own wait for a CPU, if its pool is large. */
static bool put_off_for_pool(const struct follower *follower, struct range range)
{
	const struct link *worker = &follower->chain[1];

	if (!follower->share->cpu_waits || follower->segment.depth != 1 ||
	    worker->via != NO_CAUSE || worker->prio < NORMAL_PRIO_FROM || worker->owner == NO_TASK)
		return false;

	struct cpu_waits *waits = follower->share->cpu_waits;
	struct worker_wait wait = { range, follower->chain->via, worker->task, worker->cpu,
				    worker->was_preempted };

	cpu_waits_join(waits, cpu_waits_line(waits, &wait), wait.worker, range);
	return true;
}

/* Gives a range to visit_long_walk() if it has many steps. */
static bool hand_over(struct follower *follower, task_id task, const struct step_walk *walk)
{
	struct range range = { walk->range.end_ns, walk->end_ns };

	if (!range_has_stretches(walk->steps, (struct step_hint){ walk->next, walk->epoch }, range))
		return false;
	follower->walk.visit_long_walk(follower->walk.context,
				       &(struct long_walk){ walk->steps, task, &follower->segment,
							    follower->weight, follower },
				       range);
	return true;
}

/* For a walk that has yet to start. A share's weight changes with time, so it has no sums. */
WALK_INLINE bool is_handed_over(struct follower *follower, task_id task,
				const struct step_walk *walk)
{
	if (follower->segment.depth >= follower->walk.long_walk_links ||
	    G_LIKELY(steps_end_within(walk, FEW_STEPS)) || follower->share)
		return false;

	struct step_walk copy = *walk; /* so that the walk itself can stay in registers */

	return hand_over(follower, task, &copy);
}

/* Gives the start of a wait to visit_turns(), up to so many turns, and returns how many it was. */
WALK_INLINE uint32_t visit_turns(struct follower *follower, const struct step_walk *walk,
				 struct range *range, uint64_t most)
{
	const struct link *link = &follower->chain[follower->first_link];
	struct quiet *quiet = cursor_quiet(follower->walk.cursor, link->cpu);

	if (link->via != NO_CAUSE || !walk->next || walk->epoch_ns >> 32 != range->start_ns >> 32)
		return 0;
	if (!quiet_covers(quiet, link->cpu, (struct range){ range->start_ns, range->start_ns + 1 }))
		*quiet = quiet_at(follower->walk.cursor, link->cpu, range->start_ns);

	const struct step *first = &walk->steps->at[walk->next - 1], *turn = first;
	const struct step *last = first + MIN(walk->epoch_end - walk->next, most);
	struct range done = { range->start_ns, range->start_ns };

	for (; turn < last && done.end_ns < range->end_ns && ID_OF(turn->value) > IDLE_TASK;
	     turn++) {
		uint64_t end_ns = MIN(walk->epoch_ns | turn[1].time_low, range->end_ns);

		if (end_ns > quiet->range.end_ns)
			break;
		done.end_ns = end_ns;
	}
	if (range_ns(done))
		follower->walk.visit_turns(follower->walk.context, link, first, done);
	range->start_ns = done.end_ns;
	return turn - first;
}

/* With `resumes`, the walk is not offered to visit_long_walk() again. */
static void follow_holders(struct follower *follower, struct range range, bool resumes)
{
	const struct model *model = follower->walk.cursor->model;
	struct link *link = &follower->chain[follower->segment.depth];
	const bool asks = follower->logs->asked[WHEN_BEHIND_TASK];
	const cause_key behind = follower->logs->rest[WHEN_BEHIND_TASK];
	const int cpu = link->cpu;
	uint64_t slices_left = may_defer(follower) ? DEFERRED_SLICES : UINT64_MAX;
	struct cpu_walk walk;

	if (G_UNLIKELY(follower->share) && put_off_for_pool(follower, range))
		return;
	cursor_cpu_walk(&walk, follower->walk.cursor, cpu, range);
	if (!resumes && !may_defer(follower) && is_handed_over(follower, NO_TASK, &walk.steps))
		return;
	if (follower->walk.visit_turns && follower->segment.depth == follower->first_link &&
	    !asks) {
		slices_left -= visit_turns(follower, &walk.steps, &range, slices_left);
		if (!range_ns(range))
			return;
		cursor_cpu_walk(&walk, follower->walk.cursor, cpu, range);
	}
	while (cpu_next(&walk)) {
		task_id holder = walk.slice.task;

		if (G_UNLIKELY(!slices_left--)) {
			defer(follower, cpu,
			      (struct range){ walk.slice.range.start_ns, range.end_ns });
			break;
		}
		link->holder = holder;
		if (G_UNLIKELY(asks || holder == IDLE_TASK))
			explain_turn(follower, holder, walk.slice.range, walk.slice.whole);
		else if (G_LIKELY(range_ns(walk.slice.range)))
			emit_held(follower, holder, cpu, walk.slice.range,
				  behind | model_owner(model, holder), false);
	}
	link->holder = NO_TASK;
}

void follow_cpu(struct follower *follower, struct range range)
{
	follow_holders(follower, range, false);
}

static bool can_follow(const struct follower *follower, task_id task)
{
	unsigned int depth = follower->segment.depth;

	for (unsigned int i = follower->in_chain >> task % 64 & 1 ? 0 : depth; i <= depth; i++)
		if (follower->chain[i].task == task)
			return false;
	return task > IDLE_TASK;
}

/* Ends the chain at its last link: with the claim that wanted to go on, if that says anything. */
static void end_chain(struct follower *follower, enum situation why, struct range range)
{
	struct link *link = &follower->chain[follower->segment.depth];
	cause_key via = link->via;

	link->via = NO_CAUSE;
	if (via != NO_CAUSE)
		emit_claim(follower, link, range, via, false);
	else
		explain_as(follower, why, range);
	link->via = via;
}

void follow_next_link(struct follower *follower, task_id next, struct range range,
		      unsigned int generation)
{
	const struct task *task = follower->walk.cursor->model->tasks[next];
	struct segment *segment = &follower->segment;
	int best_prio = segment->best_prio;
	uint64_t in_chain = follower->in_chain;

	if (G_UNLIKELY(follower->walk.followed))
		tally_add(follower->walk.followed, next, 1);
	if (!can_follow(follower, next)) {
		end_chain(follower, WHEN_UNFOLLOWED, range);
		return;
	}
	if (segment->depth == follower->last_link) {
		segment->unfollowed = next;
		end_chain(follower, WHEN_TOO_DEEP, range);
		segment->unfollowed = NO_TASK;
		return;
	}
	if (task->parent != NO_TASK && task->born_ns > range.start_ns && generation < CHAIN_DEPTH) {
		struct range unborn = { range.start_ns, MIN(task->born_ns, range.end_ns) };

		follow_next_link(follower, task->parent, unborn, generation + 1);
		range.start_ns = unborn.end_ns;
	}
	segment->best_prio = MIN(best_prio, follower->chain[segment->depth].prio);
	follower->in_chain |= UINT64_C(1) << follower->chain[segment->depth].task % 64;
	segment->depth++;
	follow_task(follower, next, range);
	segment->depth--;
	follower->in_chain = in_chain;
	segment->best_prio = best_prio;
}

/* Explains a wait of the thread itself for a task. */
static void follow_first_link(struct follower *follower, task_id task, struct range range)
{
	const struct link *thread = follower->chain;
	bool is_plain = state_is_asleep(thread->state) && task != thread->task;
	bool is_offered = is_plain && follower->walk.take_wait &&
			  thread->prio >= NORMAL_PRIO_FROM && task > IDLE_TASK;
	unsigned int offers = 0;

	for (struct range left; range_ns(range); range.start_ns = left.end_ns) {
		left = is_offered && offers++ < MOST_OFFERS
			       ? follower->walk.take_wait(follower->walk.context, thread, task,
							  range)
			       : range;
		if (is_plain && may_defer(follower) && range_ns(left) >= DEFERRED_SLEEP_NS)
			defer(follower, task, left);
		else if (range_ns(left))
			follow_next_link(follower, task, left, 0);
	}
}

/* Explains a claimed part by what `task` did meanwhile or, for NO_TASK, by the CPU's holders. */
static inline void pass_on(struct follower *follower, struct range range, cause_key via,
			   task_id task)
{
	struct link *link = &follower->chain[follower->segment.depth];
	cause_key outer = link->via; /* of a claim with follow_cpu that this one lies within */

	link->via = outer ?: via;
	if (task == NO_TASK)
		follow_cpu(follower, range);
	else if (follower->walk.thread_only)
		end_chain(follower, WHEN_UNFOLLOWED, range);
	else if (!follower->segment.depth)
		follow_first_link(follower, task, range);
	else
		follow_next_link(follower, task, range, 0);
	link->via = outer;
}

WALK_INLINE void explain_runnable(struct follower *follower, struct link *link,
				  const struct task_slice *slice)
{
	link->was_preempted = slice_was_preempted(slice);
	if (slice->origin == WAIT_THROTTLED)
		explain_as(follower, WHEN_THROTTLED, slice->range);
	else if (follower->logs->asked[WHEN_RUNNABLE])
		explain_as(follower, WHEN_RUNNABLE, slice->range);
	else
		follow_cpu(follower, slice->range);
	link->was_preempted = false;
}

WALK_INLINE void explain_sleep(struct follower *follower, task_id task,
			       const struct task_slice *slice)
{
	enum situation situation = slice->state == STATE_BLOCKED ? WHEN_BLOCKED : WHEN_SLEEPING;
	struct waker waker = cursor_waker(follower->walk.cursor, task, slice->whole.end_ns);

	if (follower->logs->asked[situation])
		explain_asleep(follower, situation, waker, slice->range);
	else
		follow_waker(follower, waker, slice->range);
}

static void follow_states(struct follower *follower, task_id task, struct range range, bool resumes)
{
	struct query_cursor *cursor = follower->walk.cursor;
	struct link *link = &follower->chain[follower->segment.depth];
	enum situation running = follower->segment.depth ? WHEN_FOLLOWED_RUNNING : WHEN_RUNNING;
	struct task_walk walk;

	*link = (struct link){ task, model_owner(cursor->model, task) };

	/* The cause of all running time, unless some kind must be asked about it. */
	cause_key work =
		follower->logs->asked[running] ? NO_CAUSE : rest_of(follower, running, link);

	cursor_task_walk(&walk, cursor, task, range);
	if (!resumes && is_handed_over(follower, task, &walk.steps))
		return;
	while (task_next(&walk)) {
		const struct task_slice *slice = &walk.slice;

		if (!range_ns(slice->range))
			continue;
		link->state = slice->state;
		link->prio = slice->prio;
		link->cpu = slice->cpu;
		link->slice = slice->whole;
		link->unwoken = slice->unwoken;
		if (slice->state == STATE_RUNNING && work != NO_CAUSE)
			emit_held(follower, task, slice->cpu, slice->range, work, true);
		else if (slice->state == STATE_RUNNABLE)
			explain_runnable(follower, link, slice);
		else if (state_is_asleep(slice->state))
			explain_sleep(follower, task, slice);
		else
			explain_as(follower, slice->state == STATE_RUNNING ? running : WHEN_UNKNOWN,
				   slice->range);
	}
}

void follow_task(struct follower *follower, task_id task, struct range range)
{
	follow_states(follower, task, range, false);
}

void chain_resume(const struct long_walk *walk, struct range range)
{
	if (walk->task == NO_TASK)
		follow_holders(walk->follower, range, true);
	else
		follow_states(walk->follower, walk->task, range, true);
}

void follow_absent(void *context, enum leg_state state, const struct awaited *awaited,
		   struct range range)
{
	struct follower *follower = context;
	struct wait wait =
		wait_at(follower, state == LEG_QUEUED ? WHEN_QUEUED : WHEN_SUSPENDED, range);

	follower->chain[0] = (struct link){
		.state = STATE_SLEEPING, .prio = UNKNOWN_PRIO, .cpu = UNKNOWN_CPU, .slice = range
	};
	wait.awaited = awaited;
	explain_wait(follower, &wait);
}
