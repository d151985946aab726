#include "sched/lookahead.h"

#define LOOKAHEAD_NS (20 * NS_PER_MS)
#define LOOKAHEAD_EVENTS 131072
#define SKEW_EVENTS 256

/* Replaces the kind of a held event that was applied ahead of its turn. */
#define EVENT_APPLIED EVENT_KINDS

static struct event *held_at(const struct builder *builder, size_t index)
{
	return &g_array_index(builder->held, struct event, index);
}

/* The kernel exchanges tids during an exec, before the exec's own record. */
static void explain_by_exec(struct builder *builder, const struct event *event)
{
	int32_t known = builder->cpus[event->cpu].tid, found = event_holder(event);

	for (const GList *link = builder->held_execs.head; link; link = link->next) {
		const struct event *exec = link->data;

		if (exec->time_ns - event->time_ns > LOOKAHEAD_NS)
			return;
		if ((exec->exec.old_tid == known && exec->exec.tid == found) ||
		    (exec->exec.old_tid == found && exec->exec.tid == known)) {
			identity_swap_tids(builder, exec, event->time_ns);
			return;
		}
	}
}

/*
 * `event` switches to a task that is still running on `cpu`. If that CPU switches the task out
 * within SKEW_NS, the two clocks disagree: its events up to that switch are applied first.
 */
static void explain_by_skew(struct builder *builder, const struct event *event, int cpu)
{
	size_t end = MIN(builder->held->len, builder->held_from + SKEW_EVENTS), last;

	for (last = builder->held_from; last < end; last++) {
		const struct event *later = held_at(builder, last);

		if (later->cpu != cpu || later->kind == EVENT_APPLIED)
			continue;
		if (later->time_ns - event->time_ns > SKEW_NS || later->kind == EVENT_LOST ||
		    is_thread_exec(later) || event_holder(later) != event->sw.next_tid)
			return;
		if (later->kind == EVENT_SWITCH)
			break;
	}
	if (last == end)
		return;
	builder->counts.skews += held_at(builder, last)->time_ns != event->time_ns;
	for (size_t i = builder->held_from; i <= last; i++) {
		struct event *later = held_at(builder, i);

		if (later->cpu == cpu && later->kind != EVENT_APPLIED) {
			later->time_ns = event->time_ns;
			builder_apply(builder, later);
			later->kind = EVENT_APPLIED;
		}
	}
}

static void explain(struct builder *builder, const struct event *event)
{
	if (is_thread_exec(event)) {
		g_free(g_queue_pop_head(&builder->held_execs));
		identity_swap_tids(builder, event, event->time_ns);
	} else if (has_wrong_holder(builder, event)) {
		explain_by_exec(builder, event);
	}
	if (still_running_on(builder, event) != UNKNOWN_CPU)
		explain_by_skew(builder, event, still_running_on(builder, event));
}

static void release_held(struct builder *builder, bool all)
{
	GArray *held = builder->held;

	for (; builder->held_from < held->len; builder->held_from++) {
		const struct event *event = apply_usual(
			builder, held_at(builder, builder->held_from), held_at(builder, held->len));

		builder->held_from = event - held_at(builder, 0);
		if (builder->held_from == held->len)
			break;
		if (event->kind == EVENT_APPLIED)
			continue;
		if (contradicts(builder, event)) {
			if (!all &&
			    builder->model->window.end_ns - event->time_ns <= LOOKAHEAD_NS &&
			    held->len - builder->held_from < LOOKAHEAD_EVENTS)
				break;
			explain(builder, event);
		}
		builder_apply(builder, event);
	}
	if (builder->held_from >= held->len - builder->held_from) {
		g_array_remove_range(held, 0, builder->held_from);
		builder->held_from = 0;
	}
}

void lookahead_hold(struct builder *builder, const struct event *events, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (G_UNLIKELY(events[i].cpu >= builder->model->cpu_count))
			cpus_extend(builder, events[i].cpu);
		if (G_UNLIKELY(is_thread_exec(&events[i])))
			g_queue_push_tail(&builder->held_execs,
					  g_memdup2(&events[i], sizeof(*events)));
	}
	g_array_append_vals(builder->held, events, count);
	release_held(builder, false);
}

void lookahead_flush(struct builder *builder)
{
	release_held(builder, true);
}

uint64_t lookahead_first_ns(const struct builder *builder)
{
	return builder->held_from < builder->held->len
		       ? held_at(builder, builder->held_from)->time_ns
		       : UINT64_MAX;
}
