#include "format/text/event_buffer.h"

#include "base/bounds.h"
#include "base/search.h"
#include "trace/remedy.h"
#include "trace/some_cpus.h"
#include "trace/timing.h"

#define BATCH_EVENTS 256
#define DROPPED EVENT_KINDS
#define FAR_BEHIND_NS NS_PER_MS /* more than a skewed clock explains */

/* An event, and where it comes from. */
struct entry {
	struct event event;
	uint32_t instance;
	uint32_t type; /* of its struct text_record */
};

/* One CPU of one instance. */
struct cpu_state {
	size_t latest; /* the index of its latest entry */
	uint64_t latest_ns, earlier_ns;
	unsigned int behind; /* consecutive events more than FAR_BEHIND_NS before latest_ns */
	bool lost;
	uint64_t lost_count;
};

struct instance {
	struct slice name;
	GArray *counts;		/* uint64_t, by type */
	struct cpu_state *cpus; /* LIMIT_CPUS of them */
};

struct event_buffer {
	GArray *entries;
	struct instance instances[LIMIT_BUFFERS];
	int instance_count;
	uint32_t type_count, switch_type;
	bool disordered;
	uint64_t latest_ns, lost_events;
	uint64_t inversions, worst_inversion_ns;
	bool traced[LIMIT_CPUS];
};

struct event_buffer *event_buffer_new(void)
{
	struct event_buffer *buffer = g_new0(struct event_buffer, 1);

	buffer->entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
	return buffer;
}

void event_buffer_free(struct event_buffer *buffer)
{
	if (!buffer)
		return;
	for (int i = 0; i < buffer->instance_count; i++) {
		g_array_unref(buffer->instances[i].counts);
		g_free(buffer->instances[i].cpus);
	}
	g_array_unref(buffer->entries);
	g_free(buffer);
}

int event_buffer_instance(struct event_buffer *buffer, struct slice name)
{
	for (int i = 0; i < buffer->instance_count; i++) {
		struct slice known = buffer->instances[i].name;

		if (known.size == name.size && !memcmp(known.at, name.at, name.size))
			return i;
	}
	if (buffer->instance_count == LIMIT_BUFFERS)
		return -1;
	buffer->instances[buffer->instance_count] =
		(struct instance){ name, g_array_new(FALSE, TRUE, sizeof(uint64_t)),
				   g_new0(struct cpu_state, LIMIT_CPUS) };
	return buffer->instance_count++;
}

static struct entry *entry_at(const struct event_buffer *buffer, size_t index)
{
	return &g_array_index(buffer->entries, struct entry, index);
}

static void append(struct event_buffer *buffer, const struct entry *entry)
{
	buffer->disordered |= entry->event.time_ns < buffer->latest_ns;
	buffer->latest_ns = entry->event.time_ns;
	g_array_append_vals(buffer->entries, entry, 1);
}

static struct event loss_of(unsigned int cpu, uint64_t since_ns, uint64_t time_ns, uint64_t count)
{
	return (struct event){ time_ns, UNKNOWN_TID, cpu, EVENT_LOST, .lost = { since_ns, count } };
}

static void close_gap(struct event_buffer *buffer, int instance, unsigned int cpu, uint64_t time_ns)
{
	struct cpu_state *state = &buffer->instances[instance].cpus[cpu];

	if (!state->lost)
		return;
	append(buffer, &(struct entry){ loss_of(cpu, state->latest_ns, time_ns, state->lost_count),
					instance });
	state->lost = false;
	state->lost_count = 0;
}

/* Drops the CPU's latest event, with the EVENT_LOST before it and the EVENT_EXTRA after it. */
static void drop_latest(struct event_buffer *buffer, struct cpu_state *state)
{
	struct entry *latest = entry_at(buffer, state->latest);

	if (state->latest && latest[-1].event.kind == EVENT_LOST &&
	    latest[-1].event.cpu == latest->event.cpu)
		latest[-1].event.kind = DROPPED;
	latest->event.kind = DROPPED;
	while (++latest < entry_at(buffer, buffer->entries->len) &&
	       latest->event.kind == EVENT_EXTRA)
		latest->event.kind = DROPPED;
	state->latest_ns = state->earlier_ns;
}

static void count_type(struct event_buffer *buffer, const struct entry *entry)
{
	GArray *counts = buffer->instances[entry->instance].counts;

	if (entry->event.kind == EVENT_OTHER)
		return;
	if (entry->event.kind == EVENT_SWITCH)
		buffer->switch_type = entry->type;
	if (entry->type >= counts->len)
		g_array_set_size(counts, entry->type + 1);
	g_array_index(counts, uint64_t, entry->type)++;
	buffer->type_count = MAX(buffer->type_count, counts->len);
}

