/* Works in first() until it has read a line, then in second(). */
#include <stdio.h>
#include <time.h>

#define BURN                                                                                       \
	for (clock_t end = clock() + 60000; clock() < end;)                                        \
		for (volatile int i = 0; i < 100000; i++)

static void first(void)
{
	BURN;
}

static void second(void)
{
	BURN;
}

int main(void)
{
	first();
	puts("halfway");
	fflush(stdout);
	getchar();
	second();
	return 0;
}
