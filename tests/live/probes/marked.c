/* A service built with cpftrace.h. It does five requests for each line of input. */
#include "cpftrace.h"

#include <stdio.h>

static volatile int sink;

/* A function with the name of a marker. */
__attribute__((noinline, used)) static void parsed(void)
{
	sink = 1;
}

int main(void)
{
	char line[16], name[16];

	puts("up");
	fflush(stdout);
	while (fgets(line, sizeof(line), stdin)) {
		for (int i = 0; i < 5; i++) {
			snprintf(name, sizeof(name), "request %d", sink & 0);
			cpf_begin(name);
			cpf_checkpoint("parsed");
			parsed();
			cpf_checkpoint("answered");
			cpf_end();
		}
	}
	return 0;
}
