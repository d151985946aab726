"""The section on costs that could grow faster than the job."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import growth_traces as traces
from measure import interleave
from memory import run
from rig import Rig

ABOUT_TEN = 12


@dataclass
class Case:
    title: str  # follows the size
    make: Callable[[int], traces.Capture]
    size: int
    commands: list[str]  # FILE stands for the capture


CASES = [
    Case("processes", traces.processes, 4500,
         ["syscalls --arch x86_64 FILE", "system FILE", "report --html PAGE FILE"]),
    Case("threads in turn", traces.threads_in_turn, 300, ["timeline --by task FILE"]),
    Case("nested spans of one name", traces.nested, 400,
         ["report FILE", "report --csv FILE", "report --fail-if runnable.max>1000s FILE",
          "diff FILE FILE"]),
    Case("nested spans of as many names", traces.nested_names, 400,
         ["report --json FILE", "diff --json FILE FILE"]),
    Case("span names", traces.span_names, 1000, ["diff FILE FILE"]),
    Case("threads that wait for one waker", traces.shared_waker, 300, ["report --csv FILE"]),
    Case("threads that wait for one CPU", traces.shared_cpu, 300,
         ["report --csv FILE", "report --intervals all FILE"]),
    Case("threads whose waker queues behind as many", traces.queued_waker, 300,
         ["report FILE", "report --csv FILE", "report --intervals all FILE"]),
]


def measure(rig: Rig, case: Case) -> None:
    sizes = [rig.scaled(case.size), 10 * rig.scaled(case.size)]
    paths = {f"{size:,}": case.make(size).save(rig.scratch / f"{size}.txt") for size in sizes}
    for line in case.commands:
        rig.sheet.heading(f"Growth of {line}, {' and '.join(paths)} {case.title}")
        trials = {}
        for name, path in paths.items():
            words = {"FILE": path, "PAGE": rig.scratch / "page.html"}
            trials[name] = partial(run, rig, rig.cpftrace(*(words.get(w, w) for w in line.split())))
        runs = interleave(rig.repeat, trials)
        for unit, field in ("CPU time, s", "cpu_s"), ("peak resident MiB", "peak_mib"):
            rows = {name: [getattr(one, field) for one in some] for name, some in runs.items()}
            small, large = rig.sheet.figures(unit, rows).values()
            rig.sheet.target(f"ratio of {unit}", large / small, "<=", ABOUT_TEN)
        small, large = (len(some[0].text) for some in runs.values())
        rig.sheet.note(f"{small:,} and {large:,} characters of output")
        rig.sheet.target("ratio of output", large / small, "<=", ABOUT_TEN)


def growth(rig: Rig) -> None:
    """Many processes, threads, names and levels, at one and ten times the size."""
    os.environ["CPFTRACE_MEMORY"] = "8G"  # so that the scratch file hides nothing
    try:
        for case in CASES:
            measure(rig, case)
    finally:
        del os.environ["CPFTRACE_MEMORY"]
