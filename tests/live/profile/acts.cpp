/*
 * usage: acts ACT [ARGUMENT...]
 * Uses CPU time in the ways that a profiler must follow. Each burn is of the thread's own clock.
 */
#include <cpftrace.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <dlfcn.h>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

#define KEEP __attribute__((noinline))

static volatile unsigned long sink;

static long now_ms(clockid_t clock)
{
	timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

namespace stage
{
KEEP void burn(int ms)
{
	for (long end = now_ms(CLOCK_THREAD_CPUTIME_ID) + ms;
	     now_ms(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (int i = 0; i < 100000; i++)
			sink = sink + i;
}
} // namespace stage

extern "C" {
KEEP void in_thread()
{
	stage::burn(100);
}

KEEP void in_child()
{
	stage::burn(101);
}

KEEP void after_exec()
{
	stage::burn(102);
}

KEEP void in_handler(int)
{
	stage::burn(103); // NOLINT(bugprone-signal-handler): it only reads a clock
}

KEEP void raise_signal()
{
	signal(SIGUSR1, in_handler);
	raise(SIGUSR1);
}

KEEP void read_clock()
{
	for (long end = now_ms(CLOCK_THREAD_CPUTIME_ID) + 100;
	     now_ms(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (int i = 0; i < 1000; i++)
			sink = now_ms(CLOCK_MONOTONIC_COARSE);
}

KEEP void call_kernel()
{
	for (long end = now_ms(CLOCK_THREAD_CPUTIME_ID) + 100;
	     now_ms(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (int i = 0; i < 1000; i++)
			sink = getppid();
}

/* The frame is larger than the default --stack-size, and full of a secret. */
KEEP void big_frame()
{
	volatile char frame[40 << 10];

	for (size_t i = 0; i < sizeof(frame); i++)
		frame[i] = "OPEN-SESAME!"[i % 12];
	stage::burn(100);
}

KEEP void nap()
{
	cpf_checkpoint("asleep");
	usleep(30000);
	cpf_checkpoint("awake");
}
}

static void family(const char *self)
{
	std::thread(in_thread).join();
	if (fork() == 0) {
		in_child();
		execl(self, self, "exec", nullptr);
		_exit(127);
	}
	wait(nullptr);
}

/* Each is unloaded before the next, which then gets the same addresses. */
static void plug_in(char **paths)
{
	for (; *paths; paths++) {
		void *library = dlopen(*paths, RTLD_NOW);
		auto run = reinterpret_cast<void (*)(int)>(dlsym(library, "plugin_run"));
		long end = now_ms(CLOCK_THREAD_CPUTIME_ID) + 100;

		while (now_ms(CLOCK_THREAD_CPUTIME_ID) < end)
			run(0);
		dlclose(library);
	}
}

/* A thread that is there before the recorder, and works once standard input ends. */
static void serve()
{
	std::thread worker([] {
		getchar();
		in_thread();
	});

	puts("ready");
	fflush(stdout);
	worker.join();
	in_child();
}

/* As a server that forks its workers: a grandchild does the serving. */
static void prefork()
{
	for (int generation = 0; generation < 2; generation++) {
		if (fork() != 0) {
			wait(nullptr);
			return;
		}
	}
	serve();
}

int main(int argc, char **argv)
{
	std::string act = argc > 1 ? argv[1] : "";

	if (act == "family")
		family(argv[0]);
	else if (act == "exec")
		after_exec();
	else if (act == "plugins")
		plug_in(argv + 2);
	else if (act == "serve")
		serve();
	else if (act == "prefork")
		prefork();
	else if (act == "big-frame")
		big_frame();
	else if (act == "nap")
		nap();
	else if (act == "system")
		raise_signal(), read_clock(), call_kernel();
	else
		return 2;
	return 0;
}
