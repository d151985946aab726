/* Which tasks ran on each CPU in the selected time, and for how long. */
#pragma once

#include "base/tally.h"
#include "sched/stretches.h"

/* One CPU's time. The tasks and the unknown time add up to exactly the ranges. */
struct cpu_use {
	uint32_t cpu;
	uint64_t unknown_ns;
	GArray *tasks; /* struct share by owner, idle included */
};

/* How much work cpu_use_in() is. */
uint64_t cpu_steps_in(const struct model *model, uint32_t cpu, struct range range);

/* One CPU in one range. The caller frees `tasks`. */
struct cpu_use cpu_use_in(const struct model *model, uint32_t cpu, struct range range);

/* Who ran for the largest part of a range; NO_TASK if no less of it is unknown. */
task_id cpu_main_owner(const struct model *model, uint32_t cpu, struct range range);

/* A struct cpu_use for each traced CPU, over ranges that do not overlap. May use threads. */
GArray *cpu_uses(const struct model *model, const struct range *ranges, size_t count);

/* The same, for a series of calls whose ranges may overlap. */
GArray *stretches_cpu_uses(struct stretches *stretches, const struct range *ranges, size_t count);
