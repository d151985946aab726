/*
 * Serves requests with an optional codec. The codec is not installed, and the program does not
 * remember that: each request has the dynamic linker search every folder for it again.
 */
#include <cpftrace.h>
#include <dlfcn.h>
#include <stdio.h>

#define REQUESTS 50
#define BLOCKS 4

static unsigned int encode_block(unsigned int sum)
{
	void *codec = dlopen("libfastcodec.so.1", RTLD_NOW);

	if (codec)
		dlclose(codec);
	for (unsigned int i = 0; i < 2000; i++)
		sum = sum * 31 + i;
	return sum;
}

int main(void)
{
	unsigned int sum = 0;

	for (int i = 0; i < REQUESTS; i++) {
		cpf_begin("request");
		for (int block = 0; block < BLOCKS; block++)
			sum = encode_block(sum);
		cpf_end();
	}
	printf("%d requests, checksum %08x\n", REQUESTS, sum);
	return 0;
}
