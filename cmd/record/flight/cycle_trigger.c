#include "cmd/record/flight/cycle_trigger.h"

#include "base/text.h"
#include "cycle/stream.h"

/* The threads' names are all forgotten at this many, and learnt again. */
#define MOST_NAMES 16384

const char *const cycle_trigger_events[] = { "sched_switch",	      "sched_waking",
					     "sched_process_exit",    "hrtimer_*",
					     "sys_enter_sched_yield", NULL };

/* The threads that get a line of their own; each takes a histogram of 60 kB. */
#define THREADS_LISTED 64

struct thread_counts {
	int32_t tid;
	char *name;
	uint64_t period_ns, cycles, over;
	struct loghist latencies;
};

struct cycle_trigger {
	uint64_t limit_ns;
	live_interval_sink *sink;
	void *context;
	GHashTable *comms; /* by tid, as of its last switch out */
	struct cycle_stream *stream;
	GArray *open;	    /* struct live_interval, as of the last advance */
	GPtrArray *threads; /* struct thread_counts */
	uint64_t intact_since_ns, incomplete, unlisted;
	bool has_real_time;
};

static const char *name_of(const struct cycle_trigger *trigger, int32_t tid)
{
	return g_hash_table_lookup(trigger->comms, GINT_TO_POINTER(tid)) ?: "thread";
}

static void thread_counts_free(void *counts)
{
	g_free(((struct thread_counts *)counts)->name);
	g_free(counts);
}

/* NULL for a thread past the limit. */
static struct thread_counts *counts_of(struct cycle_trigger *trigger, int32_t tid)
{
	struct thread_counts *counts;

	for (size_t i = 0; i < trigger->threads->len; i++)
		if ((counts = trigger->threads->pdata[i])->tid == tid)
			return counts;
	if (trigger->threads->len == THREADS_LISTED)
		return NULL;

	counts = g_new0(struct thread_counts, 1);
	counts->tid = tid;
	counts->name = text_safe(name_of(trigger, tid));
	g_ptr_array_add(trigger->threads, counts);
	return counts;
}

static void on_cycle(void *context, const struct cycle *cycle, struct rhythm rhythm)
{
	struct cycle_trigger *trigger = context;
	bool open = cycle_is_open(cycle), real_time = cycle->prio < NORMAL_PRIO_FROM;
	struct live_interval interval = { cycle_range(cycle),
					  cycle->tid,
					  open ? LIVE_OPEN : LIVE_ENDED,
					  rhythm.period_ns,
					  "cycle",
					  name_of(trigger, cycle->tid),
					  name_of(trigger, cycle->tid) };
	bool is_over = range_ns(interval.time) > (trigger->limit_ns ?: rhythm.period_ns);

	interval.across_loss = cycle->release_ns < trigger->intact_since_ns;
	if (interval.across_loss && !open) {
		trigger->incomplete++;
		return;
	}
	trigger->has_real_time |= real_time;
	interval.unjudged = real_time != trigger->has_real_time;
	if (open && is_over && !interval.unjudged)
		g_array_append_val(trigger->open, interval);
	if (open)
		return;
	trigger->sink(trigger->context, &interval);

	struct thread_counts *counts = counts_of(trigger, cycle->tid);

	trigger->unlisted += !counts;
	if (!counts)
		return;
	counts->period_ns = rhythm.period_ns;
	counts->over += is_over;
	counts->cycles++;
	if (cycle_has_latency(cycle))
		loghist_add(&counts->latencies, cycle_latency_ns(cycle));
}

struct cycle_trigger *cycle_trigger_new(uint64_t limit_ns, live_interval_sink *sink, void *context)
{
	struct cycle_trigger *trigger = g_new0(struct cycle_trigger, 1);

