"""Prints the nanoseconds that PyTorch takes to launch a tiny kernel, a line for each round.

Run it under `kernscope trace`. Each figure comes from a fresh child: a bare one, a traced one,
and one under torch.profiler, set to record the device alone.
"""

import contextlib
import multiprocessing
import os
import statistics
import sys
import time

import torch

BATCHES, LAUNCHES = 40, 500


def batch(data: torch.Tensor) -> float:
    started = time.perf_counter_ns()
    for _ in range(LAUNCHES):
        data.add_(1)
    elapsed = time.perf_counter_ns() - started
    torch.cuda.synchronize()
    return elapsed / LAUNCHES


def measure(tool: str) -> float:
    if tool != "kernscope":
        del os.environ["CUDA_INJECTION64_PATH"]
    data = torch.empty(16, device="cuda")
    batch(data)
    with contextlib.ExitStack() as stack:
        if tool == "torch.profiler":
            device_only = [torch.profiler.ProfilerActivity.CUDA]
            stack.enter_context(torch.profiler.profile(activities=device_only))
        return statistics.median(batch(data) for _ in range(BATCHES))


def in_child(tool: str) -> float:
    pool = multiprocessing.get_context("fork").Pool(1)
    nanoseconds = pool.apply(measure, [tool])
    pool.close()
    pool.join()
    return nanoseconds


for _ in range(int(sys.argv[1])):
    print(*map(in_child, ["none", "kernscope", "torch.profiler"]), flush=True)
