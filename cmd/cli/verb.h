/* What every verb shares: its entry in the table, option parsing and diagnostics. */
#pragma once

#include "cmd/cli/options.h"

enum exit_status {
	STATUS_OK = 0,
	STATUS_OVER_BUDGET = 1,
	STATUS_BAD_INPUT = 2, /* bad usage, or a file that cannot be analysed */
	STATUS_UNDECIDED = 3,
	STATUS_RECORDER_FAILED = 125,
	STATUS_NOT_EXECUTABLE = 126,
	STATUS_NOT_FOUND = 127,
};

struct verb {
	const char *name;
	const char *arguments; /* for the usage line, after the options */
	const char *summary;
	const char *examples;		   /* indented lines that end --help */
	int (*run)(int argc, char **argv); /* argv[0] is the verb; returns the exit status */
	bool records; /* it passes a command's status on, so its own failure is 125 */
};

/* A context with the verb's usage line, summary and examples. */
GOptionContext *verb_options(const struct verb *verb);

/* Prints a message on stderr, after "cpftrace: ". Control bytes but newlines are escaped. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints the error with say(), and returns `status`. */
int say_error(const GError *error, int status);

/* Prints each struct warning of the array with say(). */
void say_warnings(const GArray *warnings);
