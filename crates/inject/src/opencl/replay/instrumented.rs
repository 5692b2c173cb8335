//! The instrumented passes: the same launch, of another program, with one more argument.

use std::ffi::CString;

use protocol::probes::{Form, Job, OpenClDevice, OpenClLaunch, Pass, PassResult, Plan};

use super::quiet::{self, refused};
use super::{Prepared, accepted, ceilings, output, own_kernel};
use crate::engine::Declined;
use crate::opencl::api::{self, BuildOf, Owned, Query};
use crate::opencl::objects::{Argument, objects};
use crate::opencl::programs;
use crate::opencl::sequence::Sequence;
use crate::opencl::types::*;
use crate::probes::submit;
use crate::session::Session;

impl Prepared<'_> {
    /// `None` if the controller is gone.
    pub(super) fn run_plan(&mut self, session: &Session, profile: u32) -> Option<()> {
        let plan: Plan = submit(session, &Job::PlanOpenCl { profile, launch: self.describe() })?;
        if plan.passes.is_empty() {
            return Some(());
        }
        let expected = self.run(self.launch.kernel, output::digest).map(|(_, digest)| digest);
        let passes: Vec<_> =
            plan.passes.iter().map(|pass| self.instrumented(pass, expected.clone()?)).collect();
        let counted = passes[0].is_ok();
        submit::<()>(session, &Job::Results { profile, passes })?;
        if plan.wants_ceilings && counted {
            let measured = ceilings::measure(&self.queue, &mut self.sequence);
            submit::<()>(session, &Job::Ceilings { profile, measured })?;
        }
        Some(())
    }

    fn describe(&self) -> OpenClLaunch {
        let sizes = |sizes: Sizes| Vec::from_iter(sizes.items(self.launch.dimensions as usize));
        let (global, local) = (sizes(self.launch.global), sizes(self.launch.local));
        let groups = global.iter().zip(&local).map(|(all, &each)| all.div_ceil(each.max(1)) as u64);
        let bytes = |(index, argument): (&u32, &Argument)| match argument {
            Argument::SizeOnly(size) => Some(*size),
            Argument::Svm(at) => objects().svm_at(*at).map(|svm| svm.start + svm.size - at.0),
            _ => self.memory.iter().find(|it| it.0 == *index)?.1.get(cl::CL_MEM_SIZE),
        };
        let arguments = self.state.arguments.iter();
        OpenClLaunch {
            kernel: String::from_utf8_lossy(self.name).into(),
            units: programs::units(self.program),
            device: describe_device(self.queue.device),
            items: global.iter().map(|&size| size as u64).product(),
            groups: (!local.is_empty()).then(|| groups.product()),
            argument_bytes: arguments.map(|it| bytes(it).unwrap_or(0) as u64).collect(),
        }
    }

    fn instrumented(&mut self, pass: &Pass, expected: u64) -> Result<PassResult, Declined> {
        let (context, device) = (self.queue.context, self.queue.device);
        let program = build(context, device, (pass.form, &pass.binary), &pass.options)?;
        let kernel = own_kernel(program.0, self.name)?;
        self.bind(kernel.0)?;

        let mut words = vec![0u64; pass.buffer_bytes as usize / 8];
        words[..pass.header.len()].copy_from_slice(&pass.header);
        let (size, mut status) = (size_of_val(&words[..]), OK);
        let (flags, host) = (cl::CL_MEM_COPY_HOST_PTR, Address(words.as_ptr() as usize));
        let buffer = api::clCreateBuffer(context, flags, size, host, Out::of(&mut status));
        let buffer = buffer.owned().ok_or_else(|| refused(status))?;
        drop(words);
        let (last, handle) = (self.state.arguments.len() as u32, buffer.0.0.to_ne_bytes());
        accepted(api::clSetKernelArg(kernel.0, last, handle.len(), In::of(&handle)))?;

        let (duration_ns, digest) = self.run(kernel.0, output::digest)?;
        if digest == expected {
            let buffer = output::read_buffer(&mut self.sequence, buffer.0, 0..size)?.into();
            Ok(PassResult { duration_ns, buffer })
        } else if self.run(self.launch.kernel, output::digest)?.1 == expected {
            Err("its output differs from the plain kernel's".into())
        } else {
            Err("the kernel's output differs from run to run, so it cannot be checked".into())
        }
    }
}

pub fn build(
    context: Context,
    device: Device,
    (form, code): (Form, &[u8]),
    options: &str,
) -> Result<Owned<Program>, Declined> {
    let (mut status, devices, codes, sizes) = (OK, [device], [In::of(code)], [code.len()]);
    let (devices, codes, sizes) = (In::of(&devices), In::of(&codes), In::of(&sizes));
    let out = Out::of(&mut status);
    let program = match form {
        Form::Source => api::clCreateProgramWithSource(context, 1, codes, sizes, out),
        Form::SpirV => api::clCreateProgramWithIL(context, In::of(code), code.len(), out),
        Form::Spir | Form::Binary => {
            api::clCreateProgramWithBinary(context, 1, devices, sizes, codes, Out::NULL, out)
        }
    };
    let program = program.owned().ok_or_else(|| refused(status))?;
    let options = CString::new(options).unwrap_or_default();
    let nobody = Address(0);
    match api::clBuildProgram(program.0, 1, devices, In::of_text(&options), nobody, nobody) {
        OK => Ok(program),
        error => {
            let log = BuildOf(program.0, device).text(cl::CL_PROGRAM_BUILD_LOG).unwrap_or_default();
            let log = String::from_utf8_lossy(&log);
            let first = log.lines().find(|line| !line.trim().is_empty()).unwrap_or("no log");
            Err(format!("the driver did not build it, with error {error} ({first:.200})"))
        }
    }
}

/// Runs one launch by itself, and gives the device's duration.
pub fn timed(sequence: &mut Sequence, launch: Launch) -> Result<u64, Declined> {
    sequence.then(|command| launch.enqueue(command)).map_err(refused)?;
    quiet::wait_for(sequence)?;
    super::duration(sequence.last())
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
    let (name, driver) = (text(cl::CL_DEVICE_NAME), text(cl::CL_DRIVER_VERSION));
    let units = number(cl::CL_DEVICE_MAX_COMPUTE_UNITS);
    OpenClDevice {
        identity: format!("{name}, driver {driver}, {units} compute units"),
        version: text(cl::CL_DEVICE_VERSION),
        features,
        il_versions: text(cl::CL_DEVICE_IL_VERSION),
        address_bits: number(cl::CL_DEVICE_ADDRESS_BITS),
        has_images: number(cl::CL_DEVICE_IMAGE_SUPPORT) != 0,
    }
}
