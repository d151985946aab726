/* Which request to a block device a sleep was for, and whose requests were served before it. */
#pragma once

#include "cause/common/kernel_wait.h"
#include "sched/block_log.h"

/* The request whose completion ended a sleep, in the same run of an interrupt handler; or NULL. */
const struct block_request *waking_request(const struct model *model, task_id task,
					   const struct blocked *sleep);

/* That request, or else the task's own that the sleep was for; or NULL. */
const struct block_request *awaited_request(const struct model *model, task_id task,
					    const struct blocked *sleep);

/* The name of a request's device; NO_OBJECT if there is no request, or the name is not known. */
object_id device_of(const struct model *model, const struct block_request *request);

/*
 * Whether the device was serving another task's earlier requests at the start of a wait, and that
 * made `request`, which may be NULL, slow. If so, names that task and ends the claim with them.
 */
bool claim_behind(const struct wait *wait, const struct block_request *request,
		  struct claim *claim);

/* For a claim that claim_behind() made. */
void advise_on_queue(struct diagnosis *diagnosis, cause_key key);

/* Adds the call and the device of the lead's longest wait to the verdict, if it is of this kind. */
void tell_call_and_device(struct diagnosis *diagnosis, const struct cause_kind *kind);
