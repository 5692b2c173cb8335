"""Launches `scale` 5 times, and whatever PyOpenCL's arrays launch themselves."""

import numpy as np
import pyopencl as cl
import pyopencl.array

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
values = pyopencl.array.to_device(queue, np.arange(4096, dtype=np.float32))
source = "kernel void scale(global float *a) { a[get_global_id(0)] *= 2; }"
scale = cl.Program(context, source).build().scale
for _ in range(5):
    scale(queue, values.shape, None, values.data)
values += 1
print(pyopencl.array.sum(values * 3).get(), values.get()[:4])
