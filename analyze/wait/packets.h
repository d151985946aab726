/*
 * Who sent the packet that woke a task. A software device such as loopback or veth queues a packet
 * on the sender's CPU, where the softirq NET_RX delivers it: at once, or later in ksoftirqd.
 */
#pragma once

#include "sched/model.h"

/* Of a packet without a sender. */
enum packet_source {
	FROM_UNKNOWN,
	FROM_CARD,  /* a hard interrupt announced it */
	FROM_TIMER, /* a timer of the kernel sent it, as for a delayed acknowledgement */
};

struct packet {
	task_id sender;	  /* NO_TASK if it came from a card, a timer or one of several tasks */
	task_id carrier;  /* the task in which NET_RX ran */
	uint64_t sent_ns; /* if the sender is known */
	enum packet_source source;
};

struct packet_log *packet_log_new(struct names *names);
void packet_log_free(struct packet_log *log);

/* `task` was on the CPU. */
void packet_log_queue(struct packet_log *log, const struct event *event, task_id task);
void packet_log_raise(struct packet_log *log, const struct event *event);

/* Takes EVENT_IRQ_ENTER, EVENT_IRQ_EXIT, EVENT_LOST, and EVENT_WAKING in a softirq. */
void packet_log_event(struct packet_log *log, const struct event *event, task_id task);

void packet_log_finish(struct packet_log *log, const struct model *model);

bool packet_log_is_empty(const struct packet_log *log);

/* The packet that woke a thread at exactly that time; or NULL. */
const struct packet *packet_log_find(const struct packet_log *log, int32_t tid, uint64_t time_ns);

/* A packet that woke nobody, as when it reached a thread that was awake. Its receiver is unknown.
 */
struct silent_packet {
	uint64_t sent_ns;
	task_id sender; /* NO_TASK if it came from a card or from one of several tasks */
	bool first_run; /* private */
};

/* The first of those that were sent in a range, in time order. Sets their count. */
const struct silent_packet *packet_log_silent(const struct packet_log *log, struct range range,
					      size_t *count);
