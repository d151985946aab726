/* Keeps each task's latest call, and notes it with the stack when the task sleeps. */
#include "trace/extra.h"
#include "wait/private.h"

#include <linux/futex.h>

static void waiter_free(void *pointer)
{
	struct waiter *waiter = pointer;

	if (!waiter)
		return;
	g_array_unref(waiter->sleeps);
	steps_clear(&waiter->yields);
	g_clear_pointer(&waiter->accepts, g_array_unref);
	g_free(waiter);
}

struct wait_log *wait_log_new(const struct facts *facts)
{
	struct wait_log *log = g_new0(struct wait_log, 1);

	log->facts = facts;
	log->packets = packet_log_new(facts->names);
	log->alarms = alarm_log_new();
	log->waiters = g_ptr_array_new_with_free_func(waiter_free);
	log->futex_sleepers = g_hash_table_new(NULL, NULL);
	log->other_words = g_hash_table_new(NULL, NULL);
	log->stacks = g_ptr_array_new_with_free_func((GDestroyNotify)kernel_stack_free);
	log->stacks_by_text = g_hash_table_new(NULL, NULL);
	log->futex_wakes = g_array_new(FALSE, FALSE, sizeof(struct futex_wake));
	log->moves = g_array_new(FALSE, FALSE, sizeof(struct cgroup_move));
	log->devices = g_hash_table_new(NULL, NULL);
	return log;
}

void wait_log_free(struct wait_log *log)
{
	objects_free(log->objects);
	packet_log_free(log->packets);
	alarm_log_free(log->alarms);
	g_ptr_array_unref(log->waiters);
	g_hash_table_unref(log->futex_sleepers);
	g_ptr_array_unref(log->stacks);
	g_hash_table_unref(log->stacks_by_text);
	g_array_unref(log->futex_wakes);
	g_array_unref(log->moves);
	g_clear_pointer(&log->cgroups, g_hash_table_unref);
	g_hash_table_unref(log->other_words);
	g_hash_table_unref(log->devices);
	g_free(log);
}

static struct waiter *add_waiter(struct wait_log *log, task_id task)
{
	struct waiter *waiter = g_new0(struct waiter, 1);

	waiter->sleeps = g_array_new(FALSE, FALSE, sizeof(struct blocked));
	if (task >= log->waiters->len)
		g_ptr_array_set_size(log->waiters, task + 1);
	log->waiters->pdata[task] = waiter;
	return waiter;
}

static const struct kernel_stack *stack_of(struct wait_log *log, name_id text)
{
	void *stack;

	if (g_hash_table_lookup_extended(log->stacks_by_text, GUINT_TO_POINTER(text), NULL, &stack))
		return stack;
	stack = kernel_stack_new(names_text(log->facts->names, text), log->stacks->len);
	if (stack)
		g_ptr_array_add(log->stacks, stack);
	g_hash_table_insert(log->stacks_by_text, GUINT_TO_POINTER(text), stack);
	return stack;
}

static void on_stack(struct wait_log *log, struct waiter *waiter, const struct event *event)
{
	int64_t text = extra_value(event, 0);
	const struct kernel_stack *stack = text == ABSENT ? NULL : stack_of(log, text);

	if (!stack)
		return;

	/* Returns are not recorded, so the latest call counts only if the stack shows it. */
	struct blocked sleep = stack->calls >> waiter->entry.row & 1
				       ? waiter->entry
				       : (struct blocked){ .acts = waiter->entry.acts };

	sleep.range = (struct range){ event->time_ns, event->time_ns };
	sleep.stack = stack;
	g_array_append_val(waiter->sleeps, sleep);
	if (is_on_futex(&sleep) && sleep.op & FUTEX_PRIVATE_FLAG)
		g_hash_table_insert(log->futex_sleepers, GINT_TO_POINTER(event->tid), waiter);
	else
		g_hash_table_remove(log->futex_sleepers, GINT_TO_POINTER(event->tid));
}

static void on_call(struct wait_log *log, struct waiter *waiter, size_t row,
		    const struct event *event, task_id task)
{
	struct blocked *entry = &waiter->entry;

	*entry = (struct blocked){ .row = row,
				   .acts = entry->acts + wait_events[row].sends,
				   .entry_ns = event->time_ns,
				   .argument = extra_value(event, 0) };
	if (wait_events[row].accepts) {
		waiter->accepts = waiter->accepts ?: g_array_new(FALSE, FALSE, sizeof(uint64_t));
		g_array_append_val(waiter->accepts, event->time_ns);
	}
	if (!is_on_futex(entry))
		return;
	entry->op = extra_value(event, 1);
	entry->value = extra_value(event, 2);
	if (!futex_op_waits(entry->op)) {
		/* The process is known only once the model is finished. */
		struct futex_wake wake = { entry->argument, event->time_ns,
					   !!(entry->op & FUTEX_PRIVATE_FLAG), task };

		g_array_append_val(log->futex_wakes, wake);
	}
}

void wait_log_extra(struct wait_log *log, size_t row, const struct event *event, task_id task)
{
	enum wait_role role = wait_events[row].role;

	if (role == WAIT_PACKET && event->context == CONTEXT_TASK)
		alarm_log_act(log->alarms, event->tid, event->time_ns);
	if (role == WAIT_ALARM)
		alarm_log_expire(log->alarms, extra_value(event, 0), event->time_ns);
	else if (role == WAIT_PACKET)
		packet_log_queue(log->packets, event, task);
	else if (role == WAIT_MOVE)
		cgroups_on_move(log, event);
	else if (role == WAIT_SOFTIRQ && extra_value(event, 0) == NET_RX_VECTOR)
		packet_log_raise(log->packets, event);

	enum evidence part = wait_role_evidence(role);

	if (task <= IDLE_TASK || part == EVIDENCE_PACKETS || part == EVIDENCE_PARTS)
		return;

	struct waiter *waiter = waiter_of(log, task) ?: add_waiter(log, task);

	if (role == WAIT_STACK) {
		on_stack(log, waiter, event);
	} else if (role == WAIT_FUTEX || role == WAIT_DESCRIPTOR) {
		on_call(log, waiter, row, event, task);
	} else if (role == WAIT_YIELD || role == WAIT_YIELDED) {
		steps_add(&waiter->yields, event->time_ns, role == WAIT_YIELD);
		log->has_yields |= role == WAIT_YIELDED;
	}
}

/* Only a call of futex() in the same process, or a signal, wakes a task from a private futex. */
static void check_futex_wake(struct wait_log *log, const struct waiter *waker, int32_t tid)
{
	void *sleeper;

	if (!g_hash_table_steal_extended(log->futex_sleepers, GINT_TO_POINTER(tid), NULL, &sleeper))
		return;

	struct waiter *waiter = sleeper;

	sleep_at(waiter, waiter->sleeps->len - 1)->interrupted =
		!waker || !is_on_futex(&waker->entry) || futex_op_waits(waker->entry.op);
}

void wait_log_event(struct wait_log *log, const struct event *event, task_id task)
{
	struct waiter *waiter = waiter_of(log, task);
	bool wakes = event->kind == EVENT_WAKING;

	if (event->kind == EVENT_MARK || (wakes && event->context == CONTEXT_TASK)) {
		alarm_log_act(log->alarms, event->tid, event->time_ns);
		if (waiter)
			waiter->entry.acts++;
		if (wakes && log->stacks->len)
			check_futex_wake(log, waiter, event->wake.tid);
	} else if (!wakes || event->context == CONTEXT_SOFTIRQ) {
		packet_log_event(log->packets, event, task);
	}
}
