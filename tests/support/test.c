#include "tests/support/test.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

void test_failed(const char *file, int line, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	_fail(file, line);
	abort();
}

G_GNUC_PRINTF(1, 0) static struct outcome *run_line(const char *format, va_list args)
{
	g_autofree char *line = g_strdup_vprintf(format, args);
	char *argv[] = { "/bin/sh", "-c", line, NULL };
	struct outcome *outcome = g_new0(struct outcome, 1);
	g_autoptr(GError) error = NULL;
	int status;

	if (!g_spawn_sync(NULL, argv, NULL, G_SPAWN_DEFAULT, NULL, NULL, &outcome->out,
			  &outcome->err, &status, &error))
		fail_msg("%s: %s", line, error->message);
	if (strstr(outcome->err, "Sanitizer") || strstr(outcome->err, "runtime error:"))
		fail_msg("%s:\n%s", line, outcome->err);
	outcome->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	return outcome;
}

struct outcome *shell(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	struct outcome *outcome = run_line(format, args);
	va_end(args);
	return outcome;
}

void outcome_free(struct outcome *outcome)
{
	g_free(outcome->out);
	g_free(outcome->err);
	g_free(outcome);
}

json_t *shell_json(const char *format, ...)
{
	json_error_t error;
	va_list args;

	va_start(args, format);
	g_autoptr(outcome) outcome = run_line(format, args);
	va_end(args);
	assert_status(outcome, 0);

	json_t *root = json_loads(outcome->out, JSON_REJECT_DUPLICATES, &error);

	if (!root)
		fail_msg("not JSON, at line %d: %s", error.line, error.text);
	return root;
}

json_t *json_at(json_t *root, const char *path)
{
	g_auto(GStrv) steps = g_strsplit(path, ".", 0);

	for (size_t i = 0; steps[i] && root; i++)
		root = json_is_array(root) ? json_array_get(root, strtoul(steps[i], NULL, 10))
					   : json_object_get(root, steps[i]);
	if (!root)
		fail_msg("the JSON has no %s", path);
	return root;
}

int64_t number_at(json_t *root, const char *path)
{
	if (!json_is_integer(json_at(root, path)))
		fail_msg("%s is not an integer", path);
	return json_integer_value(json_at(root, path));
}

const char *text_at(json_t *root, const char *path)
{
	if (!json_is_string(json_at(root, path)))
		fail_msg("%s is not a string", path);
	return json_string_value(json_at(root, path));
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *info,
			G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place)
{
	return remove(path);
}

struct scratch {
	char *path;
	pid_t owner; /* a forked child must not remove it */
};

static void remove_scratch(G_GNUC_UNUSED int status, void *context)
{
	struct scratch *scratch = context;

	if (scratch->owner == getpid())
		nftw(scratch->path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	g_free(scratch->path);
	g_free(scratch);
}

const char *scratch_folder(void)
{
	struct scratch *scratch = g_new(struct scratch, 1);

	*scratch = (struct scratch){ g_dir_make_tmp("cpftrace-test-XXXXXX", NULL), getpid() };
	if (!scratch->path || chmod(scratch->path, 0777))
		fail_msg("cannot make a scratch folder");
	on_exit(remove_scratch, scratch);
	return scratch->path;
}
