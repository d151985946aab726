#include "interval/cpu_use.h"

#include "base/cover.h"
#include "base/parallel.h"
#include "sched/walk.h"

struct use_sum {
	const struct model *model;
	struct tally tasks;
	uint64_t unknown_ns;
	uint32_t cpu;
	struct stretches *stretches; /* may be NULL */
};

static void add_holder(void *context, uint32_t holder, uint64_t ns)
{
	struct use_sum *sum = context;

	if (ID_OF(holder) == NO_TASK)
		sum->unknown_ns += ns;
	else
		tally_add(&sum->tasks, model_owner(sum->model, ID_OF(holder)), ns);
}

static struct cpu_use use_in(struct use_sum sum, struct range range);

static void walk_holders(void *context, struct range range)
{
	const struct use_sum *sum = context;

	steps_sum(&sum->model->cpus[sum->cpu].holders, range, add_holder, context);
}

static void *sum_stretch(void *context, struct range range, size_t *entries)
{
	const struct use_sum *sum = context;
	struct cpu_use use =
		use_in((struct use_sum){ sum->model, .cpu = sum->cpu, .stretches = sum->stretches },
		       range);

	*entries = use.tasks->len;
	return g_memdup2(&use, sizeof(use));
}

static bool add_stretch(void *context, const void *sums)
{
	const struct cpu_use *use = sums;
	struct use_sum *sum = context;

	sum->unknown_ns += use->unknown_ns;
	for (size_t i = 0; i < use->tasks->len; i++)
		tally_add(&sum->tasks, share_at(use->tasks, i)->key, share_at(use->tasks, i)->ns);
	return true;
}

static void free_stretch(void *use)
{
	g_array_unref(((struct cpu_use *)use)->tasks);
	g_free(use);
}

static struct cpu_use use_in(struct use_sum sum, struct range range)
{
	static const struct stretch_method method = { walk_holders, sum_stretch, add_stretch,
						      free_stretch };
	const struct steps *holders = &sum.model->cpus[sum.cpu].holders;

	if (sum.stretches && range_has_stretches(holders, NO_HINT, range))
		stretches_ask(sum.stretches, &(struct stretch_question){ &method, &sum, holders },
			      range);
	else
		walk_holders(&sum, range);
	return (struct cpu_use){ sum.cpu, sum.unknown_ns, tally_take(&sum.tasks) };
}

uint64_t cpu_steps_in(const struct model *model, uint32_t cpu, struct range range)
{
	return steps_in(&model->cpus[cpu].holders, range);
}

struct cpu_use cpu_use_in(const struct model *model, uint32_t cpu, struct range range)
{
	return use_in((struct use_sum){ model, .cpu = cpu }, range);
}

task_id cpu_main_owner(const struct model *model, uint32_t cpu, struct range range)
{
	struct use_sum sum = { model, .cpu = cpu };

	walk_holders(&sum, range);

	const GArray *shares = sum.tasks.shares;
	struct share most = { .key = NO_TASK, .ns = sum.unknown_ns };

	for (size_t i = 0; shares && i < shares->len; i++) {
		const struct share *share = share_at(shares, i);

		if (share->ns > most.ns || (share->ns == most.ns && share->key < most.key))
			most = *share;
	}
	tally_clear(&sum.tasks);
	return most.key;
}

/* Skips the slices between ranges and the ranges within a slice, so an idle CPU costs little. */
static struct cpu_use cpu_use_of(const struct model *model, uint32_t cpu, const struct cover *cover)
{
	const struct range *ranges = (const void *)cover->ranges->data;
	size_t count = cover->ranges->len, index = 0;
	struct use_sum sum = { model };
	struct step_hint hint = NO_HINT;
	uint64_t done_ns = 0;

	while (index < count) {
		struct range rest = { ranges[index].start_ns, UINT64_MAX };
		struct step_walk walk;

		for (steps_walk_hinted(&walk, &model->cpus[cpu].holders, &hint, rest);
		     steps_next(&walk);) {
			uint64_t end_ns = walk.range.end_ns;
			uint64_t ns = cover_before(cover, &index, end_ns) - done_ns;

			done_ns += ns;
			add_holder(&sum, walk.value, ns);
			if (index == count || end_ns < ranges[index].start_ns)
				break;
		}
	}
	return (struct cpu_use){ cpu, sum.unknown_ns, tally_take(&sum.tasks) };
}

