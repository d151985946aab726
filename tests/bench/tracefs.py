"""tracefs, for the peers and for the floors that the kernel sets."""

import ctypes
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from measure import Failure, output

ROOT = Path("/sys/kernel/tracing")
INSTANCES = ROOT / "instances"
CLONE_NEWNS = 0x20000


def mount_privately() -> None:
    """perf would mount tracefs for the whole machine."""
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNS):
        raise Failure(f"cannot make a mount namespace: {os.strerror(ctypes.get_errno())}")
    output(["mount", "--make-rprivate", "/"])
    if not INSTANCES.exists():
        output(["mount", "-t", "tracefs", "nodev", str(ROOT)])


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
