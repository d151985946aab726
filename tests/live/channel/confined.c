/* Takes the steps that its arguments name, most of which cut it off from the recorder. */
#include "cpftrace.h"

#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define LOAD_NUMBER BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))
#define ANSWER(number, action)                                                                     \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), BPF_STMT(BPF_RET | BPF_K, action)
#define OTHERWISE(action) BPF_STMT(BPF_RET | BPF_K, action)

void pass_spans(void);

void pass_spans(void)
{
	errno = EDOM;
	for (int i = 0; i < 20; i++) {
		cpf_begin("work");
		cpf_end();
	}
	if (errno != EDOM)
		__builtin_trap();
}

static void (*spans)(void) = pass_spans;
static char **rest;
static void *plugin;

static void must(long result)
{
	if (result < 0)
		err(1, "%s", rest[-1]);
}

static void install(struct sock_filter *filter, size_t count)
{
	must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	must(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
		     &(struct sock_fprog){ count, filter }));
}

static void work(void)
{
	spans();
}

static void strict(void)
{
	must(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, 0, 0));
}

static void strict_by_syscall(void)
{
	must(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 0, NULL));
}

/* Its own build, since the pointer changes how all checkpoints go. */
#ifdef BY_POINTER
static void strict_by_pointer(void)
{
	static long (*volatile call)(long, ...) = syscall;

	must(call(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 0, NULL));
}
#endif

static void allow_only_exit(void)
{
	struct sock_filter filter[] = { LOAD_NUMBER, ANSWER(SYS_exit, SECCOMP_RET_ALLOW),
					ANSWER(SYS_exit_group, SECCOMP_RET_ALLOW),
					OTHERWISE(SECCOMP_RET_KILL_PROCESS) };

	install(filter, COUNT(filter));
}

static void forbid_writes(void)
{
	struct sock_filter filter[] = { LOAD_NUMBER, ANSWER(SYS_write, SECCOMP_RET_KILL_PROCESS),
					ANSWER(SYS_sendto, SECCOMP_RET_KILL_PROCESS),
					ANSWER(SYS_getpid, SECCOMP_RET_KILL_PROCESS),
					OTHERWISE(SECCOMP_RET_ALLOW) };

	install(filter, COUNT(filter));
}

static void refuse_fstat(void)
{
	struct sock_filter filter[] = { LOAD_NUMBER, ANSWER(SYS_fstat, SECCOMP_RET_ERRNO | EPERM),
					ANSWER(SYS_newfstatat, SECCOMP_RET_ERRNO | EPERM),
					OTHERWISE(SECCOMP_RET_ALLOW) };

	install(filter, COUNT(filter));
}

static void close_all(void)
{
	closefrom(3);
}

/* Any checkpoint that lands in one of these numbers shows on stdout. */
static void reuse_numbers(void)
{
	for (int fd = 3; fd < 256; fd++)
		must(dup2(STDOUT_FILENO, fd));
}

static void change_root(void)
{
	must(chroot("/usr/bin"));
}

static void drop_user(void)
{
	must(setuid(65534));
}

static void execute(void)
{
	rest[-1] = "confined";
	must(execv("/proc/self/exe", rest - 1));
}

static void clear_environment(void)
{
	clearenv();
}

static void fork_and_wait(void)
{
	int status = 0;

	if (fork() > 0)
		_exit(wait(&status) < 0 || status);
}

static void daemonise(void)
{
	must(daemon(0, 1));
	usleep(50000);
}

/* Waits until the recorder, whose pid is in the path, has exited. */
static void outlive(void)
{
	const char *path = getenv("CPFTRACE_MARKER") ?: "/proc/0";
	pid_t recorder = strtol(path + strlen("/proc/"), NULL, 10);

	closefrom(0);
	for (int i = 0; i < 1000 && !kill(recorder, 0); i++)
		usleep(20000);
}

static void *work_on(void *unused)
{
	for (;;)
		spans();
	return unused;
}

static void start_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, work_on, NULL);
	usleep(2000);
}

static void end_process(void)
{
	_exit(0);
}

static void load(void)
{
#ifndef STATIC
	plugin = dlopen(*rest++, RTLD_NOW);
#endif
	if (!plugin)
		errx(1, "%s", dlerror());
	spans = dlsym(plugin, "pass_spans");
}

static void unload(void)
{
	if (plugin)
		dlclose(plugin);
}

/* More checkpoints than the socket and the ring hold, while the recorder cannot take them. */
static void flood(void)
{
	kill(getppid(), SIGSTOP);
	for (int i = 0; i < 1000; i++)
		spans();
	kill(getppid(), SIGCONT);
}

static void scribble(void)
{
	struct cpf_shared_ *shared =
		mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED, CPF_SHARED_FD_, 0);

	memset(shared, CPF_SLOT_READY_, lseek(CPF_SHARED_FD_, 0, SEEK_END));
	if (!ftruncate(CPF_SHARED_FD_, 0) || write(CPF_SETUP_FD_, "x", 1) >= 0)
		errx(1, "a file is not sealed");
}

static void named_span(void)
{
	cpf_begin(*rest++);
	cpf_end();
}

static const struct {
	const char *name;
	void (*take)(void);
} steps[] = {
	{ "work", work },
	{ "strict", strict },
	{ "strict-by-syscall", strict_by_syscall },
#ifdef BY_POINTER
	{ "strict-by-pointer", strict_by_pointer },
#endif
	{ "only-exit", allow_only_exit },
	{ "no-writes", forbid_writes },
	{ "no-fstat", refuse_fstat },
	{ "close", close_all },
	{ "reuse", reuse_numbers },
	{ "chroot", change_root },
	{ "setuid", drop_user },
	{ "exec", execute },
	{ "clearenv", clear_environment },
	{ "fork", fork_and_wait },
	{ "daemon", daemonise },
	{ "outlive", outlive },
	{ "thread", start_thread },
	{ "end", end_process },
	{ "load", load },
	{ "unload", unload },
	{ "flood", flood },
	{ "scribble", scribble },
	{ "span", named_span },
};

int main(int argc, char **argv)
{
	for (rest = argv + 1; argc && *rest;) {
		const char *name = *rest++;
		size_t i = 0;

		while (strcmp(steps[i].name, name) != 0)
			if (++i == COUNT(steps))
				errx(2, "no step %s", name);
		steps[i].take();
	}

	/* Strict mode does not allow exit_group. */
	return syscall(SYS_exit, 0);
}
