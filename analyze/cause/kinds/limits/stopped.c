/* The task was stopped by a signal or a tracer. What the stopper did meanwhile is not the cause. */
#include "base/search.h"
#include "cause/common/ending.h"

enum {
	BY_SIGNAL_OF_TASK,
	BY_SIGNAL,
	BY_TRACING_TASK,
	BY_TRACER
};

/* As x86, Arm, RISC-V, PowerPC and s390 number them. SIGTSTP, SIGTTIN and SIGTTOU follow. */
#define SIGNAL_CONT 18
#define SIGNAL_STOP 19
#define SIGNAL_TTOU 22

/* SIGCONT wakes the threads first, and is recorded after the last of them. */
#define CONTINUING_NS NS_PER_MS

static const struct kind_event events[] = {
	{ { "signal:signal_generate",
	    EVENT_EXTRA,
	    0,
	    { FIELD_INT("sig"), FIELD_INT("code"), FIELD_TID("pid"), FIELD_INT("result") },
	    { "sig=%0 errno=%_ code=%1 %* pid=%2 grp=%_ res=%3" } },
	  RECORD_ALL_TASKS,
	  "sig >= " G_STRINGIFY(SIGNAL_CONT) " && sig <= " G_STRINGIFY(SIGNAL_TTOU) },
};

/* The log is an array of these; once finished, by process and time. */
struct signal {
	uint64_t time_ns;
	int32_t process; /* until then, the tid that it was sent to */
	int32_t number;
	task_id sender; /* NO_TASK for the kernel, as on Ctrl-Z */
};

static void *create(G_GNUC_UNUSED const struct facts *facts)
{
	return g_array_new(FALSE, FALSE, sizeof(struct signal));
}

/* A positive code marks the kernel's own signals. A result other than 0 means not queued. */
static void on_event(void *signals, G_GNUC_UNUSED int row, const struct event *event, task_id task)
{
	bool by_task = extra_value(event, 1) <= 0 && task > IDLE_TASK &&
		       event->context != CONTEXT_HARDIRQ && event->context != CONTEXT_SOFTIRQ;
	struct signal it = { event->time_ns, extra_value(event, 2), extra_value(event, 0),
			     by_task ? task : NO_TASK };

	if (it.number == SIGNAL_CONT ||
	    (it.number > SIGNAL_CONT && it.number <= SIGNAL_TTOU && !extra_value(event, 3)))
		g_array_append_val(signals, it);
}

static int32_t process_of(const struct task *task)
{
	return task->tgid ?: task->tid;
}

static int by_process_and_time(const void *left, const void *right)
{
	const struct signal *a = left, *b = right;

	return COMPARE(a->process, b->process) ?: COMPARE(a->time_ns, b->time_ns);
}

static void finish(void *log, const struct model *model)
{
	g_autoptr(GHashTable) tasks = g_hash_table_new(NULL, NULL);
	GArray *signals = log;

	for (task_id id = IDLE_TASK + 1; signals->len && id < model->task_count; id++)
		g_hash_table_insert(tasks, GINT_TO_POINTER(model->tasks[id]->tid),
				    model->tasks[id]);
	for (size_t i = 0; i < signals->len; i++) {
		struct signal *it = &g_array_index(signals, struct signal, i);
		const struct task *task = g_hash_table_lookup(tasks, GINT_TO_POINTER(it->process));

		it->process = task ? process_of(task) : it->process;
	}
	g_array_sort(signals, by_process_and_time);
}

static bool is_present(const void *signals, const struct model *model)
{
	return ((const GArray *)signals)->len || has_stacks(NULL, model);
}

/* The last signal before a time to the process of a wait's task; NULL if there is none. */
static const struct signal *signal_before(const GArray *signals, const struct wait *wait,
					  uint64_t time_ns)
{
	struct signal key = { time_ns, process_of(wait->model->tasks[wait->link->task]) };
	size_t next = array_lower_bound(signals, &key, by_process_and_time);
	const struct signal *it = next ? &g_array_index(signals, struct signal, next - 1) : NULL;

	return it && it->process == key.process ? it : NULL;
}

