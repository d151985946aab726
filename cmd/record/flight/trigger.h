/* Finds the intervals of pairs, spans and requests as the events arrive, in bounded memory. */
#pragma once

#include "base/loghist.h"
#include "base/range.h"
#include "trace/event.h"
#include "trace/notes.h"

enum live_state {
	LIVE_ENDED,
	LIVE_OPEN,
	LIVE_AMBIGUOUS, /* several starts were open: `time` is from the latest, so a lower bound */
	LIVE_ABANDONED, /* the same start came again before its end; `time` ends at about then */
};

struct live_interval {
	struct range time;
	int32_t tid;
	enum live_state state;
	uint64_t period_ns; /* of a cycle; else 0 */

	/* Its group, as in the JSON. The texts last only for the call; NULL past too many names. */
	const char *kind, *from, *to;
	bool unjudged;	  /* a cycle of a normal thread, in a program that has real-time ones */
	bool across_loss; /* it seems open, but its end may be among lost events */
};

typedef void live_interval_sink(void *context, const struct live_interval *interval);

/*
 * The notes name the checkpoints, and must outlive the trigger. If they name none, every span and
 * request counts, and every two consecutive checkpoints; `sees_starts` says that threads are seen
 * from their start, so that a loop's way back is known. The sink gets each interval that is open no
 * more.
 */
struct trigger *trigger_new(const struct notes *notes, bool sees_starts, live_interval_sink *sink,
			    void *context);
void trigger_free(struct trigger *trigger);

/* Leaves out the intervals that fail --where. Call it before the first event. */
void trigger_set_filter(struct trigger *trigger, char *const *where);

/* How many it has left out. */
uint64_t trigger_filtered(const struct trigger *trigger);

/* Patterns of the events that the trigger reads. */
extern const char *const trigger_events[];

/* Says that events before this time may be missing. Call it before those events are fed. */
void trigger_note_loss(struct trigger *trigger, uint64_t end_ns);

/* Takes the events of one record, in time order. Each call may have another table of names. */
void trigger_feed(struct trigger *trigger, const struct names *names, const struct event *events,
		  size_t count);

/* Says that every event before this time has been fed. */
void trigger_advance(struct trigger *trigger, uint64_t until_ns);

/* Gives the sink each interval that is open. It ends at the last `until_ns`. */
void trigger_each_open(const struct trigger *trigger, live_interval_sink *sink, void *context);

/* pools_restate() for the requests so far. */
GArray *trigger_restate(const struct trigger *trigger, uint64_t time_ns, struct names *names);

/*
 * Finds the earliest interval that is open for certain, and began at or after `since_ns`. Its end
 * is the last `until_ns`.
 */
bool trigger_oldest_open(const struct trigger *trigger, uint64_t since_ns,
			 struct live_interval *interval);

/* Finds the longest interval that is open now, or was when its thread exited. */
bool trigger_longest_unended(const struct trigger *trigger, struct live_interval *interval);

/* The durations of the intervals so far; and how many were left out because of lost events. */
const struct loghist *trigger_durations(const struct trigger *trigger);
uint64_t trigger_incomplete(const struct trigger *trigger);

struct trigger_doubts {
	const struct selection_note *overlaps; /* a pair whose durations may be wrong; or NULL */
	uint64_t ambiguous;		       /* intervals that are not among the durations */
	uint64_t leaks;	    /* written spans that never ended; 0 unless one was begun again */
	const char *leaked; /* the name of the latest span that was begun again */
};

struct trigger_doubts trigger_doubts(const struct trigger *trigger);
