"""Prints the nanoseconds that PyTorch takes to launch a tiny kernel.

With an argument, it measures under torch.profiler, set to record the device alone.
"""

import contextlib
import statistics
import sys
import time

import torch

BATCHES, LAUNCHES = 100, 500


def batch(data: torch.Tensor) -> float:
    started = time.perf_counter_ns()
    for _ in range(LAUNCHES):
        data.add_(1)
    elapsed = time.perf_counter_ns() - started
    torch.cuda.synchronize()
    return elapsed / LAUNCHES


def main() -> None:
    data = torch.empty(16, device="cuda")
    batch(data)
    with contextlib.ExitStack() as stack:
        if sys.argv[1:]:
            device_only = [torch.profiler.ProfilerActivity.CUDA]
            stack.enter_context(torch.profiler.profile(activities=device_only))
        print(statistics.median(batch(data) for _ in range(BATCHES)))


main()
