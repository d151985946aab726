"""The sections on reading a trace."""

import os
import shutil
from functools import partial
from pathlib import Path

from measure import MIB, Command, Failure, cpu_s, interleave, output, peak_mib, wall_s
from rig import MINIMAL_EVENTS, RECORDED_CHUNK_MIB, Counts, Rig

OURS, PERF, TRACE_CMD = "cpftrace report", "perf sched timehist -s", "trace-cmd report"
ONE_INTERVAL = "the same, explaining one interval"
SYNTHETIC_CHUNK_MIB = 10 * 4096 / MIB
ABOUT_TEN = 12


def compare_times(rig: Rig, trace: Path, peers: dict[str, Command]) -> dict[str, float]:
    commands = {
        OURS: rig.cpftrace("report", trace),
        **peers,
        TRACE_CMD: ["trace-cmd", "report", "-i", str(trace)],
    }
    trials = {name: partial(wall_s, command) for name, command in commands.items()}
    times = rig.sheet.figures("wall time, s", interleave(rig.repeat, trials))
    rig.sheet.target("times faster than trace-cmd", times[TRACE_CMD] / times[OURS], ">=", 50)
    return times


def compare_memory(
    rig: Rig, trace: Path, counts: Counts, chunk_mib: float, peers: dict[str, Command]
) -> None:
    report = rig.cpftrace("report", trace)
    trials = {f"{OURS}, anonymous": partial(peak_mib, report, "RssAnon")}
    for name, command in {OURS: report, **peers}.items():
        trials[f"{name}, resident"] = partial(peak_mib, command, "VmHWM")
    peaks = rig.sheet.figures("peak memory, MiB", interleave(rig.repeat, trials))
    allowed = 24 * counts.events / MIB + 32 + counts.cpus * chunk_mib
    rig.sheet.target("anonymous MiB", peaks[f"{OURS}, anonymous"], "<=", allowed)


def report_on_perf_data(rig: Rig, perf: dict[str, Command]) -> None:
    commands = {OURS: rig.cpftrace("report", rig.perf_data), **perf}
    trials = {name: partial(wall_s, command) for name, command in commands.items()}
    times = rig.sheet.figures("wall time on the perf.data, s", interleave(rig.repeat, trials))
    rig.sheet.target("times faster than perf on its file", times[PERF] / times[OURS], ">=", 1)


def report_on_workload(rig: Rig, workload: Command, times_perf: int) -> None:
    rig.forget_recordings()
    wall_s(rig.record("--minimal") + workload)
    wall_s(rig.perf_record(MINIMAL_EVENTS) + workload)
    counts, perf_events = rig.counts(rig.trace), rig.perf_events()
    rig.sheet.note(f"{counts.events:,} events with the checkpoints; perf has {perf_events:,}")

    perf = {PERF: ["perf", "sched", "timehist", "-s", "-i", str(rig.perf_data)]}
    one = {ONE_INTERVAL: rig.cpftrace("report", "--interval", 0, rig.trace)}
    times = compare_times(rig, rig.trace, one | perf)
    rig.sheet.target("times faster than perf", times[PERF] / times[OURS], ">=", times_perf)
    compare_memory(rig, rig.trace, counts, RECORDED_CHUNK_MIB, perf)
    report_on_perf_data(rig, perf)

    ours = rig.trace.stat().st_size / counts.events
    theirs = rig.perf_data.stat().st_size / perf_events
    rig.sheet.figures("file size, bytes an event", {"cpftrace": [ours], "perf": [theirs]})
    rig.sheet.target("bytes an event", ours, "<=", 8)


def report(rig: Rig) -> None:
    """report's time and memory, and the file's size."""
    for (name, workload), times_perf in zip(rig.workloads().items(), (5, 1), strict=True):
        rig.sheet.heading(f"Report, {name}")
        report_on_workload(rig, workload, times_perf)

    rig.sheet.heading("Report, 256 synthetic CPUs")
    shape = {"cpus": 256, "threads": 8, "intervals": rig.scaled(500), "preemptions": 2}
    trace = rig.synthesize("wide", shape)
    counts = rig.counts(trace)
    rig.sheet.note(f"{counts.events:,} events; perf cannot read a trace.dat")
    compare_times(rig, trace, {})
    compare_memory(rig, trace, counts, SYNTHETIC_CHUNK_MIB, {})


