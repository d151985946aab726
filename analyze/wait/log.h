/*
 * What each task was blocked in, and on what: the kernel's stack at a sleep, joined with the entry
 * of the call and the recorder's table of objects. Feed it, finish it, and then ask from any
 * thread.
 */
#pragma once

#include "sched/model.h"
#include "wait/alarms.h"
#include "wait/packets.h"
#include "wait/stack.h"

/* What a futex is used for, as far as its operation and its variable tell. */
enum futex_use {
	FUTEX_USE_UNKNOWN,
	FUTEX_USE_MUTEX,
	FUTEX_USE_RWLOCK, /* which a writer has */
	FUTEX_USE_CONDITION,
	FUTEX_USE_SEMAPHORE,
	FUTEX_USE_BARRIER,
	FUTEX_USE_JOIN,
	FUTEX_USE_GIL,
	FUTEX_USE_READERS, /* a read-write lock that readers have */
};

/* One sleep that has a stack. */
struct blocked {
	struct range range; /* the task's slice */
	const struct kernel_stack *stack;
	const char *call; /* "fdatasync"; NULL outside a syscall, or if it is not known */
	name_id object;	  /* the descriptor's path or peer, or the futex's variable; or NO_NAME */

	/*
	 * The end of the whole wait. It is later than the sleep's if the task was woken by a timer
	 * or a signal, did nothing else, and waited again for the same thing.
	 */
	uint64_t wait_end_ns;

	/* A signal ended the wait. That is known on a futex, and where the task then stopped. */
	bool interrupted;

	bool minor_file;   /* one of many files, with a small part of the task's waits for them */
	uint8_t futex_use; /* enum futex_use */

	/* Private to this folder. */
	uint8_t row; /* of the call's entry in wait_events; 0 if it is not known */
	bool unsure; /* it depends on events beyond the model's reach */
	uint32_t op, value;
	uint32_t acts; /* how often the task had passed a checkpoint, sent or woken anything */
	uint64_t entry_ns, argument;
};

/* Whether a sleep is known to be for a lock, and not for work to come. `blocked` may be NULL. */
static inline bool blocked_on_lock(const struct blocked *blocked)
{
	return blocked &&
	       (blocked->stack->site == SITE_FILE_LOCK || blocked->futex_use == FUTEX_USE_MUTEX ||
		blocked->futex_use == FUTEX_USE_RWLOCK || blocked->futex_use == FUTEX_USE_READERS ||
		blocked->futex_use == FUTEX_USE_GIL);
}

struct wait_log *wait_log_new(const struct facts *facts);
void wait_log_free(struct wait_log *log);

#define WAIT_LOG_EVENTS                                                                            \
	(EVENT_BIT(EVENT_WAKING) | EVENT_BIT(EVENT_IRQ_ENTER) | EVENT_BIT(EVENT_IRQ_EXIT) |        \
	 EVENT_BIT(EVENT_MARK) | EVENT_BIT(EVENT_LOST))

/* Takes the model's events of WAIT_LOG_EVENTS, and the extra events of a row of wait_events. */
void wait_log_event(struct wait_log *log, const struct event *event, task_id task);
void wait_log_extra(struct wait_log *log, size_t row, const struct event *event, task_id task);

void wait_log_finish(struct wait_log *log, const struct model *model);

/* The sleep that a task was in at a time; NULL if it was in none, or the sleep has no stack. */
const struct blocked *wait_log_find(const struct wait_log *log, task_id task, uint64_t time_ns);

/* Each distinct struct kernel_stack, by its index. */
const GPtrArray *wait_log_stacks(const struct wait_log *log);

const struct packet_log *wait_log_packets(const struct wait_log *log);
const struct alarm_log *wait_log_alarms(const struct wait_log *log);

/* Whether the trace has any call of sched_yield(), and whether a task was in one at a time. */
bool wait_log_has_yields(const struct wait_log *log);
bool wait_log_yielded(const struct wait_log *log, task_id task, uint64_t time_ns);

/* Whether a task called accept() in a range. The caller sees to the model's reach. */
bool wait_log_accepted(const struct wait_log *log, task_id task, struct range range);

/* Whether the recorder had paused the stacks, calls or packets at any time in the range. */
bool wait_log_paused(const struct wait_log *log, struct range range);

/* The name of a block device; NO_NAME if it is not known. */
name_id wait_log_device(const struct wait_log *log, uint32_t number);

/* For the pauses of other evidence. */
const struct objects *wait_log_objects(const struct wait_log *log);

/* The path of a task's cgroup at a time; NO_NAME if it is not known. */
name_id wait_log_cgroup(const struct wait_log *log, task_id task, uint64_t time_ns);

/* Whether a task only waited for a CPU or the GIL, and ran as briefly as between two retries. */
bool wait_log_only_asked_for_gil(const struct wait_log *log, task_id task, struct range range);

struct release {
	uint64_t time_ns;
	task_id task; /* NO_TASK if there is none */
};

/* The first call after a time that wakes the futex of a sleep. For a lock, the holder makes it. */
struct release wait_log_next_release(const struct wait_log *log, task_id task,
				     const struct blocked *blocked, uint64_t time_ns);
