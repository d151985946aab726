#include "cmd/watch/finder.h"

#include "cmd/record/save.h"
#include "cycle/events.h"

struct finder *finder_new(struct recording *recording, struct rings *rings,
			  live_interval_sink *sink, void *context)
{
	const struct request *request = recording->request;
	struct finder *finder = g_new0(struct finder, 1);
	struct notes *names = finder->names = save_checkpoint_names(recording);

	finder->rings = rings;
	if (names->periodic)
		finder->cycles = cycle_trigger_new(request->flight.slower_than_ns, sink, context);
	else if (request->watching || names->from || names->to || names->span)
		finder->trigger = trigger_new(names, request->plan.command, sink, context);
	if (finder->trigger && request->query.where)
		trigger_set_filter(finder->trigger, request->query.where);
	return finder;
}

void finder_free(struct finder *finder)
{
	trigger_free(finder->trigger);
	cycle_trigger_free(finder->cycles);
	notes_free(finder->names);
	g_free(finder);
}

static bool feed(void *context, const struct event *events, size_t count,
		 G_GNUC_UNUSED GError **error)
{
	struct finder *finder = context;

	if (finder->trigger)
		trigger_feed(finder->trigger, finder->texts, events, count);
	else
		cycle_trigger_feed(finder->cycles, finder->texts, events, count);
	return true;
}

/* A service gets new probes as it starts and as it is upgraded. */
static void add_probe_name(void *event, void *name, void *notes)
{
	GHashTable *known = ((struct notes *)notes)->probe_names;

	if (!g_hash_table_contains(known, event))
		g_hash_table_insert(known, g_strdup(event), g_strdup(name));
}

/* Each reading has a table of names of its own, since a program may never repeat a name. */
static void read_until(struct finder *finder, uint64_t until_ns, bool is_last)
{
	g_autoptr(ring_copy) copy =
		rings_copy(finder->rings, (struct range){ finder->now_ns, until_ns });
	g_autoptr(names) texts = finder->texts = names_new();
	uint64_t loss_ns = copy->last_loss_ns;
	uint64_t due_ns = MAX(finder->now_ns, copy->recording->time.start_ns);
	uint64_t start_ns = MIN(copy->range.start_ns, until_ns);
	const GArray *gaps = copy->recording->live_notes->probe_gaps;
	struct decoder_setup setup = { .names = texts, .notes = finder->names };

	g_hash_table_foreach(copy->recording->live_notes->probe_names, add_probe_name,
			     finder->names);
	if (start_ns > due_ns) {
		finder->unread_ns += start_ns - due_ns;
		loss_ns = MAX(loss_ns, start_ns);
	}
	if (finder->trigger) {
		setup.with_labels = copy->recording->request->query.where;
		trigger_note_loss(
			finder->trigger,
			MAX(loss_ns, gaps->len ? g_array_index(gaps, uint64_t, gaps->len - 1) : 0));
		ring_copy_read(copy, setup, trigger_events, feed, finder, NULL);
		trigger_advance(finder->trigger, until_ns);
	} else {
		setup.extras = timer_event_types();
		cycle_trigger_note_loss(finder->cycles, loss_ns);
		ring_copy_read(copy, setup, cycle_trigger_events, feed, finder, NULL);
		cycle_trigger_advance(finder->cycles, until_ns, is_last);
	}
	finder->texts = NULL;
}

void finder_advance(struct finder *finder, uint64_t until_ns, bool is_last)
{
	until_ns = MAX(until_ns, finder->now_ns);
	if (finder->trigger || finder->cycles)
		read_until(finder, until_ns, is_last);
	finder->now_ns = until_ns;
}

void finder_each_open(const struct finder *finder, live_interval_sink *sink, void *context)
{
	if (finder->trigger)
		trigger_each_open(finder->trigger, sink, context);
	if (finder->cycles)
		cycle_trigger_each_open(finder->cycles, sink, context);
}

uint64_t finder_incomplete(const struct finder *finder)
{
	return finder->trigger	? trigger_incomplete(finder->trigger)
	       : finder->cycles ? cycle_trigger_incomplete(finder->cycles)
				: 0;
}
