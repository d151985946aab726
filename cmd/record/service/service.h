/* The target of --cgroup or --unit: whatever runs in a cgroup, which may come and go. */
#pragma once

#include "cmd/record/tracefs/instance.h"

#include <sys/types.h>

#define SERVICE_POLL_NS (100 * NS_PER_MS)

/* One of the two is given. Checks its form, and reads nothing. */
struct service *service_new(const char *cgroup, const char *unit, GError **error);
void service_free(struct service *service);

/* As in "unit redis.service"; raw. */
const char *service_name(const struct service *service);

/* Limits the instance to the service's tasks, from now on. */
bool service_trace(struct service *service, struct instance *tree, GError **error);

/* Reads the cgroup again, adds new tasks to the instance, and says when the service stops or runs.
 */
void service_poll(struct service *service);

/* The rest is as of the latest poll. The pids are a set, without the recorder's. */
GHashTable *service_pids(const struct service *service);
size_t service_size(const struct service *service);

/* One process, which stays the same for as long as it lives; 0 if there is none. */
pid_t service_leader(const struct service *service);
