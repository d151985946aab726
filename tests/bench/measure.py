"""Runs commands and takes their time and memory."""

import re
import resource
import shlex
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
Command = list[str]
MIB = 1 << 20


class Failure(Exception):
    """A measurement could not be taken."""


def check(command: Command, status: int, errors: str) -> None:
    if status:
        raise Failure(f"{shlex.join(command)} exited with {status}:\n{errors}")


def output(command: Command) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    check(command, done.returncode, done.stderr)
    return done.stdout


def wall_s(command: Command) -> float:
    """The command's output is thrown away."""
    start = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    elapsed = time.perf_counter() - start
    check(command, done.returncode, done.stderr.decode(errors="replace"))
    return elapsed


def cpu_s(command: Command) -> float:
    """Of the command and all its descendants."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    wall_s(command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def watch_memory(command: Command, field: str, period_s: float) -> Iterator[tuple[float, float]]:
    """Yields the seconds since the start and the MiB of a field of /proc/PID/status."""
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        while child.poll() is None:
            status = Path(f"/proc/{child.pid}/status").read_text()
            if found := re.search(rf"^{field}:\s+(\d+) kB", status, re.MULTILINE):
                yield time.monotonic() - start, int(found[1]) / 1024
            time.sleep(period_s)
    check(command, child.returncode, "")


def peak_mib(command: Command, field: str) -> float:
    """The kernel keeps no peak of RssAnon, so it is sampled, in runs that are not timed."""
    peak = max((mib for _, mib in watch_memory(command, field, 0.0002)), default=0)
    if not peak:
        raise Failure(f"{shlex.join(command)} ended before its memory was seen")
    return peak


def interleave(repeat: int, trials: Mapping[str, Callable[[], T]]) -> dict[str, list[T]]:
    """Runs every trial once a round. Each round starts one trial later than the last."""
    names = list(trials)
    results: dict[str, list[T]] = {name: [] for name in names}
    for turn in range(repeat):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            results[name].append(trials[name]())
    return results
