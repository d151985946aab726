/* Runs a command as an ordinary container would: perf_event_open fails with EPERM. */
#include <errno.h>
#include <seccomp.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	if (argc > 1 &&
	    !seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(perf_event_open), 0) &&
	    !seccomp_load(filter))
		execvp(argv[1], argv + 1);
	perror(argv[0]);
	return 125;
}
