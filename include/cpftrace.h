/*
 * Checkpoints for cpftrace. Copy this file and include it: there is nothing to link. MIT licence.
 *
 *	cpf_checkpoint("parsed");	a point in time, on the calling thread
 *	cpf_begin("request");		opens a span; spans nest
 *	cpf_end();			closes the thread's innermost span
 *
 * A request may wait in a queue, move between threads and share a thread with others. Its 64-bit id
 * is unique among the open requests of the process.
 *
 *	cpf_request_begin("get", id);	opens it, active on this thread
 *	cpf_request_queue(id);		it could go on, and has no worker; any thread may say so
 *	cpf_request_enter(id);		it is active on this thread, whose last request is suspended
 *	cpf_request_leave(id);		it is suspended: it awaits a reply, a timer or the like
 *	cpf_request_end("get", id);	closes it
 *	cpf_label("route", "/cart");	labels the thread's active request, or else its interval
 *
 * The calls are safe in any thread, in a signal handler, after fork and under seccomp. They are no
 * cancellation points, raise no signal and leave errno alone. When nothing records, each is a no-op
 * instruction and one branch. With CPFTRACE_DISABLE defined, or off Linux, they are empty.
 *
 * A name is trimmed and its control characters become spaces. Past CPFTRACE_NAME_MAX bytes it is
 * cut, and ends in "..." and a hash of the whole. A checkpoint whose name would read as something
 * else (nothing, "E", "B|...", "cpftrace:...") is recorded in double quotes. A label's key and
 * value are cut likewise, and "=" in a key becomes "_".
 *
 * C89 or C++98 and later, with GCC or Clang. Names that end in an underscore are private.
 */
#ifndef CPFTRACE_H
#define CPFTRACE_H

#define CPFTRACE_NAME_MAX 200

#ifdef __GNUC__
#define CPF_INLINE_ static __inline__ __attribute__((__always_inline__))
__extension__ typedef __UINT64_TYPE__ cpf_u64_;
#else
#define CPF_INLINE_ static
typedef unsigned long long cpf_u64_;
#endif

#if defined(__linux__) && defined(__GNUC__)

#include <string.h>

#ifdef __cplusplus
#define CPF_CAST_(type, value) static_cast<type>(value)
#define CPF_BITS_(type, value) reinterpret_cast<type>(value)
#else
#define CPF_CAST_(type, value) ((type)(value))
#define CPF_BITS_(type, value) ((type)(value))
#endif

/*
 * The recorder's side of the contract, read once as the program or library is loaded:
 *
 *	CPFTRACE_FD	an inherited descriptor
 *	CPFTRACE_ID	"DEV:INO" of that descriptor in decimal, checked before every write, so that
 *			a checkpoint never lands in a file that has taken over the number
 *	CPFTRACE_MARKER	a path to the same file, for a program that has lost the descriptor
 *	CPFTRACE_MARKER_ID	"DEV:INO" of that path if it is a pipe that stands in for a socket
 *
 * A file gets one write of a line: "NAME", "B|PID|NAME", "E|PID", "S|PID|NAME|ID", "F|PID|NAME|ID",
 * "cpftrace:queue ID" (or enter, or leave) or "cpftrace:label KEY=VALUE". A socket or pipe gets:
 *
 *	cpftrace:v1 PID TID TIME CPU WAIT DROPPED LINE
 *
 * with one space between decimal fields. PID and TID are those of the sender's pid namespace. TIME
 * is CLOCK_MONOTONIC, CPU the thread's CPU clock and WAIT its total time on run queues, all in
 * nanoseconds; CPU and WAIT are "-" if unknown. DROPPED counts the thread's messages that found the
 * socket full since the last that was sent. LINE is what a file would get, with its newline.
 *
 * Two files in memory serve a program that may make no system call, or that has lost the descriptor
 * and the path. Both are mapped at load: struct cpf_setup_, from CPF_SETUP_FD_ or the path in
 * CPFTRACE_SETUP, and struct cpf_shared_, from CPF_SHARED_FD_ or the path in the setup.
 */
#define CPF_SETUP_FD_ 249
#define CPF_SHARED_FD_ 248
#define CPF_MAGIC_ "cpftrace setup1"
#define CPF_PATH_BYTES_ 136
#define CPF_LINE_BYTES_ (CPFTRACE_NAME_MAX + 48) /* in a slot; a longer line cannot use one */
#define CPF_LONGEST_LINE_ (2 * CPFTRACE_NAME_MAX + 64)
#define CPF_SLOTS_ 16384
#define CPF_SLOT_FREE_ 0
#define CPF_SLOT_TAKEN_ 1
#define CPF_SLOT_READY_ 2
#define CPF_RINGS_ 256
#define CPF_RINGS_OFFSET_ (8L << 20) /* in the shared file */
#define CPF_TURN_ (CPF_CAST_(cpf_u64_, 1) << 36)

/* The bits of cpf_shared_.seccomp. Strict mode also makes the vDSO's clock fault on x86. */
#define CPF_FILTER_ 1U
#define CPF_STRICT_ 2U

/* The ELF machine number, where a setup's code can run and calls into libc can be redirected. */
#if defined(__x86_64__) && defined(__LP64__)
#define CPF_MACHINE_ 62
#define CPF_ABSOLUTE_ 1 /* the relocation type of a pointer in data */
#define CPF_GLOB_DAT_ 6 /* the relocation type after it is JUMP_SLOT */
#elif defined(__aarch64__) && defined(__LP64__)
#define CPF_MACHINE_ 183
#define CPF_ABSOLUTE_ 257
#define CPF_GLOB_DAT_ 1025
#else
#define CPF_MACHINE_ 0
#endif

struct cpf_file_ {
	cpf_u64_ device, inode;
};

struct cpf_marker_ {
	struct cpf_file_ file, path_file;
	cpf_u64_ fd;
	char path[CPF_PATH_BYTES_];
};

/* Sealed, so that one recorded process cannot steer another's writes or change its code. */
struct cpf_setup_ {
	char magic[16];
	unsigned char code[16];	   /* void (const char *line), on which the recorder has a uprobe */
	unsigned int machine;	   /* CPF_MACHINE_ of the code; 0 if there is no uprobe */
	unsigned int slots;	   /* how many the shared file holds; 0 if it has no ring */
	unsigned int has_vdso;	   /* clock_gettime(CLOCK_MONOTONIC) makes no system call */
	unsigned int seccomp;	   /* the recorder's own seccomp mode plus its number of filters */
	struct cpf_marker_ marker; /* what the environment says, for a program that has none */
	struct cpf_file_ shared_file;
	char shared_path[CPF_PATH_BYTES_ - 16];

	/*
	 * Of a thread's ring; 0 without --fast-checkpoints. Each new layout of the rings moves it
	 * up by a word, so that a header with another layout reads 0 and takes no ring.
	 */
	cpf_u64_ half_bytes, zero;
};

/* The fields are those of a message. A clock that is not known has all bits set. */
struct cpf_slot_ {
	cpf_u64_ time_ns, cpu_ns, wait_ns, dropped;
	int pid, tid;
	char line[CPF_LINE_BYTES_];
};

/* A call in a thread's ring. Its name follows, in `length` bytes with the NUL; nothing is aligned.
 */
struct cpf_entry_ {
	cpf_u64_ time_ns, id;
	int pid, tid, cpu;
	unsigned short kind, length;
} __attribute__((__packed__));

/*
 * One thread's ring has two halves. The recorder adds CPF_TURN_ to `turn` at each visit, and the
 * lowest bit of that count names the half to write to. A half's head is the turn plus the bytes
 * used; once it has no room for the longest entry, every further checkpoint adds 1.
 */
struct cpf_ring_ {
	cpf_u64_ turn, heads[2];
	cpf_u64_ passed; /* the calls that have ended, by which the recorder sees that it has all */
	int tid;	 /* 0 if free; the recorder frees it once the thread has gone */
} __attribute__((__aligned__(64)));

#define CPF_LONGEST_ENTRY_ (sizeof(struct cpf_entry_) + CPF_LONGEST_LINE_)

/*
 * Every recorded process writes here, so the recorder trusts none of it. A writer takes the slot
 * numbered `next` if that is free, and never waits.
 */
struct cpf_shared_ {
	char magic[16];
	unsigned int seccomp;  /* what any process of the recording has asked the kernel for */
	unsigned int in_calls; /* the checkpoints that are making system calls now */
	unsigned int lost;
	unsigned int next;
	unsigned int loaded; /* a process has mapped this, and so has checkpoints */
	unsigned char states[CPF_SLOTS_];
	struct cpf_slot_ slots[CPF_SLOTS_];
	unsigned int vforks;		    /* the calls of vfork that have been seen */
	struct cpf_ring_ rings[CPF_RINGS_]; /* a recording with these uses no slots */
};

/* A call's line is made by the program, or for an entry of a ring by the recorder. */

static __inline__ char *cpf_put_number_(char *at, cpf_u64_ number, char after)
{
	char digits[20];
	unsigned int count = 0;

	do
		digits[count++] = "0123456789"[number % 10];
	while (number /= 10);
	while (count)
		*at++ = digits[--count];
	*at++ = after;
	return at;
}

static __inline__ char *cpf_put_text_(char *at, const char *text)
{
	while (*text)
		*at++ = *text++;
	return at;
}

static __inline__ int cpf_is_blank_(char byte)
{
	return byte == ' ' || byte == 127 || (byte && !(byte & 0xe0));
}

/* Whether a name, which has no leading blank, would be read as another kind of marker line. */
static __inline__ int cpf_needs_quotes_(const char *name)
{
	if (name[0] >= 'A' && name[0] <= 'Z' && name[1] == '|')
		return 1;
	if (name[0] == 'E')
		for (name++; cpf_is_blank_(*name);)
			name++;
	else if (!strncmp(name, "cpftrace:", 9) || !strncmp(name, "trace_event_clock_sync:", 23))
		return 1;
	return !*name;
}

