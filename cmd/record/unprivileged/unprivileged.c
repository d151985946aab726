#include "cmd/record/unprivileged/unprivileged.h"

#include "base/text.h"
#include "base/warnings.h"
#include "cmd/cli/verb.h"
#include "cmd/host/clock.h"
#include "cmd/record/unprivileged/backup.h"
#include "cmd/record/unprivileged/shorten.h"
#include "cmd/record/workload.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/wait.h>

#define LONGEST_WAIT_MS 10
#define BATCH_US 500 /* a pause, so that a burst of checkpoints costs one wake-up */
#define OWN_LINES 2  /* the start and end lines, which are no checkpoints */

struct unprivileged_run {
	const struct record_plan *plan;
	const struct output *output;
	bool shortened; /* by `ulimit -f` */
	struct signals *signals;
	struct inbox *inbox;
	struct workload *workload;
	struct own_switches *switches; /* NULL where perf_event_open is not allowed */
	struct proc_poller *poller;
	struct observation *observation;
	struct partial_file *partial;
	struct backup *backup;
};

static void run_clear(struct unprivileged_run *run)
{
	backup_free(run->backup);
	partial_file_free(run->partial);
	observation_free(run->observation);
	proc_poller_free(run->poller);
	own_switches_close(run->switches);
	workload_free(run->workload);
	inbox_free(run->inbox);
	signals_free(run->signals);
}

typedef struct unprivileged_run unprivileged_run;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(unprivileged_run, run_clear)

static struct workload *fork_command(const struct unprivileged_run *run,
				     const struct record_plan *plan, GError **error)
{
	const struct inbox *inbox = run->inbox;
	char *variables[] = { inbox->pipe_id_variable, NULL };
	struct channel *channel = inbox->contents.channel;
	struct launch launch = { plan->command, plan->user, inbox->sender_fd, .channel = channel };

	/* Another user cannot reach this process's descriptors. */
	if (!plan->user->other) {
		launch.marker_path = inbox->pipe_path;
		launch.variables = variables;
		channel_set_paths(channel, getpid(), channel->setup_fd, channel->shared_fd);
	}

	g_autoptr(workload) workload = workload_fork(&launch, run->signals, error);

	if (!workload || !channel_seal(channel, workload->descriptor, inbox->sender_fd,
				       launch.marker_path, inbox->pipe_fd, error))
		return NULL;
	return g_steal_pointer(&workload);
}

static bool start(struct unprivileged_run *run, GError **error)
{
	const struct record_plan *plan = run->plan;

	run->observation = observation_new();
	run->signals = signals_hold(error);
	run->inbox = run->signals ? inbox_open(error) : NULL;
	run->workload = run->inbox ? fork_command(run, plan, error) : NULL;
	if (!run->workload)
		return false;
	run->switches = own_switches_open(run->workload->pid, NULL);
	run->poller = proc_poller_start(error);
	run->partial = run->poller ? partial_file_new(run->output, error) : NULL;
	if (!run->partial)
		return false;
	run->backup = backup_new(
		run->partial, (struct backup_source){ plan, &run->inbox->contents, run->observation,
						      run->switches, run->poller });

	/* Under this policy, being woken by a checkpoint does not preempt its sender. */
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	inbox_start(run->inbox, run->workload->pid);
	return workload_release(run->workload, error);
}

/* Does not reap the process, so that /proc still has its clocks and counters. */
static bool has_exited(pid_t pid)
{
	siginfo_t child = { 0 };

	return !waitid(P_PID, pid, &child, WEXITED | WNOHANG | WNOWAIT) && child.si_pid;
}

/*
 * Collects checkpoints. Returns true when the command exits, and false if a signal ends it first.
 */
