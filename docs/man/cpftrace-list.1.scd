cpftrace-list(1)

# NAME

cpftrace-list - show the functions and static probes that can be checkpoints

# SYNOPSIS

*cpftrace list* [*--json*] _BINARY_ [_GLOB_]

# DESCRIPTION

Lists what one program or shared library offers to *cpftrace-record*(1). It
needs no privileges and does not run the binary.

_BINARY_ is a file or a command on *PATH*; for a script, its interpreter is
listed. _GLOB_ is a shell pattern for the whole name, so quote it. A stripped
binary shows only what it exports, unless its debug file is installed.

Each line has a kind and a name:

*function*
	For *--from*, *--to* and *--func*. C++ parameters may be left out, which
	takes all overloads.

*usdt*
	A static probe, for *--usdt*. The provider may be left out.

*header*
	The sites of cpftrace.h, which *record -p* probes by itself.

*indirect*
	A function whose implementation is picked at load time. It cannot be probed,
	but its implementations can.

# OPTIONS

*--json*
	Print an object with _binary_, _stripped_, and _probes_: a list of _kind_ and
	_name_.

# EXIT STATUS

0, also when nothing matches; 2 for bad usage or a file that cannot be read.

# EXAMPLES

```
cpftrace list ./prog 'checkpoint*'
cpftrace list python3 'gc__*'
```

# SEE ALSO

*cpftrace*(1), *cpftrace-record*(1)