static void cpu_use_clear(void *use)
{
	g_array_unref(((struct cpu_use *)use)->tasks);
}

static GArray *uses_new(const struct model *model)
{
	GArray *uses = g_array_new(FALSE, FALSE, sizeof(struct cpu_use));

	g_array_set_clear_func(uses, cpu_use_clear);
	for (uint32_t cpu = 0; cpu < model->cpu_count; cpu++)
		if (model->cpus[cpu].present)
			g_array_append_vals(uses, &(struct cpu_use){ cpu }, 1);
	return uses;
}

struct covered_uses {
	const struct model *model;
	const struct cover *cover;
	GArray *uses;
};

static void sum_covered(void *context, size_t index)
{
	const struct covered_uses *job = context;
	struct cpu_use *use = &g_array_index(job->uses, struct cpu_use, index);

	*use = cpu_use_of(job->model, use->cpu, job->cover);
}

static GArray *uses_in_ranges(const struct model *model, const struct range *ranges, size_t count)
{
	g_auto(cover) cover = cover_of_ranges(ranges, count, ALL_TIME);
	struct covered_uses job = { model, &cover, uses_new(model) };

	parallel_for(job.uses->len, (uint64_t)count * job.uses->len, sum_covered, &job);
	return job.uses;
}

struct part {
	const struct model *model;
	struct range range;
	struct cpu_use use;
};

static void sum_part(void *parts, size_t index)
{
	struct part *part = (struct part *)parts + index;

	part->use = cpu_use_in(part->model, part->use.cpu, part->range);
}

/* Adds up the parts of the CPU that come first, and returns the next. */
static struct part *join_parts(struct cpu_use *use, struct part *part, const struct part *end)
{
	struct use_sum sum = { 0 };

	if (part + 1 == end || part[1].use.cpu != use->cpu) {
		*use = part->use;
		return part + 1;
	}
	for (; part < end && part->use.cpu == use->cpu; part++) {
		add_stretch(&sum, &part->use);
		cpu_use_clear(&part->use);
	}
	*use = (struct cpu_use){ use->cpu, sum.unknown_ns, tally_take(&sum.tasks) };
	return part;
}

static GArray *uses_in_range(const struct model *model, struct range range)
{
	g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(struct part));
	GArray *uses = uses_new(model);
	uint64_t all_steps = 0;

	for (size_t i = 0; i < uses->len; i++) {
		uint32_t cpu = g_array_index(uses, struct cpu_use, i).cpu;
		uint64_t steps = cpu_steps_in(model, cpu, range);
		size_t count = parallel_parts(steps);

		all_steps += steps;
		for (size_t k = 0; k < count; k++)
			g_array_append_vals(
				parts,
				&(struct part){ model, range_part(range, k, count), { cpu } }, 1);
	}

	struct part *first = (struct part *)parts->data, *next = first;

	parallel_for(parts->len, all_steps, sum_part, first);
	for (size_t i = 0; i < uses->len; i++)
		next = join_parts(&g_array_index(uses, struct cpu_use, i), next,
				  first + parts->len);
	return uses;
}

GArray *cpu_uses(const struct model *model, const struct range *ranges, size_t count)
{
	return count == 1 ? uses_in_range(model, *ranges) : uses_in_ranges(model, ranges, count);
}

GArray *stretches_cpu_uses(struct stretches *stretches, const struct range *ranges, size_t count)
{
	const struct model *model = stretches_model(stretches);

	if (count != 1)
		return uses_in_ranges(model, ranges, count);

	GArray *uses = uses_new(model);

	for (size_t i = 0; i < uses->len; i++) {
		struct cpu_use *use = &g_array_index(uses, struct cpu_use, i);

		*use = use_in((struct use_sum){ model, .cpu = use->cpu, .stretches = stretches },
			      *ranges);
	}
	return uses;
}