static bool follow(struct unprivileged_run *run)
{
	struct inbox *inbox = run->inbox;
	struct pollfd waits[] = { { inbox->socket_fd, POLLIN },
				  { inbox->pipe_fd, POLLIN },
				  { run->signals->fd, POLLIN } };

	for (;;) {
		poll(waits, G_N_ELEMENTS(waits), LONGEST_WAIT_MS);
		if (has_exited(run->workload->pid))
			return true;
		if (workload_wait(run->workload, -1, 0) == WAIT_ENDED)
			return false;

		uint64_t drained_ns = monotonic_ns();

		if (run->switches)
			own_switches_drain(run->switches, run->observation);

		bool had_lines = inbox_drain(inbox);

		backup_tick(run->backup, drained_ns);
		if (had_lines) {
			proc_poller_request(run->poller);
			g_usleep(BATCH_US);
		}
	}
}

static void collect(void *context)
{
	struct unprivileged_run *run = context;

	if (run->switches)
		own_switches_drain(run->switches, run->observation);
	if (inbox_drain(run->inbox))
		proc_poller_request(run->poller);
}

static void finish(struct unprivileged_run *run, bool exited)
{
	inbox_end(run->inbox, exited);
	if (exited)
		run->inbox->contents.channel->outlived =
			workload_await_orphans(run->workload, collect, run);
	inbox_drain(run->inbox);
	g_clear_pointer(&run->backup, backup_free);
	proc_poller_collect(run->poller, monotonic_ns(), run->observation);
	g_clear_pointer(&run->poller, proc_poller_free);
	if (run->switches)
		own_switches_finish(run->switches, run->observation);
	while (exited && workload_wait(run->workload, -1, UINT64_MAX) != WAIT_ENDED)
		continue;
}

static void say_saved(const struct unprivileged_run *run, const char *path)
{
	const struct inbox_contents *contents = &run->inbox->contents;
	uint64_t lines = contents->lines->len - MIN(contents->lines->len, OWN_LINES);

	channel_say_losses(contents->channel);
	if (contents->refused)
		say("%s checkpoints were past the limit of an unprivileged recording, and are not "
		    "saved; record a shorter run",
		    text_count(contents->refused).s);
	say("saved %s: %s checkpoint%s and %s snapshots of /proc, %s the threads' own switches",
	    path, text_count(lines).s, plural(lines),
	    text_count(run->observation->snapshots->len).s, run->switches ? "with" : "without");
}

/* Keeps as much from the start as `ulimit -f` allows. */
static bool save(void *context, GError **error)
{
	struct unprivileged_run *run = context;
	const struct record_plan *plan = run->plan;
	struct inbox_contents *contents = &run->inbox->contents;

	contents->channel->has_checkpoints = contents->lines->len > OWN_LINES ||
					     plan->query->from || plan->query->to ||
					     plan->query->span;
	contents->ended_early = run->workload->stray_signal;
	while (!unprivileged_save(run->output, plan, contents, run->observation, error)) {
		if ((*error)->code != EFBIG || !unprivileged_shorten(contents, run->observation))
			return false;
		g_clear_error(error);
		run->shortened = true;
	}
	return true;
}

/* A command that outlives the recording would block on a full socket or pipe. */
static void discard_until_exit(struct unprivileged_run *run)
{
	while (workload_is_running(run->workload)) {
		workload_wait(run->workload, -1, monotonic_ns() + LONGEST_WAIT_MS * NS_PER_MS);
		inbox_drain(run->inbox);
	}
}

int unprivileged_record(const struct record_plan *plan, const struct output *output, bool *saved)
{
	g_auto(unprivileged_run) run = { plan, output };
	g_autoptr(GError) error = NULL;

	*saved = false;
	if (!start(&run, &error))
		return say_error(error, launch_error_status(error));
	finish(&run, follow(&run));
	*saved = partial_file_supersede(run.partial, save, &run, monotonic_ns());
	if (*saved)
		say_saved(&run, output->path);
	g_clear_pointer(&run.partial, partial_file_free);
	if (*saved && run.shortened)
		output_say_shortened(output);

	bool interrupted = workload_say_early_end(run.workload, 0);

	discard_until_exit(&run);
	return *saved && !run.shortened && !interrupted ? run.workload->status
							: STATUS_RECORDER_FAILED;
}
