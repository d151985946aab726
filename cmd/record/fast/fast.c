#include "cmd/record/fast/fast.h"

#include "cmd/cli/verb.h"
#include "cmd/host/clock.h"
#include "cmd/record/fast/cpu_merge.h"
#include "cmd/record/tracefs/preflight.h"
#include "format/ftrace/event_format.h"

#include <sys/resource.h>

/* At a million a second, 10 ms of checkpoints take under 500 KB of a ring. */
#define COLLECT_EVERY_MS 10

/* A multiple of every page size. */
#define HALF_STEP_BYTES (64 << 10)
#define LARGEST_HALF_BYTES (UINT64_C(1) << 30)

#define TRIALS 16
#define TRIAL_CALLS 64

struct fast_cpu {
	struct fast *fast;
	const struct cpu_buffer *buffer;

	/* Under the buffer's lock. */
	struct cpu_merge *merge;
	uint64_t complete_ns; /* the merge has all checkpoints before this */

	/* Under the lock of the whole: what has been collected for the merge. */
	GPtrArray *runs;
	GArray *losses;
	int has_runs; /* atomic: here or in the merge */
};

struct fast {
	struct merge_formats formats;
	page_sink *sink;
	void *context;
	struct fast_cpu *cpus; /* by number; one that the machine lacks is zeroed */
	size_t cpu_count;
	uint64_t end_ns; /* atomic */

	GMutex lock;
	struct thread_rings *rings;
	uint64_t complete_ns; /* all checkpoints before this have been collected */
};

uint64_t fast_half_bytes(const struct instance *machine)
{
	uint64_t bytes = CLAMP(machine->buffer_kb << 10, HALF_STEP_BYTES, LARGEST_HALF_BYTES) /
			 HALF_STEP_BYTES * HALF_STEP_BYTES;
	struct rlimit file = { RLIM_INFINITY };
	const char *why = NULL;

	getrlimit(RLIMIT_FSIZE, &file);
	if (!CPF_MACHINE_)
		why = "needs x86-64 or arm64";
	else if (!preflight_global_pids())
		why = "needs the host's pid namespace";
	else if (file.rlim_cur < thread_rings_file_bytes(bytes))
		why = "has no room for its rings under ulimit -f (a smaller -b needs less)";
	if (why)
		say("warning: --fast-checkpoints %s, so checkpoints go through trace_marker", why);
	return why ? 0 : bytes;
}

uint64_t fast_cost_ns(void)
{
	uint64_t least_ns = UINT64_MAX;

	for (int trial = 0; trial < TRIALS; trial++) {
		uint64_t start_ns = monotonic_ns(), now_ns = 0;

		for (int i = 0; i < TRIAL_CALLS; i++)
			now_ns = monotonic_ns();
		least_ns = MIN(least_ns, (now_ns - start_ns) / TRIAL_CALLS);
	}
	return MAX(least_ns, 1);
}

static bool on_entries(void *context, int32_t tid, unsigned int number, const void *entries,
		       size_t bytes)
{
	struct fast *fast = context;

	if (number >= fast->cpu_count || !fast->cpus[number].merge)
		return false;

	struct entry_run *run = entry_run_new(tid, entries, bytes);

	run->collected_ns = monotonic_ns();
	g_ptr_array_add(fast->cpus[number].runs, run);
	g_atomic_int_set(&fast->cpus[number].has_runs, true);
	return true;
}

static void on_loss(void *context, int32_t tid, struct range time)
{
	struct fast *fast = context;

	for (struct fast_cpu *cpu = fast->cpus; cpu < fast->cpus + fast->cpu_count; cpu++) {
		if (!cpu->merge)
			continue;
		g_array_append_vals(cpu->losses, &(struct thread_loss){ tid, time }, 1);
		g_atomic_int_set(&cpu->has_runs, true);
	}
}

/* Call it with the lock. What a program writes after the recording's end is no loss. */
static void collect_until(struct fast *fast, uint64_t until_ns)
{
	static const struct ring_reader reader = { on_entries, on_loss };

	if (fast->complete_ns <= MIN(until_ns, __atomic_load_n(&fast->end_ns, __ATOMIC_RELAXED)))
		fast->complete_ns = thread_rings_collect(fast->rings, &reader, fast);
}

static void collect(void *context)
{
	struct fast *fast = context;
	uint64_t now_ns = monotonic_ns();
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&fast->lock);

	collect_until(fast, now_ns);
}

/* Gives the merge what has been collected, and at least all up to `until_ns`. */
static void feed_merge(struct fast_cpu *cpu, uint64_t until_ns)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&cpu->fast->lock);

	collect_until(cpu->fast, until_ns);
	cpu->complete_ns = cpu->fast->complete_ns;
	for (size_t i = 0; i < cpu->runs->len; i++)
		cpu_merge_add_run(cpu->merge, g_steal_pointer(&cpu->runs->pdata[i]));
	for (size_t i = 0; i < cpu->losses->len; i++)
		cpu_merge_add_loss(cpu->merge, g_array_index(cpu->losses, struct thread_loss, i));
	g_ptr_array_set_size(cpu->runs, 0);
	g_array_set_size(cpu->losses, 0);
	g_atomic_int_set(&cpu->has_runs, false);
}

