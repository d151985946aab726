/* Writes a text capture of a made-up program, step by step. It starts as app[7] on CPU 0. */
#pragma once

#include "tests/support/test.h"

struct script {
	GString *text;
	uint64_t us;
	int tid; /* on the CPU; a task is named "app", or "hog" from 100 up */
};

struct script script_start(void);

/* Writes a line to trace_marker, and then runs for a time. */
void script_mark(struct script *script, const char *line, uint64_t then_us);

/* `count` times: the first line, `us` of work, the second line, and 100 µs of work. */
void script_repeat(struct script *script, int count, const char *first, uint64_t us,
		   const char *second);

/* Gives the CPU to a task, for a time. `state` is how the last one leaves, such as "R" or "S". */
void script_switch(struct script *script, const char *state, int tid, uint64_t then_us);

/* The running task wakes a task. */
void script_wake(struct script *script, int tid);

/* Adds any other event, given as "name: fields". */
void script_event(struct script *script, const char *event);

/* Ends the trace, and saves it under a name in the scratch folder. The caller frees the path. */
char *script_save(struct script *script, const char *name);

/*
 * Saves `rounds` repeats of `words`, in which app[10] runs throughout, and returns a path that
 * lives as long as the program. A word is a marker line, NAME#ID for a probe that read an id, or a
 * number of microseconds to let pass.
 */
const char *script_save_marks(const char *words, int rounds);
