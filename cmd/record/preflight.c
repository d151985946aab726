#include "cmd/record/preflight.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <tracefs.h>
#include <unistd.h>

#define USUAL_PLACE "/sys/kernel/tracing"

/* The kernel gives the first pid namespace this inode. */
#define FIRST_PID_NAMESPACE 0xEFFFFFFCU

/* Unlike a private mount namespace, this leaves the command and every path as they are. */
static int mount_detached(void)
{
	int context = syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
	int mount = -1;

	if (context < 0)
		return -1;
	if (!syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		mount = syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);

	int cause = errno;

	close(context);
	errno = cause;
	return mount;
}

static bool explain_unmounted(GError **error)
{
	if (errno == ENODEV)
		return fail(error, "this kernel has no tracefs; it needs CONFIG_FTRACE and "
				   "CONFIG_EVENT_TRACING");
	if (geteuid())
		return fail(error,
			    "tracing needs root: tracefs is not mounted, and this user may not "
			    "mount it. Run cpftrace with sudo");
	return fail(error,
		    "tracefs is not mounted for writing, and mounting it failed (%s). Start a "
		    "container with --privileged, or run 'mount -t tracefs nodev " USUAL_PLACE "'",
		    g_strerror(errno));
}

static char *find_tracefs(GError **error)
{
	struct statfs usual;

	if (!statfs(USUAL_PLACE, &usual) && usual.f_type == TRACEFS_MAGIC &&
	    !(usual.f_flags & ST_RDONLY))
		return g_strdup(USUAL_PLACE);

	int mount = mount_detached();

	if (mount < 0) {
		explain_unmounted(error);
		return NULL;
	}
	return g_strdup_printf("/proc/self/fd/%d", mount);
}

static bool check_access(const char *root, GError **error)
{
	g_autofree char *instances = g_build_filename(root, "instances", NULL);
	g_autofree char *control = g_build_filename(root, "trace_clock", NULL);

	if (faccessat(AT_FDCWD, instances, W_OK | X_OK, AT_EACCESS) && errno != ENOENT)
		return fail(error, "tracing needs root: this user may not make an instance in "
				   "tracefs. Run cpftrace with sudo");

	int fd = open(control, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		return !close(fd);
	if (errno == ENOENT || errno == EPERM)
		return fail(error,
			    "tracefs is empty or refuses root, as under kernel lockdown; see "
			    "/sys/kernel/security/lockdown. Boot with lockdown=integrity or none");
	return fail_errno(error, "cannot read tracefs");
}

bool preflight_tracefs(GError **error)
{
	g_autofree char *root = find_tracefs(error);

	if (!root || !check_access(root, error))
		return false;
	tracefs_set_loglevel(TEP_LOG_NONE);
	return !tracefs_set_tracing_dir(root) || fail_errno(error, "cannot use tracefs");
}

bool preflight_global_pids(void)
{
	struct stat namespace;

	return stat("/proc/self/ns/pid", &namespace) || namespace.st_ino == FIRST_PID_NAMESPACE;
}

int preflight_lock(const char *instance, int operation)
{
	g_autofree char *path =
		g_build_filename(tracefs_tracing_dir(), "instances", instance, NULL);
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0 && flock(fd, operation)) {
		close(fd);
		return -1;
	}
	return fd;
}

static int note_if_left(const char *name, void *leftovers)
{
	int fd = g_str_has_prefix(name, INSTANCE_PREFIX) ? preflight_lock(name, LOCK_SH | LOCK_NB)
							 : -1;

	if (fd >= 0) {
		g_strv_builder_add(leftovers, name);
		close(fd);
	}
	return 0;
}

GStrv preflight_leftovers(void)
{
	g_autoptr(GStrvBuilder) leftovers = g_strv_builder_new();
	int all = preflight_lock("", LOCK_EX);

	if (all >= 0) {
		tracefs_instances_walk(note_if_left, leftovers);
		close(all);
	}
	return g_strv_builder_end(leftovers);
}

void preflight_sweep(void)
{
	g_auto(GStrv) leftovers = preflight_leftovers();

	for (size_t i = 0; leftovers[i]; i++) {
		struct tracefs_instance *instance = tracefs_instance_alloc(NULL, leftovers[i]);

		if (instance && tracefs_instance_destroy(instance))
			tracefs_instance_file_clear(instance, "set_event");
		tracefs_instance_free(instance);
	}
}
