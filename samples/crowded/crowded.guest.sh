#!/bin/sh
# Records crowded.dat as user nobody; `make guest-samples` runs this in a guest.
set -eu
folder=$(mktemp -d)
cp build/samples/crowded/crowded "$folder"
chown nobody "$folder"
(cd "$folder" && setpriv --reuid nobody --regid nogroup --clear-groups \
	cpftrace record --unprivileged -o crowded.dat -- ./crowded)
cp "$folder/crowded.dat" samples/crowded
