#include "view/profile_words.h"

#include <string.h>

#define NAME_CHARACTERS 52

struct word profile_percent(const struct profile *profile, uint64_t samples)
{
	return text_percent(samples, profile->samples, 1);
}

char *profile_thread_name(const struct profile *profile, task_id task)
{
	uint64_t time_ns = profile_end_ns(profile);

	if (task == NO_TASK)
		return g_strdup("[unknown thread]");
	return g_strdup_printf("%s[%d]", task_comm(profile->model, task, time_ns),
			       task_tid(profile->model, task, time_ns));
}

const char *profile_module_of(const struct profile *profile, uint32_t function)
{
	return profile_module_name(profile, store_function(profile->store, function)->module);
}

char *profile_line_of(const struct profile *profile, uint32_t place)
{
	const struct place *stored = store_place(profile->store, place);
	const char *path = store_text(profile->store, stored->file);

	if (!stored->line)
		return g_strdup("");
	return g_strdup_printf("%s:%u", strrchr(path, '/') ? strrchr(path, '/') + 1 : path,
			       stored->line);
}

char *profile_shorten(const char *raw)
{
	g_autofree char *safe = text_safe(raw);

	if (g_utf8_strlen(safe, -1) <= NAME_CHARACTERS)
		return g_steal_pointer(&safe);
	*g_utf8_offset_to_pointer(safe, NAME_CHARACTERS - 1) = '\0';
	return g_strconcat(safe, "…", NULL);
}

const char *module_kind_name(enum module_kind kind)
{
	static const char *const names[MODULE_KINDS] = {
		[MODULE_UNKNOWN] = "unknown",	  [MODULE_KERNEL] = "kernel",
		[MODULE_PROGRAM] = "program",	  [MODULE_LIBRARY] = "library",
		[MODULE_GENERATED] = "generated",
	};

	return names[kind];
}
