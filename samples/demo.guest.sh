#!/bin/sh
# Records samples/demo.dat; `make guest-samples` runs this in a guest.
set -eu
cpftrace record -o samples/demo.dat -- build/samples/demo
