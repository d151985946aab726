"""Two threads that compute, and four that only sleep and so hold the GIL very briefly."""

import threading
import time

import cpftrace


def compute() -> None:
    while True:
        pass


def nap() -> None:
    while True:
        time.sleep(0.007)


for target in [compute] * 2 + [nap] * 4:
    threading.Thread(target=target, daemon=True).start()
for _ in range(60):
    with cpftrace.span("op"):
        time.sleep(0.001)
