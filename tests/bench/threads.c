/*
 * usage: threads THREADS INTERVALS. Each thread passes two checkpoints INTERVALS times. In between
 * it waits for a token, of which a few go round the ring of threads.
 */
#include <cpftrace.h>
#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

#define THREADS_PER_TOKEN 25

struct worker {
	pthread_t thread;
	sem_t token;
	struct worker *next;
	long intervals;
};

static void *work(void *context)
{
	struct worker *worker = context;

	for (long i = 0; i < worker->intervals; i++) {
		cpf_checkpoint("checkpoint1");
		while (sem_wait(&worker->token))
			continue;
		cpf_checkpoint("checkpoint2");
		sem_post(&worker->next->token);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	long count = argc == 3 ? strtol(argv[1], NULL, 10) : 0;

	if (count < 1)
		errx(2, "usage: threads THREADS INTERVALS");

	struct worker *workers = calloc(count, sizeof(*workers));

	if (!workers)
		err(1, "no memory");
	for (long i = 0; i < count; i++) {
		sem_init(&workers[i].token, 0, i % THREADS_PER_TOKEN == 0);
		workers[i].next = &workers[(i + 1) % count];
		workers[i].intervals = strtol(argv[2], NULL, 10);
	}
	for (long i = 0; i < count; i++)
		if (pthread_create(&workers[i].thread, NULL, work, &workers[i]))
			errx(1, "cannot start thread %ld", i);
	for (long i = 0; i < count; i++)
		pthread_join(workers[i].thread, NULL);
	free(workers);
	return 0;
}
