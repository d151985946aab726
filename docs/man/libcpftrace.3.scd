libcpftrace(3)

# NAME

libcpftrace - tell a program where its own thread's time went, and who took it

# SYNOPSIS

```
#include <libcpftrace.h>

struct cpf_watch *cpf_watch_open(unsigned int flags, size_t buffer_bytes);
void cpf_watch_close(struct cpf_watch *watch);
int cpf_watch_method(const struct cpf_watch *watch);

int cpf_watch_begin(struct cpf_watch *watch);
int64_t cpf_watch_end(struct cpf_watch *watch);

const struct cpf_result *cpf_watch_result(struct cpf_watch *watch);
int cpf_result_print(const struct cpf_result *result, FILE *out);
```

Compile and link with *pkg-config --cflags --libs libcpftrace*.

# DESCRIPTION

*cpf_watch_open*() makes a watch. With _flags_ 0, it traces the scheduler through
*perf_event_open*(2) if that is allowed, and otherwise estimates from the thread's clocks and
snapshots of _/proc_, which a thread of its own takes. *CPF_OPEN_TRACED* and *CPF_OPEN_ESTIMATED*
insist on one method. _buffer_bytes_ holds one CPU's events between begin and end: 0 for 1 MiB, and
at most 1 GiB. The limit on locked memory may make it smaller.

*cpf_watch_method*() returns *CPF_METHOD_TRACED* or *CPF_METHOD_ESTIMATED*.

*cpf_watch_begin*() starts an interval of the calling thread, and drops any previous one with its
result. *cpf_watch_end*() ends it, on the same thread, and returns its length in nanoseconds.

*cpf_watch_result*() analyses the interval that has ended. It costs more than the other calls, so
ask only for the intervals that matter. The result lasts until the next begin, or close.

*cpf_result_print*() writes a few lines for people, with control bytes in names escaped.

*cpf_watch_close*() frees the watch. NULL is allowed.

One thread uses a watch at a time, and any number may be open. The calls are not for signal
handlers or threads that get cancelled. After *fork*(2), a child opens a watch of its own.

# THE RESULT

Times are in nanoseconds. Later releases add members at the ends of both structs.

_method_, _tid_, _start_ns_, _end_ns_
	How it was made, the thread, and the interval on CLOCK_MONOTONIC.

_missing_
	*CPF_MISSING_EVENTS* if a buffer overflowed. *CPF_MISSING_TASKS* if _/proc_ hides tasks.

_running_ns_, _runnable_ns_, _sleeping_ns_, _blocked_ns_, _unknown_ns_
	They add up to the interval. An estimate cannot tell sleeping from blocked: both are 0.

_asleep_ns_
	Estimated: the part of _unknown_ns_ that was sleeping, blocked or taken by a hypervisor.

_resolution_ns_
	Estimated: the longest time between two of the snapshots, and one tick.

_unseen_ns_
	Time of all CPUs that goes to no known task.

_task_count_, _tasks_
	Pointers to the other tasks that ran, the likeliest culprit first.

In a *struct cpf_task*, a member that the method does not give is *CPF_NOT_KNOWN*.

_comm_, _tid_
	The name may hold any bytes. A traced tid is as outside all containers, and 0 is idle.

_ran_ns_
	Its time on any CPU. Estimated: the interval's share of what the snapshots show.

_delayed_ns_
	Traced: how long it held the CPU that the thread was waiting for.

_same_cpu_ns_, _seen_ns_
	Estimated: the part of _ran_ns_ after which it was seen on the thread's CPU, and all its
	time between the enclosing snapshots.

_user_ns_, _system_ns_, _read_bytes_, _written_bytes_
	Estimated, as shares. The bytes are from and to storage, and known only for the user's own
	tasks.

# ERRORS

A call that fails returns -1 or NULL and sets _errno_. Given that NULL, the others fail in turn.

*EINVAL*
	A bad argument, calls out of order, an end on another thread, or a parent's watch.

*EACCES*, *EPERM*, *ENOENT*, *ENOSYS*, *ENODEV*, *EMFILE*
	With *CPF_OPEN_TRACED*: tracing is not allowed or not possible.

*EAGAIN*
	The thread that takes snapshots cannot be started.

*EOVERFLOW*
	The interval has more tasks or names than the model takes.

# EXAMPLE

```
cpf_watch_begin(watch);
work();
if (cpf_watch_end(watch) > 2000000)
	cpf_result_print(cpf_watch_result(watch), stderr);
```

# SEE ALSO

*cpftrace*(1), *perf_event_open*(2), *proc*(5)