static bool has_records(void *context, const struct cpu_buffer *buffer)
{
	return g_atomic_int_get(&((struct fast *)context)->cpus[buffer->cpu].has_runs);
}

static bool caught_up(void *context, const struct cpu_buffer *buffer, uint64_t until_ns,
		      bool is_flush, GError **error)
{
	struct fast *fast = context;
	struct fast_cpu *cpu = &fast->cpus[buffer->cpu];

	feed_merge(cpu, 0);

	bool ok = cpu_merge_catch_up(cpu->merge, until_ns,
				     __atomic_load_n(&fast->end_ns, __ATOMIC_RELAXED), error);

	if (cpu_merge_has_runs(cpu->merge))
		g_atomic_int_set(&cpu->has_runs, true);
	thread_rings_count_lost(fast->rings, cpu_merge_take_dropped(cpu->merge));
	return ok && (!is_flush || cpu_merge_flush(cpu->merge, error));
}

bool fast_take_page(struct fast *fast, const struct cpu_buffer *buffer, const void *bytes,
		    GError **error)
{
	struct fast_cpu *cpu = &fast->cpus[buffer->cpu];
	struct page page;

	page_open(&page, &fast->formats.layout, bytes, buffer->page_bytes);
	while (page_next(&page))
		continue;
	if (page.time >= cpu->complete_ns)
		feed_merge(cpu, page.time);
	return cpu_merge_page(cpu->merge, bytes, error);
}

static bool pass_page(void *context, const void *page, G_GNUC_UNUSED size_t bytes, GError **error)
{
	const struct fast_cpu *cpu = context;

	return cpu->fast->sink(cpu->fast->context, cpu->buffer, page, error);
}

/* Gives the event's id too. */
static bool find_field(const struct session *session, const char *event, const char *name,
		       uint16_t *id, uint32_t *offset)
{
	const GArray *events = session_events(session);

	for (size_t i = 0; i < events->len; i++) {
		struct slice text = slice_of(g_array_index(events, struct enabled_event, i).format);
		g_autofree char *found = event_format_identify(text, id);

		if (g_strcmp0(found, event) != 0)
			continue;

		g_autoptr(event_format) format = event_format_parse(text);
		const struct format_field *field = event_format_field(format, name);

		*offset = field ? field->offset : 0;
		return field && field->offset <= MERGE_LAST_OFFSET;
	}
	return false;
}

static bool find_fields(const struct session *session, struct merge_formats *it)
{
	return find_field(session, "print", "common_pid", &it->print_id, &it->tid_offset) &&
	       find_field(session, "print", "ip", &it->print_id, &it->ip_offset) &&
	       find_field(session, "print", "buf", &it->print_id, &it->text_offset) &&
	       find_field(session, "sched_switch", "next_pid", &it->switch_id,
			  &it->next_tid_offset);
}

struct fast *fast_new(struct thread_rings *rings, struct session *session, struct drain *drain,
		      uint64_t marker_address, GError **error)
{
	static const struct drain_source source = { COLLECT_EVERY_MS, collect, has_records,
						    caught_up };
	const struct instance *machine = session_instance(session, SCOPE_MACHINE);
	struct merge_formats formats = { *session_layout(session), machine->page_bytes,
					 .marker_address = marker_address };

	if (!find_fields(session, &formats)) {
		fail(error, "this kernel's markers or switches are of a form that "
			    "--fast-checkpoints does not know; record without it");
		return NULL;
	}

	struct fast *fast = g_new(struct fast, 1);
	size_t cpus = g_array_index(machine->cpus, int, machine->cpus->len - 1) + 1;

	*fast = (struct fast){ formats, .cpus = g_new0(struct fast_cpu, cpus), .cpu_count = cpus,
			       .end_ns = UINT64_MAX, .rings = rings };
	g_mutex_init(&fast->lock);
	for (size_t i = 0; i < machine->cpus->len; i++) {
		const struct cpu_buffer *buffer = drain_buffer(drain, i);
		struct fast_cpu *cpu = &fast->cpus[buffer->cpu];

		*cpu = (struct fast_cpu){
			fast, buffer, cpu_merge_new(&fast->formats, pass_page, cpu),
			.runs = g_ptr_array_new_with_free_func(g_free),
			.losses = g_array_new(FALSE, FALSE, sizeof(struct thread_loss))
		};
	}
	drain_set_source(drain, &source, fast);
	return fast;
}

void fast_free(struct fast *fast)
{
	if (!fast)
		return;
	for (struct fast_cpu *cpu = fast->cpus; cpu < fast->cpus + fast->cpu_count; cpu++) {
		if (!cpu->merge)
			continue;
		cpu_merge_free(cpu->merge);
		g_ptr_array_unref(cpu->runs);
		g_array_unref(cpu->losses);
	}
	g_mutex_clear(&fast->lock);
	g_free(fast->cpus);
	g_free(fast);
}

void fast_set_sink(struct fast *fast, page_sink *sink, void *context)
{
	fast->sink = sink;
	fast->context = context;
}

void fast_stop(struct fast *fast)
{
	__atomic_store_n(&fast->end_ns, monotonic_ns(), __ATOMIC_RELAXED);
}
