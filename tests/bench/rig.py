"""What the sections share: the settings, the workloads and each tool's command line."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from measure import Command, Failure, output
from sheet import Sheet

RECORDED_CHUNK_MIB = 1.0
SWITCH_AND_WAKING = ["sched:sched_switch", "sched:sched_waking"]

# What `record --minimal` takes, less the events that come only a few times in a task's life.
MINIMAL_EVENTS = [*SWITCH_AND_WAKING, "sched:sched_wakeup_new", "sched:sched_migrate_task"]


@dataclass
class Counts:
    events: int
    lost: int
    cpus: int


def event_options(events: list[str]) -> Command:
    return [word for event in events for word in ("-e", event)]


def pinned(command: Command) -> Command:
    """On CPU 1, which leaves the recorders a CPU of their own."""
    cpus = sorted(os.sched_getaffinity(0))
    return ["taskset", "-c", str(cpus[min(1, len(cpus) - 1)]), *command]


def pipe(loops: int) -> Command:
    return pinned(["perf", "bench", "sched", "pipe", "-l", str(loops)])


@dataclass
class Rig:
    build: Path
    scratch: Path  # emptied after each section
    repeat: int
    scale: float
    sheet: Sheet

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def program(self, name: str, *arguments: object) -> Command:
        return [str(self.build / "tests/bench" / name), *map(str, arguments)]

    def workloads(self) -> dict[str, Command]:
        loops, intervals = self.scaled(500_000), self.scaled(400)
        return {
            f"pipe, {loops:,} loops": pipe(loops),
            f"500 threads of {intervals:,} intervals": self.program("threads", 500, intervals),
        }

    def cpftrace(self, *arguments: object) -> Command:
        return [str(self.build / "cpftrace"), *map(str, arguments)]

    @property
    def trace(self) -> Path:
        return self.scratch / "trace.dat"

    @property
    def perf_data(self) -> Path:
        return self.scratch / "perf.data"

    def record(self, *options: str) -> Command:
        """A recorder's command line ends where the workload's starts."""
        return self.cpftrace("record", "-o", self.trace, *options, "--")

    def perf_record(self, events: list[str]) -> Command:
        """With the options that `perf sched record` passes."""
        options = ["-a", "-R", "-m", "1024", "-c", "1", "-o", str(self.perf_data)]
        return ["perf", "record", *options, *event_options(events), "--"]

    def perf_sched_record(self) -> Command:
        return ["perf", "sched", "record", "-o", str(self.perf_data), "--"]

    def forget_recordings(self) -> None:
        """So that no run pays for removing or writing back the previous one's file."""
        self.trace.unlink(missing_ok=True)
        self.perf_data.unlink(missing_ok=True)

    def synthesize(self, name: str, shape: dict[str, int]) -> Path:
        path = self.scratch / f"{name}.dat"
        options = [f"--{key}={value}" for key, value in shape.items()]
        output([str(self.build / "tests/tools/synth"), "--compression=zstd", *options, str(path)])
        return path

    def counts(self, path: Path) -> Counts:
        trace = json.loads(output(self.cpftrace("report", "--json", path)))["trace"]
        return Counts(trace["events"], trace["lost_events"], trace["cpus"])

    def perf_events(self) -> int:
        stats = output(["perf", "report", "--stats", "-i", str(self.perf_data)])
        if found := re.search(r"SAMPLE events:\s+(\d+)", stats):
            return int(found[1])
        raise Failure("perf recorded no events")
