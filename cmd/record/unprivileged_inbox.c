#include "cmd/record/unprivileged_inbox.h"

#include "base/marker.h"
#include "live/message.h"
#include "live/procfs.h"

#include <fcntl.h>
#include <linux/sockios.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define WANTED_SOCKET_BYTES (4 << 20) /* net.core.wmem_max may allow less */
#define BUFFER_BYTES (1 << 20)
#define MOST_LINES 4000000
#define MOST_TEXT_BYTES (256 << 20)
#define LINE_BYTES 1024 /* as the kernel's trace_marker, longer ones are cut */
#define DATAGRAMS_PER_DRAIN 65536
#define PATH_BYTES 64

/* How a batch of lines came. */
struct arrival {
	pid_t pid; /* 0 through the pipe */
	uint64_t time_ns, slack_ns;
};

static bool open_socket(struct inbox *inbox)
{
	int ends[2], on = 1, bytes = WANTED_SOCKET_BYTES;
	socklen_t size = sizeof(bytes);

	if (socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends))
		return false;
	inbox->socket_fd = ends[0];
	inbox->sender_fd = ends[1];
	if (setsockopt(ends[0], SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)) ||
	    setsockopt(ends[0], SOL_SOCKET, SO_TIMESTAMPNS, &on, sizeof(on)) ||
	    setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &bytes, size) ||
	    getsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &bytes, &size))
		return false;
	inbox->socket_bytes = bytes;
	return true;
}

