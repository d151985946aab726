/* What the caller of capture_read() chooses. Every reader honors all of it. */
#pragma once

#include "trace/extra.h"

struct capture_options {
	const char *instance; /* NULL merges them all */
	uint64_t tsc_hz;      /* 0 refuses a raw TSC clock */

	/* May be NULL. `total` is 0 when the size is not known. */
	void (*progress)(void *context, uint64_t done, uint64_t total);
	void *progress_context;

	struct extra_types extras;

	/* May be NULL. The queue that the sink feeds, for event_queue_bypass(). */
	struct event_queue *queue;
};
