/* Cues for waits on a futex, whose stand-in address is AT. */
#pragma once

#include "tests/support/waits.h"

#include <linux/futex.h>

#define AT 0x1000
#define IN_FUTEX "futex_wait_queue;futex_wait;do_futex;__x64_sys_futex"
#define VARIABLE(name, offset, size)                                                               \
	(&(struct object_note){ APP, OBJECT_FUTEX, AT, ALL_TIME, name, offset, size })
#define MUTEX VARIABLE("cache_lock", 0, 40)

#define WAIT_AS(op, value, at, on, by)                                                             \
	EXTRA(at, on, by, "sys_enter_futex", AT, op, value), SLEEP_IN(at, on, by, IN_FUTEX)
#define LOCK(at, on, by) WAIT_AS(FUTEX_WAIT_PRIVATE, 2, at, on, by)
#define AWAIT(at, on, by) WAIT_AS(FUTEX_WAIT_BITSET_PRIVATE, 0, at, on, by)
#define RELEASE(at, on, by, whom, target)                                                          \
	EXTRA(at, on, by, "sys_enter_futex", AT, FUTEX_WAKE_PRIVATE, 1),                           \
		WOKEN(at, on, by, whom, target)
