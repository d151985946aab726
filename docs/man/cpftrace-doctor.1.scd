cpftrace-doctor(1)

# NAME

cpftrace-doctor - check whether this machine can record

# SYNOPSIS

*cpftrace doctor* [*--json*]

# DESCRIPTION

Checks what the calling user can do, and gives the remedy for whatever is
missing. Run it as you would run *cpftrace-record*(1), usually with sudo. It
changes nothing.

*tracefs*
	It is mounted or can be, and this user may make instances.

*lockdown*
	The kernel is not locked down in confidentiality mode.

*events*
	The kernel has the scheduler, task, interrupt, syscall and block events.

*uprobes*
	Functions and static probes can be checkpoints.

*sampling*
	*perf_event_open*(2) is allowed, for profiles.

*attaching*
	This is the host's pid namespace, which *record -p* needs.

*leftovers*
	Instances and probes of a recorder that was killed. The next recording
	removes them.

A result is *ok*, *limited* (one feature is affected), *failed* (nothing can be
recorded) or *unknown* (the check needs tracefs).

# OPTIONS

*--json*
	Print an object with _can_record_, and _checks_: a list of _check_, _result_
	and _message_.

# EXIT STATUS

0 if this user can record, 1 if not, 2 for bad usage.

# SEE ALSO

*cpftrace*(1), *cpftrace-record*(1)
