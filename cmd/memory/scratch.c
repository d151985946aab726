#include "cmd/memory/scratch.h"

#include "cmd/memory/area.h"
#include "cmd/memory/paging.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

/*
 * A block has a slot of 2^order bytes. Small slots are cut from runs. A large slot is up to 16
 * times its block and is a hole past the block's end, so that a growing array seldom moves. A
 * 32-bit build has no addresses to spare for that.
 */
#define LEAST_ORDER 4
#define LAST_SMALL_ORDER 16
#define LARGE_ORDER_STEP (sizeof(void *) > 4 ? 4 : 1)
#define RUN_BYTES (1 << 20)

/* Space is reserved and released in these units, which are whole pages on any machine. */
#define UNIT_BYTES (64 << 10)

/* Of addresses, and so of the sparse file; ext4 allows 16 TiB. */
#define MOST_BYTES (UINT64_C(1) << 42)

/* What is left free on the disk for other programs. */
#define SPARED_BYTES (UINT64_C(256) << 20)

/* Precedes each block. Its size keeps the block aligned as malloc() does. */
struct header {
	uint64_t capacity;
	uint64_t order;
};

struct scratch_range scratch_range;

static struct {
	pthread_mutex_t lock;
	bool tried, warned;
	int fd;
	const char *folder;
	char *start, *unused; /* the file, and its part in which no slot was ever made */
	char *run, *run_end;
	void *free_blocks[64]; /* by order; each begins with a pointer to the next */
} scratch = { PTHREAD_MUTEX_INITIALIZER };

static struct header *header_of(const void *block)
{
	return (struct header *)block - 1;
}

static size_t whole_units(size_t size)
{
	return (size + UNIT_BYTES - 1) / UNIT_BYTES * UNIT_BYTES;
}

