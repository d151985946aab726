"""Text captures whose shape has made a cost grow faster than the job. Each takes its size."""

from pathlib import Path

IDLE, FIRST, SHELL, WAKER, HOG = 0, 1000, 10, 11, 12
NAMES = {IDLE: "swapper", SHELL: "sh", WAKER: "waker", HOG: "hog"}

# The syscalls of /bin/true on x86_64, and what each returns.
CALLS = [(12, 0), (9, 0), (21, -2), (257, 3), (262, 0), (3, 0), (0, 832), (17, 784), (158, 0),
         (218, 0), (273, 0), (334, 0), (10, 0), (302, 0), (11, 0), (59, 0)]


def comm(tid: int) -> str:
    return NAMES.get(tid, "app")


class Capture:
    """Each event comes 2 µs after the one before it."""

    def __init__(self) -> None:
        self.lines = ["# tracer: nop"]
        self.now_us = 1_000_000
        self.holders = [IDLE, IDLE]

    def event(self, cpu: int, text: str) -> None:
        tid = self.holders[cpu]
        self.now_us += 2
        self.lines.append(f"{comm(tid):>16}-{tid:<7} [{cpu:03}] ..... "
                          f"{self.now_us // 10**6}.{self.now_us % 10**6:06}: {text}")

    def switch(self, cpu: int, state: str, to: int) -> None:
        tid = self.holders[cpu]
        self.event(cpu, f"sched_switch: prev_comm={comm(tid)} prev_pid={tid} prev_prio=120 "
                        f"prev_state={state} ==> next_comm={comm(to)} next_pid={to} next_prio=120")
        self.holders[cpu] = to

    def wake(self, cpu: int, tid: int) -> None:
        self.event(cpu, f"sched_waking: comm={comm(tid)} pid={tid} prio=120 target_cpu={cpu:03}")

    def mark(self, text: str) -> None:
        self.event(0, f"tracing_mark_write: {text}")

    def begin(self, name: str) -> None:
        self.mark(f"B|{self.holders[0]}|{name}")

    def end(self) -> None:
        self.mark(f"E|{self.holders[0]}")

    def preempt(self, times: int) -> None:
        """The holder of CPU 0 loses it to the hog, and gets it back."""
        tid = self.holders[0]
        for _ in range(times):
            self.switch(0, "R", HOG)
            self.switch(0, "R", tid)

    def save(self, path: Path) -> Path:
        path.write_text("\n".join(self.lines) + "\n")
        return path


def processes(count: int) -> Capture:
    """A shell runs one short program after another."""
    capture = Capture()
    capture.switch(0, "R", SHELL)
    for tid in range(FIRST, FIRST + count):
        capture.event(0, f"sched_process_fork: comm=sh pid={SHELL} child_comm=sh child_pid={tid}")
        capture.wake(0, tid)
        capture.switch(0, "S", tid)
        for number, result in CALLS:
            capture.event(0, f"sys_enter: NR {number} (0, 0, 0, 0, 0, 0)")
            capture.event(0, f"sys_exit: NR {number} = {result}")
        capture.wake(0, SHELL)
        capture.switch(0, "Z", SHELL)
    return capture


def threads_in_turn(count: int) -> Capture:
    """Each thread passes two spans, and sleeps through those of all the others."""
    capture = Capture()
    for tid in 2 * list(range(FIRST, FIRST + count)):
        capture.wake(0, tid)
        capture.switch(0, "S", tid)
        capture.begin("work")
        capture.end()
    return capture


def nested(depth: int, named: bool = False) -> Capture:
    """Spans inside one another, with preemptions at every level."""
    capture = Capture()
    capture.switch(0, "R", FIRST)
    for level in range(depth):
        capture.begin(f"level{level}" if named else "recurse")
        capture.preempt(5)
    for _ in range(depth):
        capture.preempt(5)
        capture.end()
    return capture


def nested_names(depth: int) -> Capture:
    return nested(depth, named=True)


def span_names(count: int) -> Capture:
    capture = Capture()
    capture.switch(0, "R", FIRST)
    for number in 3 * list(range(count)):
        capture.begin(f"span{number}")
        capture.preempt(1)
        capture.end()
    return capture


def long_waits(count: int, state: str) -> Capture:
    """Every thread begins a span and leaves the CPU, until two others have had many turns."""
    capture = Capture()
    tids = range(FIRST, FIRST + count)
    for tid in tids:
        capture.switch(0, state, tid)
        capture.begin("wait")
    capture.switch(0, state, WAKER)
    capture.preempt(10 * count)
    for tid in tids if state == "S" else ():
        capture.wake(0, tid)
    for tid in tids:
        capture.switch(0, "S", tid)
        capture.end()
    return capture


def shared_waker(count: int) -> Capture:
    return long_waits(count, "S")


def shared_cpu(count: int) -> Capture:
    return long_waits(count, "R")


def queued_waker(count: int) -> Capture:
    """Every thread sleeps in a span, while its waker waits for the CPU behind as many others."""
    capture = Capture()
    tids = range(FIRST, FIRST + count)
    capture.switch(0, "R", WAKER)
    for number, tid in enumerate(tids):
        capture.switch(0, "S" if number else "R", tid)
        capture.begin("wait")
    for other in 10 * list(range(FIRST + count, FIRST + 2 * count)):
        capture.switch(0, "S", other)
    capture.switch(0, "S", WAKER)
    for tid in tids:
        capture.wake(0, tid)
    for tid in tids:
        capture.switch(0, "S", tid)
        capture.end()
    return capture
