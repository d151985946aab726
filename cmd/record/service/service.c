#include "cmd/record/service/service.h"

#include "cmd/cli/verb.h"
#include "cmd/record/service/cgroup.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

struct service {
	char *cgroup, *unit, *name;
	char *folder; /* NULL while there is none */
	struct instance *tree;
	GHashTable *pids;
	pid_t leader;
	bool must_verify, has_warned;
};

static char *whole_unit_name(const char *unit)
{
	static const char *const types[] = { ".service", ".scope", ".slice", ".socket" };

	for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
		if (g_str_has_suffix(unit, types[i]))
			return g_strdup(unit);
	return g_strconcat(unit, ".service", NULL);
}

struct service *service_new(const char *cgroup, const char *unit, GError **error)
{
	if (unit && (!*unit || strpbrk(unit, "/ *"))) {
		fail(error, "--unit takes one unit's name, as in redis.service, not '%s'", unit);
		return NULL;
	}
	if (cgroup && !*cgroup) {
		fail(error, "--cgroup takes a path, as in /system.slice/redis.service");
		return NULL;
	}

	struct service *service = g_new0(struct service, 1);

	service->cgroup = g_strdup(cgroup);
	service->unit = unit ? whole_unit_name(unit) : NULL;
	service->name = g_strconcat(unit ? "unit " : "cgroup ", service->unit ?: cgroup, NULL);
	service->pids = cgroup_members(NULL, false);
	return service;
}

void service_free(struct service *service)
{
	if (!service)
		return;
	g_hash_table_unref(service->pids);
	g_free(service->folder);
	g_free(service->name);
	g_free(service->unit);
	g_free(service->cgroup);
	g_free(service);
}

const char *service_name(const struct service *service)
{
	return service->name;
}

GHashTable *service_pids(const struct service *service)
{
	return service->pids;
}

size_t service_size(const struct service *service)
{
	return g_hash_table_size(service->pids);
}

pid_t service_leader(const struct service *service)
{
	return service->leader;
}

/*
 * The kernel lists the forks of listed tasks itself, and a write waits for an RCU grace period, so
 * only missing tasks are written. A fork during a write may be missed, so the next poll verifies.
 */
static void trace_new_tasks(struct service *service)
{
	g_autoptr(GHashTable) tids = cgroup_members(service->folder, true);
	g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
	g_autofree char *list = instance_read(service->tree, "set_event_pid");
	g_autoptr(GString) missing = g_string_new(NULL);
	g_autoptr(GError) error = NULL;
	GHashTableIter iter;
	void *tid;

	id_set_add_text(listed, list);
	g_hash_table_iter_init(&iter, tids);
	while (g_hash_table_iter_next(&iter, &tid, NULL))
		if (!g_hash_table_contains(listed, tid) &&
		    !(kill(GPOINTER_TO_INT(tid), 0) && errno == ESRCH))
			g_string_append_printf(missing, "%d ", GPOINTER_TO_INT(tid));
	service->must_verify = missing->len;
	if (missing->len && !instance_write(service->tree, "set_event_pid", missing->str, &error) &&
	    !service->has_warned) {
		say("warning: cannot trace the new tasks of %s: %s", service->name, error->message);
		service->has_warned = true;
	}
}

static GHashTable *read_pids(struct service *service)
{
	GHashTable *pids = cgroup_members(service->folder, false);

	if (!g_hash_table_size(pids)) {
		g_hash_table_unref(pids);
		g_free(service->folder);
		service->folder = service->unit ? cgroup_find_unit(service->unit)
						: cgroup_find(service->cgroup);
		pids = cgroup_members(service->folder, false);
	}
	g_hash_table_remove(pids, GINT_TO_POINTER(getpid()));
	return pids;
}

/* Returns whether a process of the last reading is still there. */
static bool update(struct service *service)
{
	GHashTable *pids = read_pids(service);
	pid_t lowest = 0;
	bool goes_on = false;
	GHashTableIter iter;
	void *pid;

	g_hash_table_iter_init(&iter, pids);
	while (g_hash_table_iter_next(&iter, &pid, NULL)) {
		bool is_known = g_hash_table_contains(service->pids, pid);

		goes_on |= is_known;
		service->must_verify |= !is_known;
		if (!lowest || GPOINTER_TO_INT(pid) < lowest)
			lowest = GPOINTER_TO_INT(pid);
	}
	if (!g_hash_table_contains(pids, GINT_TO_POINTER(service->leader)))
		service->leader = lowest;
	g_hash_table_unref(service->pids);
	service->pids = pids;
	if (service->must_verify)
		trace_new_tasks(service);
	return goes_on;
}

/* An empty list would trace every task, so it has the recorder, which another list leaves out. */
bool service_trace(struct service *service, struct instance *tree, GError **error)
{
	g_autofree char *recorder = g_strdup_printf("%d", getpid());

	if (!instance_write(tree, "set_event_pid", recorder, error))
		return false;
	service->tree = tree;
	update(service);
	if (!service->leader)
		say("%s %s; waiting for it to start", service->name,
		    service->folder ? "has no process" : "is not running, or has another name");
	return true;
}

void service_poll(struct service *service)
{
	pid_t before = service->leader;
	bool goes_on = update(service);

	if (before && !service->leader)
		say("%s has stopped; waiting for it to start again", service->name);
	else if (!goes_on && service->leader)
		say("%s has started, with process %d", service->name, service->leader);
}
