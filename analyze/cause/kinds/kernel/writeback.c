/* The kernel paused a task that wrote, because too many pages were dirty. */
#include "cause/common/device_queue.h"

static bool classify(G_GNUC_UNUSED const void *log, const struct wait *wait, struct claim *claim)
{
	const struct blocked *blocked = blocked_in(wait);

	if (kernel_site_of(wait, blocked) != IN_DIRTY_LIMIT)
		return false;
	claim->object = file_of(blocked);
	return true;
}

static void advise(G_GNUC_UNUSED const void *log, G_GNUC_UNUSED cause_key key,
		   struct diagnosis *diagnosis)
{
	diagnosis_advise(diagnosis, "write_less",
			 "Pages are dirtied faster than the disk writes them, by this task or by "
			 "others: write less or from another thread, or for bursts raise "
			 "vm.dirty_bytes or the cgroup's memory limit.");
}

const struct cause_kind writeback_kind = {
	.name = "writeback",
	.mechanisms = { KERNEL_WAIT("writeback", CAUSE_IO,
				    "throttled for dirty pages[ while writing {object}]") },
	.is_present = has_stacks,
	.situations = ASK_ASLEEP,
	.classify = classify,
	.object_name = object_is_name,
	.advise = advise,
};
