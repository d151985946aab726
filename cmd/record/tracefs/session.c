#include "cmd/record/tracefs/session.h"

#include "cmd/record/tracefs/definitions.h"

#include <string.h>

struct session {
	struct instance *instances[SCOPES];
	uint64_t buffer_kb;
	GArray *events;
	struct page_layout layout;
	struct definitions *event_probes; /* NULL until one is needed */
};

static void clear_event(void *pointer)
{
	struct enabled_event *event = pointer;

	g_free(event->system);
	g_free(event->name);
	g_free(event->format);
}

static void keep_format(struct session *session, const char *system, const char *name)
{
	g_autofree char *file = g_build_filename("events", system, name, "format", NULL);

	for (size_t i = 0; i < session->events->len; i++) {
		struct enabled_event *known =
			&g_array_index(session->events, struct enabled_event, i);

		if (!strcmp(known->name, name) && !strcmp(known->system, system))
			return;
	}

	struct enabled_event event = { g_strdup(system), g_strdup(name),
				       instance_read(NULL, file) };

	g_array_append_val(session->events, event);
}

static bool read_layout(struct page_layout *layout, GError **error)
{
	g_autofree char *text = instance_read(NULL, "events/header_page");

	return page_layout_parse(layout, slice_of(text), G_BYTE_ORDER == G_BIG_ENDIAN) ||
	       fail(error, "tracefs's events/header_page is missing or of an unknown form");
}

struct session *session_new(uint64_t buffer_kb, GError **error)
{
	struct page_layout layout;
	struct instance *instance =
		read_layout(&layout, error) ? instance_new(buffer_kb, error) : NULL;

	if (!instance)
		return NULL;

	struct session *session = g_new0(struct session, 1);

	session->instances[SCOPE_MACHINE] = instance;
	session->buffer_kb = buffer_kb;
	session->layout = layout;
	session->events = g_array_new(FALSE, FALSE, sizeof(struct enabled_event));
	g_array_set_clear_func(session->events, clear_event);
	keep_format(session, "ftrace", "print");
	return session;
}

void session_free(struct session *session)
{
	if (!session)
		return;
	for (int scope = SCOPES - 1; scope >= 0; scope--)
		instance_free(session->instances[scope]);
	definitions_free(session->event_probes);
	g_array_unref(session->events);
	g_free(session);
}

struct instance *session_instance(const struct session *session, enum scope scope)
{
	return session->instances[scope];
}

const struct page_layout *session_layout(const struct session *session)
{
	return &session->layout;
}

const GArray *session_events(const struct session *session)
{
	return session->events;
}

bool session_has_event(const char *system, const char *event)
{
	g_autofree char *file = g_build_filename("events", system, event, "enable", NULL);

	return instance_has(NULL, file);
}

static struct instance *need_instance(struct session *session, enum scope scope, GError **error)
{
	if (!session->instances[scope])
		session->instances[scope] = instance_new(session->buffer_kb, error);
	return session->instances[scope];
}

bool session_expect_stacks(struct session *session, GError **error)
{
	if (instance_has(NULL, "events/ftrace/kernel_stack/format"))
		keep_format(session, "ftrace", "kernel_stack");
	return need_instance(session, SCOPE_TREE, error);
}

static bool is_on(struct instance *instance, const char *enable_file)
{
	g_autofree char *text = instance ? instance_read(instance, enable_file) : NULL;

	return text && text[0] == '1';
}

bool session_enable(struct session *session, enum scope scope, const char *system,
		    const char *event, const char *filter, GError **error)
{
	g_autofree char *filter_file = g_build_filename("events", system, event, "filter", NULL);
	g_autofree char *enable_file = g_build_filename("events", system, event, "enable", NULL);

	if (!session_has_event(system, event))
		return fail(error, "this kernel has no event %s:%s", system, event);

	/* No event is in both instances, which saves readers a pass. The machine's has more. */
	if (scope == SCOPE_TREE && is_on(session->instances[SCOPE_MACHINE], enable_file))
		return true;
	if (scope == SCOPE_MACHINE && is_on(session->instances[SCOPE_TREE], enable_file) &&
	    !instance_write(session->instances[SCOPE_TREE], enable_file, "0", error))
		return false;

	struct instance *instance = need_instance(session, scope, error);

	if (!instance || (filter && !instance_write(instance, filter_file, filter, error)) ||
	    !instance_write(instance, enable_file, "1", error))
		return false;
	keep_format(session, system, event);
	return true;
}

bool session_add_event_probe(struct session *session, enum scope scope, const char *event,
			     const char *rest, GError **error)
{
	session->event_probes = session->event_probes ?: definitions_new(error);
	return session->event_probes &&
	       definitions_add(session->event_probes, 'e', event, rest, error) &&
	       session_enable(session, scope, definitions_group(session->event_probes), event, NULL,
			      error);
}

bool session_disable(struct session *session, enum scope scope, const char *system,
		     const char *event, GError **error)
{
	g_autofree char *file = g_build_filename("events", system, event, "enable", NULL);

	return instance_write(session->instances[scope], file, "0", error);
}

/* SCOPE_MACHINE starts first and stops last, so sched_switch covers every SCOPE_TREE event. */
bool session_start(struct session *session, GError **error)
{
	for (int scope = 0; scope < SCOPES; scope++)
		if (session->instances[scope] &&
		    !instance_write(session->instances[scope], "tracing_on", "1", error))
			return false;
	return true;
}

void session_stop(struct session *session)
{
	for (int scope = SCOPES - 1; scope >= 0; scope--)
		if (session->instances[scope])
			instance_write(session->instances[scope], "tracing_on", "0", NULL);
}

void session_disable_events(struct session *session)
{
	for (int scope = 0; scope < SCOPES; scope++)
		if (session->instances[scope])
			instance_disable_events(session->instances[scope]);
}
