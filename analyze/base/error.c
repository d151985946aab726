#include "base/error.h"

#include <errno.h>
#include <stdarg.h>

GQuark cpf_error_quark(void)
{
	return g_quark_from_static_string("cpftrace");
}

bool fail(GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(error, g_error_new_valist(CPF_ERROR, 0, format, args));
	va_end(args);
	return false;
}

bool fail_errno(GError **error, const char *format, ...)
{
	int code = errno;
	va_list args;

	va_start(args, format);
	g_autofree char *what = g_strdup_vprintf(format, args);
	va_end(args);
	g_set_error(error, CPF_ERROR, code, "%s: %s", what, g_strerror(code));
	return false;
}
