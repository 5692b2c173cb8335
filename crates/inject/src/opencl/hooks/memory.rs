//! The creation of everything that a kernel's argument can refer to.

use crate::host::guard::shield;
use crate::opencl::objects::{self, Svm, memory_created};
use crate::opencl::replay::watch;
use crate::opencl::{submit, types::*};
use crate::session::session;

hooks! {
    exported |real, forward|

    fn clCreateBuffer(context: Context, flags: u64, size: usize, host: Address, status: Address) -> Mem {
        ordinary(forward())
    }
    fn clCreateSubBuffer(parent: Mem, flags: u64, kind: u32, region: Address, status: Address) -> Mem {
        ordinary(forward())
    }
    fn clCreateImage(context: Context, flags: u64, format: Address, description: Address, host: Address, status: Address) -> Mem {
        ordinary(forward())
    }
    fn clCreateImage2D(context: Context, flags: u64, format: Address, width: usize, height: usize, row: usize,
            host: Address, status: Address) -> Mem {
        ordinary(forward())
    }
    fn clCreateImage3D(context: Context, flags: u64, format: Address, width: usize, height: usize, depth: usize,
            row: usize, slice: usize, host: Address, status: Address) -> Mem {
        ordinary(forward())
    }

    // Every property so far imports memory or gives out its address.
    fn clCreateBufferWithProperties(context: Context, list: In<u64>, flags: u64, size: usize, host: Address, status: Address) -> Mem {
        memory_created(forward(), list.items(1).any(|key| key != 0))
    }
    fn clCreateImageWithProperties(context: Context, list: In<u64>, flags: u64, format: Address, description: Address,
            host: Address, status: Address) -> Mem {
        memory_created(forward(), list.items(1).any(|key| key != 0))
    }

    fn clCreatePipe(context: Context, flags: u64, packet_size: u32, packets: u32, list: Address, status: Address) -> Mem {
        foreign(forward())
    }
    fn clCreateFromGLTexture(context: Context, flags: u64, target: u32, level: i32, texture: u32, status: Address) -> Mem {
        foreign(forward())
    }
    fn clCreateFromGLTexture2D(context: Context, flags: u64, target: u32, level: i32, texture: u32, status: Address) -> Mem {
        foreign(forward())
    }
    fn clCreateFromGLTexture3D(context: Context, flags: u64, target: u32, level: i32, texture: u32, status: Address) -> Mem {
        foreign(forward())
    }
    fn clCreateFromGLRenderbuffer(context: Context, flags: u64, buffer: u32, status: Address) -> Mem {
        foreign(forward())
    }
    fn clCreateFromEGLImageKHR(context: Context, display: Address, image: Address, flags: u64, list: Address, status: Address) -> Mem {
        foreign(forward())
    }

    fn clReleaseMemObject(memory: Mem) -> Status {
        let status = forward();
        shield(watch::sweep);
        status
    }

    fn clCreateSampler(context: Context, normalised: Bool, addressing: u32, filter: u32, status: Address) -> Sampler {
        sampler(forward())
    }
    fn clCreateSamplerWithProperties(context: Context, list: Address, status: Address) -> Sampler {
        sampler(forward())
    }

    fn clSVMAlloc(context: Context, flags: u64, size: usize, alignment: u32) -> Address {
        let Address(start) = forward();
        if start != 0 {
            let fine_grained = flags & cl::CL_MEM_SVM_FINE_GRAIN_BUFFER != 0;
            let svm = Svm { context, start, size, fine_grained, mappings: 0 };
            objects::update_svm(|objects| objects.svm.insert(start, svm));
        }
        Address(start)
    }

    fn clSVMFree(context: Context, pointer: Address) -> () {
        // A replay may be restoring it.
        let _passage = session().and_then(submit::pass_gate);
        objects::update_svm(|objects| objects.svm.remove(&pointer.0));
        shield(watch::sweep);
        forward()
    }
}

fn sampler(made: Sampler) -> Sampler {
    objects::update(|objects| objects.samplers.extend((made.0 != 0).then_some(made)));
    made
}

fn ordinary(memory: Mem) -> Mem {
    memory_created(memory, false)
}

fn foreign(memory: Mem) -> Mem {
    memory_created(memory, true)
}
