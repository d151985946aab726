#include "cause/kind.h"

/*
 * The kinds of cause, by precedence: of those that are asked in a situation, the first to claim a
 * wait gets it. A kind with more evidence thus goes above one with less. Each row is the name of a
 * file in this folder or below, which defines NAME_kind.
 */
/* clang-format off */
#define KINDS(ROW) \
	ROW(release) \
	ROW(backlog) \
	ROW(wakeup) \
	ROW(stopped) \
	ROW(frozen) \
	ROW(throttled) \
	ROW(quota) \
	ROW(realtime_limit) \
	ROW(held_back) \
	ROW(stalled) \
	ROW(preemption) \
	ROW(interrupt) \
	ROW(yield) \
	ROW(reclaim) \
	ROW(minor_fault) \
	ROW(writeback) \
	ROW(sync) \
	ROW(fault) \
	ROW(disk) \
	ROW(kernel_lock) \
	ROW(readers) \
	ROW(futex) \
	ROW(file_lock) \
	ROW(ipc) \
	ROW(poll) \
	ROW(socket) \
	ROW(child) \
	ROW(alarm) \
	ROW(timer_thread) \
	ROW(sleep) \
	ROW(timeout) \
	ROW(uninterruptible) \
	ROW(spin) \
	ROW(waited) \
	ROW(own_work) \
	ROW(timer) \
	ROW(io) \
	ROW(queued) \
	ROW(suspended) \
	ROW(unexplained_sleep) \
	ROW(long_chain) \
	ROW(unknown)
/* clang-format on */

#define DECLARE(name) extern const struct cause_kind name##_kind;
#define LIST(name) &name##_kind,

KINDS(DECLARE)

const struct cause_kind *const cause_kinds[] = { KINDS(LIST) NULL };

G_STATIC_ASSERT(G_N_ELEMENTS(cause_kinds) <= MAX_KINDS);
