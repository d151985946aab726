#include "interval/request/legs.h"

/*
 * In a draft, a suspension that a line ended awaits that line's thread, and `awaits_own` tells that
 * the line is an enter. It follows the leg that it interrupted, even if that is empty.
 */
struct cutter {
	const struct model *model;
	task_id last;		 /* the thread that ended it; NO_TASK if it is open */
	struct stored_leg *next; /* where the next leg goes */
	bool is_draft;

	/* The leg that is going on. An active one's range ends with its thread's turn. */
	struct range range;
	enum leg_state state;
	task_id task;
	uint32_t until; /* the line that ends that turn */
};

WALK_INLINE void add_leg(struct cutter *cutter, uint64_t end_ns, enum leg_state state, task_id task,
			 bool awaits_own)
{
	*cutter->next++ = (struct stored_leg){ end_ns, task, state, .awaits_own = awaits_own };
}

/* Adds the legs up to a change, and gives the time that they reach. Its task may be NO_TASK. */
WALK_INLINE uint64_t close_leg(struct cutter *cutter, const struct request_change *next)
{
	uint64_t start_ns = cutter->range.start_ns;
	task_id ender = next->task;

	if (cutter->state == LEG_QUEUED) {
		/* It waited for a thread to be started, and not for the pool. */
		bool is_new =
			next->role == MARK_ENTER && cutter->model->tasks[ender]->born_ns > start_ns;

		if (next->time_ns > start_ns)
			add_leg(cutter, next->time_ns, LEG_QUEUED, is_new ? ender : NO_TASK, false);
		return next->time_ns;
	}

	struct range gap = { MIN(cutter->range.end_ns, next->time_ns), next->time_ns };

	/* The thread that tells afterwards when a request became ready did not make it so. */
	if (next->role == MARK_QUEUE && next->ready_ns) {
		gap.end_ns -= MIN(next->ready_ns, range_ns(gap));
		ender = NO_TASK;
	}

	bool needs_path = ender && range_ns(gap);

	if (gap.start_ns > start_ns || needs_path)
		add_leg(cutter, gap.start_ns, cutter->state, cutter->task, false);
	if (range_ns(gap))
		add_leg(cutter, gap.end_ns, LEG_SUSPENDED, ender, next->role == MARK_ENTER);
	cutter->is_draft |= needs_path;
	return gap.end_ns;
}

/* Of two threads that are in the request at once, the one that leaves last is followed. */
static bool is_outlasted(const struct cutter *cutter, const struct request_change *turn)
{
	if (cutter->state != LEG_ACTIVE || cutter->until < turn->until)
		return false;
	return cutter->until > turn->until ||
	       (cutter->last == cutter->task && turn->task != cutter->task);
}

static void apply_change(struct cutter *cutter, const struct request_change *change)
{
	bool is_turn = change->role == MARK_REQUEST_BEGIN || change->role == MARK_ENTER;

	if (is_turn && is_outlasted(cutter, change))
		return;
	cutter->range.start_ns = cutter->range.end_ns = close_leg(cutter, change);
	cutter->state = is_turn			     ? LEG_ACTIVE
			: change->role == MARK_QUEUE ? LEG_QUEUED
						     : LEG_SUSPENDED;
	cutter->task = is_turn ? change->task : NO_TASK;
	if (!is_turn)
		return;
	cutter->until = change->until;
	cutter->range.end_ns = change->until == NO_LINE ? UINT64_MAX : change->until_ns;
}

struct interval_detail *request_draft(const struct request_log *log,
				      const struct request_record *request, uint64_t end_ns,
				      struct detail_blocks *blocks)
{
	const struct mark *first = &request->first;
	task_id last = request->last.task;
	bool has_two_ends = !request->has_steps && last;
	bool shared = has_two_ends && (request->shared ||
				       takes_connections(log->model, first->task,
							 (struct range){ first->time_ns, end_ns }));
	bool by_path = shared || (has_two_ends && last != first->task);
	struct interval_detail *detail =
		detail_start(blocks, 2 * (size_t)request->change_count + 1);
	struct cutter cutter = {
		log->model,   last, detail->legs, by_path, { first->time_ns, first->time_ns },
		LEG_SUSPENDED
	};

	if (request->has_steps || !last) {
		for (uint32_t i = 0;
		     i < request->change_count && request->changes[i].time_ns <= end_ns; i++)
			apply_change(&cutter, &request->changes[i]);
		close_leg(&cutter, &(struct request_change){ end_ns, .task = last,
							     .role = MARK_REQUEST_END });
	}
	if (cutter.next == detail->legs)
		add_leg(&cutter, end_ns, LEG_ACTIVE, last ?: first->task, false);
	detail->id = first->id;
	detail->request = (struct request_facts){ .has_id = true,
						  .negative = first->negative,
						  .shared = shared,
						  .by_path = by_path,
						  .is_draft = cutter.is_draft,
						  .has_thread = request->has_thread,
						  .first = first->task,
						  .last = last,
						  .pool_plus_1 = request->pool_plus_1,
						  .log = log };
	detail_finish(blocks, cutter.next - detail->legs);
	return detail;
}

static void add_suspension(struct path_finder *finder, const struct stored_leg *draft,
			   struct range range, GArray *legs)
{
	size_t before = legs->len;

	path_of_suspension(finder, draft->task, range, legs);
	for (size_t i = before; i < legs->len; i++) {
		struct leg *leg = &g_array_index(legs, struct leg, i);

		leg->awaits_own =
			leg->awaited && (leg->awaited == draft[-1].task ||
					 (leg->awaited == draft->task && draft->awaits_own));
	}
}

static void add_path(struct path_finder *finder, const struct interval_detail *draft,
		     uint64_t start_ns, GArray *legs)
{
	struct mark first = { start_ns, .id = draft->id, .task = draft->request.first };
	struct mark last = { draft->legs[0].end_ns, .task = draft->request.last };

	path_between(finder, &first, &last, draft->request.shared, legs);
	if (!legs->len)
		g_array_append_vals(
			legs, &(struct leg){ { start_ns, start_ns }, LEG_ACTIVE, last.task }, 1);
}

struct request_facts draft_finish(struct path_finder *finder, const struct interval_detail *draft,
				  uint64_t start_ns, GArray *legs)
{
	struct request_facts facts = draft->request;

	facts.is_draft = false;
	facts.shared &= facts.first == facts.last;
	if (facts.by_path) {
		add_path(finder, draft, start_ns, legs);
		return facts;
	}
	for (const struct stored_leg *it = draft->legs;; start_ns = it++->end_ns) {
		struct range range = { start_ns, it->end_ns };

		if (it->state == LEG_ACTIVE)
			legs_add(legs, (struct leg){ range, LEG_ACTIVE, it->task });
		else if (it->state == LEG_SUSPENDED && it->task)
			add_suspension(finder, it, range, legs);
		else
			legs_add(legs, (struct leg){ range, it->state, .awaited = it->task });
		if (it->is_last)
			return facts;
	}
}
