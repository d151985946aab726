/* Private to chain.c: steps along a chain, from its last link so far. */
#pragma once

#include "cause/chain.h"

struct follower {
	struct chain_walk walk;
	const struct cause_logs *logs;
	uint64_t weight;	    /* how many threads' waits are being followed at once */
	struct worker_share *share; /* of which the weight is a number of workers; or NULL */
	unsigned int first_link, last_link; /* the depths that are walked */
	struct segment segment;
	uint64_t in_chain; /* bit task % 64 for each link before the last, to save searching them */
	struct link chain[CHAIN_DEPTH + 1];
};

/* Explains a task's time, with that task as the last link. */
void follow_task(struct follower *follower, task_id task, struct range range);

/* Explains the last link's wait for a CPU by who held that CPU. */
void follow_cpu(struct follower *follower, struct range range);

/* Adds a task to the chain. The time before its birth goes to its parent. */
void follow_next_link(struct follower *follower, task_id next, struct range range,
		      unsigned int generation);

/* Explains time in which a request has no thread. The context is the follower. */
void follow_absent(void *context, enum leg_state state, const struct awaited *awaited,
		   struct range range);
