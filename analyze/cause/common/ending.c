#include "cause/common/ending.h"

#include "cause/words.h"
#include "trace/objects.h"
#include "trace/stack_store.h"

#include <string.h>

static bool is_net_rx(const struct model *model, irq_id irq)
{
	return model_irq(model, irq)->class == IRQ_SOFT &&
	       !strcmp(model_text(model, model_irq(model, irq)->name), "NET_RX");
}

/* Once a packet is sent it waits only for ksoftirqd, unless its sender delivers it at once. */
static enum wait_ending follow_packet(const struct wait *wait, const struct packet *packet,
				      struct claim *claim)
{
	if (packet->sender == NO_TASK)
		return packet->source == FROM_CARD    ? ENDED_BY_CARD
		       : packet->source == FROM_TIMER ? ENDED_BY_LATE_PACKET
						      : ENDED_BY_PACKET;
	if (packet->carrier == packet->sender) {
		claim->follow = packet->sender;
	} else if (wait->range.start_ns < packet->sent_ns) {
		claim->follow = packet->sender;
		claim->until_ns = MIN(claim->until_ns, packet->sent_ns);
	} else if (g_str_has_prefix(task_comm(wait->model, packet->carrier, wait->range.end_ns),
				    "ksoftirqd/")) {
		claim->follow = packet->carrier;
	}
	return ENDED_BY_PACKET;
}

enum wait_ending follow_ender(const struct wait *wait, const struct blocked *blocked,
			      struct claim *claim)
{
	const struct model *model = wait->model;
	task_id task = wait->link->task;
	bool retried = blocked && blocked->wait_end_ns != blocked->range.end_ns;
	uint64_t end_ns = retried ? blocked->wait_end_ns : wait->link->slice.end_ns;
	struct waker waker = retried ? task_waker(model, task, end_ns) : wait->waker;

	if (blocked && blocked->interrupted)
		return ENDED_OTHERWISE;
	if (waker.task > IDLE_TASK) {
		claim->follow = waker.task;
		return ENDED_BY_TASK;
	}
	if (waker.irq == NO_IRQ)
		return ENDED_OTHERWISE;
	if (!is_net_rx(model, waker.irq))
		return irq_is_timer(model, waker.irq) ? ENDED_BY_TIMER : ENDED_OTHERWISE;

	const struct packet *packet = packet_log_find(wait_log_packets(model->cause_logs->waits),
						      task_tid(model, task, end_ns), end_ns);

	/* At the edge of a pause, one of a run's sources may be missing. */
	if (packet && objects_paused(wait_log_objects(model->cause_logs->waits), EVIDENCE_PACKETS,
				     (struct range){ packet->sent_ns ?: end_ns, end_ns }))
		return ENDED_BY_PACKET;
	return packet ? follow_packet(wait, packet, claim) : ENDED_BY_PACKET;
}

char *awaited_task(const struct diagnosis *diagnosis, cause_key key)
{
	const struct cause *lead = diagnosis->lead;
	enum cause_family end = cause_family(lead->key);

	if (key != lead->via || lead->longest.first_followed == NO_TASK || end == CAUSE_PREEMPTED ||
	    end == CAUSE_IDLE_CPU || end == CAUSE_INTERRUPT)
		return NULL;
	return label_owner(diagnosis->model,
			   model_owner(diagnosis->model, lead->longest.first_followed),
			   diagnosis->end_ns);
}

char *task_at_end(const struct diagnosis *diagnosis, cause_key key)
{
	return cause_task(key) ? label_owner(diagnosis->model, cause_task(key), diagnosis->end_ns)
			       : diagnosis_victim(diagnosis);
}

void suggest_profile(struct diagnosis *diagnosis, cause_key key, const char *reason)
{
	const struct model *model = diagnosis->model;

	if ((!cause_task(key) || model->tasks[cause_task(key)]->traced) &&
	    !attachments_find(model->facts->attachments, STORE_ATTACHMENT))
		diagnosis_suggest(diagnosis, "--profile", reason);
}

void advise_on_awaited(struct diagnosis *diagnosis, cause_key key)
{
	const struct cause *lead = diagnosis->lead;

	if (key != lead->via || cause_family(lead->key) != CAUSE_WAITED ||
	    lead->other_ends_ns > lead->ns / 2)
		return;

	g_autofree char *label = task_at_end(diagnosis, lead->key);

	diagnosis_advise(diagnosis, "speed_up_task",
			 "Make the work of %s shorter, or do not wait for it there.", label);
	suggest_profile(diagnosis, lead->key, "what that work was");
}

void advise_on_peer(G_GNUC_UNUSED const void *log, cause_key key, struct diagnosis *diagnosis)
{
	advise_on_awaited(diagnosis, key);
}

void advise_on_remote(struct diagnosis *diagnosis, const char *peer)
{
	diagnosis_advise(diagnosis, "look_at_peer",
			 "Look at %s and the network to it: the time passed outside this machine.",
			 peer ?: "the other machine");
}

void advise_on_late_packet(struct diagnosis *diagnosis)
{
	diagnosis_advise(
		diagnosis, "check_tcp_timers",
		"Send each message in one write or set TCP_NODELAY, if the waits are about "
		"40 ms; if they are longer, look for drops and retransmissions (nstat).");
}
