/* A wait on one socket, explained by the task that sent the packet where the trace shows one. */
#include "cause/common/ending.h"
#include "cause/words.h"

enum {
	RECEIVE,
	SEND,
	ACCEPT,
	CONNECT,
	REMOTE,
	HELD_BACK,
};

static bool is_present(const void *log, const struct model *model)
{
	return has_stacks(log, model) ||
	       !packet_log_is_empty(wait_log_packets(model->cause_logs->waits));
}

/* Without a stack, as for a server that is not traced, the packet alone shows the socket. */
static bool classify(G_GNUC_UNUSED const void *log, const struct wait *wait, struct claim *claim)
{
	const struct blocked *blocked = blocked_in(wait);
	enum wait_site site = site_of_wait(blocked);
	bool on_socket = site >= SITE_RECEIVE && site <= SITE_CONNECT;

	if (!on_socket && (site != SITE_OTHER || wait->waker.irq == NO_IRQ))
		return false;

	enum wait_ending ending = follow_ender(wait, blocked, claim);

	if (ending == ENDED_BY_CARD && site != SITE_ACCEPT)
		claim->mechanism = REMOTE;
	else if (ending == ENDED_BY_LATE_PACKET)
		claim->mechanism = HELD_BACK;
	else
		claim->mechanism = on_socket ? site - SITE_RECEIVE : RECEIVE;
	claim->object = on_socket ? blocked->object : NO_OBJECT;
	return on_socket ? ending != ENDED_BY_TIMER : ending >= ENDED_BY_PACKET;
}

static void advise(G_GNUC_UNUSED const void *log, cause_key key, struct diagnosis *diagnosis)
{
	ptrdiff_t mechanism = cause_mechanism(key) - cause_kind_of(key)->mechanisms;
	g_autofree char *peer = awaited_task(diagnosis, key);

	if (mechanism == REMOTE)
		advise_on_remote(diagnosis, cause_object_name(diagnosis->model, key));
	else if (mechanism == HELD_BACK)
		advise_on_late_packet(diagnosis);
	else if (mechanism == SEND && peer)
		diagnosis_advise(
			diagnosis, "drain_socket",
			"Have %s read sooner, enlarge the buffer (SO_SNDBUF), or send from "
			"another thread.",
			peer);
	else
		advise_on_awaited(diagnosis, key);
}

#define WAIT(kind, what, words)                                                                    \
	{                                                                                          \
		.name = "socket", .family = (kind), .label = "waiting " what,                      \
		.clause = "waiting " what, .followed = (words)                                     \
	}

const struct cause_kind socket_kind = {
	.name = "socket",
	.mechanisms = {
		[RECEIVE] = WAIT(CAUSE_IO, "for data on a socket[ ({object})]", "whose sender {task} was"),
		[SEND] = WAIT(CAUSE_IO, "for room to send on a socket[ ({object})]", "whose reader {task} was"),
		[ACCEPT] = WAIT(CAUSE_IO, "for a connection[ ({object})]", "which {task} made after it was"),
		[CONNECT] = WAIT(CAUSE_IO, "to connect a socket[ ({object})]", NULL),
		[REMOTE] = WAIT(CAUSE_IO, "for another machine[ ({object})]", NULL),
		[HELD_BACK] = WAIT(CAUSE_IO, "for a packet[ from {object}] that a timer of TCP held back", NULL),
	},
	.is_present = is_present,
	.situations = ASK(WHEN_SLEEPING),
	.classify = classify,
	.object_name = object_is_name,
	.advise = advise,
};
