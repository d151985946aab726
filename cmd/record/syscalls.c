/* The recorder feature for --syscalls and --io. */
#include "cmd/cli/verb.h"
#include "cmd/record/feature.h"
#include "cmd/record/tracefs/instance.h"
#include "trace/marker.h"

#include <string.h>

struct state {
	gboolean syscalls, io;
};

/*
 * Syscalls that take a path, named as their events are; an architecture may lack some. Each event
 * probe slows the recording's start and end, so only the calls that programs use to search for
 * files get one.
 */
static const char *const searching_calls[] = { "open",	    "openat",	  "newstat", "newfstatat",
					       "stat64",    "fstatat64",  "statx",   "access",
					       "faccessat", "faccessat2", "execve" };
static const char *const other_calls[] = { "openat2", "readlink", "readlinkat", "execveat", "chdir",
					   "mkdir",   "mkdirat",  "unlink",	"unlinkat", "rmdir",
					   "rename",  "renameat", "renameat2",	"statfs" };

static void *create(GOptionContext *options)
{
	struct state *state = g_new0(struct state, 1);
	const GOptionEntry entries[] = {
		{ "syscalls", 0, 0, G_OPTION_ARG_NONE, &state->syscalls,
		  "Record the syscalls of the traced processes" },
		{ "io", 0, 0, G_OPTION_ARG_NONE, &state->io, "Record block requests" },
		{ NULL },
	};

	verb_add_options(options, entries);
	return state;
}

static const char *option_given(const void *opaque)
{
	const struct state *state = opaque;

	if (state->syscalls)
		return "--syscalls";
	return state->io ? "--io" : NULL;
}

/* The field of a syscall's sys_enter event that points to its path. */
struct path_field {
	const char *name; /* NULL if there is no such event */
	bool has_text;	  /* the event holds the path's text too, as on recent kernels */
};

static struct path_field find_path_field(const char *call)
{
	static const char *const names[] = { "filename", "pathname", "path", "oldname" };
	g_autofree char *file = g_strdup_printf("events/syscalls/sys_enter_%s/format", call);
	g_autofree char *format = instance_read(NULL, file);

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *pointer = g_strdup_printf("* %s;", names[i]);
		g_autofree char *text = g_strdup_printf(" __%s_val;", names[i]);

		if (strstr(format, pointer))
			return (struct path_field){ names[i], strstr(format, text) != NULL };
	}
	return (struct path_field){ NULL };
}

static bool probe_path(struct session *session, const char *call, const char *field, GError **error)
{
	g_autofree char *probe = g_strconcat(PROBE_PATH_PREFIX, call, NULL);
	g_autofree char *rest =
		g_strdup_printf("syscalls.sys_enter_%s path=+0($%s):ustring", call, field);

	return session_add_event_probe(session, SCOPE_TREE, probe, rest, error);
}

static bool probe_paths(struct session *session, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(searching_calls); i++) {
		const char *field = find_path_field(searching_calls[i]).name;

		if (field && !probe_path(session, searching_calls[i], field, error))
			return false;
	}
	return true;
}

static bool enable_paths(struct session *session, const char *const *calls, size_t count,
			 GError **error)
{
	for (size_t i = 0; i < count; i++) {
		g_autofree char *event = g_strconcat("sys_enter_", calls[i], NULL);

		if (find_path_field(calls[i]).has_text &&
		    !session_enable(session, SCOPE_TREE, "syscalls", event, NULL, error))
			return false;
	}
	return true;
}

static bool record_paths(struct session *session, GError **error)
{
	struct path_field usual = find_path_field("openat");

	if (!usual.name)
		return fail(error,
			    "this kernel has no event for each call (CONFIG_FTRACE_SYSCALLS)");
	if (!usual.has_text)
		return probe_paths(session, error);
	return enable_paths(session, searching_calls, G_N_ELEMENTS(searching_calls), error) &&
	       enable_paths(session, other_calls, G_N_ELEMENTS(other_calls), error);
}

static bool record_syscalls(struct session *session, GError **error)
{
	g_autoptr(GError) refusal = NULL;

	if (!session_has_event("raw_syscalls", "sys_enter"))
		return fail(error,
			    "--syscalls needs the raw_syscalls events, which this kernel lacks");
	if (!session_enable(session, SCOPE_TREE, "raw_syscalls", "sys_enter", NULL, error) ||
	    !session_enable(session, SCOPE_TREE, "raw_syscalls", "sys_exit", NULL, error))
		return false;
	if (!record_paths(session, &refusal))
		say("warning: the paths of failing calls may be missing: %s", refusal->message);
	return true;
}

static bool record_io(struct session *session, GError **error)
{
	if (!session_has_event("block", "block_bio_queue"))
		return fail(error, "--io needs the block events, which this kernel lacks");
	return session_enable(session, SCOPE_MACHINE, "block", "block_bio_queue", NULL, error) &&
	       session_enable(session, SCOPE_MACHINE, "block", "block_rq_issue", NULL, error) &&
	       session_enable(session, SCOPE_MACHINE, "block", "block_rq_complete", NULL, error);
}

static bool prepare(void *opaque, G_GNUC_UNUSED const struct record_target *target,
		    struct session *session, GError **error)
{
	struct state *state = opaque;

	return (!state->syscalls || record_syscalls(session, error)) &&
	       (!state->io || record_io(session, error));
}

const struct feature feature_syscalls = {
	.create = create,
	.option_given = option_given,
	.prepare = prepare,
	.destroy = g_free,
};
