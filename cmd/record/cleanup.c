#include "cmd/record/cleanup.h"

#include "cmd/memory/exhausted.h"
#include "cmd/record/tracefs/definitions.h"
#include "cmd/record/tracefs/preflight.h"

#include <errno.h>
#include <signal.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define CLEANUP_NAME "cpftrace-cleanup"

static void execute(void)
{
	/* The thread may have taken the file rights of a user who cannot execute this program. */
	setfsuid(geteuid());
	execv("/proc/self/exe", (char *[]){ CLEANUP_NAME, NULL });
}

void cleanup_when_exhausted(void)
{
	exhausted_undo_with(execute);
}

bool cleanup_is_this_process(void)
{
	return g_str_equal(program_invocation_name, CLEANUP_NAME);
}

static void remove_leftovers(void)
{
	preflight_remove_leftovers();
	definitions_remove_leftovers();
}

int cleanup_run(void)
{
	sigset_t from_terminal;

	/* Ctrl-C reaches the command, whose end is awaited here. */
	sigemptyset(&from_terminal);
	sigaddset(&from_terminal, SIGINT);
	sigaddset(&from_terminal, SIGQUIT);
	sigprocmask(SIG_SETMASK, &from_terminal, NULL);
	prctl(PR_SET_NAME, "cpf-cleanup");
	prctl(PR_SET_CHILD_SUBREAPER, 0);

	/* GLib reads a file without O_CLOEXEC, and an open file keeps its instance in use. */
	closefrom(STDERR_FILENO + 1);
	if (!preflight_tracefs(NULL))
		return STATUS_OUT_OF_MEMORY;

	/* An instance can be stopped now, but not removed while the command holds its marker. */
	remove_leftovers();
	while (TEMP_FAILURE_RETRY(wait(NULL)) > 0)
		continue;
	remove_leftovers();
	return STATUS_OUT_OF_MEMORY;
}
