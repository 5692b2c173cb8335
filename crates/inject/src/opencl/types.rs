//! OpenCL's types, as hooks see them.

use std::ffi::c_void;

pub use opencl_sys as cl;

use crate::hook::Missing;
pub use crate::host::pointer::{In, Out};

macro_rules! handles {
    ($($name:ident),*) => {$(
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name(pub usize);

        impl Missing for $name {
            const MISSING: Self = Self(0);
        }

        impl Plain for $name {}
    )*};
}

handles!(Platform, Device, Context, Queue, Program, Kernel, Mem, Sampler, Event, CommandBuffer);
// A pointer that we pass on or compare, and never follow.
handles!(Address);

/// Any bytes that the runtime writes make a valid value.
pub trait Plain: Copy + Default {}
impl Plain for u8 {}
impl Plain for u32 {}
impl Plain for i32 {}
impl Plain for u64 {}
impl Plain for usize {}
impl Plain for [u32; 2] {}

pub type Status = i32;
pub type Bool = u32;
pub const OK: Status = cl::CL_SUCCESS;

impl Missing for Status {
    const MISSING: Self = cl::CL_INVALID_OPERATION;
}

/// Up to three sizes or offsets.
pub type Sizes<'a> = In<'a, usize>;

pub type EventCallback = extern "C-unwind" fn(Event, Status, *mut c_void);

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct ImageDescription {
    pub kind: u32,
    pub width: usize,
    pub height: usize,
    pub depth: usize,
    pub array_size: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
    pub mip_levels: u32,
    pub samples: u32,
    pub buffer: Mem,
}

/// The parameters that every `clEnqueue` call has.
#[derive(Clone, Copy)]
pub struct Command<'a> {
    pub queue: Queue,
    pub wait_count: u32,
    pub waits: In<'a, Event>,
    pub event: Out<'a, Event>,
}

/// The parameters of a kernel launch.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub kernel: Kernel,
    pub dimensions: u32,
    pub offset: Sizes<'a>,
    pub global: Sizes<'a>,
    pub local: Sizes<'a>,
}
