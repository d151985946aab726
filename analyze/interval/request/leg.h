/* The parts into which an interval is cut, each with one thread or none. */
#pragma once

#include "sched/model.h"

enum leg_state {
	LEG_ACTIVE,    /* a thread is working on it, or waiting on its behalf */
	LEG_QUEUED,    /* it could go on, and has no thread */
	LEG_SUSPENDED, /* it awaits something else, such as a reply, and has no thread */
	LEG_STATES
};

/* As the JSON and --fail-if spell it. */
static inline const char *leg_name(enum leg_state state)
{
	return state == LEG_ACTIVE ? "active" : state == LEG_QUEUED ? "queued" : "suspended";
}

/* What ended a suspension that no task ended. */
enum awaited_event {
	AWAITED_UNKNOWN,
	AWAITED_TIMER,
	AWAITED_MACHINE,	/* a packet from a network card */
	AWAITED_CYCLES,		/* a periodic thread's earlier cycles */
	AWAITED_AMONG_REQUESTS, /* one of the events that its thread awaited for several requests */
};

struct leg {
	struct range range;
	enum leg_state state;
	task_id task;  /* of an active leg; NO_TASK if the thread is not known */
	uint32_t next; /* where interval_next_leg() goes on */

	/* Of the other legs. With no `awaited`, a queued one waits for its request's pool. */
	task_id awaited; /* the task whose time explains it, or NO_TASK */
	enum awaited_event event;
	bool awaits_own; /* `awaited` had the request just before the suspension, or just after */
	const struct request_facts *request; /* set by interval_next_leg() */
};

/* Of an interval that is not tied to a thread. */
struct __attribute__((packed, aligned(4))) request_facts {
	task_id first : 24; /* the thread that began it */
	bool has_id : 1, goroutine : 1;
	bool negative : 1; /* the id was written with a minus sign */
	bool shared : 1;   /* it began and ended on a thread that served others meanwhile */
	bool by_path : 1;  /* its legs are a critical path */
	task_id last : 24; /* the thread that ended it; may be NO_TASK */

	/* Of a request that the program wrote lines for; else 0 and NULL. */
	bool is_draft : 1;    /* see request/legs.h; never set in an interval */
	bool has_thread : 1;  /* as in its struct request_record */
	uint32_t pool_plus_1; /* the same */
	const struct request_log *log;
};
