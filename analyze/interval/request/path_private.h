/* Shared by the files that walk a critical path. */
#pragma once

#include "base/index_map.h"
#include "interval/request/critical_path.h"

/* With more packets or sightings than this while a thread is awake, no reply is told apart. */
#define MOST_WHILE_AWAKE 256

/* At which sleeps the walk leaves a task. It never does at a wait for a lock or for a disk. */
enum walk_rule {
	HANDED_OVER, /* those that a task of a process with checkpoints ended */
	INTERLEAVED, /* on a thread with checkpoints, every wait for any of several events */
	RESUMED,     /* on a thread that serves requests, every sleep outside them */
	WALK_RULES
};

/* The end of such a sleep. */
struct stop {
	uint64_t time_ns;
	task_id next; /* who ended it; NO_TASK if no task did */
	enum awaited_event event;
	bool by_packet;
	uint64_t slept_ns; /* when the sleep began */
};

struct path_finder {
	const struct model *model;
	const struct request_log *log;
	GArray **stops[WALK_RULES]; /* by task: struct stop; made on demand */
	bool *has_marks;	    /* by task */
	struct index_map processes; /* those with marks */
	struct index_map *
		*peers;	    /* by task: the names that wake it with no packet; made on demand */
	GArray **sightings; /* by task: struct sighting, or NULL; made on demand */
};

/* The task's last stop up to a time. Its birth is one too, and the time 0 stands for none. */
struct stop last_stop(struct path_finder *finder, enum walk_rule rule, task_id task,
		      uint64_t time_ns);

/* When a thread that is awake at a time next waits for any event; UINT64_MAX if it never does. */
uint64_t next_wait_ns(struct path_finder *finder, task_id thread, uint64_t time_ns);

/*
 * Visits each run, in a range, of a task that may have written to a thread unseen, as over a Unix
 * socket: one whose name is not `waker`'s, and is that of a task that ever woke the thread so.
 * False if `visit` returns that, or there are too many runs to look at.
 */
bool each_peer_run(struct path_finder *finder, task_id thread, task_id waker, struct range range,
		   bool (*visit)(void *context, task_id peer, uint64_t until_ns), void *context);

/* Appends, last first, the legs of a range on `first`'s thread, which has other requests too. */
void walk_shared_thread(struct path_finder *finder, const struct mark *first, struct range range,
			GArray *legs);

/* Takes the time after a stop off the end of `rest`. */
static inline struct range take_after(struct range *rest, const struct stop *stop)
{
	struct range part = { MAX(stop->time_ns, rest->start_ns), rest->end_ns };

	rest->end_ns = part.start_ns;
	return part;
}

static inline struct leg suspended_on(task_id task, struct range range)
{
	return (struct leg){ range, LEG_SUSPENDED, .awaited = task };
}
