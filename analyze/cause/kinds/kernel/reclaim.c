/*
 * A task had to free or compact memory before it could have any. Its running time is known by the
 * events at the start and the end, and its sleeps by their stacks.
 */
#include "cause/common/kernel_wait.h"
#include "cause/words.h"
#include "trace/objects.h"

/* A reason is the number of its mechanism for running. The one for sleeping follows REASONS later.
 */
enum reason {
	MACHINE,
	CGROUP,
	COMPACTION,
	REASONS
};

#define FOLLOWED (2 * REASONS)

/* clang-format off */
#define BARE(name) { { name, EVENT_EXTRA, 0, {}, { "%*" } }, RECORD_BY_FEATURE }
#define PAIR(name) BARE(name "_begin"), BARE(name "_end")

/* By reason, and then over again. */
static const struct kind_event events[] = {
	PAIR("vmscan:mm_vmscan_direct_reclaim"),
	PAIR("vmscan:mm_vmscan_memcg_reclaim"),
	PAIR("compaction:mm_compaction"),
	PAIR("vmscan:mm_vmscan_node_reclaim"),
};
/* clang-format on */

struct reclaimer {
	struct steps spans; /* the reason plus 1, from each start that has its end */
	uint64_t since_ns;  /* of the open start; 0 if there is none */
	int row;	    /* of that start */
};

static void *create(G_GNUC_UNUSED const struct facts *facts)
{
	GArray *log = g_array_new(FALSE, TRUE, sizeof(struct reclaimer));

	g_array_set_clear_func(log, (GDestroyNotify)steps_clear);
	return log;
}

static void on_event(void *pointer, int row, const struct event *event, task_id task)
{
	GArray *log = pointer;

	g_array_set_size(log, MAX(log->len, task + 1));

	struct reclaimer *it = &g_array_index(log, struct reclaimer, task);

	if (it->since_ns && row == it->row + 1) {
		steps_add(&it->spans, it->since_ns, it->row / 2 % REASONS + 1);
		steps_add(&it->spans, event->time_ns, 0);
	}
	it->since_ns = row % 2 ? 0 : event->time_ns;
	it->row = row;
}

/* A pause or a loss may hide an end, and the start after it. */
static void finish(void *pointer, const struct model *model)
{
	GArray *log = pointer;
	const struct objects *objects = wait_log_objects(model->cause_logs->waits);

	for (task_id task = 0; task < log->len; task++) {
		struct steps *spans = &g_array_index(log, struct reclaimer, task).spans;

		for (uint32_t i = 0; i < spans->count; i += 2) {
			struct range span = { steps_time(spans, i), steps_time(spans, i + 1) };

			if (objects_paused(objects, EVIDENCE_RECLAIM, span) ||
			    (model->has_losses && task_touched_by_loss(model, task, span)))
				steps_replace(spans, i, 0);
		}
	}
}

static bool is_present(const void *log, const struct model *model)
{
	return ((const GArray *)log)->len || has_stacks(log, model);
}

/* REASONS for none. */
static enum reason reason_of(const GArray *log, const struct wait *wait, struct claim *claim)
{
	enum kernel_site site = state_is_asleep(wait->link->state)
					? kernel_site_of(wait, blocked_in(wait))
					: IN_NOTHING;

	if (site == IN_MEMORY_HIGH || site == IN_MEMORY_MAX)
		return CGROUP;
	if (site == IN_RECLAIM || site == IN_COMPACTION)
		return site == IN_RECLAIM ? MACHINE : COMPACTION;
	if (wait->link->task >= log->len)
		return REASONS;

	uint32_t value = value_at_start(
		&g_array_index(log, struct reclaimer, wait->link->task).spans, wait, claim);

	return value ? value - 1 : REASONS;
}

static bool classify(const void *log, const struct wait *wait, struct claim *claim)
{
	enum reason reason = reason_of(log, wait, claim);

	if (reason == REASONS)
		return false;
	if (wait->situation == WHEN_FOLLOWED_RUNNING) {
		claim->mechanism = FOLLOWED;
		return true;
	}
	claim->mechanism = reason + (wait->situation == WHEN_RUNNING ? 0 : REASONS);
	claim->object = reason == CGROUP ? cgroup_of(wait) : NO_OBJECT;
	return true;
}

static void advise_on_limit(cause_key key, struct diagnosis *diagnosis)
{
	const struct blocked *sleep = worst_sleep(diagnosis, cause_kind_of(key));
	const char *cgroup = cause_object_name(diagnosis->model, key);
	g_autofree char *task = diagnosis_victim(diagnosis);

	/* memory.high is enforced on the way to user space, but also within a large charge. */
	diagnosis_advise(diagnosis, "raise_memory_limit",
			 "Raise %s of the cgroup %s%s, or of the parent that sets it, or use less "
			 "memory there.",
			 !sleep					  ? "memory.high or memory.max"
			 : sleep->stack->kernel == IN_MEMORY_HIGH ? "memory.high"
								  : "memory.max",
			 cgroup ? "" : "of ", cgroup ?: task);
}

static void advise(G_GNUC_UNUSED const void *log, cause_key key, struct diagnosis *diagnosis)
{
	unsigned int mechanism = mechanism_number(key);

	if (mechanism == FOLLOWED)
		diagnosis_advise(diagnosis, "free_memory",
				 "Leave more memory free, on the machine or in the cgroup.");
	else if (mechanism % REASONS == CGROUP)
		advise_on_limit(key, diagnosis);
	else if (mechanism % REASONS == MACHINE)
		diagnosis_advise(
			diagnosis, "free_memory",
			"The machine is short of free memory: use less, allocate beforehand, or "
			"have kswapd start sooner (vm.watermark_scale_factor).");
	else
		diagnosis_advise(
			diagnosis, "avoid_compaction",
			"Keep compaction off this path: if it is for huge pages, set "
			"transparent_hugepage/defrag to defer, or allocate them beforehand.");
}

const struct cause_kind reclaim_kind = {
	.name = "reclaim",
	.mechanisms = {
		[MACHINE] = KERNEL_WAIT("reclaim", CAUSE_OWN, "reclaiming memory"),
		[CGROUP] = KERNEL_WAIT("reclaim", CAUSE_OWN, "reclaiming memory at the limit of its cgroup[ {object}]"),
		[COMPACTION] = KERNEL_WAIT("reclaim", CAUSE_OWN, "compacting memory"),
		[REASONS + MACHINE] = KERNEL_WAIT("reclaim", CAUSE_SLEEP, "waiting for memory to be reclaimed"),
		[REASONS + CGROUP] = KERNEL_WAIT("reclaim", CAUSE_SLEEP, "held back at the memory limit of its cgroup[ {object}]"),
		[REASONS + COMPACTION] = KERNEL_WAIT("reclaim", CAUSE_SLEEP, "waiting for memory to be compacted"),
		[FOLLOWED] = KERNEL_WAIT("reclaim", CAUSE_WAITED, "reclaiming or compacting memory"),
	},
	.events = events,
	.event_count = G_N_ELEMENTS(events),
	.create = create,
	.on_event = on_event,
	.finish = finish,
	.destroy = (GDestroyNotify)g_array_unref,
	.is_present = is_present,
	.situations = ASK_RUNNING | ASK_ASLEEP,
	.classify = classify,
	.object_name = object_is_name,
	.advise = advise,
};
