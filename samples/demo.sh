#!/bin/sh
# usage: samples/demo.sh BUILD_FOLDER
# Records the demo and reports on it; where tracing is not allowed, reports on a bundled trace.
set -eu
build=$1 trace=$1/demo.dat as_root=

show() {
	echo "\$ $*"
	"$@"
}

if [ "$(id -u)" -ne 0 ] && sudo -n true 2>/dev/null; then
	as_root=sudo
fi
if ! show $as_root "$build/cpftrace" record -o "$trace" -- "$build/samples/demo"; then
	printf '\nThe demo could not be recorded here, so this is a bundled trace of it.\n'
	trace=samples/demo.dat
fi
echo
show "$build/cpftrace" report "$trace"
