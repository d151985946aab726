/* Ties each stack to its sleep in the model, names the objects, and joins repeated waits. */
#include "base/warnings.h"
#include "sched/walk.h"
#include "wait/private.h"

#include <string.h>

/* A stack is recorded just before or just after its switch, by the order of the kernel's probes. */
static bool find_sleep(const struct model *model, task_id task, struct blocked *sleep)
{
	uint64_t time_ns = sleep->range.start_ns;
	struct task_walk walk;

	task_walk(&walk, model, task, (struct range){ time_ns, time_ns + RETRY_NS });
	if (!task_next(&walk) || (walk.slice.state == STATE_RUNNING && !task_next(&walk)))
		return false;
	sleep->range = walk.slice.whole;
	return state_is_asleep(walk.slice.state);
}

/* A pause or a loss may hide a later call of the same name, on another object. */
static bool entry_holds(const struct wait_log *log, task_id task, const struct blocked *sleep)
{
	struct range since = { sleep->entry_ns, MAX(sleep->entry_ns, sleep->range.start_ns) };

	return sleep->row &&
	       !objects_paused(log->objects, wait_role_evidence(wait_events[sleep->row].role),
			       since) &&
	       !(log->model->has_losses && task_touched_by_loss(log->model, task, since));
}

static void name_call(const struct wait_log *log, task_id task, struct blocked *sleep)
{
	if (!entry_holds(log, task, sleep)) {
		*sleep = (struct blocked){ sleep->range, sleep->stack, sleep->stack->call,
					   .acts = sleep->acts };
		return;
	}
	sleep->call = wait_event_call(&wait_events[sleep->row]);
	if (is_on_futex(sleep))
		return;

	const struct object_note *note =
		objects_find(log->objects, log->model->tasks[task]->tgid, OBJECT_DESCRIPTOR,
			     sleep->argument, sleep->entry_ns);

	if (note)
		sleep->object = names_intern(log->facts->names, note->name, strlen(note->name));
}

/* Drops the stacks that have no sleep, and the second of two for one sleep. */
static void place_sleeps(const struct wait_log *log, task_id task, struct waiter *waiter)
{
	struct reach *reach = log->model->reach;
	uint64_t start_ns = reach ? reach->range.start_ns : 0;
	size_t kept = 0;

	for (size_t i = 0; i < waiter->sleeps->len; i++) {
		struct blocked sleep = *sleep_at(waiter, i);

		reach_take_miss(reach);
		if (!find_sleep(log->model, task, &sleep) || sleep.range.end_ns < start_ns ||
		    sleep.range.start_ns > stacks_end_ns(log))
			continue;
		if (kept && sleep_at(waiter, kept - 1)->range.end_ns > sleep.range.start_ns) {
			/* An index keeps the call before the last stack, not before both. */
			sleep_at(waiter, kept - 1)->unsure |= sleep.range.start_ns < start_ns;
			continue;
		}
		name_call(log, task, &sleep);
		sleep.unsure = reach_take_miss(reach);
		sleep.wait_end_ns = sleep.range.end_ns;
		*sleep_at(waiter, kept++) = sleep;
	}
	g_array_set_size(waiter->sleeps, kept);
	files_mark_minor(log, waiter);
}

static bool awaits_gil(const struct wait_log *log, task_id task, const struct task_slice *slice)
{
	const struct blocked *sleep = state_is_asleep(slice->state)
					      ? wait_log_find(log, task, slice->range.start_ns)
					      : NULL;

	return sleep && sleep->futex_use == FUTEX_USE_GIL;
}

/* It may also wait for a CPU and, if `gil_log` is given, for the GIL. */
static bool ran_briefly(const struct model *model, const struct wait_log *gil_log, task_id task,
			struct range range)
{
	struct task_walk walk;
	uint64_t running_ns = 0;

	for (task_walk(&walk, model, task, range); running_ns <= RETRY_NS && task_next(&walk);) {
		if (walk.slice.state == STATE_RUNNING)
			running_ns += range_ns(walk.slice.range);
		else if (walk.slice.state != STATE_RUNNABLE &&
			 !(gil_log && awaits_gil(gil_log, task, &walk.slice)))
			return false;
	}
	return running_ns <= RETRY_NS;
}

static bool only_ran_briefly(const struct model *model, task_id task, struct range range)
{
	return ran_briefly(model, NULL, task, range);
}

bool wait_log_only_asked_for_gil(const struct wait_log *log, task_id task, struct range range)
{
	return ran_briefly(log->model, log, task, range);
}

/* A futex is compared by name, since a condition variable uses two words in turn. */
static bool wait_for_the_same(const struct wait_log *log, const struct blocked *a,
			      const struct blocked *b)
{
	if (a->stack->site != b->stack->site || a->row != b->row || a->stack->site == SITE_OTHER ||
	    a->stack->site >= SITE_SLEEP)
		return false;
	if (a->stack->site == SITE_FUTEX)
		return a->row && (a->object ? a->object == b->object : a->argument == b->argument);
	return a->argument == b->argument &&
	       !objects_paused(log->objects, EVIDENCE_DESCRIPTORS,
			       (struct range){ a->range.end_ns, b->range.start_ns });
}

/*
 * A shell wakes for the exit of any child, a background job's too. If it then waits on for a child
 * that it already had, that one held it up all along.
 */
