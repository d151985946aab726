#include "base/warnings.h"

#include <stdarg.h>
#include <string.h>

static void clear_warning(void *warning)
{
	g_free(((struct warning *)warning)->message);
}

GArray *warnings_new(void)
{
	GArray *warnings = g_array_new(FALSE, FALSE, sizeof(struct warning));

	g_array_set_clear_func(warnings, clear_warning);
	return warnings;
}

void warnings_add(GArray *warnings, const char *code, uint64_t count, const char *format, ...)
{
	struct warning warning = { .code = code, .count = count };
	va_list args;

	if (!count)
		return;
	va_start(args, format);
	warning.message = g_strdup_vprintf(format, args);
	va_end(args);
	g_array_append_val(warnings, warning);
}

uint64_t warnings_count(const GArray *warnings, const char *code)
{
	uint64_t count = 0;

	for (size_t i = 0; i < warnings->len; i++) {
		const struct warning *warning = &g_array_index(warnings, struct warning, i);

		if (!strcmp(warning->code, code))
			count += warning->count;
	}
	return count;
}
