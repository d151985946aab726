#include "tests/support/live.h"

#include "format/capture.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct outcome *in_tracefs(const char *line)
{
	g_autofree char *quoted = g_shell_quote(line);

	return shell("unshare -m sh -c 'mount -t tmpfs none /sys/kernel && "
		     "mkdir /sys/kernel/tracing && mount -t tracefs nodev /sys/kernel/tracing && "
		     "cd /sys/kernel/tracing && eval \"$1\"' sh %s",
		     quoted);
}

/* Asks the kernel and not cpftrace, so that a broken recorder cannot pass as a skip. */
void need_tracing(void)
{
	g_autoptr(outcome) outcome = in_tracefs("test -w instances && cat trace_clock");

	if (outcome->status)
		skip();
}

/* A failed assertion skips the test's cleanup. */
static void prepare_job(G_GNUC_UNUSED void *context)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	dup2(STDOUT_FILENO, STDERR_FILENO);
}

struct job *job_start(const char *format, ...)
{
	struct job *job = g_new0(struct job, 1);
	g_autoptr(GError) error = NULL;
	va_list args;
	int in, out;

	va_start(args, format);
	g_autofree char *line = g_strdup_vprintf(format, args);
	va_end(args);

	g_autofree char *script = g_strconcat("exec ", line, NULL);
	char *argv[] = { "/bin/sh", "-c", script, NULL };

	if (!g_spawn_async_with_pipes(NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, prepare_job,
				      NULL, &job->pid, &in, &out, NULL, &error))
		fail_msg("%s: %s", line, error->message);
	job->in = fdopen(in, "w");
	job->out = fdopen(out, "r");
	job->said = g_string_new(NULL);
	return job;
}

#define LONGEST_SILENCE_S 300

static void on_alarm(G_GNUC_UNUSED int number)
{
}

static const char *read_line(struct job *job)
{
	g_autofree char *line = NULL;
	size_t room = 0, start = job->said->len;

	/* A job that stays silent interrupts the read, so that the test fails with what it said. */
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	alarm(LONGEST_SILENCE_S);

	ssize_t length = getline(&line, &room, job->out);

	alarm(0);
	if (length < 0 && ferror(job->out))
		fail_msg("the job has been silent for %d s:\n%s", LONGEST_SILENCE_S,
			 job->said->str);
	if (length < 0)
		return NULL;
	g_string_append(job->said, line);
	return job->said->str + start;
}

const char *job_await(struct job *job, const char *text)
{
	for (const char *line; (line = read_line(job));)
		if (strstr(line, text))
			return line;
	fail_msg("the job ended without \"%s\":\n%s", text, job->said->str);
}

void job_tell(struct job *job, const char *line)
{
	fprintf(job->in, "%s\n", line);
	fflush(job->in);
}

void job_tell_stopped(struct job *job, const char *line, const char *text)
{
	kill(job->pid, SIGSTOP);
	job_tell(job, line);
	job_await(job, text);
	kill(job->pid, SIGCONT);
}

int job_finish(struct job *job)
{
	int status;

	g_clear_pointer(&job->in, fclose);
	while (read_line(job))
		continue;
	assert_int_equal(waitpid(job->pid, &status, 0), job->pid);
	job->pid = 0;
	if (g_regex_match_simple("Sanitizer|runtime error:", job->said->str, 0, 0))
		fail_msg("%s", job->said->str);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void job_free(struct job *job)
{
	if (job->pid) {
		kill(job->pid, SIGKILL);
		waitpid(job->pid, NULL, 0);
	}
	g_clear_pointer(&job->in, fclose);
	fclose(job->out);
	g_string_free(job->said, TRUE);
	g_free(job);
}

const char *scratch_trace(void)
{
	g_autofree char *path = g_build_filename(scratch_folder(), "trace.dat", NULL);

	return g_intern_string(path);
}

static bool ignore_events(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const struct event *events,
			  G_GNUC_UNUSED size_t count, G_GNUC_UNUSED GError **error)
{
	return true;
}

struct facts *facts_of(const char *trace)
{
	struct facts *facts = facts_new();
	GError *error = NULL;

	if (!capture_read(trace, &(struct capture_options){ 0 }, facts, ignore_events, NULL,
			  &error))
		fail_msg("%s", error->message);
	return facts;
}

int64_t time_of(json_t *tasks, const char *comm)
{
	int64_t ns = 0;
	json_t *task;
	size_t i;

	json_array_foreach(tasks, i, task)
		if (!g_strcmp0(json_string_value(json_object_get(task, "comm")), comm))
			ns += number_at(task, "ns");
	return ns;
}

json_t *report_on(const char *trace, const char *options)
{
	return shell_json(CPFTRACE " report --json --from checkpoint1 --to checkpoint2 %s %s",
			  options, trace);
}