enum time_order event_buffer_add(struct event_buffer *buffer, int instance,
				 const struct text_record *record)
{
	struct entry entry = { record->events[0], instance, record->type };
	struct event *event = &entry.event;
	struct cpu_state *state = &buffer->instances[entry.instance].cpus[event->cpu];
	bool jumps_back = event->time_ns + TIME_JUMP_NS < state->latest_ns;

	state->behind = event->time_ns + FAR_BEHIND_NS < state->latest_ns ? state->behind + 1 : 0;
	if (state->behind == RESTART_EVENTS)
		return TIME_RESTARTS;

	/* Either this time is too early, or the one before it was too late. */
	if (jumps_back) {
		bool is_first_jump = !state->earlier_ns && !state->lost;

		state->lost = true;
		if (event->time_ns < state->earlier_ns || is_first_jump)
			return TIME_JUMPS;
		drop_latest(buffer, state);
	} else if (event->time_ns < state->latest_ns) {
		buffer->inversions++;
		buffer->worst_inversion_ns =
			MAX(buffer->worst_inversion_ns, state->latest_ns - event->time_ns);
		event->time_ns = state->latest_ns;
	}
	close_gap(buffer, entry.instance, event->cpu, event->time_ns);
	state->latest = buffer->entries->len;
	state->earlier_ns = state->latest_ns;
	state->latest_ns = event->time_ns;
	buffer->traced[event->cpu] = true;
	count_type(buffer, &entry);
	append(buffer, &entry);
	for (size_t i = 1; i < record->count; i++) {
		entry.event = record->events[i];
		entry.event.time_ns = state->latest_ns;
		count_type(buffer, &entry);
		append(buffer, &entry);
	}
	return jumps_back ? TIME_JUMPS : TIME_IN_ORDER;
}

void event_buffer_add_loss(struct event_buffer *buffer, int instance, unsigned int cpu,
			   uint64_t count)
{
	struct cpu_state *state = &buffer->instances[instance].cpus[cpu];

	state->lost = buffer->traced[cpu] = true;
	state->lost_count += count;
	buffer->lost_events += count;
}

void event_buffer_lose_all(struct event_buffer *buffer)
{
	for (unsigned int cpu = 0; buffer->instance_count && cpu < LIMIT_CPUS; cpu++)
		buffer->instances[0].cpus[cpu].lost |= buffer->traced[cpu];
}

void event_buffer_infer_tids(struct event_buffer *buffer)
{
	g_autofree int32_t *holders = g_new(int32_t, LIMIT_CPUS);

	/* After a CPU's last switch, its holder is the task that was switched in. */
	for (size_t cpu = 0; cpu < LIMIT_CPUS; cpu++)
		holders[cpu] = UNKNOWN_TID;
	for (size_t i = 0; i < buffer->entries->len; i++) {
		const struct event *event = &entry_at(buffer, i)->event;

		if (event->kind == EVENT_SWITCH || event->kind == EVENT_LOST)
			holders[event->cpu] =
				event->kind == EVENT_LOST ? UNKNOWN_TID : event->sw.next_tid;
	}

	/* Before it, the next switch names the holder, even if the switch-in was not recorded. */
	for (size_t i = buffer->entries->len; i--;) {
		struct event *event = &entry_at(buffer, i)->event;

		if (event->kind == EVENT_SWITCH || event->kind == EVENT_LOST)
			holders[event->cpu] =
				event->kind == EVENT_LOST ? UNKNOWN_TID : event->sw.prev_tid;
		event->tid = holders[event->cpu];
	}
	for (size_t i = 1; i < buffer->entries->len; i++)
		if (entry_at(buffer, i)->event.kind == EVENT_EXTRA)
			entry_at(buffer, i)->event.tid = entry_at(buffer, i - 1)->event.tid;
}

bool event_buffer_is_empty(const struct event_buffer *buffer)
{
	return !buffer->entries->len;
}

static void put_in_order(struct event_buffer *buffer)
{
	size_t count = buffer->entries->len;

	if (buffer->disordered)
		g_array_sort(buffer->entries, by_first_u64);
	while (count > 1 && entry_at(buffer, count - 1)->event.kind == DROPPED)
		count--;
	for (int i = 0; i < buffer->instance_count; i++)
		for (unsigned int cpu = 0; cpu < LIMIT_CPUS; cpu++)
			if (buffer->traced[cpu])
				close_gap(buffer, i, cpu,
					  entry_at(buffer, count - 1)->event.time_ns);
}

