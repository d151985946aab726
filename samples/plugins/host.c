/*
 * usage: host ROUNDS PLUGIN PLUGIN
 * Calls two plug-ins between its checkpoints, and the second again outside them. Prints the CPU
 * time in nanoseconds that each took between the checkpoints, for comparison with the profile.
 */
#include "plugin.h"

#include <cpftrace.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

static uint64_t cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static plugin_entry *load(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	plugin_entry *entry = library ? dlsym(library, "plugin_run") : NULL;

	if (!entry) {
		fprintf(stderr, "host: %s\n", dlerror());
		exit(1);
	}
	return entry;
}

int main(int argc, char **argv)
{
	if (argc != 4) {
		fputs("usage: host ROUNDS PLUGIN PLUGIN\n", stderr);
		return 2;
	}

	long rounds = strtol(argv[1], NULL, 10);
	plugin_entry *plugins[2] = { load(argv[2]), load(argv[3]) };
	uint64_t spent_ns[2] = { 0 };

	for (int round = 0; round < rounds; round++) {
		cpf_checkpoint("checkpoint1");
		for (int i = 0; i < 2; i++) {
			uint64_t start_ns = cpu_ns();

			plugins[i](round);
			spent_ns[i] += cpu_ns() - start_ns;
		}
		cpf_checkpoint("checkpoint2");
		plugins[1](0);
	}
	for (int i = 0; i < 2; i++)
		printf("%" PRIu64 "\t%s\n", spent_ns[i], argv[2 + i]);
	return 0;
}
