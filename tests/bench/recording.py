"""The sections on what recording costs."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import tracefs
from measure import Command, Failure, check, cpu_s, interleave, output, wall_s, watch_memory
from rig import MINIMAL_EVENTS, RECORDED_CHUNK_MIB, SWITCH_AND_WAKING
from rig import Rig, event_options, pinned, pipe

BARE, MINIMAL, DEFAULT = "not recorded", "cpftrace record --minimal", "cpftrace record"
PERF, PERF_SCHED = "perf record, switch and waking", "perf sched record"


@dataclass
class Cost:
    cpu_s: float  # the workload's
    wall_s: float
    recorder_cpu_s: float


def cost_under(rig: Rig, recorder: Command, workload: Command) -> Cost:
    times = rig.scratch / "times"
    rig.forget_recordings()
    all_cpu = cpu_s(recorder + rig.program("timed", times, *workload))
    cpu, wall, _ = map(float, times.read_text().split())
    return Cost(cpu, wall, all_cpu - cpu)


def show_costs(rig: Rig, costs: dict[str, list[Cost]], recorders: list[str]) -> dict[str, float]:
    """Returns the CPU seconds that each adds to the workload."""
    workload = {name: [run.cpu_s for run in runs] for name, runs in costs.items()}
    medians = rig.sheet.figures("the workload's CPU time, s", workload)
    own = {name: [run.recorder_cpu_s for run in costs[name]] for name in recorders}
    rig.sheet.figures("the recorder's own CPU time, s", own)
    return {name: value - medians[BARE] for name, value in medians.items()}


def overhead_on(rig: Rig, workload: Command) -> None:
    lost: list[int] = []
    event_bytes: list[float] = []

    def with_no_reader() -> Cost:
        with tracefs.instance(SWITCH_AND_WAKING):
            return cost_under(rig, [], workload)

    def with_defaults() -> Cost:
        cost = cost_under(rig, rig.record(), workload)
        counts = rig.counts(rig.trace)
        lost.append(counts.lost)
        event_bytes.append(rig.trace.stat().st_size / counts.events)
        return cost

    trials: dict[str, Callable[[], Cost]] = {
        BARE: partial(cost_under, rig, [], workload),
        "ftrace with no reader": with_no_reader,
        MINIMAL: partial(cost_under, rig, rig.record("--minimal"), workload),
        PERF: partial(cost_under, rig, rig.perf_record(SWITCH_AND_WAKING), workload),
        DEFAULT: with_defaults,
        PERF_SCHED: partial(cost_under, rig, rig.perf_sched_record(), workload),
    }
    added = show_costs(rig, interleave(rig.repeat, trials), [MINIMAL, PERF, DEFAULT, PERF_SCHED])
    rig.sheet.target("s added by --minimal", added[MINIMAL], "<=", 0.75 * added[PERF])
    rig.sheet.target("s added by the default events", added[DEFAULT], "<", added[PERF_SCHED])
    rig.sheet.target("events lost by default, in all runs", sum(lost), "<=", 0)
    rig.sheet.target("bytes an event by default", median(event_bytes), "<=", 8)


def overhead(rig: Rig) -> None:
    """The CPU time that recording adds to a workload, and lost events."""
    for name, workload in rig.workloads().items():
        rig.sheet.heading(f"Overhead, {name}")
        # The peers record no checkpoints, so here they are silent for cpftrace too.
        overhead_on(rig, ["env", "-u", "CPFTRACE_FD", *workload])


def startup(rig: Rig) -> None:
    """`record -- true`, beside making and removing an instance."""
    floor = "an instance with switch and waking"
    left: list[int] = []

    def instance_s(events: list[str]) -> float:
        start = time.perf_counter()
        with tracefs.instance(events):
            pass
        return time.perf_counter() - start

    def ours_s() -> float:
        command = rig.record() + ["true"]
        rig.forget_recordings()
        start = time.perf_counter()
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as recorder:
            errors = recorder.communicate()[1]
        elapsed = time.perf_counter() - start
        check(command, recorder.returncode, errors)
        left.append(tracefs.instances_of(recorder.pid))
        return elapsed

    rig.sheet.heading("Recording `true`")
    times = rig.sheet.figures("wall time, s", interleave(2 * rig.repeat, {
        floor: partial(instance_s, SWITCH_AND_WAKING),
        "an instance with no events": partial(instance_s, []),
        DEFAULT: ours_s,
        PERF_SCHED: partial(wall_s, rig.perf_sched_record() + ["true"]),
    }))
    rig.sheet.target("ms over the floor", 1000 * (times[DEFAULT] - times[floor]), "<=", 50)
    rig.sheet.target("instances left", sum(left), "<=", 0)


def million_a_second(rig: Rig) -> None:
    """The pace is above the target's, since a pace can only be missed."""
    passed = 1000 * rig.scaled(5000)
    program = pinned(rig.program("checkpoint", "paced", passed, 2))
    rates, lost = [], []
    for _ in range(rig.repeat):
        rates.append(passed / float(output(rig.record("--fast-checkpoints") + program)) / 1e6)
        report = json.loads(output(rig.cpftrace("report", "--json", rig.trace)))
        lost.append(passed - 2 * report["groups"][0]["count"])
    rig.sheet.heading(f"{passed:,} fast checkpoints")
    rig.sheet.figures("million a second", {"cpf_begin and cpf_end": rates})
    rig.sheet.target("million a second in the slowest run", min(rates), ">=", 1)
    rig.sheet.target("checkpoints lost", max(lost), "<=", 0)