/* For each type, the first of the instances that have the most events of it. */
static uint32_t *find_owners(const struct event_buffer *buffer)
{
	uint32_t *owners = g_new0(uint32_t, buffer->type_count + 1);
	g_autofree uint64_t *most = g_new0(uint64_t, buffer->type_count + 1);

	for (int i = 0; i < buffer->instance_count; i++) {
		const GArray *counts = buffer->instances[i].counts;

		for (size_t type = 0; type < counts->len; type++) {
			if (g_array_index(counts, uint64_t, type) > most[type]) {
				most[type] = g_array_index(counts, uint64_t, type);
				owners[type] = i;
			}
		}
	}
	return owners;
}

/* The header counts the online CPUs. They are 0 to count-1, unless a higher one has events. */
static void add_silent_cpus(struct event_buffer *buffer, uint64_t count)
{
	if (count < LIMIT_CPUS && !memchr(buffer->traced + count, true, LIMIT_CPUS - count))
		memset(buffer->traced, true, count);
}

struct delivery {
	const struct read_request *request;
	const uint32_t *owners; /* by type */
	uint32_t switch_owner;
	bool wrapped, started[LIMIT_CPUS];
	uint64_t wrapped_cpus, whole_from_ns, duplicates;
	size_t count;
	struct event batch[BATCH_EVENTS];
};

/* Adds at most two events. */
static void deliver_entry(struct delivery *delivery, const struct entry *entry,
			  const struct prev_state_clues *clues)
{
	struct event event = entry->event;

	/* The header does not say which CPUs wrapped, so every CPU starts with a loss. */
	if (delivery->wrapped && !delivery->started[event.cpu]) {
		delivery->started[event.cpu] = true;
		delivery->wrapped_cpus++;
		delivery->whole_from_ns = event.time_ns;
		if (event.kind != EVENT_LOST) {
			delivery->batch[delivery->count] = loss_of(event.cpu, 0, event.time_ns, 0);
			delivery->batch[delivery->count++].lost.switches = true;
		}
	}
	if (event.kind == EVENT_LOST) {
		event.lost.switches = entry->instance == delivery->switch_owner;
	} else if (event.kind != EVENT_OTHER && entry->instance != delivery->owners[entry->type]) {
		delivery->duplicates += event.kind != EVENT_EXTRA;
		return;
	} else {
		delivery->request->facts->events += event.kind != EVENT_EXTRA;
	}
	if (event.kind == EVENT_SWITCH)
		event.sw.leaving = prev_state_resolve(clues, event.sw.leaving);
	delivery->batch[delivery->count++] = event;
}

static void find_missing_cpus(const struct event_buffer *buffer, struct facts *facts)
{
	some_cpus_from_notes(facts);
	for (size_t i = 0; i < buffer->entries->len; i++)
		if (some_cpus_shown_by(buffer->traced, &entry_at(buffer, i)->event))
			some_cpus_begin(facts);
	for (size_t i = 0; facts->unpinned_tids && i < buffer->entries->len; i++)
		some_cpus_note(facts, buffer->traced, &entry_at(buffer, i)->event);
	some_cpus_warn(facts);
}

bool event_buffer_deliver(struct event_buffer *buffer, const struct text_header *header,
			  const struct prev_state_clues *clues, const struct read_request *request,
			  GError **error)
{
	struct facts *facts = request->facts;
	g_autofree uint32_t *owners = find_owners(buffer);
	struct delivery delivery = { request, owners,
				     buffer->switch_type ? owners[buffer->switch_type] : 0,
				     .wrapped = header->overwritten };

	put_in_order(buffer);
	if (!is_own_recording(facts) && !facts->latency_trace)
		find_missing_cpus(buffer, facts);
	warn_of_probe_gaps(facts);
	add_silent_cpus(buffer, header->cpus);
	list_cpus(facts, buffer->traced);
	for (size_t next = 0; next < buffer->entries->len;) {
		for (delivery.count = 0;
		     next < buffer->entries->len && delivery.count < BATCH_EVENTS - 1; next++)
			if (entry_at(buffer, next)->event.kind != DROPPED)
				deliver_entry(&delivery, entry_at(buffer, next), clues);
		if (delivery.count &&
		    !request->sink(request->context, delivery.batch, delivery.count, error))
			return false;
	}
	facts->lost_events = MAX(buffer->lost_events, header->overwritten);
	warn_of_wrap(facts, delivery.wrapped_cpus, header->overwritten, delivery.whole_from_ns);
	warn_of_inversions(facts, buffer->inversions, buffer->worst_inversion_ns);
	warn_of_duplicates(facts, delivery.duplicates);
	return true;
}