/* Whether the sleep lies between a SIGSTOP, which cannot be caught, and the SIGCONT that ends it.
 */
static bool lies_between_signals(const GArray *signals, const struct wait *wait,
				 const struct signal *stop)
{
	uint64_t end_ns = wait->link->slice.end_ns;

	if (!stop || stop->number != SIGNAL_STOP || wait->waker.task <= IDLE_TASK)
		return false;

	const struct signal *last = signal_before(signals, wait, end_ns + CONTINUING_NS);

	for (; last > stop && last->time_ns + CONTINUING_NS >= end_ns; last--)
		if (last->number == SIGNAL_CONT && last->sender == wait->waker.task)
			return true;
	return false;
}

static bool classify(const void *signals, const struct wait *wait, struct claim *claim)
{
	const struct blocked *blocked = blocked_in(wait);
	enum wait_site site = site_of_wait(blocked);

	/* Only the tracer can resume a task that it has stopped. */
	if (site == SITE_TRACED) {
		bool known = wait->waker.task > IDLE_TASK;

		claim->mechanism = known ? BY_TRACING_TASK : BY_TRACER;
		claim->task = known ? model_owner(wait->model, wait->waker.task) : NO_TASK;
		return true;
	}
	if (blocked && site != SITE_STOPPED && site != SITE_STOPPED_OR_FROZEN)
		return false;

	const struct signal *stop = signal_before(signals, wait, wait->link->slice.start_ns + 1);

	if (site != SITE_STOPPED && !lies_between_signals(signals, wait, stop))
		return false;
	if (stop && stop->number != SIGNAL_CONT && stop->sender != NO_TASK)
		claim->task = model_owner(wait->model, stop->sender);
	claim->mechanism = claim->task ? BY_SIGNAL_OF_TASK : BY_SIGNAL;
	return true;
}

static void advise(G_GNUC_UNUSED const void *log, cause_key key, struct diagnosis *diagnosis)
{
	size_t mechanism = cause_mechanism(key) - cause_kind_of(key)->mechanisms;
	g_autofree char *victim = diagnosis_victim(diagnosis);
	g_autofree char *stopper = diagnosis_culprit(diagnosis);

	if (mechanism == BY_SIGNAL_OF_TASK)
		diagnosis_advise(diagnosis, "do_not_stop", "Keep %s from stopping %s with signals.",
				 stopper, victim);
	else if (mechanism == BY_SIGNAL)
		diagnosis_advise(
			diagnosis, "do_not_stop",
			"Keep %s from being stopped, as by Ctrl-Z or by using the terminal "
			"from the background.",
			victim);
	else
		diagnosis_advise(diagnosis, "detach_tracer", "Detach %s from %s.",
				 mechanism == BY_TRACING_TASK ? stopper : "the tracer", victim);
}

#define STOPPED(by)                                                                                \
	{                                                                                          \
		.name = "stopped", .family = CAUSE_SLEEP, .label = "stopped by " by,               \
		.clause = "stopped by " by                                                         \
	}

const struct cause_kind stopped_kind = {
	.name = "stopped",
	.mechanisms = { [BY_SIGNAL_OF_TASK] = STOPPED("a signal from {task}"),
			[BY_SIGNAL] = STOPPED("a signal"),
			[BY_TRACING_TASK] = STOPPED("its tracer, {task}"),
			[BY_TRACER] = STOPPED("a tracer") },
	.imposed = true,
	.events = events,
	.event_count = G_N_ELEMENTS(events),
	.create = create,
	.on_event = on_event,
	.finish = finish,
	.destroy = (GDestroyNotify)g_array_unref,
	.is_present = is_present,
	.situations = ASK(WHEN_SLEEPING),
	.classify = classify,
	.advise = advise,
};
