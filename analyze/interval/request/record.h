/* All that the lines say of one request. The log keeps it only if the request is not paired. */
#pragma once

#include "sched/model.h"

/* Requests are numbered from 1, in order of their first lines. */
typedef uint32_t request_number;
#define NO_REQUEST 0

/* The `index` of no request mark. */
#define NO_LINE UINT32_MAX

enum request_fate {
	FATE_OPEN,
	FATE_ENDED,
	FATE_OPEN_REUSED, /* open, but another had its id */
	FATE_REUSED,	  /* ended, but the end may be another's with the same id */
	FATE_ABANDONED,	  /* its id was begun again, or too many were open */
	FATE_END_LOST,	  /* its id was begun again after lost events */
	FATE_UNBEGUN,	  /* its first line is not in the trace, so `first` is another one */
};

/*
 * A begin or an enter starts a thread's turn, a queue line starts a wait in the queue, and a leave
 * ends such a wait.
 */
struct request_change {
	uint64_t time_ns;
	union {
		uint64_t ready_ns; /* of a queue line, as in its mark */
		uint64_t until_ns; /* of a turn that has ended */
	};
	uint32_t until; /* the line that ended the turn, or NO_LINE */
	task_id task;
	uint8_t role;
};

struct request_record {
	struct mark first;
	struct mark last; /* its task is NO_TASK if the request has no end */

	struct request_change *changes; /* from `first` on; dropped unless it is open or unbegun */
	uint32_t change_count, change_room;

	request_number number;
	name_id name;	      /* NO_NAME only if it has neither begin nor end in the trace */
	uint32_t pool_plus_1; /* its index among the pools; 0 until it is queued */
	uint8_t fate;	      /* enum request_fate */
	bool has_steps;	      /* it has a line besides its two ends */
	bool shared;	 /* with no steps: its first thread may have been on another meanwhile */
	bool has_thread; /* the log's selected thread changed or ended it */

	/* Used while the lines are read. */
	bool queued;
	task_id queuer;
	uint32_t first_turn;   /* the index of that step in its first thread's turns */
	uint32_t inside;       /* how many threads are in it */
	uint32_t inside_since; /* the change since which any has been */
};
