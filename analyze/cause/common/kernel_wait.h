/* What the kinds for waits in the kernel share. */
#pragma once

#include "cause/common/ending.h"

/* Where the kernel made the task of a wait sleep. `blocked` may be NULL. */
enum kernel_site kernel_site_of(const struct wait *wait, const struct blocked *blocked);

/* The file of a sleep; NO_OBJECT if it is not known, or is one of many small ones. */
static inline object_id file_of(const struct blocked *blocked)
{
	return blocked->minor_file ? NO_OBJECT : blocked->object;
}

/* The cgroup of a wait's task; NO_OBJECT for the root, which has no limits. */
object_id cgroup_of(const struct wait *wait);

/*
 * The task that ended a wait; NO_TASK if none did, or one that only passes on the completion of an
 * I/O and was idle until then.
 */
task_id working_waker(const struct wait *wait);

/* The value of a timeline at the start of a wait. Ends the claim where that value changes. */
uint32_t value_at_start(const struct steps *steps, const struct wait *wait, struct claim *claim);

/* The lead's longest sleep, if the lead ends in this kind and the sleep has a stack; or NULL. */
const struct blocked *worst_sleep(const struct diagnosis *diagnosis, const struct cause_kind *kind);

static inline unsigned int mechanism_number(cause_key key)
{
	return cause_mechanism(key) - cause_kind_of(key)->mechanisms;
}

/* A mechanism whose label is its clause. */
#define KERNEL_WAIT(word, kind, words, ...)                                                        \
	{                                                                                          \
		.name = (word), .family = (kind), .label = (words), .clause = (words), __VA_ARGS__ \
	}
