#include "cmd/memory/heap.h"

#include "cmd/memory/exhausted.h"
#include "cmd/memory/paging.h"
#include "cmd/memory/scratch.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define DEFAULT_LIMIT_BYTES (UINT64_C(256) << 20)

/* What is kept for each task is used in no order, so from the scratch file it is 8 times slower. */
#define TASK_BYTES 2048
#define TASKS_WITHIN_LIMIT 32768

/* What `ulimit` counts besides the heap, the windows and code: stacks and static data. */
#define OTHER_DATA_BYTES (UINT64_C(8) << 20)
#define STACK_BYTES (512 << 10)

/* A block that is resized is an array that grows, unless it is as small as a message. */
#define LEAST_ARRAY_BYTES 256

/*
 * Large blocks go to the scratch file first. They are few and are walked in order, so they take few
 * page faults there. Hundreds of short timelines, which are read side by side, take many.
 */
#define LARGE_BYTES (1 << 20)

/* Each thread adds to the shared count only in steps, which keeps atomics out of most calls. */
#define COUNT_STEP_BYTES (16 << 10)
#define LEAST_TRIM_BYTES (4 << 20)

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's own names */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#define PER_THREAD static __thread __attribute__((tls_model("initial-exec")))

static struct {
	ssize_t eighth_bytes; /* of the limit */
	ssize_t used_bytes;   /* atomic */
	ssize_t peak_bytes;   /* atomic; the most that was used since the heap was last trimmed */
	ssize_t task_bytes;   /* atomic; allowed on top of the limit */
	bool was_full;	      /* atomic; an array that is not large has found no room */
	bool has_ulimit, may_spill, is_child;
} heap;

PER_THREAD ssize_t uncounted_bytes;
PER_THREAD bool in_scratch; /* keeps blocks on the heap, as while the file is being made */

/* The C library keeps freed memory, which is resident though it is no longer counted. */
static void share_count(void)
{
	ssize_t used = __atomic_add_fetch(&heap.used_bytes, uncounted_bytes, __ATOMIC_RELAXED);
	ssize_t peak = __atomic_load_n(&heap.peak_bytes, __ATOMIC_RELAXED);
	bool trims = heap.may_spill && peak > 2 * heap.eighth_bytes &&
		     peak - used > MAX(heap.eighth_bytes / 2, LEAST_TRIM_BYTES) &&
		     __atomic_load_n(&scratch_range.size, __ATOMIC_RELAXED);

	uncounted_bytes = 0;
	if (trims || used > peak)
		__atomic_store_n(&heap.peak_bytes, used, __ATOMIC_RELAXED);
	if (trims)
		malloc_trim(0);
}

static inline void count(ssize_t bytes)
{
	uncounted_bytes += bytes;
	if (G_UNLIKELY(ABS(uncounted_bytes) >= COUNT_STEP_BYTES))
		share_count();
}

/* With the word that the C library puts before the block. */
static inline ssize_t footprint(void *block)
{
	return block ? malloc_usable_size(block) + sizeof(size_t) : 0;
}

static inline void *counted(void *block)
{
	count(footprint(block));
	return block;
}

/* Whether the heap would pass so many eighths of the limit. */
static inline bool passes(size_t more_bytes, int eighths)
{
	ssize_t room = eighths * heap.eighth_bytes +
		       __atomic_load_n(&heap.task_bytes, __ATOMIC_RELAXED) -
		       __atomic_load_n(&heap.used_bytes, __ATOMIC_RELAXED);

	return heap.may_spill && (room < 0 || more_bytes > (size_t)room);
}

static void *spill(size_t size, bool zeroed)
{
	if (!heap.may_spill || in_scratch)
		return NULL;

	int saved = errno;

	in_scratch = true;

	void *block = scratch_allocate(size, zeroed);

	in_scratch = false;
	errno = saved;
	return block;
}

void *heap_allocate(size_t size, bool zeroed)
{
	void *block = passes(size, size < LARGE_BYTES ? 4 : 3) ? spill(size, zeroed) : NULL;

	if (G_UNLIKELY(block))
		return block;
	block = zeroed ? __libc_calloc(1, size) : __libc_malloc(size);
	return G_LIKELY(block) ? counted(block) : spill(size, zeroed);
}

void *heap_allocate_aligned(size_t alignment, size_t size)
{
	return counted(__libc_memalign(alignment, size));
}

void heap_free(void *block)
{
	if (G_LIKELY(!scratch_holds(block))) {
		ssize_t bytes = footprint(block);

		__libc_free(block);
		count(-bytes);
	} else if (!heap.is_child) {
		int saved = errno;

		scratch_free(block);
		errno = saved;
	}
}

static void *move(void *from, size_t from_size, void *to, size_t to_size)
{
	if (to && from) {
		memcpy(to, from, MIN(from_size, to_size));
		heap_free(from);
	}
	return to;
}

/* Once the heap has been full, growing arrays leave most of it to what is used briefly. */
static bool growth_should_spill(size_t size, size_t more_bytes)
{
	if (size < LEAST_ARRAY_BYTES)
		return passes(more_bytes, 4);
	if (size >= LARGE_BYTES)
		return passes(more_bytes,
			      __atomic_load_n(&scratch_range.size, __ATOMIC_RELAXED) ? 1 : 3);
	if (passes(more_bytes, 4))
		__atomic_store_n(&heap.was_full, true, __ATOMIC_RELAXED);
	return __atomic_load_n(&heap.was_full, __ATOMIC_RELAXED) && passes(more_bytes, 1);
}

