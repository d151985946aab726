/* A program that knows nothing of cpftrace. Its argument picks what it does. */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROBED __attribute__((noinline, used))
#define ROUNDS 10
#define PAUSE_US 2000

static volatile int sink;

PROBED static void checkpoint1(void)
{
	sink = 1;
}

PROBED static void checkpoint2(void)
{
	sink = 2;
}

__attribute__((used)) static void hollow(void)
{
}

static void *rounds(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		checkpoint1();
		hollow();
		usleep(100);
		checkpoint2();
	}
	return unused;
}

/* Four tasks do their rounds: this one, two threads and a child. */
static void family(void)
{
	pthread_t threads[2];

	if (!fork()) {
		rounds(NULL);
		_exit(0);
	}
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, rounds, NULL);
	rounds(NULL);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	wait(NULL);
}

/* Says when it is up, and goes on for as long as its parent lives. */
static void serve(void)
{
	pid_t parent = getppid();

	puts("serving");
	fflush(stdout);
	while (getppid() == parent)
		rounds(NULL);
}

PROBED static void descend(int depth)
{
	if (depth > 1)
		descend(depth - 1);
	usleep(PAUSE_US);
	sink = depth;
}

static void recurse(void)
{
	descend(100);
}

PROBED static void callee(void)
{
	usleep(PAUSE_US);
	sink = 3;
}

PROBED static void hand_over(void)
{
	sink = 4;
	callee();
}

PROBED static void hand_out(void)
{
	sink = 8;
	usleep(1);
}

static void tail(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		hand_over();
		callee();
	}
	hand_out();
	sink = 5;
}

PROBED static void escape(jmp_buf *out)
{
	if (out)
		longjmp(*out, 1);
	sink = 6;
	callee();
}

/* The direct call of `callee` returns at the very depth at which `escape` was left. */
static void jump(void)
{
	jmp_buf out;

	if (!setjmp(out))
		escape(&out);
	callee();
	escape(NULL);
	sink = 7;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} acts[] = { { "family", family },
		     { "serve", serve },
		     { "recurse", recurse },
		     { "tail", tail },
		     { "jump", jump } };

	for (size_t i = 0; argc > 1 && i < sizeof(acts) / sizeof(acts[0]); i++) {
		if (!strcmp(argv[1], acts[i].name)) {
			acts[i].run();
			return 0;
		}
	}
	return 2;
}
