/* What the recorder knew beyond the events: the attachment "notes". Every field is optional. */
#pragma once

#include "trace/attachment.h"

#define NOTES_ATTACHMENT "notes"
#define NOTES_VERSION 1

/* The workload's CPU controller, on cgroup v1 or v2, at one end of the recording. */
struct quota_note {
	bool known;
	uint64_t quota_ns; /* the tightest of the cgroup and its ancestors; 0 for no limit */
	uint64_t period_ns;
	uint64_t throttled_count;
	uint64_t throttled_ns;
};

/* A task that the recorder saw in /proc. Other tasks inherit these values from their parent. */
struct task_note {
	int32_t tid, tgid;
	bool kernel_thread;
	char *cgroup; /* NULL if not known */
};

/* Checkpoints that a recording was made for: `from` and `to`, or `span`. The others are NULL. */
struct selection_note {
	char *from, *to, *span;
};

/* A probe that the recorder removed early, because it cost too much. */
struct removal_note {
	char *name; /* of its checkpoint or span; "" for the sites of cpftrace.h */
	uint64_t time_ns;
};

struct notes {
	/*
	 * As one line of shell words. Unless `with_arguments` is set, only the program: the first
	 * release saved the arguments unasked, and notes_read() leaves those out.
	 */
	char *command;
	bool with_arguments;

	int32_t target_tid; /* the process that was started or attached to; 0 if none */

	/* The checkpoints that the recording was made for: the selection when none is given. */
	char *from, *to, *span;
	GArray *more;	       /* struct selection_note: from a repeated --usdt or --func */
	char *from_id, *to_id; /* as given to --from-id and --to-id; NULL without ids */
	bool periodic;	       /* it was made for cycles instead */
	uint64_t deadline_ns;  /* as given to --deadline; else 0 */

	/* In a cut or flight file: two checkpoints whose intervals overlap in the whole trace. */
	char *overlap_from, *overlap_to;
	char *restated; /* and marker_restating_lines() for its start; or NULL */

	/* In an export: what its source lacked, which the events alone may not show. */
	GArray *unpinned;	/* int32_t, as in the facts; NULL if all CPUs were recorded */
	bool source_incomplete; /* in a way that no other note tells */

	bool ended_early; /* by a full disk, a limit or a stray signal, and not as asked */

	bool steal_known;
	uint64_t steal_ns; /* over all CPUs, during the recording */

	char *quota_cgroup; /* the one that quota_start and quota_end describe */
	struct quota_note quota_start, quota_end;

	uint64_t marker_cost_ns; /* of one written checkpoint, as measured; 0 if not known */
	uint64_t probe_cost_ns;	 /* of one probe hit, as measured; 0 if not known */
	uint64_t fault_cost_ns;	 /* of one minor page fault, as measured; 0 if not known */

	/* Recorded unasked and only in part, so they explain waits but must not be counted. */
	bool some_faults, some_requests;

	/* Checkpoints that are missing from the events. */
	uint64_t lost_checkpoints; /* as the program counted them */
	bool outlived;		   /* a process of the command still ran when the recording ended */
	bool channel_damaged;	   /* the program overwrote the count, or checkpoints */

	GArray *tasks;		 /* struct task_note */
	GHashTable *probe_names; /* a probe's event name -> its checkpoint's name; owns both */
	GArray *removals;	 /* struct removal_note */
	GArray *probe_gaps; /* uint64_t, in order: when probes were taken out of running code */
};

struct notes *notes_new(void);
void notes_free(struct notes *notes);
DEFINE_AUTOPTR(notes, notes_free)

/* When the hits of the probe with this checkpoint or span stop; UINT64_MAX if they do not. */
uint64_t notes_probe_end_ns(const struct notes *notes, const char *name);

void notes_attach(const struct notes *notes, GPtrArray *attachments);

/* Empty notes if there is no such attachment; NULL if it is damaged or of a later version. */
struct notes *notes_read(const GPtrArray *attachments, GError **error);
