/*
 * A sleep that a device's interrupt, or a softirq that serves devices, ended, and of which no more
 * is known. Another task may have sent the packet or filled the disk's queue, so none is cleared.
 */
#include "cause/common/kernel_wait.h"
#include "cause/kinds/interrupt.h"

#include <string.h>

enum {
	DISK,
	PACKET,
	DEVICE,
};

static bool serves_a_device(const struct irq *irq, const char *name)
{
	static const char *const softirqs[] = { "NET_RX",	"NET_TX",  "BLOCK", "IRQ_POLL",
						"BLOCK_IOPOLL", "TASKLET", "HI",    NULL };

	if (irq->class == IRQ_SOFT)
		return g_strv_contains(softirqs, name);
	return irq->class == IRQ_DEVICE && strcmp(name, "IPI") != 0;
}

static bool serves_a_disk(const char *name)
{
	static const char *const prefixes[] = { "BLOCK",    "IRQ_POLL", "nvme",	   "ahci",
						"ata_piix", "megasas",	"mpt3sas", "blkif" };

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(name, prefixes[i]))
			return true;
	return g_str_has_prefix(name, "virtio") && strstr(name, "-req.");
}

static bool classify(G_GNUC_UNUSED const void *log, const struct wait *wait, struct claim *claim)
{
	if (wait->waker.irq == NO_IRQ)
		return false;

	const struct irq *irq = model_irq(wait->model, wait->waker.irq);
	const char *name = model_text(wait->model, irq->name);

	if (serves_a_disk(name))
		claim->mechanism = DISK;
	else if (g_str_has_prefix(name, "NET_") && wait->link->state == STATE_SLEEPING)
		claim->mechanism = PACKET;
	else
		claim->mechanism = DEVICE;
	claim->object = wait->waker.irq;
	return serves_a_device(irq, name);
}

const struct cause_kind io_kind = {
	.name = "io",
	.mechanisms = {
		[DISK] = KERNEL_WAIT("disk", CAUSE_IO, "waiting for the disk ({object})"),
		[PACKET] = KERNEL_WAIT("socket", CAUSE_IO, "waiting for a packet ({object})"),
		[DEVICE] = KERNEL_WAIT("unknown", CAUSE_IO, "waiting for a device ({object})"),
	},
	.situations = ASK(WHEN_NO_WAKING_TASK),
	.classify = classify,
	.object_name = interrupt_name,
	.advise = no_advice,
};
