/*
 * An interval is a list of legs that tile its range. Nearly all have one leg, on one thread, and
 * that is stored inline.
 *
 *	for (struct leg leg = { 0 }; interval_next_leg(interval, &leg);)
 *		use(leg);
 */
#pragma once

#include "base/text.h"
#include "interval/request/detail.h"

struct interval {
	struct range range;

	bool complete : 1; /* it ended, and no loss of events touches it */
	bool open : 1;	   /* its thread or the trace ended first, so its range is a lower bound */

	/* Private: use the functions below. */
	task_id private_first : 30;
	task_id private_thread;
	const struct interval_detail *private_detail; /* NULL for one active leg with no id */

	const struct label *labels; /* see label/label.h; NULL if it has none */
};

/* An interval of one active leg. */
static inline struct interval interval_on_thread(task_id task, struct range range)
{
	return (struct interval){ .range = range, .private_thread = task, .private_first = task };
}

/* An interval that one thread began and another ended, with nothing known of the way between. */
static inline struct interval interval_across_threads(task_id first, struct range range)
{
	return (struct interval){ .range = range,
				  .private_thread = NO_TASK,
				  .private_first = first };
}

/*
 * An interval of one or more legs, each starting where the one before ends. The legs are copied to
 * a block that is added to `details`, an array that frees with g_free() and outlives the interval.
 */
struct interval interval_of_legs(const struct leg *legs, uint32_t count, uint64_t id,
				 GPtrArray *details);

/* Like interval_of_legs(), for an interval that is not tied to a thread. */
struct interval interval_of_request(const struct leg *legs, uint32_t count, uint64_t id,
				    struct request_facts request, struct detail_blocks *blocks);

/* The interval of a request whose detail is ready, and outlives it. */
struct interval interval_of_detail(const struct interval_detail *detail, uint64_t start_ns);

/* A copy of an interval that covers only a part of its range, with its legs clipped to that. */
static inline struct interval interval_part(const struct interval *interval, struct range range)
{
	struct interval part = *interval;

	part.range = range_clip(interval->range, range);
	return part;
}

/* The thread that it is listed under: that of its last active leg, which may be NO_TASK. */
static inline task_id interval_thread(const struct interval *interval)
{
	return interval->private_thread;
}

/* Whether it is one active leg on a known thread, and no request. */
static inline bool interval_is_plain(const struct interval *interval)
{
	return !interval->private_detail && interval->private_thread != NO_TASK;
}

/* The thread that began it. NO_TASK only for a stretch of time that no thread was chosen for. */
static inline task_id interval_first_thread(const struct interval *interval)
{
	return interval->private_first;
}

/* The number that the program gave it; 0 if none. */
static inline uint64_t interval_id(const struct interval *interval)
{
	return interval->private_detail ? interval->private_detail->id : 0;
}

/* All false and NO_TASK, for an interval that is tied to a thread. */
static inline struct request_facts interval_request(const struct interval *interval)
{
	return interval->private_detail ? interval->private_detail->request
					: (struct request_facts){ 0 };
}

/* Its id in decimal, as the program wrote it. */
struct word interval_id_text(const struct interval *interval);

/* Adds the time of each leg to `ns`, by enum leg_state. */
void interval_sum_legs(const struct interval *interval, uint64_t ns[LEG_STATES]);

/* The JSON's `tid`: a request's last thread, and any other interval's first. */
static inline task_id interval_listed_thread(const struct interval *interval)
{
	struct request_facts request = interval_request(interval);

	return request.has_id ? request.last ?: interval_thread(interval) ?: request.first
			      : interval_first_thread(interval);
}

/* For interval_next_leg(), when the interval has a detail. */
bool interval_next_stored_leg(const struct interval *interval, struct leg *leg);

/* Moves `leg`, which starts out zeroed, to the next leg. False after the last. */
static inline bool interval_next_leg(const struct interval *interval, struct leg *leg)
{
	if (G_UNLIKELY(interval->private_detail))
		return interval_next_stored_leg(interval, leg);
	if (leg->next)
		return false;
	*leg = (struct leg){ interval->range, LEG_ACTIVE, interval->private_thread, .next = 1 };
	return true;
}
