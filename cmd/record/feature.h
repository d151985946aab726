/* How probes, sampling and syscall tracing plug into `record` and `run`. */
#pragma once

#include "cmd/cli/query.h"
#include "cmd/record/tracefs/session.h"
#include "cmd/record/user.h"
#include "trace/notes.h"

/* The parts of the command line that features need. The plan outlives every feature. */
struct record_plan {
	char **command;		   /* NULL when attaching */
	gboolean arguments;	   /* the file may hold the command's arguments */
	pid_t attach_pid;	   /* -p; 0 with a command and with -a */
	struct service *service;   /* --cgroup or --unit; or NULL */
	const struct user *user;   /* runs the command and owns the file */
	const struct query *query; /* --from, --to, --span, --slower-than */
	const char *output;	   /* the path as typed */
	bool flight;		   /* --flight: `save` is called many times */
};

/* The process that is recorded. Valid from `prepare` until after `saved`. */
struct record_target {
	const struct record_plan *plan;
	pid_t pid; /* in the recorder's pid namespace; 0 with -a; it changes with a service */
	int32_t global_pid; /* the same process as the trace numbers it */

	/* The command as found on its PATH, perhaps a script; /proc/PID/exe with -p; or NULL. */
	const char *executable;
	char **environment; /* the command's; NULL when attaching */
	int folder_fd;	    /* the output's folder, for output_scratch() */
};

/*
 * The hooks run on the main thread, in this order, with the recorder's rights. Any may be
 * NULL. Signals are blocked from `prepare` on. A feature must open every
 * descriptor close-on-exec.
 */
struct feature {
	/* Adds the feature's options, and returns its state. */
	void *(*create)(GOptionContext *options);

	/* The first of the feature's options that was given, as "--name"; or NULL. */
	const char *(*option_given)(const void *state);

	/* Checks the options. It must not use tracefs or change the machine. */
	bool (*check)(void *state, const struct record_plan *plan, GError **error);

	/*
	 * Enables the feature's events, which no later hook may do, but for `tick` with a service.
	 * Tracing is off, and a command's process is forked but waits before its exec. After a
	 * failure only `destroy` is called.
	 */
	bool (*prepare)(void *state, const struct record_target *target, struct session *session,
			GError **error);

	/* Called once tracing is on, just before the command's exec. */
	bool (*start)(void *state, GError **error);

	/*
	 * Called while tracing is on. Returns the time by which to call it again, or UINT64_MAX. A
	 * feature that removes probes adds them to `live`, which a flight recording follows.
	 */
	uint64_t (*tick)(void *state, struct notes *live);

	/* Called once tracing has ended, if `start` succeeded or is NULL. */
	void (*stop)(void *state);

	/*
	 * Adds notes and attachments to the file that is being saved, whose events lie in `kept`. A
	 * flight recording calls this for each file, and once before `start` with an empty range to
	 * get the names of the checkpoints. A failure is printed as a warning, and the trace is
	 * still saved.
	 */
	bool (*save)(void *state, struct range kept, struct notes *notes, GPtrArray *attachments,
		     GError **error);

	/* `watch` calls `save` for each model that it builds too, unless this is set. */
	bool saves_only_to_files;

	/* Prints final remarks, once. `path` is the saved file; NULL with --flight. */
	void (*saved)(void *state, const char *path);

	/* Always called. No event is enabled any more, so probes can be removed. */
	void (*destroy)(void *state);
};
