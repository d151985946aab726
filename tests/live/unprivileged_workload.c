/* Programs with checkpoints, chosen by the argument. */
#include <cpftrace.h>

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define THREADS 3
#define FLOOD 30000

static void *nap(void *unused)
{
	cpf_begin("nap");
	usleep(30000);
	cpf_end();
	return unused;
}

static void threads(void)
{
	pthread_t ids[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&ids[i], NULL, nap, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(ids[i], NULL);
}

static void closed(void)
{
	for (int fd = 3; fd < 64; fd++)
		close(fd);
	nap(NULL);
}

/* Writes more checkpoints than a socket holds, while the recorder, its parent, is stopped. */
static void flood(void)
{
	kill(getppid(), SIGSTOP);
	for (int i = 0; i < FLOOD; i++)
		cpf_checkpoint("tick");
	kill(getppid(), SIGCONT);
}

static void flood_and_go_on(void)
{
	flood();
	while (*cpf_drops_of_(gettid(), 1)) {
		usleep(1000);
		cpf_checkpoint("tick");
	}
}

static void *tick(void *count)
{
	for (int i = 0; i < *(int *)count; i++)
		cpf_checkpoint("tick");
	return NULL;
}

/* Hundreds of threads end with a drop that they never told, before this one drops any. */
static void flood_after_others(void)
{
	cpf_checkpoint("tick");
	kill(getppid(), SIGSTOP);
	for (int i = 0; i < 300; i++) {
		pthread_t thread;

		pthread_create(&thread, NULL, tick, &(int){ i ? 1 : FLOOD });
		pthread_join(thread, NULL);
	}
	flood_and_go_on();
}

static void orphan(void)
{
	pid_t recorder = getppid();

	kill(recorder, SIGKILL);
	while (getppid() == recorder)
		usleep(1000);
	nap(NULL);
	closed();
	puts("survived");
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} programs[] = { { "threads", threads },
			 { "closed", closed },
			 { "flood", flood },
			 { "flood-and-go-on", flood_and_go_on },
			 { "flood-after-others", flood_after_others },
			 { "orphan", orphan } };

	for (size_t i = 0; argc == 2 && i < sizeof(programs) / sizeof(*programs); i++) {
		if (!strcmp(argv[1], programs[i].name)) {
			programs[i].run();
			return 0;
		}
	}
	return 2;
}