/* 16 hex digits of the 64-bit FNV-1a hash. */
static __inline__ char *cpf_put_hash_(char *at, const char *name, size_t length)
{
	cpf_u64_ hash = CPF_CAST_(cpf_u64_, 0xcbf29ce4) << 32 | 0x84222325;
	int shift;

	for (; length--; name++) {
		hash ^= cpf_is_blank_(*name) ? 32U : CPF_CAST_(unsigned char, *name);
		hash = (hash << 40) + hash * 0x1b3;
	}
	for (shift = 60; shift >= 0; shift -= 4)
		*at++ = "0123456789abcdef"[hash >> shift & 15];
	return at;
}

static __inline__ char *cpf_put_name_(char *at, const char *name)
{
	size_t length, whole;

	while (cpf_is_blank_(*name))
		name++;
	for (length = 0; length < CPFTRACE_NAME_MAX && name[length]; length++) {
		at[length] = name[length];
		if (cpf_is_blank_(name[length]))
			at[length] = ' ';
	}
	for (whole = length; name[whole];)
		whole++;
	while (whole > length && cpf_is_blank_(name[whole - 1]))
		whole--;
	if (whole == length)
		return at + length;
	while (length && (name[length] & 0xc0) == 0x80) /* inside a UTF-8 character */
		length--;
	return cpf_put_hash_(cpf_put_text_(at + length, "..."), name, whole);
}

/*
 * `kind` is atrace's letter, or 0 for a checkpoint. With '#' the name is the start of a line that
 * ends in the id, and with '=' the whole line.
 */
static __inline__ char *cpf_put_line_(char *at, char kind, long pid, const char *name, cpf_u64_ id)
{
	int quoted;

	if (kind == '#' || kind == '=') {
		at = cpf_put_text_(at, name);
		return kind == '#' ? cpf_put_number_(at, id, '\n') : cpf_put_text_(at, "\n");
	}
	while (cpf_is_blank_(*name))
		name++;
	quoted = !kind && cpf_needs_quotes_(name);
	if (kind) {
		*at++ = kind;
		*at++ = '|';
		at = cpf_put_number_(at, CPF_CAST_(cpf_u64_, pid), '|');
		at -= kind == 'E';
	}
	if (quoted)
		*at++ = '"';
	at = cpf_put_name_(at, name);
	if (kind == 'S' || kind == 'F')
		return cpf_put_number_(cpf_put_text_(at, "|"), id, '\n');
	return cpf_put_text_(at, quoted ? "\"\n" : "\n");
}

#endif

#if defined(CPFTRACE_DISABLE) || !defined(__linux__) || !defined(__GNUC__)

#define CPF_MARK_(probe, kind, name) (void)(name)
#define CPF_MARK_REQUEST_(probe, kind, name, id) (void)(name), (void)(id)
#define CPF_MARK_MOVE_(verb, id) (void)(id)
#define CPF_MARK_LABEL_(key, value) (void)(key), (void)(value)

#else

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__cplusplus) && __cplusplus >= 201103L
#define CPF_NULL_ nullptr
#else
#define CPF_NULL_ NULL
#endif

/* Declared here, since libc declares them only under feature macros that the program chooses. */
extern long cpf_syscall_(long number, ...) __asm__("syscall");
extern char *cpf_getenv_(const char *name) __asm__("secure_getenv");
extern unsigned long cpf_getauxval_(unsigned long type) __asm__("getauxval");

/* Weak references, since before glibc 2.34 the first two need a library of their own. */
static int cpf_thread_clock_(pthread_t thread, int *id)
	__attribute__((__weakref__("pthread_getcpuclockid")));
static void *cpf_dlsym_(void *handle, const char *name) __attribute__((__weakref__("dlsym")));
static int cpf_prctl_(int option, ...) __attribute__((__weakref__("prctl")));

#ifdef O_CLOEXEC
#define CPF_CLOEXEC_ O_CLOEXEC
#else
#define CPF_CLOEXEC_ __O_CLOEXEC
#endif

/* ThreadSanitizer cannot see that the recorder stands between two threads that have one ring. */
#if defined(__SANITIZE_THREAD__)
#define CPF_CHECKS_RACES_ 1
#elif defined(__has_feature)
#define CPF_CHECKS_RACES_ __has_feature(thread_sanitizer)
#else
#define CPF_CHECKS_RACES_ 0
#endif

#define CPF_CLOCK_MONOTONIC_ 1
#define CPF_CLOCK_THREAD_ 3
#define CPF_AT_BASE_ 7
#define CPF_AT_SECURE_ 23
#define CPF_UNKNOWN_ (~CPF_CAST_(cpf_u64_, 0))
#define CPF_REDIRECTS_ 64
#define CPF_TIDS_ (1 << 22) /* PID_MAX_LIMIT */
#define CPF_RING_HINTS_ 4096
#define CPF_KEPT_LAYOUT_ 1 /* changes with struct cpf_kept_ and the structs in it */

typedef long cpf_call_(long, ...);
typedef int cpf_clock_(int id, unsigned long *now);

/* The thread that has the ring with the same index, or had it. */
struct cpf_thread_ {
	struct cpf_ring_ *ring;
	char *halves;	/* NULL until the process has mapped the ring */
	const int *cpu; /* negative where libc must be asked */
	long pid; /* in a child, this is not the process's, and the ring is not the thread's */
	pthread_t self;
	int tid, busy, no_cpu;
	cpf_u64_ passed;

	/* The shared count of vforks at the thread's last turn but one, and at its last. */
	unsigned int vforks, next_vforks;

	/* The half of the thread's last turn. While `used` is below `room`, any entry fits. */
	cpf_u64_ turn, used, room, *head;
	char *half;
} __attribute__((__aligned__(64)));

/*
 * What the program and its libraries have in common. It outlasts a library that is unloaded, and is
 * found again by the next, so that reloading maps nothing more. It also takes the place of
 * thread-local variables, whose first use in a library calls malloc: a signal handler must not.
 */
struct cpf_kept_ {
	struct cpf_setup_ *setup;
	struct cpf_shared_ *shared;
	unsigned int *drops; /* by tid: the messages not sent since the last that was; or NULL */

	/* With --fast-checkpoints. */
	long *process;				   /* as in struct cpf_state_ */
	int has_vfork;				   /* the process has code that calls it unseen */
	int left_rings;				   /* see cpf_leave_ring_() */
	unsigned long vfork_stub;		   /* code that counts a call and goes to libc's */
	unsigned char last_rings[CPF_RING_HINTS_]; /* by tid: where a search starts */
	struct cpf_thread_ threads[CPF_RINGS_];
};

/* A private mapping of the shared file, by which the kernel's list tells it from all others. */
struct cpf_sign_ {
	unsigned long layout; /* CPF_KEPT_LAYOUT_ */
	struct cpf_kept_ *kept;
};

struct cpf_state_ {
	int on, loaded;
	long pid;
	struct cpf_marker_ marker;
	struct cpf_kept_ *kept;	    /* NULL under a recorder that offers no shared memory */
	struct cpf_shared_ *shared; /* the same */
	unsigned int *own_drops;    /* used only then */
	void (*trap)(const char *line);
	unsigned int slots, has_vdso;
	unsigned int seccomp; /* as in the shared file, but of this process from its start */

	/* libc's prctl and syscall, and the GOT entries that no longer lead straight to them. */
	unsigned long real[2], ours[2], redirects;
	unsigned long *entries[CPF_REDIRECTS_], old_values[CPF_REDIRECTS_];
	int is_library;
	int has_pointer; /* to one of the two, in data, where it is not redirected */

	/* With --fast-checkpoints. A fork zeroes *process: the pid, or -1 if it can use no ring. */
	long *process;
	cpf_clock_ *read_clock;
	const unsigned long *rseq_offset; /* from the thread pointer; NULL before glibc 2.35 */
	unsigned long vfork;		  /* libc's */
};

/* Weak and hidden: the program and each shared library have one, for all their source files. */
#define cpf_channel_ cpf_channel_v5_
extern struct cpf_state_ cpf_channel_ __attribute__((__visibility__("hidden")));
/* NOLINTNEXTLINE(misc-definitions-in-headers): weak */
__attribute__((__weak__)) struct cpf_state_ cpf_channel_;

static __inline__ const char *cpf_get_number_(const char *at, cpf_u64_ *number)
{
	for (*number = 0; *at >= '0' && *at <= '9'; at++)
		*number = *number * 10 + (*at & 15);
	return at;
}

static __inline__ cpf_u64_ cpf_clock_ns_(long id)
{
#if defined(SYS_clock_gettime64)
	cpf_u64_ now[2] = { 0, 0 };

	cpf_syscall_(SYS_clock_gettime64, id, now);
#else
	unsigned long now[2] = { 0, 0 };

	cpf_syscall_(SYS_clock_gettime, id, now);
#endif
	return now[0] * CPF_CAST_(cpf_u64_, 1000000000) + now[1];
}

/* schedstat is "CPU WAIT SLICES", and all zeros where the kernel does not count. */
static __inline__ int cpf_read_wait_(cpf_u64_ *wait_ns)
{
	char text[72] = "";
	const char *at;
	cpf_u64_ other;
	long fd = cpf_syscall_(SYS_openat, -100L /* AT_FDCWD */, "/proc/thread-self/schedstat",
			       O_RDONLY | CPF_CLOEXEC_);

	if (fd < 0)
		return 0;
	cpf_syscall_(SYS_read, fd, text, sizeof(text) - 4);
	cpf_syscall_(SYS_close, fd);
	at = cpf_get_number_(text, &other);
	at = cpf_get_number_(at + 1, wait_ns);
	cpf_get_number_(at + 1, &other);
	return other != 0;
}

