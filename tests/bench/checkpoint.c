/*
 * usage: checkpoint ROUNDS. Prints a line of mean nanoseconds for each round. Under `record` they
 * are those of a checkpoint, of an fstat and a write, of a bare write, of a checkpoint whose name
 * the compiler does not know, and of reading the clock; else of a checkpoint, and of one of the six
 * calls that a labelled request makes.
 *
 * usage: checkpoint paced COUNT MILLIONS. Passes that many million a second, as spans, and prints
 * the seconds that it took. Where it falls behind, it catches up.
 */
#include <cpftrace.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define RECORDED_CALLS 2000
#define IDLE_CALLS 2000000

static double now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1e9 + time.tv_nsec;
}

static double checkpoint_ns(int calls)
{
	double start = now_ns();

	for (int i = 0; i < calls; i++)
		cpf_checkpoint("checkpoint1");
	return (now_ns() - start) / calls;
}

static double built_name_ns(void)
{
	const char *volatile name = "checkpoint1";
	double start = now_ns();

	for (int i = 0; i < RECORDED_CALLS; i++)
		cpf_checkpoint(name);
	return (now_ns() - start) / RECORDED_CALLS;
}

static double clock_ns(void)
{
	struct timespec time;
	double start = now_ns();

	for (int i = 0; i < RECORDED_CALLS; i++)
		clock_gettime(CLOCK_MONOTONIC, &time);
	return (now_ns() - start) / RECORDED_CALLS;
}

static double request_call_ns(int requests)
{
	double start = now_ns();

	for (int id = 0; id < requests; id++) {
		cpf_request_begin("lookup", id);
		cpf_label("route", "/cart");
		cpf_request_queue(id);
		cpf_request_enter(id);
		cpf_request_leave(id);
		cpf_request_end("lookup", id);
	}
	return (now_ns() - start) / requests / 6;
}

static double write_ns(int fd, int with_fstat)
{
	char line[] = "checkpoint1\n";
	struct stat file;
	double start = now_ns();

	for (int i = 0; i < RECORDED_CALLS; i++)
		if ((with_fstat && fstat(fd, &file)) || write(fd, line, sizeof(line) - 1) < 0)
			err(1, "trace_marker");
	return (now_ns() - start) / RECORDED_CALLS;
}

static double pace_s(long count, double millions)
{
	double start = now_ns();

	for (long i = 0; i < count / 2; i++) {
		while (now_ns() < start + 2000 / millions * (double)i)
			continue;
		cpf_begin("paced");
		cpf_end();
	}
	return (now_ns() - start) / 1e9;
}

int main(int argc, char **argv)
{
	const char *marker = getenv("CPFTRACE_FD");
	int fd = marker ? strtol(marker, NULL, 10) : -1;

	if (argc == 4)
		return printf("%f\n", pace_s(strtol(argv[2], NULL, 10), strtod(argv[3], NULL))) < 0;
	if (argc != 2)
		errx(2, "usage: checkpoint ROUNDS, or checkpoint paced COUNT MILLIONS");
	for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--) {
		if (marker)
			printf("%f %f %f %f %f\n", checkpoint_ns(RECORDED_CALLS), write_ns(fd, 1),
			       write_ns(fd, 0), built_name_ns(), clock_ns());
		else
			printf("%f %f\n", checkpoint_ns(IDLE_CALLS),
			       request_call_ns(IDLE_CALLS / 6));
	}
	return 0;
}
