/*
 * Appends batches of records to a new file, and calls fsync after each record where once for the
 * batch would do. Every call has the file system's journal thread commit a transaction.
 */
#include <cpftrace.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define BATCHES 10
#define RECORDS 20

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: journal NEW-FILE");

	int fd = open(argv[1], O_WRONLY | O_CREAT | O_EXCL | O_APPEND, 0600);

	if (fd < 0)
		err(1, "%s", argv[1]);
	for (int batch = 0; batch < BATCHES; batch++) {
		cpf_begin("batch");
		for (int i = 0; i < RECORDS; i++) {
			char record[64];
			int length = snprintf(record, sizeof(record), "record %d.%d\n", batch, i);

			if (write(fd, record, length) != length || fsync(fd))
				err(1, "%s", argv[1]);
		}
		cpf_end();
	}
	return close(fd) != 0;
}