/* The three clocks of one moment: they are read again if the thread was preempted meanwhile. */
static __inline__ void cpf_read_clocks_(struct cpf_slot_ *slot)
{
	cpf_u64_ before_ns, wait_ns = 0;
	int tries = 4, known = cpf_read_wait_(&wait_ns);

	do {
		before_ns = wait_ns;
		slot->cpu_ns = cpf_clock_ns_(CPF_CLOCK_THREAD_);
		slot->time_ns = cpf_clock_ns_(CPF_CLOCK_MONOTONIC_);
		known = known && cpf_read_wait_(&wait_ns);
	} while (known && wait_ns != before_ns && --tries);
	slot->wait_ns = known && tries ? wait_ns : CPF_UNKNOWN_;
}

/* Like every function below that delivers a checkpoint, returns whether it arrived. */
static __inline__ int cpf_put_in_ring_(struct cpf_slot_ *slot, const char *line)
{
	struct cpf_shared_ *shared = cpf_channel_.shared;
	unsigned char state = CPF_SLOT_FREE_;
	unsigned int index;

	if (!cpf_channel_.slots || strlen(line) >= sizeof(slot->line))
		return 0;
	*cpf_put_text_(slot->line, line) = 0;
	index = __atomic_fetch_add(&shared->next, 1, __ATOMIC_RELAXED) % cpf_channel_.slots;
	if (!__atomic_compare_exchange_n(&shared->states[index], &state, CPF_SLOT_TAKEN_, 0,
					 __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
		return 0;
	shared->slots[index] = *slot;
	__atomic_store_n(&shared->states[index], CPF_SLOT_READY_, __ATOMIC_RELEASE);
	return 1;
}

static __inline__ void *cpf_map_zeros_(size_t bytes)
{
	void *start = mmap(CPF_NULL_, bytes, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | 0x20 /* MAP_ANONYMOUS */, -1, 0);

	return start == MAP_FAILED ? CPF_NULL_ : start;
}

/* A thread's count of dropped messages. NULL until the process's first drop, which makes them. */
static __inline__ unsigned int *cpf_drops_of_(int tid, int make)
{
	unsigned int **all =
		cpf_channel_.kept ? &cpf_channel_.kept->drops : &cpf_channel_.own_drops;
	unsigned int *counts = __atomic_load_n(all, __ATOMIC_ACQUIRE);

	if (!counts && make) {
		counts = CPF_CAST_(unsigned int *, cpf_map_zeros_(CPF_TIDS_ * sizeof(*counts)));
		if (counts && !__sync_bool_compare_and_swap(all, CPF_NULL_, counts))
			munmap(counts, CPF_TIDS_ * sizeof(*counts));
		counts = __atomic_load_n(all, __ATOMIC_ACQUIRE);
	}
	return counts ? &counts[tid % CPF_TIDS_] : CPF_NULL_;
}

static __inline__ int cpf_send_(long fd, int is_pipe, struct cpf_slot_ *slot, const char *line)
{
	char message[CPF_LONGEST_LINE_ + 144];
	unsigned int *drops;
	long sent;
	int arrived;
	char *at = cpf_put_text_(message, "cpftrace:v1 ");

	slot->pid = CPF_CAST_(int, cpf_syscall_(SYS_getpid));
	slot->tid = CPF_CAST_(int, cpf_syscall_(SYS_gettid));
	cpf_read_clocks_(slot);
	drops = cpf_drops_of_(slot->tid, 0);
	slot->dropped = drops ? *drops : 0;
	at = cpf_put_number_(at, CPF_CAST_(cpf_u64_, slot->pid), ' ');
	at = cpf_put_number_(at, CPF_CAST_(cpf_u64_, slot->tid), ' ');
	at = cpf_put_number_(at, slot->time_ns, ' ');
	at = cpf_put_number_(at, slot->cpu_ns, ' ');
	at = slot->wait_ns == CPF_UNKNOWN_ ? cpf_put_text_(at, "- ")
					   : cpf_put_number_(at, slot->wait_ns, ' ');
	at = cpf_put_number_(at, slot->dropped, ' ');
	at = cpf_put_text_(at, line);
	if (is_pipe)
		sent = cpf_syscall_(SYS_write, fd, message, at - message);
	else
		sent = cpf_syscall_(SYS_sendto, fd, message, at - message,
				    MSG_DONTWAIT | MSG_NOSIGNAL, 0L, 0L);
	arrived = sent >= 0 || cpf_put_in_ring_(slot, line);
	drops = arrived && !slot->dropped ? CPF_NULL_ : cpf_drops_of_(slot->tid, 1);
	if (drops)
		*drops = arrived ? 0 : *drops + 1;
	return arrived;
}

static __inline__ int cpf_write_(long fd, const struct stat *file, struct cpf_slot_ *slot,
				 const char *line)
{
	if (!S_ISREG(file->st_mode))
		return cpf_send_(fd, S_ISFIFO(file->st_mode), slot, line);
	return cpf_syscall_(SYS_write, fd, line, strlen(line)) >= 0;
}

static __inline__ int cpf_is_file_(const struct stat *file, const struct cpf_file_ *wanted)
{
	return file->st_dev == wanted->device && file->st_ino == wanted->inode;
}

/*
 * Opens the path for each write: a program that closed its descriptors expects their numbers to be
 * free. A pipe is opened for reading too, so that it has a reader and cannot raise SIGPIPE.
 */
static __inline__ int cpf_write_by_path_(struct cpf_slot_ *slot, const char *line)
{
	const struct cpf_marker_ *marker = &cpf_channel_.marker;
	struct stat file;
	int arrived;
	long fd;

	if (stat(marker->path, &file) || !cpf_is_file_(&file, &marker->path_file) ||
	    !(S_ISREG(file.st_mode) || S_ISFIFO(file.st_mode)))
		return 0;
	fd = cpf_syscall_(SYS_openat, -100L /* AT_FDCWD */, marker->path,
			  (S_ISREG(file.st_mode) ? O_WRONLY | O_APPEND : O_RDWR) | O_NONBLOCK |
				  O_NOCTTY | CPF_CLOEXEC_);
	if (fd < 0)
		return 0;
	arrived = !fstat(CPF_CAST_(int, fd), &file) && cpf_is_file_(&file, &marker->path_file) &&
		  cpf_write_(fd, &file, slot, line);
	cpf_syscall_(SYS_close, fd);
	return arrived;
}

static __inline__ int cpf_deliver_by_calls_(struct cpf_slot_ *slot, const char *line)
{
	int fd = CPF_CAST_(int, cpf_channel_.marker.fd);
	struct stat file;

	if (fstat(fd, &file) || !cpf_is_file_(&file, &cpf_channel_.marker.file))
		return cpf_write_by_path_(slot, line);
	return cpf_write_(fd, &file, slot, line);
}

/* libc knows the tid, and a thread's clock id holds its complement above 3 bits. 0 if unknown. */
static __inline__ int cpf_tid_without_calls_(void)
{
	int id;

	return cpf_thread_clock_ && !cpf_thread_clock_(pthread_self(), &id) ? ~id >> 3 : 0;
}

static __inline__ unsigned int cpf_seccomp_(void)
{
	struct cpf_shared_ *shared = cpf_channel_.shared;

	return shared ? cpf_channel_.seccomp | __atomic_load_n(&shared->seccomp, __ATOMIC_SEQ_CST)
		      : 0;
}

static __inline__ void *cpf_map_shared_(const struct cpf_setup_ *setup, size_t offset, size_t bytes,
					int access, int flags);

#if CPF_MACHINE_
extern int cpf_clock_gettime_(int id, unsigned long *now) __asm__("clock_gettime");
extern int cpf_getcpu_(void) __asm__("sched_getcpu");

static int cpf_vfork_(void) __attribute__((__weakref__("vfork")));

/* In a program, though not in a library, a thread-local variable is safe, and spares the search. */
#if defined(__PIE__) || !defined(__PIC__)
#define CPF_REMEMBERS_ 1

struct cpf_own_ {
	struct cpf_thread_ *thread;
	long pid; /* in a child, another thread may have taken that place */
};

extern __thread struct cpf_own_ cpf_own_v1_;
/* NOLINTNEXTLINE(misc-definitions-in-headers): weak */
__attribute__((__weak__, __visibility__("default"))) __thread struct cpf_own_ cpf_own_v1_;
#else
#define CPF_REMEMBERS_ 0
#endif

/* Tids and times are the trace's only in the first namespaces, whose inode numbers are fixed. */
static __inline__ int cpf_in_first_namespaces_(void)
{
	struct stat file;

	return !stat("/proc/self/ns/pid", &file) && file.st_ino == 0xeffffffc &&
	       (stat("/proc/self/ns/time", &file) ? errno == ENOENT : file.st_ino == 0xeffffffa);
}

/* After mlockall() the kernel fills a mapping that can be used at once: 8 ms for 16 MiB. */
static __inline__ char *cpf_map_ring_(size_t offset, size_t bytes)
{
	void *ring =
		cpf_map_shared_(cpf_channel_.kept->setup, offset, bytes, PROT_NONE, MAP_SHARED);

	if (!ring)
		return CPF_NULL_;
	cpf_syscall_(SYS_munlock, ring, bytes);
	if (!mprotect(ring, bytes, PROT_READ | PROT_WRITE))
		return CPF_CAST_(char *, ring);
	munmap(ring, bytes);
	return CPF_NULL_;
}

/* Where the kernel keeps the thread's CPU, in its struct rseq; negative if it does not. */
static __inline__ const int *cpf_find_cpu_(const struct cpf_thread_ *thread)
{
#if CPF_MACHINE_ == 62
	unsigned long self = CPF_BITS_(unsigned long, CPF_BITS_(void *, pthread_self()));
#else
	unsigned long self = CPF_BITS_(unsigned long, __builtin_thread_pointer());
#endif

	return cpf_channel_.rseq_offset
		       ? CPF_BITS_(const int *, self + *cpf_channel_.rseq_offset + 4)
		       : &thread->no_cpu;
}

/* Any process may overwrite the table of rings, so a ring that seems free may still have a thread.
 */
static __inline__ int cpf_is_alive_(const struct cpf_thread_ *thread)
{
	return thread->pid == *cpf_channel_.process &&
	       !cpf_syscall_(SYS_tgkill, thread->pid, CPF_CAST_(long, thread->tid), 0L);
}

static __inline__ struct cpf_thread_ *cpf_take_ring_(size_t index, int tid)
{
	struct cpf_kept_ *kept = cpf_channel_.kept;
	struct cpf_thread_ *thread = &kept->threads[index];
	struct cpf_ring_ *ring = &kept->shared->rings[index];
	size_t bytes = 2 * kept->setup->half_bytes;
	char *halves;

	if (cpf_is_alive_(thread) || !__sync_bool_compare_and_swap(&ring->tid, 0, tid))
		return CPF_NULL_;
	halves = thread->halves ? thread->halves
				: cpf_map_ring_(CPF_RINGS_OFFSET_ + index * bytes, bytes);
	if (!halves) {
		*kept->process = -1;
		return CPF_NULL_;
	}
	memset(thread, 0, sizeof(*thread));
	thread->ring = ring;
	thread->halves = halves;
	thread->no_cpu = -1;
	thread->cpu = cpf_find_cpu_(thread);
	thread->pid = *kept->process;
	thread->self = pthread_self();
	thread->tid = tid;
	return thread;
}

CPF_INLINE_ unsigned int cpf_vforks_(void)
{
	return __atomic_load_n(&cpf_channel_.shared->vforks, __ATOMIC_RELAXED);
}

/* A child of vfork has its parent's memory, ring included, and only the kernel tells them apart. */
static __inline__ int cpf_may_use_rings_(int may_be_child)
{
	return !cpf_seccomp_() && !cpf_channel_.kept->left_rings &&
	       (!may_be_child || cpf_syscall_(SYS_getpid) == cpf_channel_.pid);
}

/* Signals wait meanwhile, since a handler could take a ring too, or fork. */
static __inline__ struct cpf_thread_ *cpf_take_free_ring_(size_t first, int tid)
{
	struct cpf_kept_ *kept = cpf_channel_.kept;
	struct cpf_thread_ *thread = CPF_NULL_;
	cpf_u64_ all = ~CPF_CAST_(cpf_u64_, 0), before;
	size_t i;

	if (cpf_syscall_(SYS_rt_sigprocmask, 0L /* SIG_BLOCK */, &all, &before, sizeof(all)))
		return CPF_NULL_;
	if (cpf_may_use_rings_(kept->has_vfork || cpf_vforks_())) {
		if (!*kept->process)
			*kept->process = cpf_in_first_namespaces_() ? cpf_syscall_(SYS_getpid) : -1;
		for (i = first; !thread && i < CPF_RINGS_ && 0 < *kept->process; i++)
			if (!__atomic_load_n(&kept->shared->rings[i].tid, __ATOMIC_RELAXED))
				thread = cpf_take_ring_(i, tid);
	}
	cpf_syscall_(SYS_rt_sigprocmask, 2L /* SIG_SETMASK */, &before, 0L, sizeof(all));
	return thread;
}

/* A library finds a ring by libc's tid, which is wrong in a child that was made without libc. */
static __inline__ struct cpf_thread_ *cpf_ask_for_ring_(int libc_tid)
{
	struct cpf_shared_ *shared = cpf_channel_.shared;
	struct cpf_thread_ *thread = CPF_NULL_;
	int saved_errno = errno;
	size_t first = 0;

	while (first < CPF_RINGS_ && __atomic_load_n(&shared->rings[first].tid, __ATOMIC_RELAXED))
		first++;
	if (first == CPF_RINGS_)
		return CPF_NULL_;
	__atomic_fetch_add(&shared->in_calls, 1, __ATOMIC_SEQ_CST);
	if (cpf_may_use_rings_(0)) {
		int tid = CPF_CAST_(int, cpf_syscall_(SYS_gettid));

		if (CPF_REMEMBERS_ || tid == libc_tid)
			thread = cpf_take_free_ring_(first, tid);
	}
	__atomic_fetch_sub(&shared->in_calls, 1, __ATOMIC_RELEASE);
	errno = saved_errno;
	return thread;
}

/* `tid` is 0 if libc does not tell it. Once the recorder has gone, a dead thread keeps its ring. */
CPF_INLINE_ int cpf_is_own_ring_(size_t index, int tid)
{
	const struct cpf_thread_ *thread = &cpf_channel_.kept->threads[index];

	return __atomic_load_n(&cpf_channel_.shared->rings[index].tid, __ATOMIC_RELAXED) == tid &&
	       tid && thread->tid == tid && thread->pid == *cpf_channel_.process &&
	       pthread_equal(thread->self, pthread_self());
}

static __attribute__((__noinline__)) struct cpf_thread_ *cpf_find_thread_(int tid)
{
	struct cpf_kept_ *kept = cpf_channel_.kept;
	struct cpf_thread_ *thread;
	size_t i = 0;

	if (*kept->process < 0)
		return CPF_NULL_;
	while (i < CPF_RINGS_ && (kept->threads[i].tid != tid || !cpf_is_own_ring_(i, tid)))
		i++;
	thread = i < CPF_RINGS_ ? &kept->threads[i] : cpf_ask_for_ring_(tid);
	if (thread)
		kept->last_rings[tid % CPF_RING_HINTS_] =
			CPF_CAST_(unsigned char, thread - kept->threads);
	return thread;
}

/* The calling thread, which takes a ring if it has none; NULL if it gets none. */
CPF_INLINE_ struct cpf_thread_ *cpf_own_thread_(void)
{
#if CPF_REMEMBERS_
	struct cpf_thread_ *thread;

	if (__builtin_expect(cpf_own_v1_.pid == *cpf_channel_.process && cpf_own_v1_.pid, 1))
		return cpf_own_v1_.thread;
	thread = cpf_find_thread_(cpf_tid_without_calls_());
	if (thread) {
		cpf_own_v1_.thread = thread;
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
		cpf_own_v1_.pid = thread->pid;
	}
	return thread;
#else
	int tid = cpf_tid_without_calls_();
	size_t last = cpf_channel_.kept->last_rings[tid % CPF_RING_HINTS_];

	return __builtin_expect(cpf_is_own_ring_(last, tid), 1) ? &cpf_channel_.kept->threads[last]
								: cpf_find_thread_(tid);
#endif
}

/* For a thread that has a ring, after a fork or vfork that it may be the child of. */
static __inline__ int cpf_keeps_ring_(const struct cpf_thread_ *thread)
{
	int keeps;

	__atomic_fetch_add(&cpf_channel_.shared->in_calls, 1, __ATOMIC_SEQ_CST);
	keeps = thread->pid == *cpf_channel_.process && cpf_may_use_rings_(1);
	__atomic_fetch_sub(&cpf_channel_.shared->in_calls, 1, __ATOMIC_RELEASE);
	return keeps;
}

/* Most names are so short that a call of memcpy would take longer than the copy. */
CPF_INLINE_ void cpf_copy_(char *to, const char *from, size_t bytes)
{
	if (bytes > 16) {
		memcpy(to, from, bytes);
	} else if (bytes >= 8) {
		__builtin_memcpy(to, from, 8);
		__builtin_memcpy(to + bytes - 8, from + bytes - 8, 8);
	} else {
		while (bytes--)
			to[bytes] = from[bytes];
	}
}

/* The CPU is read after the clock: a thread that moved in between has run there since. */
CPF_INLINE_ void cpf_put_entry_(struct cpf_thread_ *thread, char kind, const char *name,
				size_t bytes, cpf_u64_ id)
{
	char *at = thread->half + thread->used;
	struct cpf_entry_ *entry = CPF_BITS_(struct cpf_entry_ *, at);
	unsigned long now[2];
	int cpu;

	cpf_channel_.read_clock(CPF_CLOCK_MONOTONIC_, now);
	cpu = __atomic_load_n(thread->cpu, __ATOMIC_RELAXED);
	entry->cpu = __builtin_expect(cpu < 0, 0) ? cpf_getcpu_() : cpu;
	entry->time_ns = now[0] * 1000000000 + now[1];
	entry->id = id;
	entry->pid = CPF_CAST_(int, thread->pid);
	entry->tid = thread->tid;
	entry->kind = CPF_CAST_(unsigned char, kind);
	entry->length = CPF_CAST_(unsigned short, bytes);
	cpf_copy_(at + sizeof(*entry), name, bytes);
	__builtin_prefetch(at + CPF_LONGEST_ENTRY_, 1); /* the recorder's CPU had it last */
}

/*
 * A plain store publishes an entry, since a locked instruction would add half to the cost. If the
 * turn is over by then, the recorder may have saved later records. So the entry is taken back, to
 * be written again, unless the recorder has it already and has replaced the head.
 */
CPF_INLINE_ int cpf_publish_(struct cpf_thread_ *thread, cpf_u64_ bytes)
{
	cpf_u64_ head = thread->turn + (thread->used += bytes);

	__atomic_store_n(thread->head, head, __ATOMIC_RELEASE);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (__builtin_expect(__atomic_load_n(&thread->ring->turn, __ATOMIC_RELAXED) != thread->turn,
			     0) &&
	    __sync_bool_compare_and_swap(thread->head, head, head - bytes))
		return 0;
	__atomic_store_n(&thread->ring->passed, ++thread->passed, __ATOMIC_RELEASE);
	return 1;
}

/*
 * For a thread's first checkpoint, the first of a turn, one that finds the half full, and one after
 * a vfork. The thread asks for its pid until the second turn after that, since a signal handler may
 * get here when its vfork has been counted and has yet to start the child.
 */
static __attribute__((__noinline__)) int cpf_append_(struct cpf_thread_ *thread, char kind,
						     const char *name, size_t bytes, cpf_u64_ id)
{
	cpf_u64_ half_bytes = cpf_channel_.kept->setup->half_bytes;
	unsigned int vforks = cpf_vforks_();
	int fits;

	if ((cpf_channel_.kept->has_vfork || vforks != thread->vforks ||
	     thread->pid != *cpf_channel_.process) &&
	    !cpf_keeps_ring_(thread))
		return 0;
	do {
		cpf_u64_ turn = __atomic_load_n(&thread->ring->turn, __ATOMIC_ACQUIRE);

		if (turn != thread->turn || !thread->half) {
			thread->vforks = thread->next_vforks;
			thread->next_vforks = vforks;
			thread->turn = turn;
			thread->used = 0;
			thread->room = half_bytes - CPF_LONGEST_ENTRY_ + 1;
			thread->head = &thread->ring->heads[turn / CPF_TURN_ & 1];
			thread->half = thread->halves + (turn / CPF_TURN_ & 1) * half_bytes;
		}
		fits = thread->used < thread->room;
		if (fits)
			cpf_put_entry_(thread, kind, name, bytes, id);
	} while (!cpf_publish_(thread, fits ? sizeof(struct cpf_entry_) + bytes : 1));
	return 1;
}

/* Declines in a signal handler that has interrupted it. */
CPF_INLINE_ int cpf_deliver_fast_(char kind, const char *name, size_t bytes, cpf_u64_ id)
{
	struct cpf_thread_ *thread;
	int done = 0;

	if (__builtin_expect(
		    bytes > CPF_LONGEST_LINE_ ||
			    __atomic_load_n(&cpf_channel_.shared->seccomp, __ATOMIC_RELAXED),
		    0))
		return 0;
	thread = cpf_own_thread_();
	if (__builtin_expect(!thread || __atomic_load_n(&thread->busy, __ATOMIC_RELAXED), 0))
		return 0;
	__atomic_store_n(&thread->busy, 1, __ATOMIC_RELAXED);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (__builtin_expect(
		    thread->used < thread->room && *cpf_channel_.process == thread->pid &&
			    !cpf_channel_.kept->has_vfork && cpf_vforks_() == thread->vforks &&
			    __atomic_load_n(&thread->ring->turn, __ATOMIC_ACQUIRE) == thread->turn,
		    1)) {
		cpf_put_entry_(thread, kind, name, bytes, id);
		done = cpf_publish_(thread, sizeof(struct cpf_entry_) + bytes);
	}
	done = done || cpf_append_(thread, kind, name, bytes, id);
	__atomic_store_n(&thread->busy, 0, __ATOMIC_RELEASE);
	return done;
}

/*
 * In the child of a signal handler that has interrupted a checkpoint. That call may go on, so
 * private memory takes the place of the parent's ring. This process and its children then use no
 * ring.
 */
static __inline__ void cpf_leave_ring_(const struct cpf_thread_ *thread)
{
	int flags = MAP_FIXED | MAP_PRIVATE | 0x20 /* MAP_ANONYMOUS */, saved_errno = errno;
	unsigned long page =
		CPF_BITS_(unsigned long, thread->ring) & -cpf_getauxval_(6 /* AT_PAGESZ */);

	cpf_channel_.kept->left_rings = 1;
	(void)mmap(CPF_BITS_(void *, page), 1, PROT_READ | PROT_WRITE, flags, -1, 0);
	(void)mmap(thread->halves, 2 * cpf_channel_.kept->setup->half_bytes, PROT_READ | PROT_WRITE,
		   flags, -1, 0);
	errno = saved_errno;
}

/* After a fork. The parent's other threads are gone, whatever they were doing. */
static __inline__ void cpf_leave_rings_(void)
{
	struct cpf_thread_ *thread;

	if (!cpf_channel_.process || cpf_seccomp_())
		return;
	for (thread = cpf_channel_.kept->threads; thread < cpf_channel_.kept->threads + CPF_RINGS_;
	     thread++) {
		if (thread->busy && pthread_equal(thread->self, pthread_self()))
			cpf_leave_ring_(thread);
		else if (thread->busy)
			thread->busy = 0;
	}
}

#else
#define cpf_deliver_fast_(kind, name, bytes, id) ((void)(bytes), 0)
#define cpf_leave_rings_() (void)0
#endif

static __inline__ int cpf_deliver_without_calls_(struct cpf_slot_ *slot, const char *line)
{
	unsigned long now[2] = { 0, 0 };

	if (cpf_channel_.trap) {
		cpf_channel_.trap(line);
		return 1;
	}
#if CPF_MACHINE_
	if (cpf_channel_.has_vdso && !(cpf_seccomp_() & CPF_STRICT_))
		cpf_clock_gettime_(CPF_CLOCK_MONOTONIC_, now);
#endif
	slot->time_ns = now[0] * CPF_CAST_(cpf_u64_, 1000000000) + now[1];
	slot->cpu_ns = slot->wait_ns = CPF_UNKNOWN_;
	slot->dropped = 0;
	slot->pid = CPF_CAST_(int, cpf_channel_.pid);
	slot->tid = cpf_tid_without_calls_();
	return slot->time_ns && slot->tid && cpf_put_in_ring_(slot, line);
}

static __attribute__((__noinline__)) void cpf_deliver_(char kind, const char *name, cpf_u64_ id)
{
	struct cpf_shared_ *shared = cpf_channel_.shared;
	int saved_errno = errno, arrived;
	char line[CPF_LONGEST_LINE_];
	struct cpf_slot_ slot;

	*cpf_put_line_(line, kind, cpf_channel_.pid, name, id) = 0;
	slot.time_ns = 0;
	if (!shared) {
		cpf_deliver_by_calls_(&slot, line);
		errno = saved_errno;
		return;
	}
	__atomic_fetch_add(&shared->in_calls, 1, __ATOMIC_SEQ_CST);
	arrived = !cpf_seccomp_() && cpf_deliver_by_calls_(&slot, line);
	__atomic_fetch_sub(&shared->in_calls, 1, __ATOMIC_RELEASE);

	/* A slot that has its time has already found the ring full. */
	if (!arrived && (slot.time_ns || !cpf_deliver_without_calls_(&slot, line)))
		__atomic_fetch_add(&shared->lost, 1, __ATOMIC_RELAXED);
	errno = saved_errno;
}

/* `bytes` is the size of the name with its NUL, or 0 if the compiler does not know it. */
static __attribute__((__noinline__)) void cpf_record_(char kind, const char *name, size_t bytes,
						      cpf_u64_ id)
{
	if (!name)
		name = "";
	if (!cpf_channel_.process ||
	    !cpf_deliver_fast_(kind, name, bytes ? bytes : strlen(name) + 1, id))
		cpf_deliver_(kind, name, id);
}

CPF_INLINE_ size_t cpf_known_bytes_(const char *name)
{
	return name && __builtin_constant_p(__builtin_strlen(name)) ? __builtin_strlen(name) + 1
								    : 0;
}

static __attribute__((__noinline__)) void cpf_record_label_(const char *key, const char *value)
{
	char line[CPF_LONGEST_LINE_];
	char *at = cpf_put_text_(line, "cpftrace:label "), *end = cpf_put_name_(at, key ? key : "");

	for (; at < end; at++)
		if (*at == '=')
			*at = '_';
	*at++ = '=';
	*cpf_put_name_(at, value ? value : "") = 0;
	cpf_record_('=', line, 0, 0);
}

#if CPF_MACHINE_

/*
 * No system call can ask whether system calls are still allowed. So while a program is recorded,
 * and only then, its GOT entries for prctl and syscall lead through the two functions below, which
 * note a request for seccomp before the kernel gets it.
 */

/* ELF's structs, declared here since the macros of <elf.h> clash with those of some libraries. */
struct cpf_segment_ {
	unsigned int type, flags;
	unsigned long offset, address, physical, file_bytes, bytes, alignment;
};

struct cpf_object_ {
	unsigned long base;
	const char *name;
	const struct cpf_segment_ *segments;
	unsigned short count;
};

extern int cpf_each_object_(int (*visit)(struct cpf_object_ *, size_t, void *),
			    void *context) __asm__("dl_iterate_phdr");

/* What is done with each function that an object imports. */
enum cpf_action_ {
	CPF_REDIRECT_,
	CPF_UNDO_,
	CPF_COUNT_VFORKS_
};

static __inline__ int cpf_visit_object_(struct cpf_object_ *object, size_t size, void *context);

static __inline__ int cpf_visit_imports_(enum cpf_action_ action)
{
	return cpf_each_object_(cpf_visit_object_, &action);
}

/* A library may be unloaded, so it undoes its redirection while mprotect is still allowed. */
static __attribute__((__destructor__(101))) void cpf_unload_(void)
{
	if (cpf_channel_.is_library &&
	    __atomic_exchange_n(&cpf_channel_.is_library, 0, __ATOMIC_RELAXED))
		cpf_visit_imports_(CPF_UNDO_);
}

/* A filter may reach all threads at once, so checkpoints under way get up to 50 ms to finish. */
static __inline__ void cpf_note_seccomp_(int strict)
{
	static const long pause[2] = { 0, 1000000 };
	struct cpf_shared_ *shared = cpf_channel_.shared;
	int saved_errno = errno, tries = 50;
	unsigned int bit = strict && CPF_MACHINE_ == 62 ? CPF_STRICT_ : CPF_FILTER_;

	if (!__atomic_fetch_or(&shared->seccomp, bit, __ATOMIC_SEQ_CST))
		while (__atomic_load_n(&shared->in_calls, __ATOMIC_SEQ_CST) && tries--)
			cpf_syscall_(SYS_nanosleep, pause, 0L);
	cpf_unload_();
	errno = saved_errno;
}

/*
 * Option 22 is PR_SET_SECCOMP, whose mode 1 is strict. Option 38, PR_SET_NO_NEW_PRIVS, comes before
 * most filters, also before those that are installed without libc; with a uprobe, heeding it is
 * free.
 */
static __inline__ void cpf_note_prctl_(int option, long mode)
{
	if (option == 22 || (option == 38 && cpf_channel_.trap))
		cpf_note_seccomp_(option == 22 && CPF_CAST_(int, mode) == 1);
}

static __inline__ long cpf_on_prctl_(long option, long a, long b, long c, long d)
{
	cpf_note_prctl_(CPF_CAST_(int, option), a);
	return CPF_BITS_(cpf_call_ *, cpf_channel_.real[0])(option, a, b, c, d);
}

/* seccomp's operation 0 is strict mode, unless flags make it fail; operation 1 is a filter. */
static __inline__ long cpf_on_syscall_(long number, long a, long b, long c, long d, long e, long f)
{
	int operation = CPF_CAST_(int, a);

	if (CPF_CAST_(int, number) == SYS_prctl)
		cpf_note_prctl_(operation, b);
	if (CPF_CAST_(int, number) == SYS_seccomp &&
	    (operation == 1 || (!operation && !CPF_CAST_(int, b))))
		cpf_note_seccomp_(!operation);
	return CPF_BITS_(cpf_call_ *, cpf_channel_.real[1])(number, a, b, c, d, e, f);
}

/* The object's segment of a type that holds an address, or with 0 any of that type; or NULL. */
static __inline__ const struct cpf_segment_ *
cpf_segment_of_(const struct cpf_object_ *object, unsigned int type, unsigned long address)
{
	const struct cpf_segment_ *it;

	for (it = object->segments; it < object->segments + object->count; it++)
		if (it->type == type &&
		    (!address || address - object->base - it->address < it->bytes))
			return it;
	return CPF_NULL_;
}

/* The loader has made the whole pages of PT_GNU_RELRO read-only. */
static __inline__ void cpf_set_entry_(const struct cpf_object_ *object, unsigned long *entry,
				      unsigned long value)
{
	unsigned long address = CPF_BITS_(unsigned long, entry);
	unsigned long bytes = cpf_getauxval_(6 /* AT_PAGESZ */), page = address & -bytes;
	void *start = CPF_BITS_(void *, page);
	int read_only = !!cpf_segment_of_(object, 0x6474e552, page + bytes - 1);

	if (read_only && mprotect(start, bytes, PROT_READ | PROT_WRITE))
		return;
	__atomic_store_n(entry, value, __ATOMIC_RELEASE);
	if (read_only)
		mprotect(start, bytes, PROT_READ);
}

/*
 * Takes an entry that leads to libc, or into its own object as one that is not yet bound does. Any
 * other has been redirected already.
 */
static __inline__ void cpf_redirect_entry_(const struct cpf_object_ *object, unsigned long *entry,
					   int is_syscall, int undo)
{
	unsigned long i = cpf_channel_.redirects, ours = cpf_channel_.ours[is_syscall];

	if (undo) {
		while (i--)
			if (cpf_channel_.entries[i] == entry && *entry == ours)
				cpf_set_entry_(object, entry, cpf_channel_.old_values[i]);
	} else if (i < CPF_REDIRECTS_ && *entry && *entry != ours &&
		   (*entry == cpf_channel_.real[is_syscall] ||
		    cpf_segment_of_(object, 1 /* PT_LOAD */, *entry))) {
		cpf_channel_.entries[i] = entry;
		cpf_channel_.old_values[i] = *entry;
		cpf_channel_.redirects++;
		cpf_set_entry_(object, entry, ours);
	}
}

/*
 * vfork returns twice on one stack frame, so no function can wrap it. This x86-64 code takes its
 * place: endbr64; mov $count, %rax; lock incl (%rax); mov $vfork, %rax; jmp *%rax. It has a page of
 * its own, which outlasts a library that is unloaded and serves all others in the process.
 */
#define CPF_STUB_ "\363\17\36\372\110\270--count-\360\377\0\110\270--vfork-\377\340"
#define CPF_STUB_COUNT_ 6
#define CPF_STUB_VFORK_ 19

static __inline__ unsigned long cpf_make_stub_(void)
{
	unsigned int *count = &cpf_channel_.shared->vforks;
	void *page = cpf_map_zeros_(sizeof(CPF_STUB_));
	char *code = CPF_CAST_(char *, page);

	if (!page)
		return 0;
	memcpy(code, CPF_STUB_, sizeof(CPF_STUB_));
	memcpy(code + CPF_STUB_COUNT_, &count, 8);
	memcpy(code + CPF_STUB_VFORK_, &cpf_channel_.vfork, 8);
	if (!mprotect(page, sizeof(CPF_STUB_), PROT_READ | PROT_EXEC))
		return CPF_BITS_(unsigned long, page);
	munmap(page, sizeof(CPF_STUB_));
	return 0;
}

static __inline__ int cpf_is_stub_(unsigned long address)
{
	const char *code = CPF_BITS_(const char *, address), *stub = CPF_STUB_;

	return !(address % 4096) && !memcmp(code, stub, CPF_STUB_COUNT_) &&
	       !memcmp(code + CPF_STUB_COUNT_ + 8, stub + CPF_STUB_COUNT_ + 8,
		       CPF_STUB_VFORK_ - CPF_STUB_COUNT_ - 8);
}

/* Returns whether the calls through a GOT entry for vfork will be counted. */
static __inline__ int cpf_count_vforks_(const struct cpf_object_ *object, unsigned long *entry)
{
	if (CPF_MACHINE_ != 62 || !*entry)
		return 0;
	if (cpf_channel_.vfork &&
	    (*entry == cpf_channel_.vfork || cpf_segment_of_(object, 1 /* PT_LOAD */, *entry))) {
		if (!cpf_channel_.kept->vfork_stub)
			cpf_channel_.kept->vfork_stub = cpf_make_stub_();
		if (cpf_channel_.kept->vfork_stub)
			cpf_set_entry_(object, entry, cpf_channel_.kept->vfork_stub);
	}
	return cpf_is_stub_(*entry);
}

/* Some loaders add the base to the addresses in the dynamic section, and some do not. */
static __inline__ unsigned long cpf_address_(const struct cpf_object_ *object, unsigned long value)
{
	return value < object->base ? value + object->base : value;
}

/* This header's own reference to vfork is STB_WEAK, or 2. */
static __inline__ int cpf_is_weak_(const unsigned int *symbol)
{
	return *CPF_BITS_(const char *, symbol + 1) >> 4 == 2;
}

/* A relocation is three words: the address, the symbol's index above its type, and an addend. */
static __inline__ void cpf_visit_table_(const struct cpf_object_ *object, const unsigned long *tags,
					int table, int size, enum cpf_action_ action)
{
	const unsigned long *at = CPF_BITS_(unsigned long *, cpf_address_(object, tags[table]));
	const unsigned long *end = at + tags[size] / 8;
	const char *names = CPF_BITS_(char *, cpf_address_(object, tags[5 /* DT_STRTAB */]));
	const unsigned int *symbols =
		CPF_BITS_(unsigned int *, cpf_address_(object, tags[6 /* DT_SYMTAB */]));

	for (; at < end; at += 3) {
		const unsigned int *symbol = symbols + (at[1] >> 32) * 6;
		unsigned long *entry = CPF_BITS_(unsigned long *, object->base + at[0]);
		int in_data = (at[1] & 0xffffffff) == CPF_ABSOLUTE_;
		const char *name;

		if (!in_data && (at[1] & 0xffffffff) - CPF_GLOB_DAT_ > 1)
			continue;
		name = names + *symbol;
		if (action == CPF_COUNT_VFORKS_) {
			if (!strcmp(name, "vfork") && !cpf_is_weak_(symbol) &&
			    (in_data || !cpf_count_vforks_(object, entry)))
				cpf_channel_.kept->has_vfork = 1;
		} else if (!strcmp(name, "prctl") || !strcmp(name, "syscall")) {
			if (in_data) /* the program may have copied it, or protected its page */
				cpf_channel_.has_pointer = 1;
			else
				cpf_redirect_entry_(object, entry, name[0] == 's',
						    action == CPF_UNDO_);
		}
	}
}

static __inline__ int cpf_visit_object_(struct cpf_object_ *object, size_t size, void *context)
{
	enum cpf_action_ action = *CPF_CAST_(enum cpf_action_ *, context);
	const struct cpf_segment_ *dynamic = cpf_segment_of_(object, 2 /* PT_DYNAMIC */, 0);
	unsigned long tags[24] = { 0 };
	const unsigned long *at;

	(void)size;
	if (!dynamic)
		return 0;
	if (action == CPF_REDIRECT_ &&
	    cpf_segment_of_(object, 1, CPF_BITS_(unsigned long, &cpf_channel_)))
		cpf_channel_.is_library = CPF_BITS_(unsigned long, object->segments) !=
					  cpf_getauxval_(3 /* AT_PHDR */);
	for (at = CPF_BITS_(unsigned long *, object->base + dynamic->address); at[0]; at += 2)
		if (at[0] < 24)
			tags[at[0]] = at[1];
	cpf_visit_table_(object, tags, 7 /* DT_RELA */, 8 /* DT_RELASZ */, action);
	cpf_visit_table_(object, tags, 23 /* DT_JMPREL */, 2 /* DT_PLTRELSZ */, action);
	return 0;
}

/* Returns whether a request for seccomp will be seen. */
static __inline__ int cpf_redirect_(void)
{
	void *next = CPF_BITS_(void *, -1L); /* RTLD_NEXT */

	if (!cpf_dlsym_ || !cpf_getauxval_(CPF_AT_BASE_))
		return 0;
	cpf_channel_.real[0] = CPF_BITS_(unsigned long, cpf_dlsym_(next, "prctl"));
	cpf_channel_.real[1] = CPF_BITS_(unsigned long, cpf_dlsym_(next, "syscall"));
	cpf_channel_.ours[0] = CPF_BITS_(unsigned long, cpf_on_prctl_);
	cpf_channel_.ours[1] = CPF_BITS_(unsigned long, cpf_on_syscall_);
	return cpf_channel_.real[0] && cpf_channel_.real[1] && !cpf_visit_imports_(CPF_REDIRECT_) &&
	       !cpf_channel_.has_pointer;
}

/* A reference to glibc's newer symbols would keep a program from loading with an older glibc. */
static __inline__ void *cpf_look_up_(const char *name)
{
	return cpf_dlsym_ && cpf_getauxval_(CPF_AT_BASE_)
		       ? cpf_dlsym_(CPF_NULL_ /* RTLD_DEFAULT */, name)
		       : CPF_NULL_;
}

/*
 * The vDSO's own clock_gettime saves 1 ns, and is the trace's clock even if a preloaded library has
 * replaced libc's. glibc, which is known here by its rseq, lists the vDSO as a loaded library.
 */
static __inline__ cpf_clock_ *cpf_find_clock_(void)
{
	typedef void *cpf_dlopen_(const char *, int);
	const char *name = CPF_MACHINE_ == 62 ? "__vdso_clock_gettime" : "__kernel_clock_gettime";
	unsigned long opener = CPF_BITS_(unsigned long, cpf_look_up_("dlopen"));
	void *vdso = CPF_NULL_;
	unsigned long found;

	if (opener && cpf_channel_.rseq_offset && cpf_getauxval_(33 /* AT_SYSINFO_EHDR */))
		vdso = CPF_BITS_(cpf_dlopen_ *, opener)("linux-vdso.so.1",
							5 /* RTLD_LAZY | RTLD_NOLOAD */);
	found = vdso ? CPF_BITS_(unsigned long, cpf_dlsym_(vdso, name)) : 0;
	return found ? CPF_BITS_(cpf_clock_ *, found) : cpf_clock_gettime_;
}

/* 0 if an object before this one has its own vfork, as a sanitizer does: that must not be skipped.
 */
static __inline__ unsigned long cpf_find_vfork_(void)
{
	void *first = cpf_look_up_("vfork");

	return first && first == cpf_dlsym_(CPF_BITS_(void *, -1L) /* RTLD_NEXT */, "vfork")
		       ? CPF_BITS_(unsigned long, first)
		       : 0;
}

/* A page that is zero in a child; NULL if the kernel has none. */
static __inline__ long *cpf_map_process_(void)
{
	void *page = cpf_map_zeros_(sizeof(long));

	if (!page || !cpf_syscall_(SYS_madvise, page, sizeof(long), 18L /* MADV_WIPEONFORK */))
		return CPF_CAST_(long *, page);
	munmap(page, sizeof(long));
	return CPF_NULL_;
}

static __inline__ void cpf_offer_rings_(struct cpf_kept_ *kept)
{
	cpf_channel_.rseq_offset = CPF_CAST_(unsigned long *, cpf_look_up_("__rseq_offset"));
	cpf_channel_.read_clock = cpf_find_clock_();
	if (cpf_vfork_ && !cpf_getauxval_(CPF_AT_BASE_))
		kept->has_vfork = 1;
	cpf_channel_.vfork = cpf_find_vfork_();
	cpf_visit_imports_(CPF_COUNT_VFORKS_);
	if (!kept->process)
		kept->process = cpf_map_process_();
	cpf_channel_.process = kept->process;
}

#else

static __inline__ int cpf_redirect_(void)
{
	(void)cpf_dlsym_;
	return 0;
}

#define cpf_offer_rings_(kept) (void)0

#endif

/* In a child that has just been forked, the pid is the tid. */
static __inline__ void cpf_note_pid_(void)
{
	cpf_channel_.pid = cpf_seccomp_() ? cpf_tid_without_calls_() : cpf_syscall_(SYS_getpid);
}

static __inline__ void cpf_on_fork_(void)
{
	cpf_note_pid_();
	cpf_leave_rings_();
}

static __inline__ int cpf_get_file_(const char *id, struct cpf_file_ *file)
{
	if (!id)
		return 0;
	id = cpf_get_number_(id, &file->device);
	return *id == ':' && !*cpf_get_number_(id + 1, &file->inode);
}

static __inline__ int cpf_read_environment_(struct cpf_marker_ *marker)
{
	const char *fd = cpf_getenv_("CPFTRACE_FD"), *path = cpf_getenv_("CPFTRACE_MARKER");

	if (!fd || !*fd || *cpf_get_number_(fd, &marker->fd) ||
	    !cpf_get_file_(cpf_getenv_("CPFTRACE_ID"), &marker->file))
		return 0;
	if (!cpf_get_file_(cpf_getenv_("CPFTRACE_MARKER_ID"), &marker->path_file))
		marker->path_file = marker->file;
	if (path && strlen(path) < sizeof(marker->path))
		cpf_put_text_(marker->path, path);
	return 1;
}

/* Loading keeps to the calls that the dynamic loader makes too, which any inherited filter allows.
 */
static __inline__ int cpf_open_(const char *path, int flags)
{
	return CPF_CAST_(int, cpf_syscall_(SYS_openat, -100L /* AT_FDCWD */, path,
					   flags | O_NONBLOCK | O_NOCTTY | CPF_CLOEXEC_));
}

static __inline__ cpf_u64_ cpf_status_field_(const char *status, const char *key)
{
	const char *at = strstr(status, key);
	cpf_u64_ number = 0;

	if (at)
		cpf_get_number_(at + strlen(key), &number);
	return number;
}

/* What /proc says of this thread; "" if it cannot be read. */
static __inline__ void cpf_read_status_(char *status, size_t room)
{
	long fd = cpf_open_("/proc/thread-self/status", O_RDONLY), bytes = 0;

	if (fd >= 0) {
		bytes = cpf_syscall_(SYS_read, fd, status, room - 1);
		cpf_syscall_(SYS_close, fd);
	}
	status[bytes > 0 ? bytes : 0] = 0;
}

/*
 * Maps the setup if the descriptor is one, made by root or by this user. A descriptor that was
 * opened from the recorder's path passes even where a filter refuses fstat.
 */
static __inline__ struct cpf_setup_ *cpf_map_setup_(int fd, int from_path)
{
	struct stat file;
	void *setup;

	if (fstat(fd, &file)
		    ? !from_path
		    : !S_ISREG(file.st_mode) || file.st_size != sizeof(struct cpf_setup_) ||
			      (!from_path && file.st_uid &&
			       file.st_uid != cpf_getauxval_(12 /* AT_EUID */)))
		return CPF_NULL_;
	setup = mmap(CPF_NULL_, sizeof(struct cpf_setup_), PROT_READ, MAP_PRIVATE, fd, 0);
	if (setup == MAP_FAILED)
		return CPF_NULL_;
	if (!memcmp(setup, CPF_MAGIC_, sizeof(CPF_MAGIC_)))
		return CPF_CAST_(struct cpf_setup_ *, setup);
	munmap(setup, sizeof(struct cpf_setup_));
	return CPF_NULL_;
}

static __inline__ struct cpf_setup_ *cpf_find_setup_(const char *path)
{
	struct cpf_setup_ *setup = cpf_map_setup_(CPF_SETUP_FD_, 0);
	int fd = !setup && path ? cpf_open_(path, O_RDONLY) : -1;

	if (fd >= 0) {
		setup = cpf_map_setup_(fd, 1);
		cpf_syscall_(SYS_close, CPF_CAST_(long, fd));
	}
	return setup;
}

/* A part of the shared file, or NULL. */
static __inline__ void *cpf_map_shared_(const struct cpf_setup_ *setup, size_t offset, size_t bytes,
					int access, int flags)
{
	struct stat file;
	int inherited = !fstat(CPF_SHARED_FD_, &file) && cpf_is_file_(&file, &setup->shared_file);
	int fd = inherited ? CPF_SHARED_FD_ : cpf_open_(setup->shared_path, O_RDWR);
	void *shared = MAP_FAILED;

	if (fd < 0)
		return CPF_NULL_;
	if (inherited || fstat(fd, &file) || cpf_is_file_(&file, &setup->shared_file))
		shared = mmap(CPF_NULL_, bytes, access, flags, fd, CPF_CAST_(long, offset));
	if (!inherited)
		cpf_syscall_(SYS_close, CPF_CAST_(long, fd));
	return shared == MAP_FAILED ? CPF_NULL_ : shared;
}

/* The next number in a line of /proc/self/maps, and the text after the byte that ends it. */
static __inline__ const char *cpf_get_hex_(const char *at, unsigned long *number)
{
	for (*number = 0; (*at >= '0' && *at <= '9') || (*at >= 'a' && *at <= 'f'); at++)
		*number = *number * 16 + (*at & 15) + (*at > '9' ? 9U : 0U);
	return at + !!*at;
}

/* A line is "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH". NULL if it is of another. */
static __inline__ struct cpf_kept_ *cpf_kept_in_line_(const char *line,
						      const struct cpf_file_ *file)
{
	unsigned long start, end, offset, major_number, minor_number;
	cpf_u64_ inode;
	const char *at = cpf_get_hex_(cpf_get_hex_(line, &start), &end);
	const struct cpf_sign_ *sign = CPF_BITS_(struct cpf_sign_ *, start);

	if (strncmp(at, "rw-p ", 5) != 0)
		return CPF_NULL_;
	at = cpf_get_hex_(cpf_get_hex_(cpf_get_hex_(at + 5, &offset), &major_number),
			  &minor_number);
	cpf_get_number_(at, &inode);

	/* A file in memory has the major number 0, which lies between the parts of the minor. */
	if (offset || major_number || inode != file->inode ||
	    ((minor_number & 255) | minor_number >> 8 << 20) != file->device)
		return CPF_NULL_;
	return sign->layout == CPF_KEPT_LAYOUT_ ? sign->kept : CPF_NULL_;
}

static __inline__ struct cpf_kept_ *cpf_find_kept_(const struct cpf_file_ *file)
{
	char text[1024] = ""; /* zeroed for MemorySanitizer, which does not see the read */
	char line[96];
	long fd = cpf_open_("/proc/self/maps", O_RDONLY), bytes, i;
	struct cpf_kept_ *kept = CPF_NULL_;
	size_t length = 0;

	if (fd < 0)
		return CPF_NULL_;
	while (!kept && (bytes = cpf_syscall_(SYS_read, fd, text, sizeof(text))) > 0) {
		for (i = 0; i < bytes && !kept; i++) {
			if (text[i] == '\n') {
				line[length] = 0;
				length = 0;
				kept = cpf_kept_in_line_(line, file);
			} else if (length < sizeof(line) - 1) {
				line[length++] = text[i];
			}
		}
	}
	cpf_syscall_(SYS_close, fd);
	return kept;
}

/* Without a sign it still works, and the next library makes its own. */
static __inline__ struct cpf_kept_ *cpf_make_kept_(struct cpf_setup_ *setup)
{
	int access = PROT_READ | PROT_WRITE;
	struct cpf_kept_ *kept = CPF_CAST_(struct cpf_kept_ *, cpf_map_zeros_(sizeof(*kept)));
	struct cpf_sign_ *sign;

	if (!kept)
		return CPF_NULL_;
	kept->setup = setup;
	kept->shared =
		CPF_CAST_(struct cpf_shared_ *,
			  cpf_map_shared_(setup, 0, sizeof(*kept->shared), access, MAP_SHARED));
	if (!kept->shared) {
		munmap(kept, sizeof(*kept));
		return CPF_NULL_;
	}
	sign = CPF_CAST_(struct cpf_sign_ *,
			 cpf_map_shared_(setup, 0, sizeof(*sign), access, MAP_PRIVATE));
	if (sign) {
		sign->layout = CPF_KEPT_LAYOUT_;
		sign->kept = kept;
	}
	return kept;
}

/*
 * Decides whether checkpoints start with system calls. Where a request for seccomp would go unseen,
 * they use the uprobe, which loses nothing; without one, a static program that holds prctl is taken
 * to make the request. CPFTRACE_SECCOMP overrules this: 1 says that it will come, and 0 that not.
 */
static __inline__ unsigned int cpf_first_seccomp_(int filtered, int known)
{
	const char *said = cpf_getenv_("CPFTRACE_SECCOMP");

	if (said && *said)
		return *said == '0' ? 0 : CPF_STRICT_;
	if (filtered || (cpf_channel_.trap && !known))
		return CPF_FILTER_;
	if (cpf_redirect_())
		return 0;
	return cpf_channel_.trap || (cpf_prctl_ && !cpf_getauxval_(CPF_AT_BASE_)) ? CPF_STRICT_ : 0;
}

static __attribute__((__noinline__)) void cpf_use_setup_(struct cpf_setup_ *setup)
{
	char status[4096] = "";
	struct cpf_kept_ *kept = cpf_find_kept_(&setup->shared_file);
	cpf_u64_ filters;
	int filtered;

	cpf_read_status_(status, sizeof(status));
	filters = cpf_status_field_(status, "\nSeccomp:\t") +
		  cpf_status_field_(status, "\nSeccomp_filters:\t");
	filtered = filters > setup->seccomp;
	cpf_channel_.marker = setup->marker;
	cpf_channel_.pid = filtered ? CPF_CAST_(long, cpf_status_field_(status, "\nTgid:\t"))
				    : cpf_syscall_(SYS_getpid);
	cpf_channel_.kept = kept = kept ? kept : cpf_make_kept_(setup);
	if (!kept)
		return;
	setup = kept->setup;
	cpf_channel_.shared = kept->shared;
	__atomic_store_n(&cpf_channel_.shared->loaded, 1, __ATOMIC_RELAXED);
	cpf_channel_.slots = setup->slots;
	cpf_channel_.has_vdso = setup->has_vdso;
	if (CPF_MACHINE_ != 0 && setup->machine == CPF_MACHINE_ &&
	    !mprotect(setup, sizeof(*setup), PROT_READ | PROT_EXEC))
		cpf_channel_.trap =
			CPF_BITS_(void (*)(const char *), CPF_BITS_(unsigned long, setup->code));
	cpf_channel_.seccomp = cpf_first_seccomp_(filtered, !!strstr(status, "\nSeccomp:"));
	if (setup->half_bytes && !cpf_seccomp_() && !CPF_CHECKS_RACES_)
		cpf_offer_rings_(kept);
}

/*
 * A program that was started with an empty environment may still have the setup's descriptor. Only
 * a dynamic one looks, since its loader has just shown that fstat is allowed.
 */
static __inline__ int cpf_connect_(void)
{
	struct cpf_marker_ *marker = &cpf_channel_.marker;
	int named = cpf_read_environment_(marker);
	struct cpf_setup_ *setup = CPF_NULL_;

	if (named || (!cpf_getenv_("CPFTRACE_ID") && cpf_getauxval_(CPF_AT_BASE_) &&
		      !cpf_getauxval_(CPF_AT_SECURE_)))
		setup = cpf_find_setup_(cpf_getenv_("CPFTRACE_SETUP"));
	if (setup && (!named || !memcmp(&setup->marker.file, &marker->file, sizeof(marker->file))))
		cpf_use_setup_(setup);
	else if (named)
		cpf_note_pid_();
	if (setup && !(cpf_channel_.kept && cpf_channel_.kept->setup == setup))
		munmap(setup, sizeof(*setup));
	return named || setup;
}

/* Runs before the program's own constructors, which may have checkpoints. */
static __attribute__((__constructor__(101))) void cpf_load_(void)
{
	int saved_errno = errno;

	if (!cpf_channel_.loaded++ && cpf_connect_()) {
		pthread_atfork(CPF_NULL_, CPF_NULL_, cpf_on_fork_);
		cpf_channel_.on = 1;
	}
	errno = saved_errno;
}

#ifdef __cplusplus
}
#endif

#define CPF_QUOTE_(text) #text
#define CPF_STRING_(macro) CPF_QUOTE_(macro)

/*
 * A static probe site, cpftrace:PROBE, for a recorder that attaches later: a no-op, and an ELF note
 * in SystemTap's format with its address and where its arguments are. All such notes of a
 * binary refer to one byte in .stapsdt.base, by which tools tell whether it has been moved.
 */
/* clang-format off */
#define CPF_NOTE_(probe, arguments) \
		"7701: nop\n" \
		".ifndef _.stapsdt.base\n" \
		".pushsection .stapsdt.base,\"aG\",%%progbits,.stapsdt.base,comdat\n" \
		".weak _.stapsdt.base\n" \
		".hidden _.stapsdt.base\n" \
		"_.stapsdt.base: .byte 0\n" \
		".popsection\n" \
		".endif\n" \
		".pushsection .note.stapsdt,\"?\",%%note\n" \
		".balign 4\n" \
		".4byte 8, 7703f - 7702f, 3\n" \
		".asciz \"stapsdt\"\n" \
		"7702: .dc.a 7701b, _.stapsdt.base, 0\n" \
		".asciz \"cpftrace\", \"" probe "\", \"" arguments "\"\n" \
		"7703: .balign 4\n" \
		".popsection"
/* clang-format on */

#define CPF_POINTER_ CPF_STRING_(__SIZEOF_POINTER__) "@"

/* A note cannot name the pair of registers that an id would take on a 32-bit machine. */
#if __SIZEOF_POINTER__ == 8
#define CPF_ID_ "r"
#else
#define CPF_ID_ "m"
#endif

#define CPF_IF_RECORDED_                                                                           \
	if (__builtin_expect(__atomic_load_n(&cpf_channel_.on, __ATOMIC_RELAXED), 0))

/* clang-format off */
#define CPF_MARK_(probe, kind, name) \
	__asm__ __volatile__(CPF_NOTE_(probe, CPF_POINTER_ "%0") : : "r"(name) : "memory"); \
	CPF_IF_RECORDED_ cpf_record_(kind, name, cpf_known_bytes_(name), 0)

#define CPF_MARK_REQUEST_(probe, kind, name, id) \
	__asm__ __volatile__(CPF_NOTE_(probe, CPF_POINTER_ "%0 8@%1") \
			     : : "r"(name), CPF_ID_(id) : "memory"); \
	CPF_IF_RECORDED_ cpf_record_(kind, name, cpf_known_bytes_(name), id)

#define CPF_MARK_MOVE_(verb, id) \
	__asm__ __volatile__(CPF_NOTE_("request_" verb, "8@%0") : : CPF_ID_(id) : "memory"); \
	CPF_IF_RECORDED_ cpf_record_('#', "cpftrace:" verb " ", sizeof("cpftrace:" verb " "), id)

#define CPF_MARK_LABEL_(key, value) \
	__asm__ __volatile__(CPF_NOTE_("label", CPF_POINTER_ "%0 " CPF_POINTER_ "%1") \
			     : : "r"(key), "r"(value) : "memory"); \
	CPF_IF_RECORDED_ cpf_record_label_(key, value)
/* clang-format on */

#endif

CPF_INLINE_ void cpf_checkpoint(const char *name)
{
	CPF_MARK_("checkpoint", 0, name);
}

CPF_INLINE_ void cpf_begin(const char *name)
{
	CPF_MARK_("begin", 'B', name);
}

CPF_INLINE_ void cpf_end(void)
{
	const char *name = "";

	CPF_MARK_("end", 'E', name);
}

CPF_INLINE_ void cpf_request_begin(const char *name, cpf_u64_ id)
{
	CPF_MARK_REQUEST_("request_begin", 'S', name, id);
}

CPF_INLINE_ void cpf_request_queue(cpf_u64_ id)
{
	CPF_MARK_MOVE_("queue", id);
}

CPF_INLINE_ void cpf_request_enter(cpf_u64_ id)
{
	CPF_MARK_MOVE_("enter", id);
}

CPF_INLINE_ void cpf_request_leave(cpf_u64_ id)
{
	CPF_MARK_MOVE_("leave", id);
}

CPF_INLINE_ void cpf_request_end(const char *name, cpf_u64_ id)
{
	CPF_MARK_REQUEST_("request_end", 'F', name, id);
}

CPF_INLINE_ void cpf_label(const char *key, const char *value)
{
	CPF_MARK_LABEL_(key, value);
}

#endif
