#include "trace/converter.h"

#include "trace/line_probe.h"

#include <string.h>

#define KERNEL_CLONE_THREAD 0x10000
#define SECTOR_BYTES 512
#define MINOR_BITS 20

static const char *const softirqs[] = { "HI",	    "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
					"IRQ_POLL", "TASKLET", "SCHED",	 "HRTIMER", "RCU" };

/* A CPU's latest syscall event, kept because raw_syscalls and syscalls may both report it. */
struct last_call {
	int32_t tid, number;
	uint8_t kind;
	bool named;
};

struct converter {
	struct names *names;
	name_id softirqs[G_N_ELEMENTS(softirqs)];
	struct last_call calls[LIMIT_CPUS];
};

struct converter *converter_new(struct names *names)
{
	struct converter *converter = g_new0(struct converter, 1);

	converter->names = names;
	return converter;
}

void converter_free(struct converter *converter)
{
	g_free(converter);
}

static int64_t value_or(int64_t value, int64_t otherwise)
{
	return value == ABSENT ? otherwise : value;
}

static name_id softirq_name(struct converter *converter, uint64_t number)
{
	if (number >= G_N_ELEMENTS(softirqs))
		return NO_NAME;
	if (!converter->softirqs[number])
		converter->softirqs[number] =
			names_intern(converter->names, softirqs[number], strlen(softirqs[number]));
	return converter->softirqs[number];
}

static void fill_irq(struct converter *converter, struct event *event,
		     const struct typed_name *name, const int64_t *values)
{
	event->irq.class = name->type->variant;
	event->irq.number = values[0];
	if (event->irq.class == IRQ_SOFT) {
		event->irq.name = softirq_name(converter, values[0]);
	} else if (event->irq.class == IRQ_DEVICE) {
		event->irq.name = event->kind == EVENT_IRQ_ENTER ? values[1] : NO_NAME;
	} else if (name->subject) {
		event->irq.name = name->subject;
	} else {
		event->irq.name = values[0];
		event->irq.number = -1;
	}
}

static void fill_syscall(struct event *event, name_id name, const int64_t *values)
{
	event->syscall.number = value_or(values[0], -1);
	event->syscall.name = name;
	event->syscall.value = value_or(values[1], 0);
	event->syscall.path = value_or(values[2], NO_NAME);
}

/* With raw_syscalls and syscalls both on, a call comes twice in a row. The second adds its path. */
void converter_pair_call(struct converter *converter, struct event *event)
{
	struct last_call *last = &converter->calls[event->cpu];
	struct last_call call = { event->tid, event->syscall.number, event->kind,
				  event->syscall.name };

	if (last->kind == call.kind && last->tid == call.tid && last->named != call.named &&
	    (last->number == call.number || last->number < 0 || call.number < 0)) {
		event->kind = event->syscall.path ? EVENT_SYSCALL_PATH : EVENT_OTHER;
		call.kind = EVENT_OTHER;
	}
	*last = call;
}

static name_id trimmed(struct names *names, name_id name)
{
	const char *text = names_text(names, name);
	size_t length = strlen(text);

	if (length && !g_ascii_isspace(text[0]) && !g_ascii_isspace(text[length - 1]))
		return name;

	g_autofree char *copy = g_strstrip(g_strdup(text));

	return *copy ? names_intern(names, copy, length) : NO_NAME;
}

/* The positions of a probe's values in the event table. */
enum {
	PROBE_NAME,
	PROBE_FRAME,
	PROBE_CALLER,
	PROBE_EARLY,
	PROBE_SP,
	PROBE_TOP,
	PROBE_ID
};

/* A Go stack is at most 1 GB deep, so the depth fits the upper half of `frame`. */
static void fill_go_call(struct event *event, const int64_t *values)
{
	uint64_t depth = (uint64_t)values[PROBE_TOP] - value_or(values[PROBE_SP], 0);

	event->mark.frame = depth << 32;
	event->mark.unwinds = values[PROBE_CALLER] == ABSENT && event->mark.role == MARK_END;
	if (event->mark.unwinds)
		event->mark.name = NO_NAME;
	else
		event->mark.frame |= (uint32_t)(values[PROBE_CALLER] ^ values[PROBE_FRAME]);
}

static void fill_probe(struct converter *converter, struct event *event,
		       const struct typed_name *name, const int64_t *values)
{
	name_id own = values[PROBE_NAME] == ABSENT ? NO_NAME
						   : trimmed(converter->names, values[PROBE_NAME]);
	uint64_t frame = value_or(values[PROBE_FRAME], 0);
	uint64_t caller = value_or(values[PROBE_CALLER], 0);
	bool is_point = name->type->variant == MARK_POINT;

	event->mark = (__typeof__(event->mark)){ .name = own ? own : name->subject,
						 .role = name->type->variant,
						 .probe = true,
						 .early = value_or(values[PROBE_EARLY], 0) };
	if (values[PROBE_ID] != ABSENT) {
		event->mark.has_id = true;
		event->mark.id = values[PROBE_ID];
	} else if (frame && (is_point || values[PROBE_TOP] != ABSENT)) {
		event->mark.goroutine = true;
		event->mark.id = frame;
		if (!is_point)
			fill_go_call(event, values);
	} else {
		/* The return address tells a call left by an exception from a later one. */
		event->mark.frame = frame ^ (caller << 32 | caller >> 32);
	}
}

