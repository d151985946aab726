/* Tells whether a CPU had an interrupt in a range, for a loop that asks in about time order. */
#pragma once

#include "sched/walk.h"

#define QUIET_SLOTS 8

/* For each CPU, modulo QUIET_SLOTS: the last range found without one. It starts out zeroed. */
struct quiet_cpus {
	struct quiet_cpu {
		int cpu;
		struct range range;
	} slots[QUIET_SLOTS];
};

WALK_INLINE bool is_quiet(struct quiet_cpus *known, struct query_cursor *cursor, int cpu,
			  struct range range)
{
	struct quiet_cpu *quiet = &known->slots[(unsigned int)cpu % QUIET_SLOTS];
	struct irq_walk irqs;

	if (G_LIKELY(cpu == quiet->cpu && range.start_ns >= quiet->range.start_ns &&
		     range.end_ns <= quiet->range.end_ns))
		return true;
	cursor_irq_walk(&irqs, cursor, cpu, range);
	*quiet = (struct quiet_cpu){ cpu };
	if (irq_next(&irqs) && irqs.slice.irq == NO_IRQ)
		quiet->range = irqs.steps.whole;
	return range.end_ns <= quiet->range.end_ns;
}