static bool awaits_another_child(const struct model *model, task_id task,
				 const struct blocked *sleep, const struct blocked *next)
{
	if (sleep->stack->site != SITE_CHILD || next->stack->site != SITE_CHILD ||
	    sleep->acts != next->acts || next->interrupted)
		return false;

	task_id child = task_waker(model, task, next->wait_end_ns).task;

	return child > IDLE_TASK && model->tasks[child]->born_ns <= sleep->range.start_ns &&
	       only_ran_briefly(model, task,
				(struct range){ sleep->range.end_ns, next->range.start_ns });
}

static bool is_retried(const struct wait_log *log, task_id task, const struct blocked *sleep,
		       const struct blocked *next)
{
	if (awaits_another_child(log->model, task, sleep, next))
		return true;
	if (sleep->acts != next->acts || !wait_for_the_same(log, sleep, next))
		return false;

	struct waker waker = task_waker(log->model, task, sleep->range.end_ns);

	return (sleep->interrupted || (waker.irq && irq_is_timer(log->model, waker.irq))) &&
	       only_ran_briefly(log->model, task,
				(struct range){ sleep->range.end_ns, next->range.start_ns });
}

/* To stop or freeze a sleeping task, the kernel first wakes it. A tracer also stops it after calls.
 */
static bool is_cut_short_by_stop(const struct wait_log *log, task_id task,
				 const struct blocked *sleep, const struct blocked *next)
{
	if (next->stack->site < SITE_TRACED)
		return false;
	if (next->stack->site == SITE_TRACED &&
	    task_waker(log->model, task, sleep->range.end_ns).task !=
		    task_waker(log->model, task, next->range.end_ns).task)
		return false;
	return only_ran_briefly(log->model, task,
				(struct range){ sleep->range.end_ns, next->range.start_ns });
}

/* A task's last sleep in the model's reach may be joined with one beyond it. */
static void doubt_last_sleep(const struct wait_log *log, task_id task, const struct waiter *waiter)
{
	struct blocked *last = sleep_at(waiter, waiter->sleeps->len - 1);
	struct range rest = { last->range.end_ns, stacks_end_ns(log) };

	if (log->model->reach->range.end_ns != UINT64_MAX)
		last->unsure |=
			rest.start_ns >= rest.end_ns || only_ran_briefly(log->model, task, rest);
}

/* Whether is_retried() could hold if the sleeps had other objects, or the second another end. */
static bool may_be_retried(const struct wait_log *log, task_id task, const struct blocked *sleep,
			   const struct blocked *next)
{
	return sleep->acts == next->acts && sleep->stack->site == next->stack->site &&
	       (sleep->stack->site == SITE_CHILD || sleep->interrupted ||
		task_waker(log->model, task, sleep->range.end_ns).irq);
}

static void join_retries(const struct wait_log *log, task_id task, const struct waiter *waiter)
{
	if (log->model->reach && waiter->sleeps->len)
		doubt_last_sleep(log, task, waiter);
	for (size_t i = waiter->sleeps->len; i > 1; i--) {
		struct blocked *sleep = sleep_at(waiter, i - 2), *next = sleep_at(waiter, i - 1);

		reach_take_miss(log->model->reach);
		sleep->unsure |= next->unsure && may_be_retried(log, task, sleep, next);
		if (is_retried(log, task, sleep, next)) {
			sleep->wait_end_ns = next->wait_end_ns;
			sleep->interrupted = next->interrupted;
		} else if (is_cut_short_by_stop(log, task, sleep, next)) {
			sleep->interrupted = true;
		}
		sleep->unsure |= reach_take_miss(log->model->reach);
	}
}

/* Without the table the pauses are unknown too, so no entry of a call can be trusted. */
static struct objects *read_objects(const struct facts *facts)
{
	g_autoptr(GError) error = NULL;
	struct objects *objects = objects_read(facts->attachments, &error);

	if (objects)
		return objects;
	warnings_add(facts->warnings, "no_objects", 1,
		     "%s, so locks, files and peers have no names", error->message);
	objects = objects_new();
	for (int part = 0; part < EVIDENCE_PARTS; part++)
		g_array_append_vals(objects->pauses[part], &ALL_TIME, 1);
	return objects;
}

static void intern_names(const struct wait_log *log)
{
	for (size_t i = 0; i < log->stacks->len; i++) {
		struct kernel_stack *stack = log->stacks->pdata[i];

		if (stack->waiter)
			stack->waiter_name = names_intern(log->facts->names, stack->waiter,
							  strlen(stack->waiter));
	}
	for (size_t i = 0; i < log->objects->notes->len; i++) {
		const struct object_note *it =
			&g_array_index(log->objects->notes, struct object_note, i);

		if (it->type == OBJECT_DEVICE)
			g_hash_table_insert(
				log->devices, GUINT_TO_POINTER(it->key),
				GUINT_TO_POINTER(names_intern(log->facts->names, it->name,
							      strlen(it->name))));
	}
}

void wait_log_finish(struct wait_log *log, const struct model *model)
{
	bool missed = reach_take_miss(model->reach);

	log->model = model;
	packet_log_finish(log->packets, model);
	log->objects = read_objects(log->facts);
	for (task_id task = 0; task < log->waiters->len; task++)
		if (waiter_of(log, task))
			place_sleeps(log, task, waiter_of(log, task));
	intern_names(log);
	cgroups_finish(log);
	futexes_finish(log);
	for (task_id task = 0; task < log->waiters->len; task++)
		if (waiter_of(log, task))
			join_retries(log, task, waiter_of(log, task));

	/* A miss here counts only once a sleep that it made unsure is asked for. */
	reach_take_miss(model->reach);
	if (missed)
		reach_miss(model->reach);
}
