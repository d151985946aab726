#include "cmd/record/signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

static sigset_t handled_signals(void)
{
	static const int always[] = { SIGINT, SIGQUIT, SIGTERM, SIGUSR2, SIGCHLD };
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < G_N_ELEMENTS(always); i++)
		sigaddset(&set, always[i]);

	/* A blocked signal is queued even when it is ignored, which would undo nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	return set;
}

static sigset_t held_signals(void)
{
	sigset_t set = handled_signals();

	sigaddset(&set, SIGPIPE);
	sigaddset(&set, SIGXFSZ);
	return set;
}

struct signals *signals_hold(GError **error)
{
	sigset_t handled = handled_signals(), held = held_signals();
	int fd = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);

	if (fd < 0) {
		fail_errno(error, "cannot wait for signals");
		return NULL;
	}

	struct signals *signals = g_new0(struct signals, 1);

	signals->fd = fd;
	sigprocmask(SIG_BLOCK, &held, &signals->mask_before);

	/* If SIGCHLD stayed ignored, the kernel would discard the command's exit status. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &signals->child_before);
	return signals;
}

void signals_restore(const struct signals *signals)
{
	sigaction(SIGCHLD, &signals->child_before, NULL);
	sigprocmask(SIG_SETMASK, &signals->mask_before, NULL);
}

void signals_free(struct signals *signals)
{
	sigset_t held = held_signals();

	if (!signals)
		return;
	while (sigtimedwait(&held, NULL, &(struct timespec){ 0 }) > 0)
		continue;
	signals_restore(signals);
	close(signals->fd);
	g_free(signals);
}
