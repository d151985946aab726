#include "finding/lanes/slices.h"

#include "cause/explanation.h"

struct visitor {
	lane_visitor *visit;
	void *context;
	bool under_interrupts;
	struct lane_slice slice; /* reused, so that each step sets only its lane's fields */
};

static void emit(struct visitor *visitor, struct range range)
{
	visitor->slice.range = range;
	visitor->visit(visitor->context, &visitor->slice);
}

static void walk_task(struct visitor *visitor, struct query_cursor *cursor, task_id task,
		      struct range range)
{
	struct lane_slice *slice = &visitor->slice;
	struct task_walk walk;

	slice->task = task;
	for (cursor_task_walk(&walk, cursor, task, range); task_next(&walk);) {
		slice->cpu = walk.slice.cpu;
		slice->prio = walk.slice.prio;
		slice->state = walk.slice.state;
		slice->clipped = walk.slice.range.end_ns != walk.slice.whole.end_ns;
		slice->unwoken = walk.slice.unwoken;
		emit(visitor, walk.slice.range);
	}
}

/* Joins neighbouring segments that have the same cause. */
static void add_segment(void *context, const struct segment *segment)
{
	struct visitor *visitor = context;
	struct lane_slice *slice = &visitor->slice;
	cause_key cause = visitor->under_interrupts ? segment->held_by : segment->cause;

	if (cause != slice->cause) {
		if (range_ns(slice->range))
			emit(visitor, slice->range);
		slice->cause = cause;
		slice->range.start_ns = segment->range.start_ns;
	}
	slice->range.end_ns = segment->range.end_ns;
}

static void walk_causes(struct visitor *visitor, struct query_cursor *cursor, task_id task,
			struct range range)
{
	visitor->slice.range = (struct range){ range.start_ns, range.start_ns };
	chain_follow(cursor->model, task, range, add_segment, visitor);
	emit(visitor, visitor->slice.range);
}

static void walk_cpu(struct visitor *visitor, struct query_cursor *cursor, uint32_t cpu,
		     struct range range)
{
	struct lane_slice *slice = &visitor->slice;
	struct cpu_walk walk;

	slice->cpu = cpu;
	slice->prio = UNKNOWN_PRIO;
	for (cursor_cpu_walk(&walk, cursor, cpu, range); cpu_next(&walk);) {
		slice->task = walk.slice.task;
		slice->state = walk.slice.task ? STATE_RUNNING : STATE_UNKNOWN;
		slice->clipped = walk.slice.range.end_ns != walk.slice.whole.end_ns;
		slice->ending = walk.slice.ending;
		emit(visitor, walk.slice.range);
	}
}

static void walk_irqs(struct visitor *visitor, struct query_cursor *cursor, uint32_t cpu,
		      struct range range)
{
	struct irq_walk walk;

	if (!lane_count(cursor->model, (struct lane){ LANE_IRQS, cpu }, range))
		return;
	for (cursor_irq_walk(&walk, cursor, cpu, range); irq_next(&walk);) {
		visitor->slice.irq = walk.slice.irq;
		emit(visitor, walk.slice.range);
	}
}

static void walk_losses(struct visitor *visitor, struct query_cursor *cursor, uint32_t cpu,
			struct range range)
{
	const GArray *losses = cursor->model->cpus[cpu].losses;
	uint64_t done_ns = range.start_ns;

	for (size_t i = ranges_find(losses, range.start_ns); i < losses->len; i++) {
		struct range loss = range_clip(g_array_index(losses, struct range, i), range);

		if (loss.start_ns >= range.end_ns)
			break;
		visitor->slice.lost = false;
		emit(visitor, (struct range){ done_ns, loss.start_ns });
		visitor->slice.lost = true;
		emit(visitor, loss);
		done_ns = loss.end_ns;
	}
}

/* A pool's workers have causes side by side, so a leg with no thread gets its largest one. */
static void walk_legs(struct visitor *visitor, struct query_cursor *cursor,
		      const struct interval *interval)
{
	visitor->slice.range = (struct range){ interval->range.start_ns, interval->range.start_ns };
	for (struct leg leg = { 0 }; interval_next_leg(interval, &leg);) {
		if (leg.state == LEG_ACTIVE) {
			chain_follow_leg(&(struct chain_walk){ cursor, add_segment, visitor },
					 &leg);
			continue;
		}

		struct interval part = interval_part(interval, leg.range);
		g_autoptr(explanation) sums = explain_interval(cursor->model, &part, 0);
		cause_key cause = cause_reason(cause_at(sums, 0));

		add_segment(visitor,
			    &(struct segment){ leg.range, .cause = cause, .held_by = cause });
	}
	emit(visitor, visitor->slice.range);
}

void lane_walk(struct query_cursor *cursor, struct lane lane, struct range range,
	       lane_visitor *visit, void *context)
{
	static void (*const walkers[])(struct visitor *, struct query_cursor *, uint32_t,
				       struct range) = {
		[LANE_TASK] = walk_task, [LANE_CAUSES] = walk_causes, [LANE_CPU] = walk_cpu,
		[LANE_IRQS] = walk_irqs, [LANE_LOSSES] = walk_losses,
	};
	struct visitor visitor = { visit, context, lane.under_interrupts };

	if (lane.interval)
		walk_legs(&visitor, cursor, lane.interval);
	else
		walkers[lane.type](&visitor, cursor, lane.id, range);
}

uint64_t lane_count(const struct model *model, struct lane lane, struct range range)
{
	if (lane.type == LANE_LOSSES) {
		const GArray *losses = model->cpus[lane.id].losses;

		return 2 *
		       (ranges_find(losses, range.end_ns) - ranges_find(losses, range.start_ns));
	}

	const struct steps *steps = lane.type == LANE_TASK  ? &model->tasks[lane.id]->states
				    : lane.type == LANE_CPU ? &model->cpus[lane.id].holders
							    : &model->cpus[lane.id].irqs;

	return steps_in(steps, range);
}

static const char *ending_name(enum ending ending)
{
	static const char *const names[] = { [ENDING_PREEMPTED] = "preempted",
					     [ENDING_SLEPT] = "slept",
					     [ENDING_BLOCKED] = "blocked",
					     [ENDING_EXITED] = "exited" };

	return names[ending];
}

struct lane_end lane_slice_end(struct query_cursor *cursor, struct lane lane,
			       const struct lane_slice *slice)
{
	const struct model *model = cursor->model;
	uint64_t end_ns = slice->range.end_ns;

	if (slice->clipped || slice->task <= IDLE_TASK)
		return (struct lane_end){ 0 };
	if (lane.type == LANE_CPU)
		return (struct lane_end){ ending_name(slice->ending) };
	if (slice->state == STATE_RUNNING && range_ns(slice->range))
		return (struct lane_end){ ending_name(
			TAG_OF(steps_value(&model->cpus[slice->cpu].holders, end_ns - 1))) };

	union state_value next = { steps_value(&model->tasks[slice->task]->states, end_ns) };

	if (slice->state == STATE_RUNNABLE && next.state == STATE_RUNNABLE &&
	    (int)next.cpu_plus_1 != slice->cpu + 1)
		return (struct lane_end){ "migrated" };
	if (state_is_asleep(slice->state) && !slice->unwoken &&
	    (next.state == STATE_RUNNABLE || next.state == STATE_RUNNING))
		return (struct lane_end){ "woken", cursor_waker(cursor, slice->task, end_ns) };
	return (struct lane_end){ 0 };
}
