/* Cues for the evidence about waits, and the chain that comes of them. */
#pragma once

#include "tests/support/causes.h"
#include "trace/objects.h"

/* The thread under test, which is the recorded process too, and other tasks. */
enum {
	APP = 10,
	PEER,
	OTHER
};

/* `functions` are joined by ";", from the caller of the scheduler outwards. */
#define STACK(at, on, by, functions)                                                               \
	{                                                                                          \
		{ .time_ns = (at), .cpu = (on), .tid = (by), .kind = EVENT_EXTRA },                \
			"kernel_stack", .text = "__schedule;schedule;" functions                   \
	}
#define SLEEP_IN(at, on, by, functions) SLEEP(at, on, by, 0), STACK(at, on, by, functions)

/* A task, a timer or the softirq NET_RX wakes one that is alone on the CPU `target`. */
#define WOKEN(at, on, by, whom, target) WAKING(at, on, by, whom, target), START(at, target, whom)
#define TIMER_WAKES(at, whom, target)                                                              \
	ENTER(at, target, 0, IRQ_VECTOR, "local_timer"), IRQ_WAKING(at, target, 0, whom, target),  \
		LEAVE(at, target, 0, IRQ_VECTOR, "local_timer"), START(at, target, whom)
#define NET_RX_WAKES(at, on, by, whom, target)                                                     \
	ENTER(at, on, by, IRQ_SOFT, "NET_RX"),                                                     \
		WAKE_AS(EVENT_WAKING, CONTEXT_SOFTIRQ, at, on, by, whom, target),                  \
		LEAVE(at, on, by, IRQ_SOFT, "NET_RX"), START(at, target, whom)

#define EXTRA_IN(where, at, on, by, event, ...)                                                    \
	{                                                                                          \
		{ .time_ns = (at),                                                                 \
		  .cpu = (on),                                                                     \
		  .tid = (by),                                                                     \
		  .kind = EVENT_EXTRA,                                                             \
		  .context = (where) },                                                            \
			event,                                                                     \
		{                                                                                  \
			__VA_ARGS__                                                                \
		}                                                                                  \
	}
#define SEND_PACKET(at, on, by) EXTRA_IN(CONTEXT_TASK, at, on, by, "netif_rx", 0)

/* APP runs on CPU 0, PEER on CPU 1 and OTHER on CPU 2, and the trace lasts beyond 200. */
#define BEGIN START(80, 2, OTHER), START(85, 1, PEER), START(90, 0, APP)
#define END SEEN(300, 7, 0)

/* A futex that has a note gets a neighbour. Stand-ins do not show that, so this is far from it. */
#define WORD_BESIDE(address) ((address) + 0x30)

/* As play(), with the three tasks in one process, for which the notes hold. Either may be NULL. */
struct stage *play_waits(const struct object_note *note, const struct range pauses[EVIDENCE_PARTS],
			 const struct cue *cues, size_t count);

#define PLAY_PAUSED(note, pauses, ...)                                                             \
	play_waits(note, pauses, (const struct cue[]){ BEGIN, __VA_ARGS__, END },                  \
		   G_N_ELEMENTS(((const struct cue[]){ BEGIN, __VA_ARGS__, END })))
#define PLAY_WAITS(note, ...) PLAY_PAUSED(note, NULL, __VA_ARGS__)

#define DESCRIPTOR(fd, name) (&(struct object_note){ APP, OBJECT_DESCRIPTOR, fd, ALL_TIME, name })

/*
 * APP's largest cause from 100 to 200 took that long, and reads "MECHANISM(OBJECT) TID:MECHANISM
 * ...", without the parts that it lacks.
 */
void assert_wait(const struct stage *stage, uint64_t ns, const char *chain);

/* That cause's clause. */
void assert_wait_words(const struct stage *stage, const char *words);
