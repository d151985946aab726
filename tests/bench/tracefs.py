"""tracefs, for the peers and for the floors that the kernel sets."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

ROOT = Path("/sys/kernel/tracing")
INSTANCES = ROOT / "instances"


def mount_privately() -> None:
    """Starts again in a mount namespace, or perf would mount tracefs for the whole machine."""
    if not os.path.ismount(ROOT):
        script = f'mount -t tracefs nodev {ROOT} && exec "$@"'
        again = [sys.executable, *sys.orig_argv[1:]]
        os.execvp("unshare", ["unshare", "--mount", "sh", "-c", script, "sh", *again])


@contextmanager
def instance(events: Sequence[str]) -> Iterator[None]:
    """An instance that records these events, each SYSTEM:NAME, with nobody reading it."""
    folder = INSTANCES / f"bench-{os.getpid()}"
    folder.mkdir()
    try:
        for event in events:
            (folder / "events" / event.replace(":", "/") / "enable").write_text("1")
        yield
    finally:
        folder.rmdir()


def instances_of(recorder_pid: int) -> int:
    return len(list(INSTANCES.glob(f"cpftrace-{recorder_pid}-*")))
