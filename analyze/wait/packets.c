#include "wait/packets.h"

#include "base/search.h"
#include "base/sort.h"

#include <string.h>

/* Where the packets that one run of NET_RX delivers came from. */
struct sources {
	task_id sender;
	uint64_t sent_ns;
	bool card, timer, unknown;
	bool first_run; /* it may also have sources from before the first event that was read */
};

struct queue {
	struct sources pending, running;
	bool is_running, in_timer, has_run;
	bool has_woken; /* a task, in the run that is going on */
};

struct delivery {
	uint64_t time_ns;
	int32_t tid;
	bool first_run;
	struct packet packet;
};

struct packet_log {
	name_id net_rx, timer, hrtimer;
	GArray *queues;	    /* struct queue by CPU */
	bool recorded;	    /* the trace has the events that tell sources */
	GArray *deliveries; /* in time order */
	GArray *silent;	    /* struct silent_packet */
	struct reach *reach;
};

struct packet_log *packet_log_new(struct names *names)
{
	struct packet_log *log = g_new0(struct packet_log, 1);

	log->net_rx = names_intern(names, "NET_RX", strlen("NET_RX"));
	log->timer = names_intern(names, "TIMER", strlen("TIMER"));
	log->hrtimer = names_intern(names, "HRTIMER", strlen("HRTIMER"));
	log->queues = g_array_new(FALSE, TRUE, sizeof(struct queue));
	log->deliveries = g_array_new(FALSE, FALSE, sizeof(struct delivery));
	log->silent = g_array_new(FALSE, FALSE, sizeof(struct silent_packet));
	return log;
}

void packet_log_free(struct packet_log *log)
{
	g_array_unref(log->queues);
	g_array_unref(log->deliveries);
	g_array_unref(log->silent);
	g_free(log);
}

static struct queue *queue_of(struct packet_log *log, const struct event *event)
{
	if (event->cpu >= log->queues->len)
		g_array_set_size(log->queues, event->cpu + 1);
	return &g_array_index(log->queues, struct queue, event->cpu);
}

static void add_sources(struct sources *to, struct sources from)
{
	to->card |= from.card;
	to->timer |= from.timer;
	to->first_run |= from.first_run;
	to->unknown |= from.unknown || (to->sender && from.sender && to->sender != from.sender);
	if (from.sender) {
		to->sender = from.sender;
		to->sent_ns = from.sent_ns;
	}
}

/* A run takes what is queued while it lasts. It raises the softirq again if it leaves any. */
static void add(struct queue *queue, struct sources sources)
{
	add_sources(&queue->pending, sources);
	if (queue->is_running)
		add_sources(&queue->running, sources);
}

void packet_log_queue(struct packet_log *log, const struct event *event, task_id task)
{
	struct queue *queue = queue_of(log, event);

	log->recorded = true;

	/* A packet that NET_RX queues (an acknowledgement, or one that it forwards) adds no source.
	 */
	if (event->context == CONTEXT_TASK && task > IDLE_TASK)
		add(queue, (struct sources){ task, event->time_ns });
	else if (event->context == CONTEXT_SOFTIRQ && queue->in_timer)
		add(queue, (struct sources){ .timer = true });
	else if (event->context != CONTEXT_SOFTIRQ || !queue->is_running)
		add(queue, (struct sources){ .unknown = true });
}

void packet_log_raise(struct packet_log *log, const struct event *event)
{
	struct queue *queue = queue_of(log, event);

	log->recorded = true;
	if (event->context == CONTEXT_HARDIRQ)
		add(queue, (struct sources){ .card = true });
	else if (queue->is_running)
		add_sources(&queue->pending, queue->running);
	else if (!queue->pending.sender && !queue->pending.timer)
		queue->pending.unknown = true;
}

static bool has_one_source(struct sources from)
{
	return from.card + from.timer + from.unknown + (from.sender != NO_TASK) == 1;
}

/* What only a timer sent, such as a delayed acknowledgement, is no task's reply. */
static void note_silent(struct packet_log *log, struct sources from, uint64_t now_ns)
{
	struct silent_packet packet = { now_ns, NO_TASK, from.first_run };

	if (has_one_source(from) && from.timer)
		return;
	if (has_one_source(from) && from.sender)
		packet = (struct silent_packet){ from.sent_ns, from.sender, from.first_run };
	g_array_append_val(log->silent, packet);
}

static void deliver(struct packet_log *log, struct sources from, const struct event *event,
		    task_id task)
{
	struct delivery delivery = {
		event->time_ns, event->wake.tid, from.first_run, { .carrier = task }
	};

	if (has_one_source(from))
		delivery.packet = (struct packet){ from.sender, task, from.sent_ns,
						   from.card	? FROM_CARD
						   : from.timer ? FROM_TIMER
								: FROM_UNKNOWN };
	g_array_append_val(log->deliveries, delivery);
}

void packet_log_event(struct packet_log *log, const struct event *event, task_id task)
{
	struct queue *queue = queue_of(log, event);

	if (event->kind == EVENT_WAKING) {
		if (queue->is_running && log->recorded)
			deliver(log, queue->running, event, task);
		queue->has_woken = true;
	} else if (event->kind == EVENT_LOST) {
		*queue = (struct queue){ .pending.unknown = true, .has_run = queue->has_run };
	} else if (event->irq.class == IRQ_SOFT) {
		if (queue->is_running && log->recorded && !queue->has_woken)
			note_silent(log, queue->running, event->time_ns);
		queue->in_timer =
			event->kind == EVENT_IRQ_ENTER &&
			(event->irq.name == log->timer || event->irq.name == log->hrtimer);
		queue->is_running =
			event->kind == EVENT_IRQ_ENTER && event->irq.name == log->net_rx;
		if (!queue->is_running)
			return;
		queue->pending.first_run |= !queue->has_run;
		*queue = (struct queue){ .running = queue->pending,
					 .is_running = true,
					 .has_run = true };
	}
}

void packet_log_finish(struct packet_log *log, const struct model *model)
{
	log->reach = log->recorded ? model->reach : NULL;
	sort_by_key(log->silent, offsetof(struct silent_packet, sent_ns));
}

bool packet_log_is_empty(const struct packet_log *log)
{
	return !log->deliveries->len && !log->reach;
}

const struct packet *packet_log_find(const struct packet_log *log, int32_t tid, uint64_t time_ns)
{
	reach_need(log->reach, (struct range){ time_ns, time_ns + 1 });
	for (size_t i = array_first_from(log->deliveries, time_ns); i < log->deliveries->len; i++) {
		const struct delivery *it = &g_array_index(log->deliveries, struct delivery, i);

		if (it->time_ns != time_ns)
			break;
		if (it->tid != tid)
			continue;
		if (it->first_run)
			reach_miss(log->reach);
		return &it->packet;
	}
	return NULL;
}

const struct silent_packet *packet_log_silent(const struct packet_log *log, struct range range,
					      size_t *count)
{
	size_t first = array_first_from(log->silent, range.start_ns);

	reach_need(log->reach, range);
	*count = array_first_from(log->silent, range.end_ns) - first;
	for (size_t i = first; log->reach && i < first + *count; i++)
		if (g_array_index(log->silent, struct silent_packet, i).first_run)
			reach_miss(log->reach);
	return *count ? &g_array_index(log->silent, struct silent_packet, first) : NULL;
}