def checkpoint(rig: Rig) -> None:
    """One checkpoint: recorded, fast and not recorded. A million fast ones a second."""
    names = ("cpf_checkpoint", "fstat and write", "bare write")
    program = pinned(rig.program("checkpoint", 20 * rig.repeat))
    recorded = [float(word) for word in output(rig.record("--minimal") + program).split()]
    rows = {name: recorded[column::5] for column, name in enumerate(names)}
    # A ring's pages are touched for the first time in the early rounds, so there are more.
    longer = pinned(rig.program("checkpoint", 100 * rig.repeat))
    command = rig.record("--minimal", "--fast-checkpoints") + longer
    fast = [float(word) for word in output(command).split()]
    rows["cpf_checkpoint, --fast-checkpoints"] = fast[0::5]
    rows["the same, with a name that is no literal"] = fast[3::5]
    rows["clock_gettime"] = fast[4::5]
    unrecorded = [float(word) for word in output(program).split()]
    rows["cpf_checkpoint, not recording"] = unrecorded[0::2]
    rows["a request's call, not recording"] = unrecorded[1::2]

    rig.sheet.heading("A checkpoint")
    ours, floor, *_, idle, idle_request = rig.sheet.figures("ns a call", rows).values()
    rig.sheet.target("ratio to an fstat and a write", ours / floor, "<=", 1.1)
    # By the best rounds: other tasks interrupt more of the long ones, which would add to the ratio.
    cheaper = min(rows["cpf_checkpoint"]) / min(rows["cpf_checkpoint, --fast-checkpoints"])
    rig.sheet.target("times cheaper with --fast-checkpoints", cheaper, ">=", 20)
    rig.sheet.target("ns when not recording", idle, "<", 2)
    rig.sheet.target("ns of a request's call when not recording", idle_request, "<", 2)
    million_a_second(rig)


def profile(rig: Rig) -> None:
    """How much sampling at 1 kHz slows a workload."""
    ours = "cpftrace record --profile"
    perf = ["perf", "record", "-e", "cpu-clock", "-F", "1000", "--call-graph", "dwarf,16384"]
    recorders = {
        BARE: [],
        ours: rig.record("--profile", "-F", "1000"),
        "perf record --call-graph dwarf": [*perf, "-o", str(rig.perf_data), "--"],
    }
    workload = pinned(rig.program("spin", rig.scaled(1000)))
    trials = {name: partial(cost_under, rig, line, workload) for name, line in recorders.items()}
    costs = interleave(rig.repeat, trials)

    rig.sheet.heading("Sampling at 1 kHz")
    walls = {name: [run.wall_s for run in runs] for name, runs in costs.items()}
    times = rig.sheet.figures("the workload's wall time, s", walls)
    rig.sheet.target("% slower", 100 * (times[ours] / times[BARE] - 1), "<", 3)


def soak(rig: Rig) -> None:
    """The recorder's memory over ten minutes of the pipe workload. Writes a few GB."""
    duration_s = rig.scaled(600)
    for_a_while = ["bash", "-ec", f'while ((SECONDS <= {duration_s})); do "$@"; done', "bash"]
    command = rig.record() + for_a_while + pipe(rig.scaled(500_000))
    rig.sheet.heading(f"Recording for {duration_s} s")
    samples = list(watch_memory(command, "RssAnon", duration_s / 600))
    tenths = {
        f"from {tenth * duration_s / 10:g} s": [
            mib for at_s, mib in samples if int(10 * at_s / duration_s) == tenth
        ]
        for tenth in range(10)
    }
    medians = list(rig.sheet.figures("the recorder's anonymous memory, MiB", tenths).values())
    rig.sheet.note(f"The trace has {rig.trace.stat().st_size:,} bytes.")
    # A quiet CPU's chunk becomes resident only as it fills.
    allowed = RECORDED_CHUNK_MIB * (os.cpu_count() or 1)
    rig.sheet.target("MiB grown after the second tenth", medians[-1] - medians[1], "<=", allowed)


def guest(rig: Rig) -> None:
    """trace-cmd as a recorder, in a QEMU guest."""
    script = rig.build / "tests/bench/in-guest.sh"
    script.write_text(
        f"python3 -B tests/bench/bench.py --repeat {rig.repeat} --scale {rig.scale} in-guest\n"
    )
    script.chmod(0o755)
    command = ["tests/guest/boot", str(rig.build / "guest/6.1"), os.path.relpath(script)]
    try:
        check(command, subprocess.call(["env", "GUEST_PROGRAMS=perf", *command]), "")
    finally:
        script.unlink()


def in_guest(rig: Rig) -> None:
    """What `guest` runs there. trace-cmd record changes tracing for the whole machine."""
    if os.uname().nodename != "guest" or not Path("/jobs").exists():
        raise Failure("in-guest runs only in the guest; ask for the section `guest`")
    theirs, loops = "trace-cmd record", rig.scaled(10_000)
    options = ["-o", str(rig.trace), "-C", "mono", "-b", "8192", *event_options(MINIMAL_EVENTS)]
    recorders = {MINIMAL: rig.record("--minimal"), theirs: [*theirs.split(), *options]}

    def then_reset(recorder: Command) -> Cost:
        cost = cost_under(rig, recorder, pipe(loops))
        wall_s(["trace-cmd", "reset"])
        return cost

    rig.sheet.heading(f"In an emulated guest, pipe, {loops:,} loops")
    trials = {BARE: partial(then_reset, [])}
    trials |= {name: partial(then_reset, line) for name, line in recorders.items()}
    show_costs(rig, interleave(rig.repeat, trials), list(recorders))
    starts = {name: partial(wall_s, line + ["true"]) for name, line in recorders.items()}
    rig.sheet.figures("recording `true`, s", interleave(rig.repeat, starts))
