#include "cmd/record/partial_file.h"

#include "base/text.h"
#include "cmd/cli/verb.h"
#include "cmd/memory/exhausted.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define MOST_NAMES 1000
#define IDLE_FOR_EACH_BUSY 20

/* Room for what the saved file has beyond the partial one: the last pages, and samples. */
#define SPARE_BYTES (64 << 20)

/* The file while it has no trace, which a lack of memory must not leave behind. */
static struct {
	int folder_fd;
	char name[NAME_MAX + 1];
	int exists; /* atomic */
} empty;

static void remove_empty(void)
{
	if (g_atomic_int_get(&empty.exists))
		unlinkat(empty.folder_fd, empty.name, 0);
}

static void note_empty(int folder_fd, const char *name)
{
	empty.folder_fd = folder_fd;
	g_strlcpy(empty.name, name, sizeof(empty.name));
	g_atomic_int_set(&empty.exists, true);
	exhausted_undo_with(remove_empty);
}

/* FILE.partial, FILE.2.partial and so on. Returns -1 if no name can be had. */
static int create_named(const struct output *output, char **path)
{
	for (int number = 1; number <= MOST_NAMES; number++) {
		g_autofree char *next =
			number == 1 ? g_strconcat(output->path, PARTIAL_SUFFIX, NULL)
				    : g_strdup_printf("%s.%d" PARTIAL_SUFFIX, output->path, number);
		g_autofree char *name = g_path_get_basename(next);
		int fd = openat(output->folder_fd, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
				0600);

		if (fd >= 0) {
			note_empty(output->folder_fd, name);
			if (number > 1)
				say("%s" PARTIAL_SUFFIX " is from another recording, and stays; if "
				    "this one is killed, it leaves %s",
				    output->path, next);
			*path = g_steal_pointer(&next);
			return fd;
		}
		if (errno != EEXIST)
			break;
	}
	say("warning: cannot make %s" PARTIAL_SUFFIX " (%s), so SIGKILL would leave no trace",
	    output->path, g_strerror(errno));
	return -1;
}

struct partial_file *partial_file_new(const struct output *output, GError **error)
{
	char *path = NULL;

	user_enter(output->user);

	int fd = create_named(output, &path);

	if (fd < 0)
		fd = output_scratch(output->folder_fd, error);
	user_leave(output->user);
	if (fd < 0)
		return NULL;

	g_autoptr(partial_file) file = g_new(struct partial_file, 1);

	*file = (struct partial_file){ spool_new(fd), .output = output, .path = path, .fd = fd };
	spool_keep(file->spool, path);
	if (output_limit_bytes() != NO_SIZE_LIMIT)
		spool_leave_no_gaps(file->spool);
	return partial_start(&file->contents, file->spool, error) ? g_steal_pointer(&file) : NULL;
}

static void remove_name(struct partial_file *file)
{
	struct stat own;

	g_atomic_int_set(&empty.exists, false);
	if (file->path && !fstat(file->fd, &own)) {
		struct file_identity named = output_identify(file->output, file->path);

		if (named.inode == own.st_ino)
			output_remove(file->output, file->path, named);
	}
	g_clear_pointer(&file->path, g_free);
}

void partial_file_free(struct partial_file *file)
{
	if (!file)
		return;
	remove_name(file);
	spool_free(file->spool);
	g_free(file);
}

void partial_file_update(struct partial_file *file, const GArray *pieces, bool big_endian,
			 uint64_t end_ns)
{
	if (file->path && partial_update(&file->contents, pieces, big_endian, end_ns, NULL)) {
		file->end_ns = end_ns;
		g_atomic_int_set(&empty.exists, false);
	}
}

uint64_t partial_file_next_ns(uint64_t start_ns, uint64_t cpu_ns)
{
	return start_ns + MAX(NS_PER_S, IDLE_FOR_EACH_BUSY * cpu_ns);
}

/* On a disk without room for both files, this one gives up its name and space. */
static void make_room(struct partial_file *file)
{
	struct statvfs disk;
	struct stat own;

	if (fstatvfs(file->fd, &disk) || fstat(file->fd, &own) ||
	    (uint64_t)disk.f_bavail * disk.f_frsize < (uint64_t)own.st_size + SPARE_BYTES) {
		remove_name(file);
		spool_keep(file->spool, false);
	}
}

static void leave(struct partial_file *file, uint64_t recorded_until_ns)
{
	if (!file->path || !file->end_ns)
		return;
	say("%s holds the recording but for its last %s; every verb opens it", file->path,
	    text_duration(recorded_until_ns - MIN(file->end_ns, recorded_until_ns)).s);
	g_clear_pointer(&file->path, g_free);
}

bool partial_file_supersede(struct partial_file *file, bool (*save)(void *context, GError **error),
			    void *context, uint64_t recorded_until_ns)
{
	g_autoptr(GError) error = NULL;

	make_room(file);
	if (save(context, &error))
		return true;
	say("%s", error->message);
	leave(file, recorded_until_ns);
	return false;
}
