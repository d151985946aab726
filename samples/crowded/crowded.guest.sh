#!/bin/sh
# Records crowded.dat and crowded.json in a guest that has cpftrace and crowded in /bin.
# For timing that ignores the host, QEMU had "-icount shift=1,sleep=off" and the kernel maxcpus=1.
# The file is the tests' sample of version 1 of the attachment "unprivileged": keep it as it is.
set -eu
mkdir -p /etc
echo 'nobody:x:65534:65534::/:/bin/sh' >/etc/passwd
chmod 755 /
chmod 777 .
echo 2 >/proc/sys/kernel/perf_event_paranoid
su nobody -c '/bin/cpftrace record --unprivileged -o crowded.dat -- /bin/crowded' >crowded.json
