/* The kernel's events that tell what a task waited for. The recorder enables the same table. */
#pragma once

#include "trace/event_table.h"
#include "trace/objects.h"

enum wait_role {
	WAIT_STACK,
	WAIT_FUTEX,	 /* values: the address, the operation and the expected value */
	WAIT_DESCRIPTOR, /* a call that may block on the descriptor that is its value */
	WAIT_CLOSE,	 /* after this call, the descriptor that is its value may be another file */
	WAIT_CLOSE_ALL,	 /* the same for any descriptor */
	WAIT_EXEC,	 /* the same for any descriptor and address */
	WAIT_YIELD,
	WAIT_YIELDED,
	WAIT_PACKET,  /* a packet is queued on this CPU by a software device: loopback, veth, tun */
	WAIT_MOVE,    /* to another cgroup */
	WAIT_ALARM,   /* the interval timer of the process that is its value expires */
	WAIT_SOFTIRQ, /* the softirq that is its value is raised */
};

struct wait_event {
	struct event_type type; /* named "system:event" */
	enum wait_role role;
	bool sends;   /* the call gives data to another task or a file */
	bool accepts; /* the call takes a new connection */

	/* A function that shows the call in a stack, when the compiler has left out sys_NAME. */
	const char *function;
};

/* At most 64, so that a set of rows fits a word. */
extern const struct wait_event wait_events[];
extern const size_t wait_event_count;

/* "read" for syscalls:sys_enter_read; NULL if the event is no entry of a call. */
const char *wait_event_call(const struct wait_event *event);

/* The part of the evidence that a role belongs to; EVIDENCE_PARTS if it is never paused. */
enum evidence wait_role_evidence(enum wait_role role);

#define NET_RX_VECTOR 3

/* Whether a futex operation may sleep. The others wake. */
bool futex_op_waits(uint32_t op);
