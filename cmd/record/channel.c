#include "cmd/record/channel.h"

#include "base/warnings.h"
#include "cmd/cli/verb.h"
#include "cmd/host/procfs.h"
#include "trace/lost_checkpoints.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Every released header reads these, and knows the setup by its size. */
G_STATIC_ASSERT(sizeof(struct cpf_setup_) == 376);
G_STATIC_ASSERT(offsetof(struct cpf_setup_, shared_path) == 240);
G_STATIC_ASSERT(offsetof(struct cpf_setup_, zero) == 368);
G_STATIC_ASSERT(offsetof(struct cpf_shared_, states) == 36);
G_STATIC_ASSERT(sizeof(struct cpf_shared_) <= CPF_RINGS_OFFSET_);

#define SLOTS_OFFSET offsetof(struct cpf_shared_, slots)

/* The size is sealed, since a mapping past the end of a file raises SIGBUS. */
static int make_file(const char *name, size_t bytes, int more_seals)
{
	int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0 || (!ftruncate(fd, bytes) &&
		       !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | more_seals)))
		return fd;
	close(fd);
	return -1;
}

static struct cpf_file_ identify(int fd)
{
	struct stat file = { 0 };

	fstat(fd, &file);
	return (struct cpf_file_){ file.st_dev, file.st_ino };
}

/* With any other clock source, the vDSO falls back on the system call. */
static bool vdso_has_clock(void)
{
	static const char *const sources[] = { "tsc\n", "arch_sys_counter\n", "kvm-clock\n",
					       "hyperv_clocksource_tsc_page\n", NULL };
	g_autofree char *source =
		procfs_read("/sys/devices/system/clocksource/clocksource0/current_clocksource");

	return g_strv_contains(sources, source);
}

static unsigned int own_seccomp(void)
{
	g_autofree char *status = procfs_read("/proc/self/status");
	uint64_t mode = 0, filters = 0;

	procfs_field(status, "Seccomp:", &mode);
	procfs_field(status, "Seccomp_filters:", &filters);
	return mode + filters;
}

/* A file in memory obeys ulimit -f too. */
static unsigned int slots_that_fit(void)
{
	struct rlimit limit = { RLIM_INFINITY };

	getrlimit(RLIMIT_FSIZE, &limit);
	return MIN((MAX(limit.rlim_cur, SLOTS_OFFSET) - SLOTS_OFFSET) / sizeof(struct cpf_slot_),
		   CPF_SLOTS_);
}

struct channel *channel_new(bool with_ring, uint64_t half_bytes, GError **error)
{
	g_autoptr(channel) channel = g_new0(struct channel, 1);
	unsigned int slots = with_ring ? slots_that_fit() : 0;
	size_t bytes = half_bytes ? thread_rings_file_bytes(half_bytes)
				  : SLOTS_OFFSET + slots * sizeof(struct cpf_slot_);
	void *shared = MAP_FAILED;

	channel->setup_fd = make_file("cpftrace-setup", sizeof(channel->setup), 0);
	channel->shared_fd = make_file("cpftrace-shared", bytes, F_SEAL_SEAL);
	if (channel->setup_fd >= 0 && channel->shared_fd >= 0)
		shared = mmap(NULL, sizeof(*channel->shared), PROT_READ | PROT_WRITE, MAP_SHARED,
			      channel->shared_fd, 0);
	if (shared == MAP_FAILED) {
		fail_errno(error, "cannot make the memory that is shared with the command%s",
			   half_bytes ? " for --fast-checkpoints" : "");
		return NULL;
	}
	channel->shared = shared;
	memcpy(channel->shared->magic, CPF_MAGIC_, sizeof(CPF_MAGIC_));
	channel->setup = (struct cpf_setup_){ .magic = CPF_MAGIC_,
					      .slots = slots,
					      .has_vdso = vdso_has_clock(),
					      .seccomp = own_seccomp(),
					      .shared_file = identify(channel->shared_fd),
					      .half_bytes = half_bytes };
	if (half_bytes)
		channel->rings = thread_rings_new(shared, channel->shared_fd, half_bytes);
	return g_steal_pointer(&channel);
}

