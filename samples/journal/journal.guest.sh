#!/bin/sh
# Records journal.dat; `make guest-samples` runs it in a guest, which has a blank disk.
set -eu

if ! grep -q '^scratch *$' /sys/class/nvme/nvme0/serial; then
	echo "this formats /dev/nvme0n1, and only if its serial number is 'scratch'" >&2
	exit 1
fi
/usr/sbin/mke2fs -q -t ext4 -b 4096 -E lazy_itable_init=0 /dev/nvme0n1
folder=$(mktemp -d)
mount -t ext4 /dev/nvme0n1 "$folder"
trap 'umount "$folder"' EXIT
cpftrace record --syscalls --io -o samples/journal/journal.dat -- \
	build/samples/journal/journal "$folder/records"