def scaling(rig: Rig) -> None:
    """report on ten times the events, intervals, threads and CPUs."""
    intervals = rig.scaled(2000)
    base = {"cpus": 25, "threads": 20, "intervals": intervals, "preemptions": 2}
    # An interval has 3 events, and 2 more for each preemption. New threads bring their intervals.
    changes: dict[str, dict[str, int]] = {
        "base": {},
        "10 x events": {"preemptions": 34},
        "10 x intervals": {"intervals": 10 * intervals},
        "10 x threads": {"threads": 200, "intervals": 10 * intervals},
        "10 x CPUs": {"cpus": 250},
    }
    traces = {name: rig.synthesize(name, base | change) for name, change in changes.items()}
    reports = {name: rig.cpftrace("report", trace) for name, trace in traces.items()}

    rig.sheet.heading("Scaling of report")
    rig.sheet.figures("events", {name: [rig.counts(path).events] for name, path in traces.items()})
    for unit, take in (
        ("wall time, s", partial(wall_s)),
        ("peak anonymous memory, MiB", partial(peak_mib, field="RssAnon")),
    ):
        trials = {name: partial(take, command) for name, command in reports.items()}
        medians = rig.sheet.figures(unit, interleave(rig.repeat, trials))
        least = medians.pop("base")
        for name, value in medians.items():
            rig.sheet.target(f"{name}, ratio of {unit}", value / least, "<=", ABOUT_TEN)


def requests(rig: Rig) -> None:
    """report on a million queued requests, beside a million plain intervals."""
    each = rig.scaled(125_000)
    shape = {"cpus": 8, "threads": 25, "intervals": each, "preemptions": 1, "long-every": 1000}
    traces = {
        "plain intervals": rig.synthesize("plain", shape),
        "requests": rig.synthesize("requests", shape | {"queue": 4}),
    }
    reports = {name: rig.cpftrace("report", trace) for name, trace in traces.items()}
    # Otherwise the time from each checkpoint2 to the next checkpoint1 is a second million.
    reports["plain intervals"] += ["--from", "checkpoint1", "--to", "checkpoint2"]

    rig.sheet.heading(f"Report, {8 * each:,} requests on 200 threads")
    rig.sheet.figures("events", {name: [rig.counts(path).events] for name, path in traces.items()})
    for unit, take in (("wall time, s", wall_s), ("CPU time, s", cpu_s)):
        trials = {name: partial(take, command) for name, command in reports.items()}
        plain, queued = rig.sheet.figures(unit, interleave(rig.repeat, trials)).values()
        rig.sheet.target(f"ratio of {unit}", queued / plain, "<=", 2)


def window_on(rig: Rig, trace: Path) -> None:
    unindexed = trace.with_suffix(".unindexed")
    shutil.copyfile(trace, unindexed)
    os.truncate(unindexed, trace.stat().st_size - 1)

    # The synthetic traces start at 1 s, and last over 30 s times the scale.
    start = 1 + 15 * rig.scale
    time = ["--time", f"{start:.3f},{start + 0.1:.3f}"]
    if output(rig.cpftrace("report", "--json", *time, trace)) != output(
        rig.cpftrace("report", "--json", *time, unindexed)
    ):
        raise Failure(f"the index changes the report on {' '.join(time)}")

    reports = {
        "window": rig.cpftrace("report", *time, trace),
        "window, no index": rig.cpftrace("report", *time, unindexed),
        "whole": rig.cpftrace("report", trace),
    }
    rig.sheet.note(f"{rig.counts(trace).events:,} events, {trace.stat().st_size / MIB:.0f} MiB")
    for unit, take in (("wall time, s", wall_s), ("CPU time, s", cpu_s)):
        trials = {name: partial(take, command) for name, command in reports.items()}
        times = rig.sheet.figures(unit, interleave(rig.repeat, trials))
        rig.sheet.target(f"whole / window, {unit}", times["whole"] / times["window"], ">=", 10)


def window(rig: Rig) -> None:
    """report on 0.1 s of 25 million events, through the index."""
    os.environ["CPFTRACE_INDEX"] = "131072"  # also when the scale makes the file small
    try:
        # An interval has 3 events, two of them checkpoints, and 2 more for each preemption.
        for preemptions in (34, 2):
            events = 3 + 2 * preemptions
            intervals = rig.scaled(25_000_000 // 8 // events)
            shape = {"cpus": 8, "threads": 25, "intervals": intervals, "preemptions": preemptions}
            rig.sheet.heading(f"A window of 0.1 s; 2 events in {events} are checkpoints")
            window_on(rig, rig.synthesize("long", shape))
    finally:
        del os.environ["CPFTRACE_INDEX"]
