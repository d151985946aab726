/* The verb table. */
#include "base/mapping.h"
#include "cmd/cli/verb.h"
#include "cmd/elf/demangler.h"
#include "cmd/memory/heap.h"
#include "cmd/memory/paging.h"
#include "cmd/record/cleanup.h"
#include "cmd/record/indexer.h"
#include "sched/task_count.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

extern const struct verb verb_record, verb_run, verb_report, verb_timeline, verb_system,
	verb_syscalls, verb_profile, verb_diff, verb_export, verb_events, verb_list, verb_doctor,
	verb_watch, verb_top;

static const struct verb *const verbs[] = {
	&verb_record,	&verb_run,    &verb_watch,    &verb_top,     &verb_report,
	&verb_timeline, &verb_system, &verb_syscalls, &verb_profile, &verb_diff,
	&verb_export,	&verb_events, &verb_list,     &verb_doctor,
};

static void print_usage(FILE *out)
{
	fputs("cpftrace says which tasks ran between a program's checkpoints, and why it "
	      "waited.\n\n"
	      "  sudo cpftrace record -- ./prog\n"
	      "  cpftrace report trace.dat\n\n"
	      "Usage: cpftrace VERB [OPTION...]\n\n",
	      out);
	for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
		fprintf(out, "  %-10s%s\n", verbs[i]->name, verbs[i]->summary);
	fputs("\n'cpftrace VERB --help' lists a verb's options; 'cpftrace --version' the "
	      "release.\n",
	      out);
}

static const struct verb *find_verb(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
		if (!g_strcmp0(name, verbs[i]->name))
			return verbs[i];
	return NULL;
}

static int run_verb(int argc, char **argv)
{
	const struct verb *verb = find_verb(argv[0]);

	if (!verb) {
		say("there is no verb '%s'; 'cpftrace --help' lists them", argv[0]);
		return STATUS_BAD_INPUT;
	}

	g_autofree char *name = g_strconcat("cpftrace ", argv[0], NULL);

	g_set_prgname(name);
	return verb->run(argc, argv);
}

static int dispatch(int argc, char **argv)
{
	if (argc < 2) {
		print_usage(stderr);
		return STATUS_BAD_INPUT;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("cpftrace " CPFTRACE_VERSION);
		return STATUS_OK;
	}
	if (!strcmp(argv[1], "help") && argc > 2)
		return run_verb(2, (char *[]){ argv[2], "--help", NULL });
	if (!strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")) {
		print_usage(stdout);
		return STATUS_OK;
	}
	return run_verb(argc - 1, argv + 1);
}

static void do_nothing(G_GNUC_UNUSED int number)
{
}

/* A write past `ulimit -f` then fails. Unlike SIG_IGN, a handler does not pass to the command. */
static void survive_file_size_limit(void)
{
	if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
		signal(SIGXFSZ, SIG_IGN);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	const struct verb *verb = argc > 1 ? find_verb(argv[1]) : NULL;

	if (cleanup_is_this_process())
		return cleanup_run();

	/* Output is UTF-8 with decimal points, whatever the caller's locale. */
	setlocale(LC_CTYPE, "C.UTF-8");
	survive_file_size_limit();
	demangle_delegate(demangle_without_privileges);
	if (!heap_start(&error))
		return say_error(error,
				 verb && verb->records ? STATUS_RECORDER_FAILED : STATUS_BAD_INPUT);
	mapping_delegate(paging_map_input);
	on_task_count = heap_allow_for_tasks;
	if (indexer_is_this_process())
		indexer_run();

	int status = dispatch(argc, argv);

	if (fflush(stdout) || ferror(stdout)) {
		say("cannot write the output: %s", g_strerror(errno));
		return STATUS_BAD_INPUT;
	}
	return status;
}
