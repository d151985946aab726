/*
 * The thread ran in a burst of page faults. No event marks a fault's end, so each is given the cost
 * that the recorder measured, or the time to the next if that is at most twice as long.
 */
#include "cause/common/kernel_wait.h"
#include "trace/objects.h"

/* A burst has at least so many faults, each within so many times the cost of the one before. */
#define BURST_FAULTS 16
#define BURST_SPACING 8

struct log {
	struct steps *bursts; /* by task: 1 while it is in a fault of a burst */
	uint32_t task_count;
	bool has_bursts;
};

static void *create(G_GNUC_UNUSED const struct facts *facts)
{
	return g_new0(struct log, 1);
}

static void destroy(void *pointer)
{
	struct log *log = pointer;

	for (task_id task = 0; task < log->task_count; task++)
		steps_clear(&log->bursts[task]);
	g_free(log->bursts);
	g_free(log);
}

static void add_burst(struct steps *bursts, const struct steps *faults, uint32_t first,
		      uint32_t end, uint64_t cost_ns)
{
	for (uint32_t i = first; i < end; i++) {
		uint64_t time_ns = steps_time(faults, i);

		if (!steps_last(bursts))
			steps_add(bursts, time_ns, 1);
		if (i + 1 == end || steps_time(faults, i + 1) - time_ns > 2 * cost_ns)
			steps_add(bursts, time_ns + cost_ns, 0);
	}
}

static void find_bursts(struct steps *bursts, const struct steps *faults, uint64_t cost_ns)
{
	uint32_t first = 0;

	for (uint32_t i = 1; i <= faults->count; i++) {
		if (i < faults->count &&
		    steps_time(faults, i) - steps_time(faults, i - 1) <= BURST_SPACING * cost_ns)
			continue;
		if (i - first >= BURST_FAULTS)
			add_burst(bursts, faults, first, i, cost_ns);
		first = i;
	}
}

static void finish(void *pointer, const struct model *model)
{
	struct log *log = pointer;
	uint64_t cost_ns = model->facts->notes->fault_cost_ns;

	if (!cost_ns || cost_ns > NS_PER_MS)
		return;
	log->task_count = model->task_count;
	log->bursts = g_new0(struct steps, log->task_count);
	for (task_id task = 0; task < log->task_count; task++) {
		find_bursts(&log->bursts[task], &model->tasks[task]->faults, cost_ns);
		log->has_bursts |= log->bursts[task].count > 0;
	}
}

static bool is_present(const void *log, G_GNUC_UNUSED const struct model *model)
{
	return ((const struct log *)log)->has_bursts;
}

static bool classify(const void *pointer, const struct wait *wait, struct claim *claim)
{
	const struct steps *bursts = &((const struct log *)pointer)->bursts[wait->link->task];

	return wait->range.start_ns < bursts->last_ns && value_at_start(bursts, wait, claim);
}

static void advise(G_GNUC_UNUSED const void *log, G_GNUC_UNUSED cause_key key,
		   struct diagnosis *diagnosis)
{
	diagnosis_advise(diagnosis, "prefault",
			 "Touch the memory beforehand (MAP_POPULATE or mlockall()), reuse it "
			 "instead of returning it to the kernel, or use huge pages.");
}

static void remark(G_GNUC_UNUSED const void *log, struct diagnosis *diagnosis)
{
	const struct cause *lead = diagnosis->lead;

	if (lead && diagnosis->contrast && cause_is_own_work(lead->key) &&
	    objects_paused(wait_log_objects(diagnosis->model->cause_logs->waits), EVIDENCE_FAULTS,
			   lead->longest.range))
		diagnosis_suggest(diagnosis, "--faults",
				  "whether that work was page faults, which came too fast to be "
				  "recorded unasked");
}

const struct cause_kind minor_fault_kind = {
	.name = "minor_fault",
	.mechanisms = { KERNEL_WAIT("fault", CAUSE_OWN, "in minor page faults") },
	.clears_other_tasks = true,
	.create = create,
	.finish = finish,
	.destroy = destroy,
	.is_present = is_present,
	.situations = ASK(WHEN_RUNNING),
	.classify = classify,
	.advise = advise,
	.remark = remark,
};
