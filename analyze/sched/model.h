/*
 * Which task ran where and when: the tasks and CPUs of a trace, with their timelines.
 * sched/builder.h makes a model from events, and sched/walk.h reads the timelines. Queries write
 * nothing, so any number of threads may share a model.
 */
#pragma once

#include "sched/steps.h"
#include "trace/event.h"
#include "trace/facts.h"

/* One life of one thread. A reused tid is a new task; idle is one task on all CPUs. */
typedef uint32_t task_id;
#define NO_TASK 0 /* not known */
#define IDLE_TASK 1

typedef uint32_t irq_id;
#define NO_IRQ 0

struct task {
	int32_t tid;	      /* its last tid; task_tid() gives the tid at a time */
	int32_t tgid;	      /* 0 if not known */
	int32_t early_tid;    /* its tid before it called exec as a secondary thread */
	uint64_t retagged_ns; /* when that exec changed its tid; 0 if there was none */
	task_id parent;	      /* NO_TASK if it is older than the trace */
	task_id owner;	      /* the task that it is summed under; see model_group_by() */
	name_id cgroup;	      /* NO_NAME if not known */
	bool kernel_thread;   /* false if not known, as in most other tools' captures */
	bool execed;	      /* it called exec in the trace */
	bool traced;	      /* the recorded command or attached process, or descended from it */
	uint64_t born_ns;     /* when its timeline starts, if it has a parent; else 0 */
	uint64_t died_ns;     /* its last switch-out; 0 if the trace has none */

	struct steps states; /* union state_value */
	struct steps names;  /* name_id */
	struct steps wakers; /* a step at the end of each sleep; see task_waker() */
	struct steps work;   /* name_id of the workqueue function that it is running */
	struct steps faults; /* a step for each page fault */
};

struct cpu {
	bool present;	      /* traced, though it may have no records */
	struct steps holders; /* the task on the CPU, TAGGED with how it left */
	struct steps irqs;    /* the innermost handler, TAGGED with whether it starts there */

	/* United struct range: the time with no known holder, and its part due to lost events. */
	GArray *gaps, *lost_switches;
	GArray *losses; /* lost events of any buffer, also one that holds only marks */
};

struct irq {
	name_id name;
	enum irq_class class;
	int32_t number; /* -1 if there is none */
};

struct mark {
	uint64_t time_ns;
	union { /* as in struct event */
		uint64_t frame;
		int32_t pid;
		name_id value;
		uint64_t ready_ns;
	};
	uint64_t id; /* a number that the program gave, never interned as a name; 0 if none */
	task_id task;
	name_id name;
	uint32_t index; /* in the model's `marks` or `request_marks` */
	uint16_t cpu;
	uint8_t role; /* enum mark_role, but never MARK_START */

	/* As in struct event. */
	bool probe : 1, early : 1, has_id : 1, goroutine : 1, unwinds : 1, negative : 1;
	bool of_end : 1;
};

/* The byte of bit-fields that follows a mark's role. */
#define MARK_FLAGS(it) (((uint8_t *)(it))[offsetof(struct mark, role) + 1])

/* The lines of requests, and labels; see sched/request_marks.h. Zeroed, there are none. */
struct request_marks {
	uint8_t *bytes;
	size_t room, size;
	uint32_t count;
	uint32_t roles; /* a bit for each enum mark_role that occurs */
	uint64_t last_ns;
};

enum group_by {
	BY_THREAD,
	BY_PROCESS,
	BY_CGROUP
};

struct model {
	const struct facts *facts; /* outlives the model */
	struct range window;	   /* from the first record to the last */
	uint64_t sealed_ns; /* queries may ask about the time before this; see builder_seal() */

	struct reach *reach; /* NULL unless only a part of the trace was read */

	struct task **tasks; /* by task_id, in order of appearance; [NO_TASK] is a blank */
	struct cpu *cpus;    /* by number; skip those that are not present */
	uint32_t task_count, cpu_count;
	GArray *irqs;		 /* struct irq by irq_id; [NO_IRQ] is a blank */
	GArray *marks;		 /* struct mark, in time order: checkpoints and spans */
	GArray *lost_switches;	 /* united struct range: when any CPU lost switches */
	uint64_t hidden_loss_ns; /* with facts->hides_losses, the longest gap that may be one */
	struct request_marks request_marks;

	struct range life; /* of a recorded command; empty otherwise */
	task_id root;	   /* the recorded command or attached process; NO_TASK if none */

	uint32_t seen; /* EVENT_BIT of each kind that occurs */
	bool has_losses;
	bool marks_only;	  /* an unprivileged recording: no task or CPU has a known state */
	bool real_time_preempted; /* some real-time or deadline task was switched out as runnable */
	bool timer_irqs; /* timer interrupts are recorded, so presumably all interrupts are */
	enum group_by group_by;

	const struct cause_logs *cause_logs; /* set by cause_logs_finish(); may be NULL */
	const struct wait_log *waits;	     /* the same */
};

void model_free(struct model *model);
DEFINE_AUTOPTR(model, model_free)

static inline bool model_has(const struct model *model, enum event_kind kind)
{
	return model->seen & EVENT_BIT(kind);
}

static inline bool model_has_wakeups(const struct model *model)
{
	return model_has(model, EVENT_WAKING) || model_has(model, EVENT_WAKEUP);
}

static inline const char *model_text(const struct model *model, name_id name)
{
	return names_text(model->facts->names, name);
}

static inline const struct irq *model_irq(const struct model *model, irq_id irq)
{
	return &g_array_index(model->irqs, struct irq, irq);
}

static inline const struct mark *model_mark(const struct model *model, size_t index)
{
	return &g_array_index(model->marks, struct mark, index);
}

/* Whether a handler, hard or soft, is one that expires timers. */
bool irq_is_timer(const struct model *model, irq_id irq);

/* A task's name at a time, not escaped: "idle" for idle, "<unknown>" if nothing names it. */
const char *task_comm(const struct model *model, task_id task, uint64_t time_ns);

int32_t task_tid(const struct model *model, task_id task, uint64_t time_ns);

/* Whether --tid selects a task. UNKNOWN_TID selects all. */
static inline bool task_has_tid(const struct task *task, int32_t tid)
{
	return tid == UNKNOWN_TID || task->tid == tid ||
	       (task->retagged_ns && task->early_tid == tid);
}

uint32_t task_faults(const struct model *model, task_id task, struct range range);

/* The first task with this tid that was not dead before the range; NO_TASK if none. */
task_id model_find_task(const struct model *model, int32_t tid, struct range range);

/*
 * Sets each task's owner. A task whose process or cgroup is not known remains its own owner;
 * returns how many there are.
 */
uint32_t model_group_by(struct model *model, enum group_by unit);

static inline task_id model_owner(const struct model *model, task_id task)
{
	return model->group_by == BY_THREAD ? task : model->tasks[task]->owner;
}

/* How an owner is listed: a thread, a process by its leader, or a cgroup by its path. */
struct owner {
	const char *name; /* not escaped */
	int32_t tid;	  /* UNKNOWN_TID for a cgroup */
};

struct owner owner_of(const struct model *model, task_id owner, uint64_t time_ns);