/* The file's descriptor, or -1. Pages of tmpfs would take the memory that is to be saved. */
static int create_in(const char *folder)
{
	char path[PATH_MAX];
	struct statfs disk;

	if (statfs(folder, &disk))
		return -1;
	errno = EMEDIUMTYPE;
	if (disk.f_type == TMPFS_MAGIC || (uint32_t)disk.f_type == RAMFS_MAGIC)
		return -1;
	snprintf(path, sizeof(path), "%s/.cpftrace-XXXXXX", folder);

	int made = mkostemp(path, O_CLOEXEC);

	if (made < 0)
		return -1;
	unlink(path);

	/* With the number of a closed standard stream, the file would receive the output. */
	int fd = fallocate(made, 0, 0, UNIT_BYTES)
			 ? -1
			 : fcntl(made, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	close(made);
	return fd;
}

static void create(void)
{
	const char *const folders[] = { getenv("TMPDIR"), "/var/tmp", "/tmp" };
	size_t size = (size_t)MIN(MOST_BYTES, (uint64_t)address_space_bytes() / 8);

	scratch.tried = true;
	scratch.fd = -1;
	for (size_t i = 0; i < G_N_ELEMENTS(folders) && scratch.fd < 0; i++) {
		scratch.folder = folders[i];
		scratch.fd = folders[i] ? create_in(folders[i]) : -1;
	}
	scratch.start = scratch.fd < 0 ? NULL : paging_map(scratch.fd, size, true);
	if (!scratch.start)
		return;
	scratch.unused = scratch.start;
	scratch_range.start = (uintptr_t)scratch.start;
	__atomic_store_n(&scratch_range.size, size, __ATOMIC_RELEASE);
}

static void warn_once(void)
{
	char line[PATH_MAX + 256];

	if (scratch.warned)
		return;
	scratch.warned = true;
	snprintf(line, sizeof(line),
		 "cpftrace: warning: no room for a scratch file in %.*s (%s), so memory will grow "
		 "with the trace; set TMPDIR to a folder on a disk with room\n",
		 PATH_MAX, scratch.folder,
		 errno == EMEDIUMTYPE ? "it is not on a disk" : strerrordesc_np(errno));
	TEMP_FAILURE_RETRY(write(STDERR_FILENO, line, strlen(line)));
}

static bool reserve(const char *start, size_t size)
{
	struct statfs disk;

	errno = ENOSPC;
	if (!fstatfs(scratch.fd, &disk) &&
	    (uint64_t)disk.f_bavail * disk.f_bsize < size + SPARED_BYTES)
		return false;
	return !TEMP_FAILURE_RETRY(fallocate(scratch.fd, 0, start - scratch.start, size));
}

/* A new slot, with its first `reserved` bytes on the disk. */
static char *take_unused(size_t size, size_t reserved)
{
	char *slot = scratch.unused;

	errno = EFBIG;
	if (size > scratch_range.size - (slot - scratch.start) || !reserve(slot, reserved))
		return NULL;
	scratch.unused += size;
	return slot;
}

static void *new_small(unsigned int order)
{
	size_t capacity = (size_t)1 << order, size = sizeof(struct header) + capacity;

	if ((size_t)(scratch.run_end - scratch.run) < size) {
		char *run = take_unused(RUN_BYTES, RUN_BYTES);

		if (!run)
			return NULL;
		scratch.run = run;
		scratch.run_end = run + RUN_BYTES;
	}

	struct header *header = (void *)scratch.run;

	scratch.run += size;
	*header = (struct header){ capacity, order };
	return header + 1;
}

/* A unit more holds the header, since most arrays grow to a power of two. */
static void *new_large(unsigned int order)
{
	struct header *header = (void *)take_unused(((size_t)1 << order) + UNIT_BYTES, UNIT_BYTES);

	if (!header)
		return NULL;
	*header = (struct header){ UNIT_BYTES - sizeof(*header), order };
	return header + 1;
}

static unsigned int order_for(size_t size)
{
	if (size <= 1 << LAST_SMALL_ORDER)
		return g_bit_storage(MAX(size, 1 << LEAST_ORDER) - 1);

	unsigned int order = g_bit_storage(size - 1);

	return (order + LARGE_ORDER_STEP - 1) / LARGE_ORDER_STEP * LARGE_ORDER_STEP;
}

static void put_on_free_list(void *block)
{
	void **list = &scratch.free_blocks[header_of(block)->order];

	*(void **)block = *list;
	*list = block;
}

static void *take_block(size_t size)
{
	unsigned int order = order_for(size);
	void *block = scratch.free_blocks[order];

	if (block)
		scratch.free_blocks[order] = *(void **)block;
	else
		block = order <= LAST_SMALL_ORDER ? new_small(order) : new_large(order);
	if (!block || scratch_resize(block, size))
		return block;
	put_on_free_list(block);
	return NULL;
}

void *scratch_allocate(size_t size, bool zeroed)
{
	void *block = NULL;

	pthread_mutex_lock(&scratch.lock);
	if (!scratch.tried)
		create();
	if (scratch.start) {
		errno = EFBIG;
		block = size < scratch_range.size / 2 ? take_block(size) : NULL;
	}
	if (!block)
		warn_once();
	pthread_mutex_unlock(&scratch.lock);

	/* Past its first unit, a large block was a hole. */
	if (block && zeroed)
		memset(block, 0, MIN(size, UNIT_BYTES));
	return block;
}

bool scratch_resize(void *block, size_t size)
{
	struct header *header = header_of(block);

	if (size <= header->capacity)
		return true;
	if (header->order <= LAST_SMALL_ORDER || size > (size_t)1 << header->order)
		return false;

	size_t capacity = whole_units(size + sizeof(*header)) - sizeof(*header);

	if (!reserve((char *)block + header->capacity, capacity - header->capacity))
		return false;
	header->capacity = capacity;
	return true;
}

size_t scratch_capacity(const void *block)
{
	return header_of(block)->capacity;
}

/* A large block's pages are dropped unwritten. The first unit stays, for the free list. */
static bool release(struct header *header)
{
	size_t size = sizeof(*header) + header->capacity - UNIT_BYTES;

	header->capacity -= size;
	return !size ||
	       !TEMP_FAILURE_RETRY(fallocate(scratch.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
					     (char *)header + UNIT_BYTES - scratch.start, size));
}

void scratch_free(void *block)
{
	/* A slot that keeps its bytes is not used again, since it would not read as zeros. */
	if (header_of(block)->order > LAST_SMALL_ORDER && !release(header_of(block)))
		return;
	pthread_mutex_lock(&scratch.lock);
	put_on_free_list(block);
	pthread_mutex_unlock(&scratch.lock);
}
