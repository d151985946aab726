/* Shared by the files that feed, finish and read the log of waits. */
#pragma once

#include "base/index_map.h"
#include "wait/events.h"
#include "wait/log.h"

struct waiter {
	/* struct blocked, in time order. Until the log is finished, a range is the stack's time. */
	GArray *sleeps;
	struct steps yields;  /* 1 while it is in sched_yield() */
	GArray *accepts;      /* uint64_t: when it called accept(); NULL if it never did */
	struct blocked entry; /* its latest call, with `acts` up to date */
};

struct futex_wake {
	uint64_t address, time_ns;
	int32_t tgid; /* 0 for a futex that processes share */
	task_id task;
};

struct cgroup_move {
	uint64_t time_ns;
	int32_t tid;
	name_id path;
};

/* The most CPU time between two sleeps of one wait, and between a stack and its switch. */
#define RETRY_NS NS_PER_MS

struct wait_log {
	const struct facts *facts;
	const struct model *model;
	struct objects *objects;
	struct packet_log *packets;
	struct alarm_log *alarms;

	GPtrArray *waiters; /* struct waiter or NULL, by task */
	GHashTable
		*futex_sleepers; /* tid -> struct waiter, whose last sleep is on a private futex */
	GPtrArray *stacks;
	GHashTable *stacks_by_text; /* name_id -> struct kernel_stack or NULL */
	GArray *futex_wakes;	    /* once finished, by process, address and time */
	GHashTable *other_words;    /* struct object_note -> that of the futex beside it */
	GArray *moves;		    /* struct cgroup_move */
	GHashTable *cgroups;	    /* once finished, tid -> struct steps of name_id */
	GHashTable *devices;	    /* number -> name_id */
	bool has_yields;
};

static inline struct waiter *waiter_of(const struct wait_log *log, task_id task)
{
	return task < log->waiters->len ? log->waiters->pdata[task] : NULL;
}

static inline struct blocked *sleep_at(const struct waiter *waiter, size_t index)
{
	return &g_array_index(waiter->sleeps, struct blocked, index);
}

static inline bool is_on_futex(const struct blocked *blocked)
{
	return wait_events[blocked->row].role == WAIT_FUTEX;
}

/* Until when every sleep that began has its stack in the log. */
static inline uint64_t stacks_end_ns(const struct wait_log *log)
{
	const struct reach *reach = log->model->reach;

	return reach ? reach->range.end_ns - MIN(reach->range.end_ns, RETRY_NS) : UINT64_MAX;
}

/* Names the futex of each sleep and tells its use, and sorts the wakes. */
void futexes_finish(struct wait_log *log);

void cgroups_on_move(struct wait_log *log, const struct event *event);
void cgroups_finish(struct wait_log *log);

/* Sets `minor_file` in the sleeps, once they have their objects. */
void files_mark_minor(const struct wait_log *log, const struct waiter *waiter);
