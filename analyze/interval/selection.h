/* The intervals that the command line selects, in groups. */
#pragma once

#include "interval/doubts.h"
#include "interval/interval.h"
#include "interval/values.h"

#define ANY_INTERVAL (-1)
#define WORST_INTERVAL (-2)

struct selector {
	const char *from, *to, *span; /* NULL if not given */
	struct range time;
	int32_t tid;		 /* UNKNOWN_TID for any */
	int64_t interval;	 /* a number in the leading group, ANY_INTERVAL or WORST_INTERVAL */
	uint64_t slower_than_ns; /* 0 chooses a threshold for each group */
	uint64_t deadline_ns;	 /* 0 if not given */
	const char *by;		 /* a label's key; NULL if not given */
	char *const *where;	 /* KEY=VALUE, of which all must hold; NULL if not given */
};

#define SELECT_ALL                                                                                 \
	((struct selector){ .time = ALL_TIME, .tid = UNKNOWN_TID, .interval = ANY_INTERVAL })

/* The threshold of a group with no complete interval to go by. */
#define NO_THRESHOLD UINT64_MAX

enum group_kind {
	GROUP_PAIR,
	GROUP_SPAN,    /* `from` and `to` are both its name */
	GROUP_REQUEST, /* written requests; `from` and `to` are both their name */
	GROUP_CYCLE,   /* of a periodic thread; `from` and `to` are both its name */
	GROUP_LIFE,    /* no checkpoints: the recorded command, from "start" to "exit" */
	GROUP_WINDOW,  /* no checkpoints: the selected time, from "start" to "end" */
};

struct group {
	enum group_kind kind;
	const char *from, *to; /* not escaped; they live as long as the model */
	GArray *intervals;     /* struct interval, in order of start; the index is its number */
	bool way_back; /* from a loop's last checkpoint to its first; never with --from or --to */
	bool direction_unknown; /* in a loop whose start is not in the trace: it may be the way back
				 */
	uint32_t incomplete;	/* those that lost events, and the open ones */

	/*
	 * An open interval is among `intervals` if it is slow, or if none of the group ended. These
	 * come last, so that they change no other's number.
	 */
	uint32_t open;
	GArray *unfinished; /* struct interval: the other open ones */

	uint64_t total_ns;		   /* of all intervals */
	uint64_t open_ns;		   /* the part of that in open ones */
	struct distribution wall;	   /* of the complete intervals */
	struct value_bin bins[VALUE_BINS]; /* of the same */
	uint64_t typical_ns;		   /* the median, or with two modes that of the lower one */
	uint64_t upper_mode_ns; /* the median of the upper mode; 0 unless that is what is slow */
	uint64_t threshold_ns;	/* a complete or open interval that is longer is slow */
	uint32_t slow;		/* of the complete intervals */
	uint32_t worst;		/* private to group_worst() */
	uint64_t end_ns;	/* the latest of any interval */
	bool has_legs;		/* some interval is more than one leg on a known thread */
	bool has_threads;	/* interval_thread() is not the same for all */

	bool of_latency_trace;	 /* a window that is what a latency tracer caught */
	bool one_of_several;	 /* other groups are judged too */
	bool may_lack_intervals; /* so it gets no all-clear, even if none of those here is slow */

	/* With --by, a group is the part of another that has one value of a label. */
	const char *by;	       /* the key; else NULL */
	const char *value;     /* NULL for those without the label, and for the rest */
	uint32_t other_values; /* for the rest past LIMIT_VALUE_GROUPS: how many values it holds */

	/* With --where: the intervals of these names that ended, whatever their labels. */
	uint32_t unfiltered_count;
	uint64_t unfiltered_p50_ns;

	/* Of a GROUP_CYCLE: its thread, and how many earlier groups have the same name. */
	const struct periodic_thread *periodic;
	uint32_t namesakes;
	struct group *latencies; /* private to group_latencies() */
};

struct selection {
	struct range window; /* the whole trace, or its part in the selector's time */
	GPtrArray *groups;   /* in order of appearance; empty if no interval fits the selector */
	size_t lead;	     /* the index of the group that the verdict is about */
	int64_t wanted;	     /* the selector's `interval` */
	int64_t focus;	     /* the chosen interval of the leading group, or ANY_INTERVAL */
	task_id task;	     /* the thread that the selector's tid names, or NO_TASK */
	uint64_t unpaired;
	struct doubts doubts;
	GArray *open;		      /* struct open_interval, in order of start */
	GArray *detours;	      /* struct detour */
	GPtrArray *details;	      /* of the intervals; see interval_of_legs() */
	struct request_log *requests; /* NULL if the trace has no line of a request */

	const char *by;	    /* as in the selector */
	char *const *where; /* as in the selector */