static void fill_hit(struct converter *converter, struct event *event,
		     const struct typed_name *name, const int64_t *values)
{
	if (name->type->variant == LINE_PROBE_VARIANT)
		line_probe_parse(event, converter->names,
				 names_text(converter->names, name->subject), values);
	else if (!name->type->values[PROBE_FRAME].field) /* another tool's, with no known fields */
		event->mark = (__typeof__(event->mark)){ .name = name->subject, .probe = true };
	else
		fill_probe(converter, event, name, values);

	/* Some kernels write a uprobe's flags as all ones. */
	event->context = CONTEXT_TASK;

	/* Probes go one by one, so the last hits of one have no partners from the other. */
	if (event->time_ns >= name->probe_end_ns)
		event->kind = EVENT_OTHER;
}

static void fill_block(struct converter *converter, struct event *event, const int64_t *values)
{
	const char *flags = names_text(converter->names, values[3]);
	uint32_t device = values[0];

	event->block.device =
		values[4] == ABSENT ? device : device << MINOR_BITS | (uint32_t)values[4];
	event->block.sector = values[1];
	event->block.bytes = (uint32_t)values[2] * SECTOR_BYTES;
	event->block.write = strchr(flags, 'W');

	/* Discarding and zeroing cover sectors and move no data. */
	if (event->block.bytes && !strpbrk(flags, "RW"))
		event->kind = EVENT_OTHER;
}

bool converter_needs_time(const struct typed_name *name)
{
	return name->type->kind == EVENT_MARK && !is_marker_line(name->type) &&
	       name->probe_end_ns != UINT64_MAX;
}

void converter_fill_alone(struct converter *converter, struct event *event,
			  const struct typed_name *name, const int64_t *values)
{
	const struct event_type *type = name->type;

	event->kind = type->kind;
	switch (type->kind) {
	case EVENT_SWITCH:
		converter_fill_switch(event, values);
		break;
	case EVENT_WAKING:
	case EVENT_WAKEUP:
	case EVENT_WAKEUP_NEW:
	case EVENT_MIGRATE:
		converter_fill_wake(event, values);
		break;
	case EVENT_FORK:
		event->fork.comm = values[0];
		event->fork.child_tid = values[1];
		event->fork.has_flags = type->values[2].field;
		event->fork.is_thread = event->fork.has_flags && (values[2] & KERNEL_CLONE_THREAD);
		break;
	case EVENT_EXEC:
		event->exec.path = values[0];
		event->exec.tid = values[1];
		event->exec.old_tid = values[2];
		break;
	case EVENT_EXIT:
	case EVENT_RENAME:
	case EVENT_RUNTIME:
		event->task.comm = values[0];
		/* Some kernels' task_rename has no pid, and a thread may rename any other. */
		event->task.tid = value_or(values[1], UNKNOWN_TID);
		event->task.runtime_ns = type->kind == EVENT_RUNTIME ? values[2] : 0;
		if (event->task.tid == UNKNOWN_TID)
			event->kind = EVENT_OTHER;
		break;
	case EVENT_MARK:
		fill_hit(converter, event, name, values);
		break;
	case EVENT_IRQ_ENTER:
	case EVENT_IRQ_EXIT:
		fill_irq(converter, event, name, values);
		break;
	case EVENT_WORK_START:
	case EVENT_WORK_END:
		event->work.function = value_or(values[0], NO_NAME);
		break;
	case EVENT_SYSCALL_ENTER:
	case EVENT_SYSCALL_EXIT:
		fill_syscall(event, name->subject, values);
		break;
	case EVENT_SYSCALL_PATH:
		event->syscall.number = -1;
		event->syscall.name = name->subject;
		event->syscall.path = values[0];
		event->syscall.value = 0;
		break;
	case EVENT_BLOCK_QUEUE:
	case EVENT_BLOCK_ISSUE:
	case EVENT_BLOCK_DONE:
		fill_block(converter, event, values);
		break;
	case EVENT_HOTPLUG:
		event->hotplug.cpu = as_cpu(values[0]);
		break;
	default:
		break;
	}
}

void converter_fill(struct converter *converter, struct event *event, const struct typed_name *name,
		    const int64_t *values)
{
	converter_fill_alone(converter, event, name, values);
	if (is_call(event->kind))
		converter_pair_call(converter, event);
}
