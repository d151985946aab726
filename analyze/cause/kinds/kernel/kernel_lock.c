/* A wait for a sleeping lock of the kernel. The holder wakes the waiter as it lets go. */
#include "cause/common/kernel_wait.h"
#include "cause/words.h"

enum {
	MMAP,
	INODE,
	DIRECTORY,
	PAGE,
	OTHER,
};

struct log {
	struct names *names;
	name_id mmap_lock;
};

static void *create(const struct facts *facts)
{
	return g_memdup2(&(struct log){ facts->names }, sizeof(struct log));
}

static void finish(void *pointer, G_GNUC_UNUSED const struct model *model)
{
	static const char name[] = "mmap_lock";
	struct log *log = pointer;

	log->mmap_lock = names_intern(log->names, name, sizeof(name) - 1);
}

static bool classify(const void *log, const struct wait *wait, struct claim *claim)
{
	const struct blocked *blocked = blocked_in(wait);

	claim->follow = wait->waker.task > IDLE_TASK ? wait->waker.task : NO_TASK;
	switch (kernel_site_of(wait, blocked)) {
	case IN_MMAP_LOCK:
		claim->mechanism = MMAP;
		claim->object = ((const struct log *)log)->mmap_lock;
		return true;
	case IN_INODE_LOCK:
		claim->mechanism = INODE;
		claim->object = file_of(blocked);
		return true;
	case IN_DIRECTORY_LOCK:
		claim->mechanism = DIRECTORY;
		claim->object = file_of(blocked);
		return true;
	case IN_IO: /* which the kind "disk" has left, since a task ended it */
		claim->mechanism = PAGE;
		claim->object = file_of(blocked);
		return true;
	case IN_LOCK:
		claim->mechanism = OTHER;
		claim->object = blocked->stack->waiter_name;
		return true;
	default:
		return false;
	}
}

static void advise(G_GNUC_UNUSED const void *log, cause_key key, struct diagnosis *diagnosis)
{
	g_autofree char *holder = awaited_task(diagnosis, key);
	unsigned int mechanism = mechanism_number(key);

	if (!holder)
		return;
	if (mechanism == MMAP)
		diagnosis_advise(diagnosis, "avoid_mmap_lock",
				 "Have %s map, unmap and populate memory in smaller pieces, or map "
				 "and touch this thread's memory beforehand.",
				 holder);
	else if (mechanism == INODE || mechanism == PAGE)
		diagnosis_advise(diagnosis, "separate_files",
				 "Give %s a file of its own, or have it write in smaller pieces.",
				 holder);
	else if (mechanism == DIRECTORY)
		diagnosis_advise(diagnosis, "separate_directories",
				 "Give %s a directory of its own, or open the files beforehand.",
				 holder);
	else
		diagnosis_advise(diagnosis, "avoid_kernel_lock",
				 "Keep this call off the path, or have %s use the same part of the "
				 "kernel at another time.",
				 holder);
}

#define LOCK(words)                                                                                \
	KERNEL_WAIT("kernel_lock", CAUSE_SLEEP, "waiting for " words,                              \
		    .followed = "which {task} held while it was")

const struct cause_kind kernel_lock_kind = {
	.name = "kernel_lock",
	.mechanisms = {
		[MMAP] = LOCK("the kernel's lock on the address space ({object})"),
		[INODE] = LOCK("the kernel's lock on a file's inode[ ({object})]"),
		[DIRECTORY] = LOCK("the kernel's lock on a directory[ ({object})]"),
		[PAGE] = LOCK("the kernel's lock on a page of a file[ ({object})]"),
		[OTHER] = LOCK("a lock in the kernel[ (in {object})]"),
	},
	.create = create,
	.finish = finish,
	.destroy = g_free,
	.is_present = has_stacks,
	.situations = ASK_ASLEEP,
	.classify = classify,
	.object_name = object_is_name,
	.advise = advise,
};
