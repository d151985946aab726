/*
 * What the written lines say of every request, whichever ones are selected: who was in it and when,
 * which request each thread served, and which threads take requests from a queue.
 */
#pragma once

#include "base/index_map.h"
#include "interval/request/detail.h"
#include "interval/request/record.h"

struct logged_request {
	uint64_t start_ns;
	const struct interval_detail *detail; /* may be a draft; NULL unless it has FATE_ENDED */
};

/* The threads of one process that take requests of one name from a queue. */
struct pool {
	name_id name;
	GArray *workers; /* task_id, by tid, so that no share depends on where the trace begins */
};

struct request_log {
	const struct model *model;
	GArray *requests;	/* struct logged_request, by request_number */
	name_id *names;		/* the same; packed for the walks of turns */
	GPtrArray *unpaired;	/* struct request_record, by number: those without FATE_ENDED */
	GPtrArray *details;	/* the blocks of the others */
	request_number *owners; /* by line: of a begin or a step; for a label, its thread's */
	struct steps *turns;	/* by task: the request_number that is active on it */
	GArray *pools;		/* struct pool */
	GArray *stray_ends;	/* struct stray_end */
	bool has_steps;		/* some line is cpftrace's own, and not atrace's */
	bool has_labels;	/* some label went to a request */
	uint32_t task_count;

	/* By request_number. NULL if none has any; the selection sets and owns it. */
	const struct label **labels;
};

struct stray_end {
	struct mark mark;
	bool at_edge;	   /* its begin may lie before the trace, or in a loss */
	uint64_t since_ns; /* it may have been open since then */
};

/* NULL if the model has no line of a request. `tid` selects a thread; UNKNOWN_TID selects all. */
struct request_log *request_log_new(const struct model *model, int32_t tid);
void request_log_free(struct request_log *log);
DEFINE_AUTOPTR(request_log, request_log_free)

static inline const struct logged_request *logged_request(const struct request_log *log,
							  request_number number)
{
	return &g_array_index(log->requests, struct logged_request, number);
}

/* As the program wrote it. */
struct request_id {
	uint64_t number;
	bool negative;
};

struct request_id request_id_of(const struct request_log *log, request_number number);

/* NULL for 0, which a request has if it was never queued. */
static inline const struct pool *request_pool(const struct request_log *log, uint32_t pool_plus_1)
{
	return pool_plus_1 ? &g_array_index(log->pools, struct pool, pool_plus_1 - 1) : NULL;
}
