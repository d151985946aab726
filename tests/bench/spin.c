/* usage: spin ROUNDS. A fixed amount of work in libc and in the program, for the profiler. */
#include <err.h>
#include <stdlib.h>

#define COUNT 10000

static int compare(const void *left, const void *right)
{
	int a = *(const int *)left, b = *(const int *)right;

	return (a > b) - (a < b);
}

int main(int argc, char **argv)
{
	static int numbers[COUNT];
	unsigned int seed = 1;

	if (argc != 2)
		errx(2, "usage: spin ROUNDS");
	for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--) {
		for (int i = 0; i < COUNT; i++)
			numbers[i] = rand_r(&seed);
		qsort(numbers, COUNT, sizeof(*numbers), compare);
	}
	return numbers[0] > numbers[COUNT - 1];
}
