/*
 * Cuts a request into legs, in two steps. Its own lines give a draft as soon as it ends. A draft's
 * suspensions and critical path need the turns of all threads, and so are filled in later.
 */
#pragma once

#include "interval/request/critical_path.h"
#include "interval/request/detail.h"
#include "interval/request/record.h"

/* The legs tile the time from its begin to `end_ns`. That is its end, if it has one. */
struct interval_detail *request_draft(const struct request_log *log,
				      const struct request_record *request, uint64_t end_ns,
				      struct detail_blocks *blocks);

/* Appends the final legs of a detail whose `is_draft` is set, and gives its final facts. */
struct request_facts draft_finish(struct path_finder *finder, const struct interval_detail *draft,
				  uint64_t start_ns, GArray *legs);
