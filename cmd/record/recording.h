/* One recording through tracefs. Its parts are set up in order and undone in reverse. */
#pragma once

#include "cmd/host/task_table.h"
#include "cmd/record/marker_fd.h"
#include "cmd/record/output.h"
#include "cmd/record/request.h"
#include "cmd/record/tracefs/symbols.h"
#include "cmd/record/waits/waits.h"

struct recording {
	struct request *request;
	const struct output *output;
	struct session *session;
	struct marker_fd *marker;
	struct channel *channel; /* NULL when attached */
	struct workload *workload;
	struct record_target target;
	struct task_table *task_table;
	struct kernel_symbols *symbols;
	struct cpu_counters *cpu_counters;
	struct affinity *affinity;
	struct waits *waits; /* NULL if that evidence is not recorded */
	struct drain *drain;
	struct notes *live_notes; /* what has changed or been found while tracing */
	struct range time;	  /* of tracing; end_ns is UINT64_MAX until recording_stop() */
	GStrv last_stats;	  /* of each buffer of the drain, from recording_stop() on */

	/* Private. */
	uint64_t next_poll_ns, next_tick_ns, next_service_ns;
	struct marker_probe *marker_probe; /* may be NULL */
	struct definitions
		*watchdog; /* an empty set, where there is no marker_probe with its own */
	GThread *disabler; /* from recording_stop() on */
	struct fast *fast; /* NULL without fast checkpoints */
	page_sink *sink;
	void *sink_context;
};

/* Sets everything up. Tracing is still off, and a command waits before its exec. */
struct recording *recording_new(struct request *request, const struct output *output,
				const struct signals *signals, GError **error);
void recording_free(struct recording *recording);
DEFINE_AUTOPTR(recording, recording_free)

/* Turns tracing on and starts the command. Call recording_stop() even if this fails. */
bool recording_start(struct recording *recording, page_sink *sink, void *context, GError **error);

/* Like workload_wait(), but also returns WAIT_ENDED after --duration or a failure of the drain. */
enum wait_result recording_wait(struct recording *recording, uint64_t deadline_ns);

/* Turns tracing off and starts to disable the events. The sink gets the last pages, and no more. */
void recording_stop(struct recording *recording);

/* Waits for the command if it is still running. Returns the exit status of `record`. */
int recording_finish(struct recording *recording);
