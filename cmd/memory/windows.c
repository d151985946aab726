#include "cmd/memory/windows.h"

#include "base/hash.h"
#include "cmd/memory/exhausted.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* Each window is a mapping, and vm.max_map_count allows 65,530 by default. */
#define MOST_WINDOWS 16384
#define LARGEST_WINDOW (1 << 20)

struct window {
	char *end;
	size_t size;
};

static struct {
	int busy; /* a spin lock, since a signal handler may not take a mutex */
	size_t page_bytes, allowed_bytes, open_bytes;
	size_t first, count;
	struct window by_age[MOST_WINDOWS];
	struct window by_end[MOST_WINDOWS]; /* a hash table in which a collision overwrites */
	uintptr_t next_place;
	struct sigaction earlier;
} windows;

static void lock(void)
{
	while (!g_atomic_int_compare_and_exchange(&windows.busy, 0, 1))
		sched_yield();
}

static void unlock(void)
{
	g_atomic_int_set(&windows.busy, 0);
}

static struct window *ending_at(const char *end)
{
	return &windows.by_end[((uintptr_t)end * GOLDEN_RATIO >> 40) % MOST_WINDOWS];
}

static void close_oldest(void)
{
	struct window oldest = windows.by_age[windows.first];

	munmap(oldest.end - oldest.size, oldest.size);
	if (ending_at(oldest.end)->end == oldest.end)
		*ending_at(oldest.end) = (struct window){ NULL };
	windows.first = (windows.first + 1) % MOST_WINDOWS;
	windows.count--;
	windows.open_bytes -= oldest.size;
}

/*
 * A window that continues an open one is twice as large. So a few long walks get large windows,
 * while thousands of timelines that grow side by side get a page each.
 */
static size_t size_for(const struct area *area, const char *start)
{
	const struct window *before = ending_at(start);
	size_t left = area->start + area->size - start;
	size_t size = before->end == start ? 2 * before->size : windows.page_bytes;

	while (size > windows.page_bytes &&
	       (size > left || size > MIN(LARGEST_WINDOW, windows.allowed_bytes / 16)))
		size /= 2;
	return size;
}

static void open_window(const struct area *area, char *start)
{
	size_t size = size_for(area, start);

	while (windows.count == MOST_WINDOWS || windows.open_bytes + size > windows.allowed_bytes)
		close_oldest();
	while (!area_map(area, start, size, MAP_FIXED_NOREPLACE)) {
		if (size > windows.page_bytes)
			size /= 2;
		else if (errno == EEXIST)
			return; /* another thread was first */
		else if (windows.count)
			close_oldest();
		else
			exhausted_by_refusal();
	}
	*ending_at(start + size) = (struct window){ start + size, size };
	windows.by_age[(windows.first + windows.count++) % MOST_WINDOWS] = *ending_at(start + size);
	windows.open_bytes += size;
}

static void on_fault(int number, siginfo_t *fault, G_GNUC_UNUSED void *context)
{
	char *address = fault->si_addr;
	const struct area *area =
		fault->si_code == SEGV_MAPERR ? area_at((uintptr_t)address) : NULL;
	int saved = errno;

	if (!area) {
		sigaction(number, &windows.earlier, NULL);
		raise(number);
		return;
	}
	lock();
	open_window(area, address - (uintptr_t)address % windows.page_bytes);
	unlock();
	errno = saved;
}

void windows_start(size_t bytes)
{
	struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO };

	windows.page_bytes = sysconf(_SC_PAGESIZE);
	windows.allowed_bytes = MAX(bytes, 256 * windows.page_bytes);
	windows.next_place = address_space_bytes() / 8 * 3;
	sigfillset(&action.sa_mask);
	sigaction(SIGSEGV, &action, &windows.earlier);
}

/* Mappings grow down from the top or up from a third, and the program is at two thirds. */
char *windows_place(size_t size)
{
	uintptr_t place = windows.next_place;

	if (size > address_space_bytes() / 8 * 5 - place - LARGEST_WINDOW)
		return NULL;
	windows.next_place += size - size % LARGEST_WINDOW + LARGEST_WINDOW;
	return (char *)place; /* NOLINT(performance-no-int-to-ptr) */
}

bool windows_show(uintptr_t address)
{
	return windows.page_bytes && area_at(address);
}

void windows_close_all(void)
{
	lock();
	while (windows.count)
		close_oldest();
	unlock();
}
