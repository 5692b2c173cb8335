"""Runs a small job in one framework, and prints its result.

With `count`, all of it runs under torch.profiler, and the launch counts follow.
With `midway`, only its second half does.
"""

import collections
import contextlib
import os
import sys

os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"


def in_torch():
    import torch

    torch.manual_seed(0)
    layers = [torch.nn.Conv2d(3, 8, 3), torch.nn.ReLU(), torch.nn.Flatten()]
    model = torch.nn.Sequential(*layers, torch.nn.Linear(8 * 30 * 30, 4)).cuda()
    optimiser = torch.optim.Adam(model.parameters())
    batch = torch.rand(16, 3, 32, 32).pin_memory().cuda()
    torch.backends.cudnn.deterministic = True
    for _ in range(3):
        with torch.cuda.nvtx.range("step"):
            optimiser.zero_grad()
            loss = model(batch).square().mean()
            loss.backward()
            optimiser.step()
    total, graph = torch.zeros(4, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        total.add_(1).mul_(2)
    for _ in range(5):
        graph.replay()
    return loss.item(), total.tolist()


def in_matmul():
    import torch

    a = torch.ones(8192, 8192, dtype=torch.bfloat16, device="cuda")
    return (a @ a)[0, 0].item()


def in_triton():
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def bump(data, size: tl.constexpr):
        places = data + tl.program_id(0) * size + tl.arange(0, size)
        tl.store(places, tl.load(places) + 1)

    data = torch.zeros(4096, device="cuda")
    for size in (128, 128, 1024):
        bump[(4096 // size,)](data, size)
    return data.sum().item()


def in_cupy():
    import cupy

    data = cupy.arange(1 << 16, dtype=cupy.float32)
    for _ in range(4):
        data += cupy.sqrt(data)
    return float(data.max())


def in_jax():
    import jax

    step = jax.jit(lambda x: jax.numpy.tanh(x @ x) + 1)
    data = jax.numpy.eye(256)
    for _ in range(4):
        data = step(data)
    return float(data.sum())


job, mode = globals()["in_" + sys.argv[1]], sys.argv[2:]
profiler = contextlib.nullcontext()
if mode == ["midway"]:
    print(job())
if mode:
    from torch.profiler import ProfilerActivity, profile

    profiler = profile(activities=[ProfilerActivity.CUDA])
with profiler:
    print(job())
if mode:
    names = [it.name for it in profiler.events() if it.device_type.name == "CUDA"]
    kernels = [it for it in names if not it.startswith(("Memcpy ", "Memset "))]
    print(sorted(collections.Counter(kernels).values()))
