//! Programs, kernels and their arguments.

use std::ffi::c_char;

use super::commands::on_success;
use crate::engine::profiler;
use crate::host::guard::shield;
use crate::opencl::api::Query;
use crate::opencl::objects::{self, Argument};
use crate::opencl::programs::{self, Call};
use crate::opencl::{kernels, types::*};

hooks! {
    exported |real, forward|

    // The build calls may run a callback of the program's before they return.
    fn clBuildProgram(program: Program, device_count: u32, devices: In<Device>, options: In<c_char>, callback: Address, data: Address) -> Status {
        programs::compile(program, Call { devices, device_count, options, callback }, None, forward)
    }

    fn clCompileProgram(program: Program, device_count: u32, devices: In<Device>, options: In<c_char>, header_count: u32,
            headers: In<Program>, header_names: In<In<c_char>>, callback: Address, data: Address) -> Status {
        let headers = Some((header_count, headers, header_names));
        programs::compile(program, Call { devices, device_count, options, callback }, headers, forward)
    }

    fn clLinkProgram(context: Context, device_count: u32, devices: In<Device>, options: In<c_char>, input_count: u32,
            inputs: In<Program>, callback: Address, data: Address, status: Out<Status>) -> Program {
        let link = |status: Out<Status>| real(context, device_count, devices, options, input_count, inputs, callback, data, status);
        programs::link((context, input_count, inputs), Call { devices, device_count, options, callback }, status, link)
    }

    fn clCreateKernel(program: Program, name: Address, status: Out<Status>) -> Kernel {
        created(forward())
    }

    fn clCreateKernelsInProgram(program: Program, room: u32, list: Out<Kernel>, count: Out<u32>) -> Status {
        let mut made = 0;
        let out = if count.is_null() { Out::of(&mut made) } else { count };
        let status = real(program, room, list, out);
        for kernel in list.written().items(out.get().filter(|_| status == OK).unwrap_or(0) as usize) {
            created(kernel);
        }
        status
    }

    fn clCloneKernel(original: Kernel, status: Out<Status>) -> Kernel {
        let clone = created(forward());
        objects::update(|objects| objects.cloned(original, clone));
        clone
    }

    fn clReleaseKernel(kernel: Kernel) -> Status {
        let is_last = || shield(|| kernel.get::<u32>(cl::CL_KERNEL_REFERENCE_COUNT)) == Some(1);
        if profiler().is_some() && is_last() {
            objects::update(|objects| objects.kernels.remove(&kernel));
        }
        forward()
    }

    fn clSetKernelArg(kernel: Kernel, index: u32, size: usize, value: In<u8>) -> Status {
        on_success(forward(), |objects| {
            let bytes = || Argument::Bytes(value.items(size).collect());
            objects.set_argument(kernel, index, if value.is_null() { Argument::SizeOnly(size) } else { bytes() });
        })
    }

    fn clSetKernelArgSVMPointer(kernel: Kernel, index: u32, pointer: Address) -> Status {
        on_success(forward(), |objects| objects.set_argument(kernel, index, Argument::Svm(pointer)))
    }

    fn clSetKernelExecInfo(kernel: Kernel, what: u32, size: usize, value: In<u8>) -> Status {
        on_success(forward(), |objects| {
            objects.kernels.entry(kernel).or_default().exec_info.insert(what, value.items(size).collect());
        })
    }
}

fn created(kernel: Kernel) -> Kernel {
    kernels::created();
    objects::update(|objects| objects.kernels.remove(&kernel));
    kernel
}