/* One descriptor for both ends: the pipe never reads as closed, and its path opens for writing. */
static bool open_pipe(struct inbox *inbox)
{
	char path[PATH_BYTES];
	struct stat file;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return false;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", ends[0]);
	inbox->pipe_fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	close(ends[0]);
	close(ends[1]);
	if (inbox->pipe_fd < 0 || fstat(inbox->pipe_fd, &file))
		return false;
	fcntl(inbox->pipe_fd, F_SETPIPE_SZ, BUFFER_BYTES);
	inbox->pipe_bytes = fcntl(inbox->pipe_fd, F_GETPIPE_SZ);
	inbox->pipe_path = g_strdup_printf("/proc/%d/fd/%d", getpid(), inbox->pipe_fd);
	inbox->pipe_id_variable = g_strdup_printf("CPFTRACE_MARKER_ID=%ju:%ju",
						  (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
	return true;
}

struct inbox *inbox_open(GError **error)
{
	g_autoptr(inbox) inbox = g_new0(struct inbox, 1);

	inbox->socket_fd = inbox->sender_fd = inbox->pipe_fd = -1;
	inbox->journal.lines = g_array_new(FALSE, FALSE, sizeof(struct line));
	inbox->journal.texts = g_string_chunk_new(BUFFER_BYTES);
	inbox->journal.senders = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	inbox->outer_tids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	inbox->buffer = g_malloc(BUFFER_BYTES + 1);
	inbox->tick_ns = proc_tick_ns();
	if (!open_socket(inbox))
		fail_errno(error, "cannot make a socket for the checkpoints");
	else if (!open_pipe(inbox))
		fail_errno(error, "cannot make a pipe for the checkpoints; is /proc mounted?");
	else
		return g_steal_pointer(&inbox);
	return NULL;
}

void inbox_free(struct inbox *inbox)
{
	if (!inbox)
		return;

	const int fds[] = { inbox->socket_fd, inbox->sender_fd, inbox->pipe_fd };

	for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	g_array_unref(inbox->journal.lines);
	g_string_chunk_free(inbox->journal.texts);
	g_hash_table_unref(inbox->journal.senders);
	g_hash_table_unref(inbox->outer_tids);
	g_free(inbox->pipe_path);
	g_free(inbox->pipe_id_variable);
	g_free(inbox->buffer);
	g_free(inbox);
}

static void add_line(struct inbox *inbox, pid_t pid, struct line line)
{
	struct journal *journal = &inbox->journal;
	void *tid = GINT_TO_POINTER(line.stamp.tid);
	size_t length = strnlen(line.text, LINE_BYTES);

	if (!g_hash_table_contains(journal->senders, tid)) {
		struct sender *sender = g_new0(struct sender, 1);
		struct task_stat stat;

		sender->pid = pid;
		if (proc_read_stat(pid, line.stamp.tid, &stat))
			memcpy(sender->comm, stat.comm, COMM_SIZE);
		g_hash_table_insert(journal->senders, tid, sender);
	}
	line.text = g_string_chunk_insert_len(journal->texts, line.text, length);
	inbox->text_bytes += length;
	g_array_append_val(journal->lines, line);
}

/* A process's first thread's clocks, read from outside. */
static struct stamp stamp_of(pid_t pid)
{
	struct stamp stamp = { .cpu_ns = NOT_KNOWN, .wait_ns = NOT_KNOWN, .tid = pid };
	struct schedstat schedstat;
	char path[PATH_BYTES];

	snprintf(path, sizeof(path), "/proc/%d/schedstat", pid);
	if (proc_read_schedstat(AT_FDCWD, path, &schedstat)) {
		stamp.cpu_ns = schedstat.cpu_ns;
		stamp.wait_ns = schedstat.wait_ns;
	}
	stamp.time_ns = monotonic_ns();
	return stamp;
}

static struct stamp bare_stamp(pid_t pid, uint64_t time_ns, uint64_t slack_ns)
{
	return (struct stamp){ time_ns, NOT_KNOWN, NOT_KNOWN, MAX(slack_ns, 1), pid };
}

static bool is_single_threaded(pid_t pid)
{
	struct task_stat stat;

	return proc_read_stat(pid, pid, &stat) && stat.threads == 1;
}

static bool is_childless(pid_t pid)
{
	char path[PATH_BYTES], text[2];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/children", pid, pid);
	return !proc_read(AT_FDCWD, path, text, sizeof(text)) && !access(path, R_OK);
}

/*
 * A plain line names no thread, and through the pipe no process either. It gets clocks only if just
 * one thread can have sent it. Lines that come in a burst share one reading.
 */
static struct stamp stamp_plain_line(struct inbox *inbox, struct arrival arrival)
{
	pid_t pid = arrival.pid ? arrival.pid : inbox->command_pid;
	struct stamp *reading = &inbox->reading;

	if (reading->tid != pid || reading->time_ns < arrival.time_ns) {
		bool alone = is_single_threaded(pid) && (arrival.pid || is_childless(pid));

		*reading = alone ? stamp_of(pid) : bare_stamp(pid, monotonic_ns(), 0);
	}
	if (reading->cpu_ns == NOT_KNOWN)
		return bare_stamp(pid, arrival.time_ns, arrival.slack_ns);

	struct stamp stamp = *reading;

	stamp.slack_ns = reading->time_ns - arrival.time_ns + arrival.slack_ns + inbox->tick_ns;
	stamp.time_ns = arrival.time_ns;
	return stamp;
}

/* The socket tells the sender's pid as it is known here, which shows a nested pid namespace. */
static int32_t outer_tid(struct inbox *inbox, const struct message *message, pid_t pid)
{
	if (message->pid == pid)
		return message->tid;
	if (message->pid == message->tid)
		return pid;

	char *key = g_strdup_printf("%d %d", pid, message->tid);
	int32_t tid = GPOINTER_TO_INT(g_hash_table_lookup(inbox->outer_tids, key));

	tid = tid ? tid : proc_outer_tid(pid, message->tid);
	tid = tid ? tid : message->tid;
	g_hash_table_replace(inbox->outer_tids, key, GINT_TO_POINTER(tid));
	return tid;
}

static void take_message(struct inbox *inbox, struct message *message, struct arrival arrival)
{
	pid_t pid = arrival.pid ? arrival.pid : message->pid;
	struct stamp *stamp = &message->stamp;

	inbox->has_messages = true;
	stamp->tid = outer_tid(inbox, message, pid);

	/* The sender has another monotonic clock if it is in a time namespace. */
	if (stamp->time_ns <= inbox->started_ns || stamp->time_ns > monotonic_ns()) {
		stamp->time_ns = arrival.time_ns;
		stamp->slack_ns = arrival.slack_ns + inbox->tick_ns;
	}
	add_line(inbox, pid, (struct line){ *stamp, message->dropped, message->line });
}

static void take_line(struct inbox *inbox, const char *text, struct arrival arrival)
{
	struct journal *journal = &inbox->journal;
	struct message message;

	if (journal->lines->len >= MOST_LINES || inbox->text_bytes >= MOST_TEXT_BYTES) {
		journal->refused++;
	} else if (message_parse(&message, text)) {
		take_message(inbox, &message, arrival);
	} else if (!g_str_has_prefix(text, MARKER_OWN_PREFIX)) {
		struct stamp stamp = stamp_plain_line(inbox, arrival);

		add_line(inbox, stamp.tid, (struct line){ stamp, 0, text });
	}
}

static void take_lines(struct inbox *inbox, size_t bytes, struct arrival arrival)
{
	char *end = inbox->buffer + bytes;

	*end = '\0';
	for (char *at = inbox->buffer, *stop; at < end; at = stop + 1) {
		stop = strchrnul(at, '\n');
		*stop = '\0';
		if (stop > at)
			take_line(inbox, at, arrival);
	}
}

/* The kernel stamps a datagram as it is queued, but on the wall clock. */
static uint64_t queued_ns(const struct inbox *inbox, struct timespec stamp)
{
	uint64_t now_ns = monotonic_ns(), wall_ns = clock_ns(CLOCK_REALTIME);

	/* Preempted between the two? */
	for (uint64_t before_ns = now_ns; (now_ns = monotonic_ns()) - before_ns > 20 * NS_PER_US;
	     before_ns = now_ns)
		wall_ns = clock_ns(CLOCK_REALTIME);

	uint64_t age_ns = wall_ns - MIN(wall_ns, stamp.tv_sec * NS_PER_S + stamp.tv_nsec);

	return now_ns - MIN(age_ns, now_ns - inbox->started_ns);
}

static bool receive(struct inbox *inbox)
{
	union {
		struct cmsghdr align;
		char bytes[CMSG_SPACE(sizeof(struct timespec)) + CMSG_SPACE(sizeof(struct ucred))];
	} control;
	struct msghdr header = { .msg_iov = &(struct iovec){ inbox->buffer, BUFFER_BYTES },
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof(control.bytes) };
	ssize_t bytes = recvmsg(inbox->socket_fd, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	struct timespec queued = { 0 };
	struct ucred sender = { 0 };

	if (bytes < 0)
		return false;
	for (struct cmsghdr *it = CMSG_FIRSTHDR(&header); it; it = CMSG_NXTHDR(&header, it))
		if (it->cmsg_type == SCM_CREDENTIALS)
			memcpy(&sender, CMSG_DATA(it), sizeof(sender));
		else if (it->cmsg_type == SCM_TIMESTAMPNS)
			memcpy(&queued, CMSG_DATA(it), sizeof(queued));
	take_lines(inbox, bytes, (struct arrival){ sender.pid, queued_ns(inbox, queued) });
	return true;
}

/* A thread reports what it dropped with its next checkpoint, and its last has no next. */
static bool is_nearly_full(size_t used, size_t room)
{
	return used >= room - room / 8;
}

static bool drain_socket(struct inbox *inbox)
{
	size_t count = 0;
	bool full = false;

	do {
		int used = 0;

		ioctl(inbox->sender_fd, SIOCOUTQ, &used);
		full |= is_nearly_full(used, inbox->socket_bytes);
	} while (receive(inbox) && ++count < DATAGRAMS_PER_DRAIN);
	inbox->journal.overflowed |= full && inbox->has_messages;
	return count;
}

static bool drain_pipe(struct inbox *inbox)
{
	uint64_t since_ns = inbox->pipe_drained_ns;

	inbox->pipe_drained_ns = monotonic_ns();

	ssize_t bytes = read(inbox->pipe_fd, inbox->buffer, BUFFER_BYTES);
	uint64_t now_ns = monotonic_ns();

	if (bytes <= 0)
		return false;
	take_lines(inbox, bytes, (struct arrival){ 0, now_ns, now_ns - since_ns });
	inbox->journal.overflowed |=
		is_nearly_full(bytes, inbox->pipe_bytes) && inbox->has_messages;
	return true;
}

bool inbox_drain(struct inbox *inbox)
{
	bool piped = drain_pipe(inbox);

	return drain_socket(inbox) || piped;
}

void inbox_start(struct inbox *inbox, pid_t command_pid)
{
	struct stamp stamp = stamp_of(command_pid);

	stamp.slack_ns = 1;
	inbox->command_pid = command_pid;
	inbox->started_ns = inbox->pipe_drained_ns = stamp.time_ns;
	add_line(inbox, command_pid, (struct line){ stamp, 0, MARKER_START });
}

void inbox_end(struct inbox *inbox, bool unreaped)
{
	pid_t pid = inbox->command_pid;
	uint64_t seen_alive_ns = inbox->pipe_drained_ns;

	inbox_drain(inbox);

	struct stamp stamp = unreaped ? stamp_of(pid) : bare_stamp(pid, monotonic_ns(), 0);

	stamp.slack_ns = stamp.time_ns - seen_alive_ns;
	add_line(inbox, pid,
		 (struct line){ stamp, inbox->journal.refused, MARKER_OWN_PREFIX " end" });
	inbox->journal.overflowed |= inbox->journal.refused;
}
