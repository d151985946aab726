/* The requests that others were behind: what the two kinds for requests share. */
#pragma once

#include "cause/diagnosis.h"

/* One turn of a request on a thread that a diagnosed request was waiting for. */
struct blocker {
	uint64_t turn_ns;
	uint64_t overlap_ns; /* with that wait */
	uint32_t number;     /* in the log of requests */
	bool is_cut;	     /* by the start or the end of the trace */
};

struct blockers {
	const struct request_log *log;
	GArray *turns;	  /* struct blocker, the shortest first */
	uint32_t workers; /* the most that shared one wait */
	task_id worker;	  /* the only one, or NO_TASK */
};

/* Of the diagnosed interval, or the slowest ones. `turns` is empty if the lead is behind none. */
struct blockers blockers_of(const struct diagnosis *diagnosis);
void blockers_clear(struct blockers *blockers);
typedef struct blockers blockers;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(blockers, blockers_clear)

/* A kind's `review`: if the lead is behind named requests, says who served them and how long. */
void tell_blockers(const void *log, struct diagnosis *diagnosis);

/* Advice for waiting on one thread that served the requests which the key names. */
void advise_on_handler(struct diagnosis *diagnosis, cause_key key);
