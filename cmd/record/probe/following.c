/*
 * A probe that is no longer needed is disabled, and stays defined: the kernel would give its id to
 * the next event, and its records that are still in memory would be read as that one's.
 */
#include "cmd/cli/verb.h"
#include "cmd/host/clock.h"
#include "cmd/record/probe/private.h"
#include "cmd/record/probe/probed_files.h"

#include <signal.h>
#include <unistd.h>

/* The whole machine has 65,535 ids for events. */
#define MOST_PROBES 1000

/* A service may start with a script or a helper that has nothing to probe. */
#define PATIENCE_NS (3 * NS_PER_S)

struct following {
	struct probes *probes;
	struct service *service;
	struct session *session;
	struct hit_cost cost;
	struct service_programs *programs;
	GPtrArray *files;
	pid_t leader;
	uint64_t warn_ns; /* when to say that nothing is probed; UINT64_MAX for never */
	char *failure;	  /* of the latest search */
};

struct following *following_new(struct probes *probes, struct session *session, GError **error)
{
	struct service *service = probes->target->plan->service;

	probes->definitions = definitions_new(error);
	if (!probes->definitions || !session_expect_stacks(session, error))
		return NULL;

	struct following *following = g_new(struct following, 1);

	*following = (struct following){ probes,
					 service,
					 session,
					 hit_cost_measure(probes->definitions, session),
					 service_programs_new(service),
					 probed_files_new(),
					 .warn_ns = UINT64_MAX };
	return following;
}

void following_free(struct following *following)
{
	if (!following)
		return;
	g_ptr_array_unref(following->files);
	service_programs_free(following->programs);
	g_free(following->failure);
	g_free(following);
}

static void disable(void *context, struct probe *probe)
{
	const struct following *following = context;

	session_disable(following->session, SCOPE_TREE,
			definitions_group(following->probes->definitions), probe->event, NULL);
	g_array_set_size(probe->sites, 0);
}

/* What was removed for its cost stays out, since the notes end its checkpoints for good. */
static bool was_too_costly(const GPtrArray *list, const char *name)
{
	for (guint i = 0; i < list->len; i++) {
		const struct probe *probe = list->pdata[i];

		if (probe->removed_ns && !g_strcmp0(probe->name, name))
			return true;
	}
	return false;
}

/* The ends come first, so that no interval is seen to begin whose end has no probe yet. */
static void install_from(struct following *following, guint first)
{
	struct probes *probes = following->probes;

	for (guint i = probes->list->len; i-- > first;) {
		g_autoptr(GError) error = NULL;

		if (probes_install(probes, i, following->session, &error))
			continue;
		say("warning: %s", error->message);

		/* Those that are left would open intervals that never end. */
		for (guint k = i; k < probes->list->len; k++)
			disable(following, probes->list->pdata[k]);
		while (i-- > first) {
			struct probe *probe = probes->list->pdata[i];

			probe->event = g_strdup("not_installed");
			g_array_set_size(probe->sites, 0);
		}
		break;
	}
	cost_limit_free(probes->cost_limit);
	probes->cost_limit = cost_limit_new((struct cost_limit_setup){
		probes->target, following->session, definitions_group(probes->definitions),
		probes->list, following->cost, probes->choice.cost_share });
	cost_limit_start(probes->cost_limit);
}

static void search(struct following *following, pid_t pid)
{
	struct probes *probes = following->probes;
	g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)probe_free);
	struct probes one = { probes->choice, probes->target, pid, .list = found };
	g_autoptr(GError) error = NULL;
	guint first = probes->list->len;

	if (probes_find(&one, &error)) {
		for (guint i = found->len; i--;)
			if (was_too_costly(probes->list, ((struct probe *)found->pdata[i])->name))
				g_ptr_array_remove_index(found, i);
		probed_files_take(following->files, found, probes->list);
	} else {
		g_free(following->failure);
		following->failure = g_strdup(error->message);
	}
	if (probes->list->len > first)
		install_from(following, first);
	program_free(one.program);
}

static void warn_if_blind(struct following *following)
{
	if (monotonic_ns() < following->warn_ns)
		return;
	following->warn_ns = UINT64_MAX;
	if (following->failure && !probed_files_in_use(following->files, following->programs))
		say("warning: nothing is probed in %s: %s", service_name(following->service),
		    following->failure);
	else if (!following->probes->target->plan->query->periodic &&
		 !probed_files_in_use(following->files, following->programs))
		say("warning: nothing is probed in %s: its programs have no checkpoints of "
		    "cpftrace.h, and no function that --func, --from or --to names",
		    service_name(following->service));
}

void following_update(struct following *following)
{
	pid_t leader = service_leader(following->service), pid;

	service_programs_update(following->programs);

	struct retired retired =
		probed_files_retire(following->files, following->programs, disable, following);

	if (retired.any)
		service_programs_forget(following->programs);
	if (retired.in_use)
		g_array_append_vals(following->probes->gaps, &(uint64_t){ monotonic_ns() }, 1);

	/* A process may have ended before it was searched. */
	if (leader != following->leader) {
		service_programs_forget(following->programs);
		g_clear_pointer(&following->failure, g_free);
		following->warn_ns = leader ? monotonic_ns() + PATIENCE_NS : UINT64_MAX;
		following->leader = leader;
	}
	if (following->probes->list->len > MOST_PROBES) {
		say("%s has had over %d probes, so this watch ends; start another",
		    service_name(following->service), MOST_PROBES);
		kill(getpid(), SIGTERM);
	} else if ((pid = service_programs_next_new(following->programs))) {
		search(following, pid);
	} else {
		warn_if_blind(following);
	}
}
