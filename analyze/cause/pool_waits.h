/*
 * Time in a queue is split evenly among the workers of a pool. Many requests wait at once, so their
 * waits are first summed into one demand, and each worker's timeline is then walked once.
 */
#pragma once

#include "cause/worker_time.h"

typedef void share_visitor(void *context, struct worker_share *share);

/* Visits the shares of a leg that is not active: its pool's workers, or its one awaited task. */
void leg_each_share(const struct leg *leg, share_visitor *visit, void *context);

/* The same, with struct like_waits. */
void leg_sum_shares(const struct leg *leg, share_visitor *visit, void *context);

/* With `every_segment`, none is summed before the chain sees it, as a tree of wakers needs. */
struct pool_waits *pool_waits_new(bool every_segment);
void pool_waits_free(struct pool_waits *waits);

/* Keeps a leg for pool_waits_sweep(), and is true, if that is less work than leg_each_share(). */
bool pool_waits_take(struct pool_waits *waits, const struct leg *leg);

/* Visits the shares of all the legs that were kept, and forgets them. */
void pool_waits_sweep(struct pool_waits *waits, share_visitor *visit, void *context);

/* The pool that a leg waits for; NULL if there is none. */
const struct pool *leg_pool(const struct leg *leg);
