/* The trigger's intervals that have not ended. */
#include "cmd/record/flight/trigger_private.h"

struct exit_check {
	const struct watch *watch;
	const struct mark *exit;
};

/* With the same checkpoint at both ends, the last one is always open, and ends the loop. */
static void keep_open_at_exit(void *context, const struct mark *first, bool doubtful)
{
	const struct exit_check *check = context;
	struct trigger *trigger = check->watch->trigger;
	struct range time = { first->time_ns, MAX(first->time_ns, check->exit->time_ns) };
	bool repeats = check->watch->rule.from && check->watch->rule.from == check->watch->rule.to;

	if ((trigger->filter && !filter_holds(trigger->filter, first, NULL)) ||
	    (trigger->takes_all && first->role == MARK_POINT &&
	     !watch_expected_end(check->watch, first)))
		return;
	if (!doubtful && !repeats && first->time_ns >= trigger->intact_since_ns &&
	    range_ns(time) > range_ns(trigger->longest_at_exit.time))
		trigger->longest_at_exit = (struct live_interval){ time, first->task, LIVE_OPEN };
}

void watch_note_exit(const struct watch *watch, const struct mark *exit, bool is_scope)
{
	pairing_each_open_of(watch->pairing, exit->task, is_scope, keep_open_at_exit,
			     &(struct exit_check){ watch, exit });
}

struct open_search {
	const struct watch *watch;
	live_interval_sink *sink;
	void *context;
};

static void pass_open(void *context, const struct mark *first, bool doubtful)
{
	const struct open_search *search = context;
	const struct trigger *trigger = search->watch->trigger;
	name_id to = first->role == MARK_POINT ? watch_expected_end(search->watch, first) : NO_NAME;

	if ((doubtful && first->role == MARK_BEGIN) ||
	    (trigger->takes_all && first->role == MARK_POINT && !to) ||
	    (trigger->filter && !filter_holds(trigger->filter, first, NULL)))
		return;

	struct live_interval open =
		trigger_interval(trigger, first, to, trigger->now_ns, LIVE_OPEN);

	open.across_loss = first->time_ns < trigger->intact_since_ns;
	search->sink(search->context, &open);
}

void trigger_each_open(const struct trigger *trigger, live_interval_sink *sink, void *context)
{
	for (size_t i = 0; i < trigger->watch_count; i++)
		pairing_each_open(trigger->watches[i].pairing, pass_open,
				  &(struct open_search){ &trigger->watches[i], sink, context });
}

struct oldest {
	uint64_t since_ns;
	struct live_interval found;
};

static void keep_oldest(void *context, const struct live_interval *open)
{
	struct oldest *oldest = context;

	if (!open->across_loss && open->time.start_ns >= oldest->since_ns &&
	    (!oldest->found.tid || open->time.start_ns < oldest->found.time.start_ns))
		oldest->found = *open;
}

bool trigger_oldest_open(const struct trigger *trigger, uint64_t since_ns,
			 struct live_interval *interval)
{
	struct oldest oldest = { since_ns };

	trigger_each_open(trigger, keep_oldest, &oldest);
	*interval = oldest.found;
	return interval->tid;
}

bool trigger_longest_unended(const struct trigger *trigger, struct live_interval *interval)
{
	if (!trigger_oldest_open(trigger, 0, interval) ||
	    range_ns(interval->time) < range_ns(trigger->longest_at_exit.time))
		*interval = trigger->longest_at_exit;
	return interval->tid;
}
