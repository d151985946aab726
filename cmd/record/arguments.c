/* The recorder feature that gives --arguments those of the processes that the command starts. */
#include "trace/arguments.h"
#include "cmd/cli/verb.h"
#include "cmd/record/feature.h"

static bool add_probe(struct session *session, int part, GError **error)
{
	int first = part * ARGUMENTS_PER_PROBE;
	g_autofree char *probe = g_strdup_printf(ARGUMENTS_PROBE_PREFIX "%d", part);
	g_autoptr(GString) rest = g_string_new("syscalls.sys_enter_execve");

	g_string_append_printf(rest, " first=\\%d:u32 count=\\%d:u32 unread=\\0:u32", first,
			       ARGUMENTS_UNCOUNTED);

	/* Linux 6.1 reads no array from user memory. */
	for (int i = 0; i <= first + ARGUMENTS_PER_PROBE; i++)
		g_string_append_printf(rest, " p%d=+u%zu($argv)", i, i * sizeof(char *));
	for (int i = 0; i < ARGUMENTS_PER_PROBE; i++)
		g_string_append_printf(rest, " w%d=+0(+u%zu($argv)):ustring", i,
				       (first + i) * sizeof(char *));
	return session_add_event_probe(session, SCOPE_TREE, probe, rest->str, error);
}

static bool add_probes(struct session *session, GError **error)
{
	if (!session_has_event("syscalls", "sys_enter_execve"))
		return fail(error,
			    "this kernel has no event for each call (CONFIG_FTRACE_SYSCALLS)");
	for (int part = 0; part < ARGUMENTS_PROBES; part++)
		if (!add_probe(session, part, error))
			return false;
	return true;
}

static bool prepare(G_GNUC_UNUSED void *state, const struct record_target *target,
		    struct session *session, G_GNUC_UNUSED GError **error)
{
	g_autoptr(GError) refusal = NULL;

	if (target->plan->arguments && !add_probes(session, &refusal))
		say("warning: the arguments of the processes that the command starts will be "
		    "missing, as they need event probes (Linux 5.15, CONFIG_EPROBE_EVENTS): %s",
		    refusal->message);
	return true;
}

const struct feature feature_arguments = { .prepare = prepare };
