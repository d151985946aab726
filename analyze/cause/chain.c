/* The ways to start a chain: at a leg, a pool's workers, deferred waits or a kept place. */
#include "cause/deferred_waits.h"
#include "cause/follower.h"
#include "cause/logs.h"
#include "cause/pool_waits.h"

/* Copies all but the task and its slice. Where a task sleeps, its CPU and priority do not matter.
 */
static void copy_situation(struct link *copy, const struct link *link)
{
	copy->state = link->state;
	copy->unwoken = link->unwoken;
	copy->via = link->via;
	if (state_is_asleep(link->state))
		return;
	copy->prio = link->prio;
	copy->cpu = link->cpu;
	copy->was_preempted = link->was_preempted;
	copy->holder = link->holder;
}

void chain_place_of(const struct long_walk *walk, struct chain_place *place)
{
	const struct segment *segment = walk->segment;
	const struct link *last = &segment->chain[segment->depth];

	place->task = walk->task;
	place->depth = segment->depth;
	place->best_prio = segment->best_prio;
	if (segment->depth)
		copy_situation(&place->thread, segment->chain);
	if (walk->task != NO_TASK)
		return;
	copy_situation(&place->last, last);
	place->last.task = segment->depth ? last->task : NO_TASK;
	place->last.owner = segment->depth ? last->owner : NO_TASK;
}

/* Leaves the 1 KB of links as they are: each is set when the chain reaches it. */
static void follower_init(struct follower *follower, const struct chain_walk *walk)
{
	follower->walk = *walk;
	follower->logs = cause_logs_of(walk->cursor->model);
	follower->weight = 1;
	follower->share = NULL;
	follower->first_link = 0;
	follower->last_link = CHAIN_DEPTH;
	follower->in_chain = 0;
	follower->segment =
		(struct segment){ .best_prio = NORMAL_PRIO_FROM, .chain = follower->chain };
}

void chain_follow_place(const struct chain_walk *walk, const struct chain_place *place,
			struct range range)
{
	struct follower follower;

	follower_init(&follower, walk);
	follower.segment.depth = place->depth;
	follower.segment.best_prio = place->best_prio;
	follower.chain[0] = place->thread;
	for (unsigned int i = 1; i < place->depth; i++)
		follower.chain[i] = (struct link){ NO_TASK };
	if (place->task == NO_TASK) {
		follower.chain[place->depth] = place->last;
		follower.chain[place->depth].slice = range;
		follow_cpu(&follower, range);
	} else {
		follow_task(&follower, place->task, range);
	}
}

void chain_follow_alone(const struct chain_walk *walk, cause_key via, task_id task,
			struct range range)
{
	struct follower follower;

	follower_init(&follower, walk);
	follower.segment.depth = follower.first_link = follower.last_link = 1;
	follower.chain[0] =
		(struct link){ .state = STATE_SLEEPING, .prio = NORMAL_PRIO_FROM, .via = via };
	follow_task(&follower, task, range);
}

/* The link has one of the workers as its task, for an example, and no owner. */
static void follow_workers(void *context, const struct worker_wait *wait, uint32_t count)
{
	struct follower *follower = context;

	follower->weight = count;
	follower->chain[0].slice = wait->range;
	follower->chain[0].via = wait->via;
	follower->chain[1] = (struct link){ wait->worker,
					    NO_TASK,
					    STATE_RUNNABLE,
					    NORMAL_PRIO_FROM,
					    wait->cpu,
					    wait->range,
					    .was_preempted = wait->was_preempted };
	follower->segment.depth = 1;
	follow_cpu(follower, wait->range);
	follower->segment.depth = 0;
}

/* Deferred waits and bulk sums know only a constant weight, so a share does without them. */
static void follow_share(void *context, struct worker_share *share)
{
	struct follower *follower = context;

	follower->share = share;
	follower->weight = 1;
	follower->walk.deferred_waits = NULL;
	follower->walk.take_wait = NULL;
	follower->walk.visit_turns = NULL;
	share_each_activity(share, follower->walk.cursor, follow_absent, follower);
	if (share->is_last)
		share_each_cpu_wait(share, follower->walk.cursor, follow_workers, follower);
}

void chain_follow_leg(const struct chain_walk *walk, const struct leg *leg)
{
	struct follower follower;

	if (leg->state != LEG_ACTIVE && !walk->thread_only && walk->pool_waits &&
	    pool_waits_take(walk->pool_waits, leg))
		return;
	follower_init(&follower, walk);
	if (leg->state == LEG_ACTIVE)
		follow_task(&follower, leg->task, leg->range);
	else if (walk->thread_only)
		follow_absent(&follower, leg->state, NULL, leg->range);
	else if (leg->state == LEG_SUSPENDED && leg->awaited == NO_TASK)
		follow_absent(&follower, leg->state, &(struct awaited){ .event = leg->event },
			      leg->range);
	else
		(walk->only_sums ? leg_sum_shares : leg_each_share)(leg, follow_share, &follower);
}

void chain_follow(const struct model *model, task_id task, struct range range,
		  segment_visitor *visit, void *context)
{
	struct query_cursor cursor = { model };

	chain_follow_leg(&(struct chain_walk){ &cursor, visit, context },
			 &(struct leg){ range, LEG_ACTIVE, task });
}

static void follow_deferred(void *context, const struct wait_key *key, struct range range,
			    uint64_t weight)
{
	struct follower *follower = context;
	bool runnable = key->state == STATE_RUNNABLE;

	follower->weight = weight;
	follower->chain[0] = (struct link){ .state = key->state,
					    .prio = NORMAL_PRIO_FROM - key->rank,
					    .cpu = runnable ? (int)key->id : UNKNOWN_CPU,
					    .slice = range,
					    .was_preempted = key->was_preempted,
					    .via = key->via };
	if (runnable)
		follow_cpu(follower, range);
	else
		follow_next_link(follower, key->id, range, 0);
}

void chain_follow_deferred(const struct chain_walk *walk)
{
	struct follower follower;

	follower_init(&follower, walk);
	follower.walk.deferred_waits = NULL;
	deferred_waits_sweep(walk->deferred_waits, follow_deferred, &follower);
	if (walk->pool_waits)
		pool_waits_sweep(walk->pool_waits, follow_share, &follower);
}
