#include "interval/interval.h"

#include "trace/marker.h"

static struct interval_detail *store_legs(const struct leg *legs, uint32_t count, uint64_t id,
					  struct detail_blocks *blocks)
{
	struct interval_detail *detail = detail_start(blocks, count);

	*detail = (struct interval_detail){ id };
	for (uint32_t i = 0; i < count; i++) {
		g_assert(!i || legs[i].range.start_ns == legs[i - 1].range.end_ns);
		detail->legs[i] =
			(struct stored_leg){ legs[i].range.end_ns,
					     legs[i].state == LEG_ACTIVE ? legs[i].task
									 : legs[i].awaited,
					     legs[i].state, legs[i].event, legs[i].awaits_own };
	}
	detail_finish(blocks, count);
	return detail;
}

struct interval interval_of_detail(const struct interval_detail *detail, uint64_t start_ns)
{
	const struct request_facts *request = &detail->request;
	const struct stored_leg *leg = detail->legs;
	task_id first = request->first, thread = NO_TASK;

	for (;; leg++) {
		if (leg->state == LEG_ACTIVE) {
			thread = leg->task;
			first = first ?: thread;
		}
		if (leg->is_last)
			break;
	}
	if (request->log && !thread && detail->legs[0].state != LEG_ACTIVE)
		thread = request->last ?: request->first;
	return (struct interval){ { start_ns, leg->end_ns },
				  .private_first = first,
				  .private_thread = thread,
				  .private_detail = detail };
}

struct interval interval_of_legs(const struct leg *legs, uint32_t count, uint64_t id,
				 GPtrArray *details)
{
	return interval_of_detail(store_legs(legs, count, id, &(struct detail_blocks){ details }),
				  legs[0].range.start_ns);
}

struct interval interval_of_request(const struct leg *legs, uint32_t count, uint64_t id,
				    struct request_facts request, struct detail_blocks *blocks)
{
	struct interval_detail *detail = store_legs(legs, count, id, blocks);

	detail->request = request;
	return interval_of_detail(detail, legs[0].range.start_ns);
}

bool interval_next_stored_leg(const struct interval *interval, struct leg *leg)
{
	const struct interval_detail *detail = interval->private_detail;

	/* Skips empty legs, and those that interval_part() has left outside the range. */
	for (uint32_t i = leg->next; !i || !detail->legs[i - 1].is_last; i++) {
		const struct stored_leg *it = &detail->legs[i];
		struct range whole = { i ? it[-1].end_ns : interval->range.start_ns, it->end_ns };
		struct range range = range_clip(whole, interval->range);
		bool active = it->state == LEG_ACTIVE;

		if (range_ns(range)) {
			*leg = (struct leg){ range,
					     it->state,
					     active ? it->task : NO_TASK,
					     i + 1,
					     active ? NO_TASK : it->task,
					     it->event,
					     it->awaits_own,
					     &detail->request };
			return true;
		}
	}
	return false;
}

struct word interval_id_text(const struct interval *interval)
{
	return marker_id_text(interval_id(interval), interval_request(interval).negative);
}

void interval_sum_legs(const struct interval *interval, uint64_t ns[LEG_STATES])
{
	for (struct leg leg = { 0 }; interval_next_leg(interval, &leg);)
		ns[leg.state] += range_ns(leg.range);
}