void channel_free(struct channel *channel)
{
	if (!channel)
		return;
	thread_rings_free(channel->rings);
	if (channel->shared)
		munmap(channel->shared, sizeof(*channel->shared));
	if (channel->setup_fd >= 0)
		close(channel->setup_fd);
	if (channel->shared_fd >= 0)
		close(channel->shared_fd);
	g_free(channel->setup_path);
	g_free(channel);
}

void channel_set_paths(struct channel *channel, pid_t holder, int setup_fd, int shared_fd)
{
	channel->setup_path = g_strdup_printf("/proc/%d/fd/%d", holder, setup_fd);
	snprintf(channel->setup.shared_path, sizeof(channel->setup.shared_path), "/proc/%d/fd/%d",
		 holder, shared_fd);
}

/* Leaves alone a number that the command inherits from the user. */
static void inherit_as(int fd, int number)
{
	int flags = fcntl(number, F_GETFD);

	if (flags < 0 || flags & FD_CLOEXEC)
		dup2(fd, number);
}

void channel_inherit(const struct channel *channel)
{
	inherit_as(channel->shared_fd, CPF_SHARED_FD_);
	inherit_as(channel->setup_fd, CPF_SETUP_FD_);
}

bool channel_seal(struct channel *channel, int number, int fd, const char *path, int path_fd,
		  GError **error)
{
	struct cpf_setup_ *setup = &channel->setup;

	setup->marker = (struct cpf_marker_){ identify(fd), identify(path_fd), number };
	g_strlcpy(setup->marker.path, path ?: "", sizeof(setup->marker.path));
	if (pwrite(channel->setup_fd, setup, sizeof(*setup), 0) != sizeof(*setup) ||
	    fcntl(channel->setup_fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SEAL))
		return fail_errno(error, "cannot write the setup for cpftrace.h");
	return true;
}

/* Every slot is looked at, so that a writer that stops or dies in one holds up no other. */
bool channel_drain(struct channel *channel, slot_sink *sink, void *context)
{
	struct cpf_shared_ *shared = channel->shared;
	unsigned int first = channel->next_slot;
	bool found = false;

	if (!__atomic_load_n(&shared->next, __ATOMIC_RELAXED) && !first)
		return false;
	for (unsigned int i = 0; i < channel->setup.slots; i++) {
		unsigned int index = (first + i) % channel->setup.slots;

		if (__atomic_load_n(&shared->states[index], __ATOMIC_ACQUIRE) != CPF_SLOT_READY_)
			continue;

		struct cpf_slot_ slot = shared->slots[index];

		__atomic_store_n(&shared->states[index], CPF_SLOT_FREE_, __ATOMIC_RELEASE);
		slot.line[sizeof(slot.line) - 1] = '\0';
		channel->invalid_slots += !sink(context, &slot);
		channel->next_slot = index + 1;
		found = true;
	}
	return found;
}

void channel_note(const struct channel *channel, struct notes *notes)
{
	if (!channel)
		return;

	struct ring_totals rings = thread_rings_totals(channel->rings);

	if (rings.used)
		notes->marker_cost_ns = channel->fast_cost_ns;

	/* With no sign of checkpoints, a daemon that a build leaves behind is no loss. */
	notes->outlived =
		channel->outlived && (g_atomic_int_get(&channel->has_checkpoints) ||
				      __atomic_load_n(&channel->shared->loaded, __ATOMIC_RELAXED));
	notes->channel_damaged =
		channel->invalid_slots || rings.damaged ||
		memcmp(channel->shared->magic, CPF_MAGIC_, sizeof(CPF_MAGIC_)) != 0;
	if (!notes->channel_damaged)
		notes->lost_checkpoints =
			rings.lost + __atomic_load_n(&channel->shared->lost, __ATOMIC_RELAXED);
}

void channel_say_losses(const struct channel *channel)
{
	g_autoptr(notes) notes = notes_new();
	g_autoptr(GArray) warnings = warnings_new();

	channel_note(channel, notes);
	lost_checkpoints_warn(notes, warnings);
	for (size_t i = 0; i < warnings->len; i++)
		say("warning: %s", g_array_index(warnings, struct warning, i).message);
	if (channel && channel->rings && !thread_rings_totals(channel->rings).used)
		say("--fast-checkpoints had no effect: it needs checkpoints from the current "
		    "cpftrace.h, outside seccomp and outside a pid or time namespace, and in a "
		    "static program CPFTRACE_SECCOMP=0. Any others were recorded the usual way");
}
