#!/bin/sh
# Records plugins.dat in a guest; `make guest-samples` runs it.
set -eu
trace=$PWD/samples/plugins/plugins.dat
cd build/samples/plugins
cpftrace record --profile -g -o "$trace" -- ./host 60 ./index.so ./render.so
