/*
 * Where no line says who had a request, its legs are found by walking back from a thread through
 * the tasks that woke it. The path may hold work for other requests.
 */
#pragma once

#include "interval/request/leg.h"
#include "interval/request/log.h"

/* `log` may be NULL. */
struct path_finder *path_finder_new(const struct model *model, const struct request_log *log);
void path_finder_free(struct path_finder *finder);
DEFINE_AUTOPTR(path_finder, path_finder_free)

/*
 * Appends the legs between two marks. `shared` tells that the first mark's thread had other
 * requests meanwhile, so that its waits for any event may have been for them.
 */
void path_between(struct path_finder *finder, const struct mark *first, const struct mark *last,
		  bool shared, GArray *legs);

/* Whether a thread accepted connections in a range, and so waited for more than one request. */
bool takes_connections(const struct model *model, task_id thread, struct range range);

/* Appends the legs of a suspension that a line of `ender` ended. All of them are suspended. */
void path_of_suspension(struct path_finder *finder, task_id ender, struct range range,
			GArray *legs);

/* Appends a leg, unless it is empty. */
static inline void legs_add(GArray *legs, struct leg leg)
{
	if (leg.range.end_ns > leg.range.start_ns)
		g_array_append_val(legs, leg);
}