void *heap_resize(void *block, size_t size)
{
	bool spilled = scratch_holds(block);
	size_t before = spilled ? scratch_capacity(block) : malloc_usable_size(block);
	void *moved = NULL;

	if (spilled && !heap.is_child && scratch_resize(block, size))
		return block;
	if (spilled || (size > before && growth_should_spill(size, size - before)))
		moved = spill(size, false);
	if (moved || spilled)
		return move(block, before, moved ?: counted(__libc_malloc(size)), size);

	ssize_t bytes = footprint(block);

	moved = __libc_realloc(block, size);
	if (!moved)
		return move(block, before, spill(size, false), size);
	count(footprint(moved) - bytes);
	return moved;
}

bool heap_forbid_scratch(bool forbidden)
{
	bool before = !heap.may_spill;

	heap.may_spill = !forbidden && heap.eighth_bytes && !heap.is_child;
	return before;
}

void heap_buffer_stream(FILE *stream)
{
	in_scratch = true;
	setvbuf(stream, NULL, _IOFBF, 0);
	in_scratch = false;
	if (isatty(fileno(stream)))
		setvbuf(stream, NULL, _IOLBF, 0);
}

void heap_allow_for_tasks(uint32_t count)
{
	ssize_t bytes = MIN(((int64_t)count - TASKS_WITHIN_LIMIT) * TASK_BYTES, SSIZE_MAX / 4);

	if (!heap.has_ulimit && bytes > __atomic_load_n(&heap.task_bytes, __ATOMIC_RELAXED))
		__atomic_store_n(&heap.task_bytes, bytes, __ATOMIC_RELAXED);
}

bool heap_forbids_scratch(void)
{
	return !heap.may_spill;
}

static void after_fork(void)
{
	heap.is_child = true;
	heap.may_spill = false;
}

static bool parse_limit(const char *text, uint64_t *bytes, GError **error)
{
	static const char units[] = "KMGT";
	char *end;
	uint64_t number = g_ascii_strtoull(text, &end, 10);
	const char *unit = *end && !end[1] ? strchr(units, g_ascii_toupper(*end)) : NULL;

	if (!unit || !g_ascii_isdigit(*text) || !number || number > 1 << 20)
		return fail(error, MEMORY_VARIABLE " takes a size such as 64M or 8G, not '%s'",
			    text);
	*bytes = number << 10 * (unit - units + 1);
	return true;
}

/* What a `ulimit` leaves beside `fixed_bytes`; UINT64_MAX if there is none. */
static uint64_t left_by(int resource, uint64_t fixed_bytes)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) || limit.rlim_cur == RLIM_INFINITY)
		return UINT64_MAX;
	return limit.rlim_cur - MIN(fixed_bytes, limit.rlim_cur - limit.rlim_cur / 64);
}

/* A stack that cannot grow is a SIGSEGV, so the first thread's is grown while there is room. */
__attribute__((noinline)) static void grow_stack(void)
{
	volatile char depth[STACK_BYTES];

	depth[0] = 0;
	(void)depth[0];
}

/* By default each thread would take 8 MiB of addresses for its stack and 64 MiB for an arena. */
static void economize(void)
{
	void *room =
		mmap(NULL, 2 * (size_t)STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_attr_t attributes;

	if (room == MAP_FAILED)
		exhausted_by_refusal();
	munmap(room, 2 * (size_t)STACK_BYTES);
	if (left_by(RLIMIT_STACK, 0) >= 2 * (uint64_t)STACK_BYTES)
		grow_stack();
	mallopt(M_ARENA_MAX, 1);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_setattr_default_np(&attributes);
	pthread_attr_destroy(&attributes);
}

static uint64_t address_space_left(void)
{
	g_autofree char *statm = NULL;

	if (left_by(RLIMIT_AS, 0) == UINT64_MAX)
		return UINT64_MAX;
	g_file_get_contents("/proc/self/statm", &statm, NULL, NULL);
	return left_by(RLIMIT_AS, g_ascii_strtoull(statm ?: "0", NULL, 10) * sysconf(_SC_PAGESIZE) +
					  OTHER_DATA_BYTES);
}

bool heap_start(GError **error)
{
	const char *wanted = g_getenv(MEMORY_VARIABLE);
	uint64_t space = address_space_left();
	uint64_t allowed = MIN(space, left_by(RLIMIT_DATA, OTHER_DATA_BYTES));
	uint64_t limit = DEFAULT_LIMIT_BYTES;

	if (wanted && *wanted && !parse_limit(wanted, &limit, error))
		return false;
	heap.has_ulimit = allowed != UINT64_MAX;
	if (heap.has_ulimit)
		economize();
	limit = MIN(MIN(limit, allowed), SSIZE_MAX);
	paging_start(limit, space != UINT64_MAX && sizeof(void *) >= 8);
	pthread_atfork(NULL, NULL, after_fork);
	heap_buffer_stream(stdout);
	heap.eighth_bytes = limit / 8;
	heap_forbid_scratch(false);
	return true;
}
