#include "base/search.h"
#include "sched/walk.h"
#include "wait/private.h"

#define HINTS 64

/*
 * How many of a task's sleeps started by the time last asked for. Each kind of cause asks about the
 * same wait, and the next wait is near, so each thread keeps hints. A wrong one costs a search.
 */
static __thread uint32_t hints[HINTS];

static inline bool is_count_until(const struct waiter *waiter, size_t count, uint64_t time_ns)
{
	size_t all = waiter->sleeps->len;

	return count <= all && (!count || sleep_at(waiter, count - 1)->range.start_ns <= time_ns) &&
	       (count == all || sleep_at(waiter, count)->range.start_ns > time_ns);
}

static inline const struct blocked *sleep_around(const struct waiter *waiter, size_t count,
						 uint64_t time_ns)
{
	return count && time_ns < sleep_at(waiter, count - 1)->range.end_ns
		       ? sleep_at(waiter, count - 1)
		       : NULL;
}

G_GNUC_NO_INLINE static const struct blocked *search_sleeps(const struct wait_log *log,
							    const struct waiter *waiter,
							    uint32_t *hint, uint64_t time_ns)
{
	if (!is_count_until(waiter, *hint, time_ns) && !is_count_until(waiter, ++*hint, time_ns))
		*hint = array_first_from(waiter->sleeps, time_ns + 1);

	const struct blocked *sleep = sleep_around(waiter, *hint, time_ns);

	if (!sleep)
		reach_need(log->model->reach, (struct range){ time_ns, time_ns + RETRY_NS });
	else if (sleep->unsure)
		reach_miss(log->model->reach);
	return sleep;
}

const struct blocked *wait_log_find(const struct wait_log *log, task_id task, uint64_t time_ns)
{
	const struct waiter *waiter = waiter_of(log, task);
	uint32_t *hint = &hints[task % HINTS];

	if (!waiter)
		return NULL;
	if (log->model->reach || !is_count_until(waiter, *hint, time_ns))
		return search_sleeps(log, waiter, hint, time_ns);
	return sleep_around(waiter, *hint, time_ns);
}

const GPtrArray *wait_log_stacks(const struct wait_log *log)
{
	return log->stacks;
}

const struct packet_log *wait_log_packets(const struct wait_log *log)
{
	return log->packets;
}

const struct objects *wait_log_objects(const struct wait_log *log)
{
	return log->objects;
}

name_id wait_log_device(const struct wait_log *log, uint32_t number)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(log->devices, GUINT_TO_POINTER(number)));
}

const struct alarm_log *wait_log_alarms(const struct wait_log *log)
{
	return log->alarms;
}

bool wait_log_has_yields(const struct wait_log *log)
{
	return log->has_yields;
}

bool wait_log_yielded(const struct wait_log *log, task_id task, uint64_t time_ns)
{
	const struct waiter *waiter = waiter_of(log, task);

	if (waiter && waiter->yields.count)
		reach_need(log->model->reach, (struct range){ time_ns, time_ns + 1 });
	if (!waiter || !steps_value(&waiter->yields, time_ns))
		return false;

	/* A pause or a loss may hide the call's return. */
	uint32_t entry = steps_before(&waiter->yields, time_ns + 1) - 1;
	struct range since = { steps_time(&waiter->yields, entry), time_ns };

	return !objects_paused(log->objects, EVIDENCE_YIELDS, since) &&
	       !(log->model->has_losses && task_touched_by_loss(log->model, task, since));
}

bool wait_log_accepted(const struct wait_log *log, task_id task, struct range range)
{
	const struct waiter *waiter = waiter_of(log, task);

	return waiter && waiter->accepts &&
	       array_first_from(waiter->accepts, range.start_ns) <
		       array_first_from(waiter->accepts, range.end_ns);
}

bool wait_log_paused(const struct wait_log *log, struct range range)
{
	return objects_paused(log->objects, EVIDENCE_STACKS, range) ||
	       objects_paused(log->objects, EVIDENCE_FUTEXES, range) ||
	       objects_paused(log->objects, EVIDENCE_PACKETS, range) ||
	       objects_paused(log->objects, EVIDENCE_DESCRIPTORS, range);
}