	trigger->limit_ns = limit_ns;
	trigger->sink = sink;
	trigger->context = context;
	trigger->comms = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	trigger->open = g_array_new(FALSE, FALSE, sizeof(struct live_interval));
	trigger->threads = g_ptr_array_new_with_free_func(thread_counts_free);
	trigger->stream = cycle_stream_new(NULL, true, on_cycle, trigger);
	return trigger;
}

void cycle_trigger_free(struct cycle_trigger *trigger)
{
	if (!trigger)
		return;
	cycle_stream_free(trigger->stream);
	g_ptr_array_unref(trigger->threads);
	g_array_unref(trigger->open);
	g_hash_table_unref(trigger->comms);
	g_free(trigger);
}

void cycle_trigger_note_loss(struct cycle_trigger *trigger, uint64_t end_ns)
{
	trigger->intact_since_ns = MAX(trigger->intact_since_ns, end_ns);
}

static void learn_name(struct cycle_trigger *trigger, int32_t tid, const char *comm)
{
	if (g_str_equal(name_of(trigger, tid), comm))
		return;
	if (g_hash_table_size(trigger->comms) == MOST_NAMES)
		g_hash_table_remove_all(trigger->comms);
	g_hash_table_insert(trigger->comms, GINT_TO_POINTER(tid), g_strdup(comm));
}

void cycle_trigger_feed(struct cycle_trigger *trigger, const struct names *names,
			const struct event *events, size_t count)
{
	/* The open cycles point at the names. */
	g_array_set_size(trigger->open, 0);
	for (const struct event *event = events; event < events + count; event++) {
		if (event->kind == EVENT_SWITCH && event->sw.prev_tid > 0)
			learn_name(trigger, event->sw.prev_tid,
				   names_text(names, event->sw.prev_comm));
		cycle_stream_feed(trigger->stream, event);
	}
}

void cycle_trigger_advance(struct cycle_trigger *trigger, uint64_t until_ns, bool is_last)
{
	g_array_set_size(trigger->open, 0);
	cycle_stream_flush(trigger->stream, until_ns, is_last);
}

void cycle_trigger_each_open(const struct cycle_trigger *trigger, live_interval_sink *sink,
			     void *context)
{
	for (size_t i = 0; i < trigger->open->len; i++)
		sink(context, &g_array_index(trigger->open, struct live_interval, i));
}

uint64_t cycle_trigger_incomplete(const struct cycle_trigger *trigger)
{
	return trigger->incomplete;
}

static void print_thread(const struct cycle_trigger *trigger, const struct thread_counts *counts,
			 FILE *out)
{
	const struct loghist *latencies = &counts->latencies;

	fprintf(out, "%s[%d]: %s cycles of %s; over %s: %s\n", counts->name, counts->tid,
		text_count(counts->cycles).s, text_duration(counts->period_ns).s,
		trigger->limit_ns ? text_duration(trigger->limit_ns).s : "the period",
		text_count(counts->over).s);
	if (latencies->count)
		fprintf(out, "  latency  p50 %s  p99 %s  max %s\n",
			text_duration(loghist_permille(latencies, 500)).s,
			text_duration(loghist_permille(latencies, 990)).s,
			text_duration(latencies->max_ns).s);
}

void cycle_trigger_print(const struct cycle_trigger *trigger, FILE *out)
{
	fputc('\n', out);
	for (size_t i = 0; i < trigger->threads->len; i++)
		print_thread(trigger, trigger->threads->pdata[i], out);
	if (trigger->unlisted)
		fprintf(out, "Cycles of further threads: %s\n", text_count(trigger->unlisted).s);
	if (trigger->incomplete)
		fprintf(out, "Cycles left out for lost events: %s\n",
			text_count(trigger->incomplete).s);
	if (trigger->threads->len)
		fprintf(out, "Percentiles are within %s.\n", LOGHIST_ERROR_TEXT);
	else if (!trigger->incomplete)
		fputs("No thread was periodic. 'cpftrace run --periodic' says what they sleep on "
		      "instead.\n",
		      out);
}
