#include "base/marker.h"

#include <string.h>

struct text {
	const char *at;
	size_t length;
};

static struct text after(struct text text, size_t count)
{
	return (struct text){ text.at + count, text.length - count };
}

static struct text trimmed(struct text text)
{
	while (text.length && g_ascii_isspace(text.at[0]))
		text = after(text, 1);
	while (text.length && g_ascii_isspace(text.at[text.length - 1]))
		text.length--;
	return text;
}

static bool starts_with(struct text text, const char *prefix)
{
	return text.length >= strlen(prefix) && !memcmp(text.at, prefix, strlen(prefix));
}

/* For "X|pid" and "X|pid|rest", with X a capital letter, gives the rest. */
static bool is_atrace(struct text line, struct text *rest)
{
	size_t end = 2;

	if (line.length < 2 || !g_ascii_isupper(line.at[0]) || line.at[1] != '|')
		return false;
	while (end < line.length && g_ascii_isdigit(line.at[end]))
		end++;
	if (end < line.length && line.at[end] != '|')
		return false;
	*rest = trimmed(after(line, MIN(end + 1, line.length)));
	return true;
}

static void set_mark(struct event *event, enum mark_role role, name_id name)
{
	event->kind = EVENT_MARK;
	event->mark.role = role;
	event->mark.name = name;
	event->mark.probe = false;
	event->mark.early = false;
	event->mark.frame = 0;
}

void marker_parse(struct event *event, struct names *names, const char *line, size_t length)
{
	struct text text = trimmed((struct text){ line, strnlen(line, length) }), rest;

	event->kind = EVENT_OTHER;
	if (starts_with(text, MARKER_OWN_PREFIX)) {
		if (text.length == strlen(MARKER_START) && starts_with(text, MARKER_START))
			set_mark(event, MARK_START, NO_NAME);
	} else if (is_atrace(text, &rest)) {
		if (text.at[0] == 'B')
			set_mark(event, MARK_BEGIN, names_intern(names, rest.at, rest.length));
		else if (text.at[0] == 'E')
			set_mark(event, MARK_END, NO_NAME);
	} else if (text.length == 1 && text.at[0] == 'E') {
		set_mark(event, MARK_END, NO_NAME);
	} else if (text.length && !starts_with(text, "trace_event_clock_sync:")) {
		/* atrace writes the clock lines at the start of every capture. */
		set_mark(event, MARK_POINT, names_intern(names, text.at, text.length));
	}
}
