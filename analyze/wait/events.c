#include "wait/events.h"

#include <linux/futex.h>
#include <string.h>

#define ENTRY "syscalls:sys_enter_"

/* clang-format off */
#define ON_DESCRIPTOR(call) \
	{ ENTRY call, EVENT_EXTRA, 0, { FIELD_HEX_INT("@argument") }, { "%_ %0%*" } }
#define DUPLICATE(call) \
	{ ENTRY call, EVENT_EXTRA, 0, { FIELD_HEX_INT("newfd") }, { "%* newfd: %0%*" } }
#define BARE(name) { name, EVENT_EXTRA, 0, {}, { "%*" } }

const struct wait_event wait_events[] = {
	{ { "ftrace:kernel_stack", EVENT_EXTRA, 0, { FIELD_STACK("caller") }, { "%*" } },
	  WAIT_STACK },
	{ { ENTRY "futex", EVENT_EXTRA, 0,
	    { FIELD_HEX("uaddr"), FIELD_HEX_INT("op"), FIELD_HEX_INT("val") },
	    { "uaddr: %0, op: %1, val: %2, %*" } },
	  WAIT_FUTEX },

	{ ON_DESCRIPTOR("read"), WAIT_DESCRIPTOR },
	{ ON_DESCRIPTOR("readv"), WAIT_DESCRIPTOR, .function = "do_readv" },
	{ ON_DESCRIPTOR("pread64"), WAIT_DESCRIPTOR },
	{ ON_DESCRIPTOR("preadv"), WAIT_DESCRIPTOR, .function = "do_preadv" },
	{ ON_DESCRIPTOR("preadv2"), WAIT_DESCRIPTOR, .function = "do_preadv" },
	{ ON_DESCRIPTOR("recvfrom"), WAIT_DESCRIPTOR },
	{ ON_DESCRIPTOR("recvmsg"), WAIT_DESCRIPTOR },
	{ ON_DESCRIPTOR("recvmmsg"), WAIT_DESCRIPTOR },
	{ ON_DESCRIPTOR("mq_timedreceive"), WAIT_DESCRIPTOR },
	{ ON_DESCRIPTOR("getdents64"), WAIT_DESCRIPTOR },
	{ ON_DESCRIPTOR("accept"), WAIT_DESCRIPTOR, .function = "__sys_accept4",
	  .accepts = true },
	{ ON_DESCRIPTOR("accept4"), WAIT_DESCRIPTOR, .accepts = true },
	{ ON_DESCRIPTOR("fsync"), WAIT_DESCRIPTOR, .function = "do_fsync" },
	{ ON_DESCRIPTOR("fdatasync"), WAIT_DESCRIPTOR, .function = "do_fsync" },
	{ ON_DESCRIPTOR("sync_file_range"), WAIT_DESCRIPTOR },
	{ ON_DESCRIPTOR("syncfs"), WAIT_DESCRIPTOR },
	{ ON_DESCRIPTOR("fallocate"), WAIT_DESCRIPTOR },
	{ ON_DESCRIPTOR("ftruncate"), WAIT_DESCRIPTOR },
	{ ON_DESCRIPTOR("flock"), WAIT_DESCRIPTOR },
	{ ON_DESCRIPTOR("fcntl"), WAIT_DESCRIPTOR },

	{ ON_DESCRIPTOR("write"), WAIT_DESCRIPTOR, true },
	{ ON_DESCRIPTOR("writev"), WAIT_DESCRIPTOR, true, .function = "do_writev" },
	{ ON_DESCRIPTOR("pwrite64"), WAIT_DESCRIPTOR, true },
	{ ON_DESCRIPTOR("pwritev"), WAIT_DESCRIPTOR, true, .function = "do_pwritev" },
	{ ON_DESCRIPTOR("pwritev2"), WAIT_DESCRIPTOR, true, .function = "do_pwritev" },
	{ ON_DESCRIPTOR("sendto"), WAIT_DESCRIPTOR, true },
	{ ON_DESCRIPTOR("sendmsg"), WAIT_DESCRIPTOR, true },
	{ ON_DESCRIPTOR("sendmmsg"), WAIT_DESCRIPTOR, true },
	{ ON_DESCRIPTOR("mq_timedsend"), WAIT_DESCRIPTOR, true },
	{ ON_DESCRIPTOR("connect"), WAIT_DESCRIPTOR, true },

	{ ON_DESCRIPTOR("close"), WAIT_CLOSE },
	{ DUPLICATE("dup2"), WAIT_CLOSE },
	{ DUPLICATE("dup3"), WAIT_CLOSE },
	{ BARE(ENTRY "close_range"), WAIT_CLOSE_ALL },
	{ BARE(ENTRY "execve"), WAIT_EXEC },
	{ BARE(ENTRY "execveat"), WAIT_EXEC },

	{ BARE(ENTRY "sched_yield"), WAIT_YIELD },
	{ BARE("syscalls:sys_exit_sched_yield"), WAIT_YIELDED },

	{ { "cgroup:cgroup_attach_task", EVENT_EXTRA, 0,
	    { FIELD_INT("dst_root"), FIELD_TID("pid"), FIELD_STRING("dst_path") },
	    { "dst_root=%0 %* dst_path=%2 pid=%1 comm=%*" } },
	  WAIT_MOVE },

	{ { "timer:itimer_expire", EVENT_EXTRA, 0, { FIELD_TID("pid") }, { "which=%_ pid=%0 %*" } },
	  WAIT_ALARM },
	{ BARE("net:netif_rx"), WAIT_PACKET },
	{ { "irq:softirq_raise", EVENT_EXTRA, 0, { FIELD_INT("vec") }, { "vec=%0 %*" } },
	  WAIT_SOFTIRQ },
};
/* clang-format on */

const size_t wait_event_count = G_N_ELEMENTS(wait_events);

G_STATIC_ASSERT(G_N_ELEMENTS(wait_events) <= 64);

const char *wait_event_call(const struct wait_event *event)
{
	return g_str_has_prefix(event->type.name, ENTRY) ? event->type.name + strlen(ENTRY) : NULL;
}

enum evidence wait_role_evidence(enum wait_role role)
{
	switch (role) {
	case WAIT_STACK:
		return EVIDENCE_STACKS;
	case WAIT_FUTEX:
		return EVIDENCE_FUTEXES;
	case WAIT_DESCRIPTOR:
	case WAIT_CLOSE:
	case WAIT_CLOSE_ALL:
	case WAIT_EXEC:
		return EVIDENCE_DESCRIPTORS;
	case WAIT_YIELD:
	case WAIT_YIELDED:
		return EVIDENCE_YIELDS;
	case WAIT_PACKET:
	case WAIT_SOFTIRQ:
		return EVIDENCE_PACKETS;
	default:
		return EVIDENCE_PARTS;
	}
}

bool futex_op_waits(uint32_t op)
{
	op &= FUTEX_CMD_MASK;
	return op == FUTEX_WAIT || op == FUTEX_WAIT_BITSET || op == FUTEX_LOCK_PI ||
	       op == FUTEX_LOCK_PI2 || op == FUTEX_WAIT_REQUEUE_PI;
}
