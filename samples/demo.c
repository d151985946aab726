/*
 * Does 20 ms of work between two checkpoints, and takes longer: a process named "hog" spins on
 * the same CPU.
 *
 *	cc -D_GNU_SOURCE -I../include demo.c -o demo
 *	sudo cpftrace run -- ./demo
 */
#include "cpftrace.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WORK_MS 20

static double cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void work(void)
{
	double end_ms = cpu_ms() + WORK_MS;

	while (cpu_ms() < end_ms)
		continue;
}

/* Pins this process to its CPU, and starts the competitor there. */
static pid_t plant_hog(void)
{
	pid_t parent = getpid();
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		return -1;

	pid_t hog = fork();

	if (hog)
		return hog;
	prctl(PR_SET_NAME, "hog");
	while (getppid() == parent)
		continue;
	_exit(0);
}

int main(void)
{
	pid_t hog = plant_hog();

	if (hog < 0) {
		perror("demo");
		return 1;
	}

	cpf_checkpoint("checkpoint1");
	work();
	cpf_checkpoint("checkpoint2");

	kill(hog, SIGKILL);
	waitpid(hog, NULL, 0);
	return 0;
}
