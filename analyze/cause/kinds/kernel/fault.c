/* A sleep in a page fault: for a page of a file, for one from swap, or for a task that has it. */
#include "cause/common/device_queue.h"

enum {
	FILE_PAGE,
	SWAP,
	BEHIND,
	OTHER,
};

static bool classify(G_GNUC_UNUSED const void *log, const struct wait *wait, struct claim *claim)
{
	const struct blocked *blocked = blocked_in(wait);
	enum kernel_site site = kernel_site_of(wait, blocked);

	if (site != IN_FILE_FAULT && site != IN_SWAP_FAULT && site != IN_FAULT)
		return false;
	claim->follow = working_waker(wait);
	if (claim->follow != NO_TASK || site == IN_FAULT) {
		claim->mechanism = OTHER;
		return true;
	}

	const struct block_request *request =
		awaited_request(wait->model, wait->link->task, blocked);

	claim->mechanism = claim_behind(wait, request, claim) ? BEHIND
			   : site == IN_SWAP_FAULT	      ? SWAP
							      : FILE_PAGE;
	return true;
}

static void advise(G_GNUC_UNUSED const void *log, cause_key key, struct diagnosis *diagnosis)
{
	unsigned int mechanism = mechanism_number(key);

	if (mechanism == BEHIND)
		advise_on_queue(diagnosis, key);
	else if (mechanism == SWAP)
		diagnosis_advise(diagnosis, "avoid_swap",
				 "Keep the program's memory out of swap: mlockall(), "
				 "memory.swap.max or memory.low for its cgroup, or more memory.");
	else if (mechanism == FILE_PAGE)
		diagnosis_advise(diagnosis, "load_pages",
				 "Load the mapped file beforehand (MAP_POPULATE or MADV_WILLNEED), "
				 "and keep it in memory with mlock().");
}

extern const struct cause_kind fault_kind;

static void review(G_GNUC_UNUSED const void *log, struct diagnosis *diagnosis)
{
	tell_call_and_device(diagnosis, &fault_kind);
}

const struct cause_kind fault_kind = {
	.name = "fault",
	.mechanisms = {
		[FILE_PAGE] = KERNEL_WAIT("fault", CAUSE_IO, "in major page faults, reading a mapped file"),
		[SWAP] = KERNEL_WAIT("fault", CAUSE_IO, "in major page faults, reading from swap"),
		[BEHIND] = KERNEL_WAIT("fault", CAUSE_IO, "in major page faults, behind the disk requests of {task}"),
		[OTHER] = KERNEL_WAIT("fault", CAUSE_SLEEP, "waiting in a page fault"),
	},
	.is_present = has_stacks,
	.situations = ASK_ASLEEP,
	.classify = classify,
	.review = review,
	.advise = advise,
};
