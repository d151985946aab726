/* The lines of a text capture that are no events: headers, stacks, and what tools add at the end.
 */
#pragma once

#include "base/bytes.h"
#include "trace/notes.h"

/* Numbers from the header lines of the capture; 0 where the header lacks them. */
struct text_header {
	uint64_t cpus;
	uint64_t entries, overwritten;
};

void read_header_line(struct text_header *header, struct slice text);

/* Takes the notes that an export's header has. */
void read_export_notes(struct notes *notes, struct slice text);

/* The number that follows `key`, or 0. `rest` gets the text after it. */
uint64_t number_after(struct slice text, const char *key, struct slice *rest);

/* The lines below are not empty. */

bool is_stack_line(struct slice text);

/* A frame's source line, or a record of perf's own that has no task or time. */
bool is_perf_remark(struct slice text, bool after_frame);

/* The end of the events in a systrace page, or the start of `trace-cmd report -w`'s summary. */
bool ends_events(struct slice text);

/* A shell's prompt, which a copy from a terminal ends with. */
bool is_prompt(struct slice text);
