#!/usr/bin/python3
"""Checkpoints and spans from Python: sudo cpftrace run -- samples/checkpoints.py"""

import contextlib
import os
import time
from collections.abc import Iterator

# The path still works in a child process, where subprocess has closed CPFTRACE_FD.
MARKER = os.open(os.environ.get("CPFTRACE_MARKER", os.devnull), os.O_WRONLY)


def checkpoint(name: str) -> None:
    """One write is one checkpoint. It fails once recording has stopped, which is no error."""
    with contextlib.suppress(OSError):
        os.write(MARKER, f"{name}\n".encode())


@contextlib.contextmanager
def span(name: str) -> Iterator[None]:
    checkpoint(f"B|{os.getpid()}|{name}")
    try:
        yield
    finally:
        checkpoint("E")


def main() -> None:
    checkpoint("checkpoint1")
    with span("sort"):
        sorted(range(200_000), key=str)
    time.sleep(0.02)
    checkpoint("checkpoint2")


if __name__ == "__main__":
    main()