	uint64_t deadline_ns;		/* as in the selector */
	const struct cycle_log *cycles; /* NULL without --periodic */

	/*
	 * The time that summaries cover, as united struct range: the chosen interval, or else the
	 * leading group's, or else the window.
	 */
	GArray *ranges;
};

/* If the selector has no names, those given when the trace was recorded are used. */
struct selection *selection_new(const struct model *model, const struct selector *selector,
				GArray *warnings, GError **error);
void selection_free(struct selection *selection);
DEFINE_AUTOPTR(selection, selection_free)

/* The first and the last step of selection_new(), for groups that are not made from marks. */
struct selection *selection_start(const struct model *model, const struct selector *selector,
				  GError **error);
bool selection_settle(struct selection *selection, const struct model *model, GError **error);

/* NULL if there is no such group. */
static inline const struct group *selection_group(const struct selection *selection, size_t index)
{
	return index < selection->groups->len ? g_ptr_array_index(selection->groups, index) : NULL;
}

/* NULL if there is no group. */
static inline const struct group *selection_lead(const struct selection *selection)
{
	return selection_group(selection, selection->lead);
}

/* How many groups are judged: all but a loop's way back. */
size_t selection_judged(const struct selection *selection);

/* Why the selection can prove a breach but no all-clear, as a clause; NULL if it can prove both. */
const char *selection_doubt(const struct selection *selection, const struct model *model);

/* The longest uncertain open interval with the group's start that would be slow there; or NULL. */
const struct open_interval *selection_uncertain_open(const struct selection *selection,
						     const struct group *group);

/* The longest detour, if it would be slow in the group of its two ends; or NULL. */
const struct detour *selection_slow_detour(const struct selection *selection);

/* If the selection has a group with the same names as `like`, makes that the leading one. */
bool selection_lead_with(struct selection *selection, const struct group *like, GError **error);

/* The JSON's `kind`. */
const char *group_kind_name(const struct group *group);

/* For a hash table of groups, by kind, names and the value for --by. */
guint group_hash(const void *group);
gboolean group_equal(const void *a, const void *b);

/* Whether --by made both of the same group. */
static inline bool group_is_sibling(const struct group *a, const struct group *b)
{
	return a->by && b->by && a->kind == b->kind && g_str_equal(a->from, b->from) &&
	       g_str_equal(a->to, b->to);
}

static inline uint32_t group_ended(const struct group *group)
{
	return group->intervals->len - group->open;
}

static inline uint32_t group_complete(const struct group *group)
{
	return group->intervals->len - group->incomplete;
}

static inline const struct interval *group_interval(const struct group *group, size_t index)
{
	return &g_array_index(group->intervals, struct interval, index);
}

/* Whether --span selects it. */
static inline bool group_has_one_name(const struct group *group)
{
	return group->kind == GROUP_SPAN || group->kind == GROUP_REQUEST;
}

/* Whether its intervals are requests: written ones, or checkpoints that were paired by id. */
static inline bool group_has_requests(const struct group *group)
{
	return group->intervals->len && interval_request(group_interval(group, 0)).has_id;
}

/* A timer stands in for the checkpoints of a cycle. */
static inline bool group_has_checkpoints(const struct group *group)
{
	return group->kind == GROUP_PAIR || group->kind == GROUP_CYCLE || group_has_one_name(group);
}

static inline bool interval_is_slow(const struct group *group, const struct interval *interval)
{
	return (interval->complete || interval->open) &&
	       range_ns(interval->range) > group->threshold_ns;
}

/* The numbers (uint32_t) of the `count` longest intervals, longest first. */
GArray *group_slowest(const struct group *group, size_t count);

/* The same for the intervals with a number from `first` to before `end`. */
GArray *group_slowest_among(const struct group *group, size_t count, uint32_t first, uint32_t end);

/* The number of the longest interval, complete or not. */
uint32_t group_worst(const struct group *group);

/* The longest open interval, if open ones lost more time than the slow ones that ended; or NULL. */
const struct interval *group_hang(const struct group *group);

/* The longest of the open intervals that are listed; NULL if there is none. */
const struct interval *group_longest_open(const struct group *group);

/* The wall times (uint64_t) of a group's complete intervals, sorted. */
GArray *group_walls(const struct group *group);

/* The time that a group's intervals cover, as united struct range. */
GArray *group_ranges(const struct group *group);

/* The same for those that ended. */
GArray *group_ended_ranges(const struct group *group);

/* If an interval is chosen, drops all others, so that it is the only one of the only group. */
void selection_keep_focus(struct selection *selection, const struct model *model);

/* Widens the ranges to the whole window. */
void selection_cover_window(struct selection *selection);
