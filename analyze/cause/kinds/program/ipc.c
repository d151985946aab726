/* A wait on a pipe or another of the kernel's channels between tasks, sockets aside. */
#include "cause/common/ending.h"

/* Each mechanism is a site, counted from the first. */
#define AT(site) ((site)-SITE_PIPE_READ)

static bool classify(G_GNUC_UNUSED const void *log, const struct wait *wait, struct claim *claim)
{
	const struct blocked *blocked = blocked_in(wait);
	enum wait_site site = site_of_wait(blocked);

	if (site < SITE_PIPE_READ || site > SITE_SIGNAL)
		return false;
	claim->mechanism = AT(site);
	claim->object = blocked->object;
	if (follow_ender(wait, blocked, claim) == ENDED_BY_TIMER)
		return false;

	/* A kernel thread passes on what a terminal gets. Until then it had no part in the wait. */
	if (site == SITE_TERMINAL && wait->model->tasks[claim->follow]->kernel_thread)
		claim->follow = NO_TASK;
	return true;
}

static void advise(G_GNUC_UNUSED const void *log, cause_key key, struct diagnosis *diagnosis)
{
	g_autofree char *reader = awaited_task(diagnosis, key);

	if (reader && cause_mechanism(key) == &cause_kind_of(key)->mechanisms[AT(SITE_PIPE_WRITE)])
		diagnosis_advise(diagnosis, "drain_pipe",
				 "Have %s read sooner, enlarge the pipe (F_SETPIPE_SZ), or write "
				 "from another thread.",
				 reader);
	else
		advise_on_awaited(diagnosis, key);
}

#define WAIT(word, what, words)                                                                    \
	{                                                                                          \
		.name = (word), .family = CAUSE_SLEEP, .label = "waiting " what,                   \
		.clause = "waiting " what, .followed = (words)                                     \
	}

const struct cause_kind ipc_kind = {
	.name = "ipc",
	.mechanisms = {
		[AT(SITE_PIPE_READ)] = WAIT("pipe", "to read from an empty pipe[ ({object})]", "whose writer {task} was"),
		[AT(SITE_PIPE_WRITE)] = WAIT("pipe", "to write to a full pipe[ ({object})]", "whose reader {task} was"),
		[AT(SITE_PIPE_OPEN)] = WAIT("pipe", "to open a named pipe", "whose other end {task} opened after it was"),
		[AT(SITE_EVENTFD)] = WAIT("eventfd", "on an eventfd[ ({object})]", NULL),
		[AT(SITE_MESSAGE_QUEUE)] = WAIT("message_queue", "on a message queue[ ({object})]", NULL),
		[AT(SITE_SEMAPHORE)] = WAIT("semaphore", "on a System V semaphore", "which {task} released after it was"),
		[AT(SITE_TERMINAL)] = WAIT("terminal", "for a terminal[ ({object})]", NULL),
		[AT(SITE_SIGNAL)] = WAIT("signal", "for a signal", "which {task} sent after it was"),
	},
	.is_present = has_stacks,
	.situations = ASK(WHEN_SLEEPING),
	.classify = classify,
	.object_name = object_is_name,
	.advise = advise,
};
