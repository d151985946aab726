#!/bin/sh
# Records loader.dat; `make guest-samples` runs it in a guest.
set -eu

cpftrace record --syscalls -o samples/loader/loader.dat -- build/samples/loader/loader
