#!/bin/sh
# Checkpoints from a shell script: sudo cpftrace run -- samples/checkpoints.sh

# The shell itself must write the line, not a pipeline: a checkpoint belongs to its thread.
checkpoint() {
	[ -z "${CPFTRACE_MARKER:-}" ] || echo "$1" >"$CPFTRACE_MARKER"
}

checkpoint checkpoint1
sleep 0.02
checkpoint checkpoint2
