//! Describes a launch as data, with its memory before and after a plain pass.
//!
//! The instrumented passes run in a process of the controller's. Drivers abort on modules that
//! they dislike, and that must not end the program.

use protocol::bulk;
use protocol::capture::Wanted;
use protocol::probes::{Capture, Job, OpenClDevice, OpenClLaunch};

use super::Prepared;
use crate::engine::{Declined, Profiler, Replay, capture};
use crate::opencl::api::Query;
use crate::opencl::objects::{Argument, objects};
use crate::opencl::programs;
use crate::opencl::types::*;
use crate::probes::{submit, submit_and, submit_with};
use crate::session::Session;

impl Prepared<'_> {
    /// A driver may compile at a kernel's first launch, so one goes beside the controller's tools.
    pub(super) fn have_planned(
        &mut self,
        profiler: Profiler,
        profile: u32,
    ) -> Result<(), Declined> {
        let (plan, mut passed) = (Job::PlanOpenCl { profile, launch: self.describe() }, Ok(0));
        let samplers = submit_and(profiler.session, &plan, || {
            if profiler.settings.warm_up > 0 {
                passed = self.pass();
            }
        });
        self.samplers = samplers.flatten();
        passed.map(drop)
    }

    /// `None` if the controller is gone, or cannot instrument it.
    pub(super) fn hand_over(&mut self, session: &Session, profile: u32) -> Option<()> {
        let samplers = self.samplers.take()?;
        let mut blocks = bulk::Writer::in_memory().ok()?;
        match self.capture(&samplers, &mut blocks) {
            Ok(capture) => submit_with(session, blocks, &Job::RunOpenCl { profile, capture }),
            Err(why) => submit(session, &Job::GaveUp { profile, why }),
        }
    }

    pub(super) fn describe(&self) -> OpenClLaunch {
        let sizes = |sizes: Sizes| Vec::from_iter(sizes.items(self.launch.dimensions as usize));
        let bytes = |(&index, argument): (&u32, &Argument)| match argument {
            Argument::SizeOnly(size) => Some(*size),
            Argument::Svm(at) => objects().svm_at(*at).map(|svm| svm.start + svm.size - at.0),
            _ => self.memory_at(index)?.get(cl::CL_MEM_SIZE),
        };
        let arguments = self.kernel.state.arguments.iter();
        let kernel = self.launch.kernel;
        let name = kernel.text(cl::CL_KERNEL_FUNCTION_NAME).unwrap_or_default();
        OpenClLaunch {
            kernel: String::from_utf8_lossy(&name).into(),
            units: programs::units(kernel.get(cl::CL_KERNEL_PROGRAM).unwrap_or_default()),
            device: describe_device(self.queue.device),
            offset: sizes(self.launch.offset),
            global: sizes(self.launch.global),
            local: sizes(self.launch.local),
            argument_bytes: arguments.map(|it| bytes(it).unwrap_or(0) as u64).collect(),
        }
    }

    pub(super) fn memory_at(&self, argument: u32) -> Option<Mem> {
        self.kernel.memory.iter().find(|it| it.0 == argument).map(|it| it.1)
    }

    fn capture(
        &mut self,
        samplers: &[u32],
        blocks: &mut bulk::Writer,
    ) -> Result<Capture, Declined> {
        let arguments = self.arguments(|index, _| samplers.contains(&index))?;
        let memories = capture::contents(self, Wanted::InputAndOutput, |bytes| {
            blocks.add(bytes).map_err(|it| format!("its memory cannot be kept: {it}"))
        })?;
        Ok(Capture { place: programs::place(self.queue.device_index), arguments, memories })
    }
}

fn describe_device(device: Device) -> OpenClDevice {
    let text = |what| String::from_utf8_lossy(&device.text(what).unwrap_or_default()).into_owned();
    let number = |what| device.get::<u32>(what).unwrap_or(0);
    let mut features = text(cl::CL_DEVICE_EXTENSIONS);
    // Each entry is a version, and a name in 64 bytes.
    let entries = device.list::<u8>(cl::CL_DEVICE_OPENCL_C_FEATURES).unwrap_or_default();
    for entry in entries.as_chunks::<68>().0 {
        let name = entry[4..].split(|&byte| byte == 0).next().unwrap_or_default();
        features.extend([" ", &String::from_utf8_lossy(name)]);
    }
    OpenClDevice {
        name: text(cl::CL_DEVICE_NAME),
        driver: text(cl::CL_DRIVER_VERSION),
        compute_units: number(cl::CL_DEVICE_MAX_COMPUTE_UNITS),
        version: text(cl::CL_DEVICE_VERSION),
        features,
        il_versions: text(cl::CL_DEVICE_IL_VERSION),
        address_bits: number(cl::CL_DEVICE_ADDRESS_BITS),
        has_images: number(cl::CL_DEVICE_IMAGE_SUPPORT) != 0,
    }
}
