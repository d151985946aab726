/* What the tests that really record share. */
#pragma once

#include "tests/support/test.h"
#include "trace/facts.h"

#include <stdio.h>

/* A workload that measures itself; tests/live/record/actor.c lists its parts. */
#define ACTOR BUILD_DIR "/tests/live/record/actor"

/* Skips the test unless this process has the right to trace. */
void need_tracing(void);

/* Runs a line of sh with tracefs as its folder, mounted for it alone. */
struct outcome *in_tracefs(const char *line);

/* A command in sh's syntax that runs beside the test, which talks to it through pipes. */
struct job {
	GPid pid;	/* of the command */
	FILE *in, *out; /* `out` has its stdout and stderr */
	GString *said;	/* all that was read so far */
};

struct job *job_start(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Reads up to a line that contains the text, and returns that line, which the job owns. */
const char *job_await(struct job *job, const char *text);

void job_tell(struct job *job, const char *line);

/* Keeps a recorder stopped while its command gets a line and works until it says `text`. */
void job_tell_stopped(struct job *job, const char *line, const char *text);

/* Closes its input, reads the rest and waits. Returns its status, 128+N for signal N. */
int job_finish(struct job *job);

/* Kills it if it has not finished. */
void job_free(struct job *job);
DEFINE_AUTOPTR(job, job_free)

/* A path in a new scratch folder; it lives as long as the program. */
const char *scratch_trace(void);

/* Reads a trace for its facts and notes alone. */
struct facts *facts_of(const char *trace);

/* In a JSON list of tasks, the time of those with that name. */
int64_t time_of(json_t *tasks, const char *comm);

/* What a report on checkpoint1 to checkpoint2 says, with more options if any. */
json_t *report_on(const char *trace, const char *options);
