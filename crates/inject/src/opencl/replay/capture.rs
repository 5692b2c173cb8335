//! OpenCL's side of a capture.

use protocol::capture::{self, OpenCl};
use protocol::probes::{Form, Given, Shape, Unit};

use super::quiet::refused;
use super::{Prepared, contents};
use crate::engine::Declined;
use crate::engine::capture::{Capturable, Reader};
use crate::opencl::api::Query;
use crate::opencl::kernels;
use crate::opencl::objects::{Argument, objects};
use crate::opencl::sequence::Sequence;
use crate::opencl::types::*;

impl Prepared<'_> {
    pub fn for_capture(self) -> Result<(capture::Launch, Self), Declined> {
        let is_sampler = |_, handle| objects().samplers.contains(&handle);
        let (launch, arguments) = (self.describe(), self.arguments(is_sampler)?);
        let includes = |unit: &Unit| {
            unit.form == Form::Source && memchr::memmem::find(&unit.code, b"include").is_some()
        };
        let binary = launch.units.iter().any(includes).then(|| self.binary()).flatten();
        let (device, binary) = (self.queue.device_index, binary.map(Into::into));
        Ok((capture::Launch::OpenCl(OpenCl { launch, device, arguments, binary }), self))
    }

    fn binary(&self) -> Option<Vec<u8>> {
        let program: Program = self.launch.kernel.get(cl::CL_KERNEL_PROGRAM)?;
        let devices: Vec<Device> = program.list(cl::CL_PROGRAM_DEVICES)?;
        let binaries = Some(kernels::binaries(program)).filter(|it| it.len() == devices.len())?;
        binaries.into_iter().zip(devices).find(|it| it.1 == self.queue.device).map(|it| it.0)
    }

    pub(super) fn arguments(
        &self,
        is_sampler: impl Fn(u32, Sampler) -> bool,
    ) -> Result<Vec<Given>, Declined> {
        let given = |(&index, argument): (&u32, &Argument)| {
            match (argument, self.memory_at(index)) {
                (_, Some(memory)) => self.copies.locate(memory),
                (Argument::Bytes(bytes), _) => {
                    let handle = bytes[..].try_into().map(usize::from_ne_bytes).map(Sampler);
                    match handle.ok().filter(|&it| is_sampler(index, it)) {
                        Some(handle) => sampler(handle),
                        None => Some(Given::Value(bytes.clone())),
                    }
                }
                (Argument::SizeOnly(size), _) => Some(Given::SizeOnly(*size)),
                (Argument::Svm(pointer), _) => Some(Given::Svm(pointer.0)),
                (Argument::Foreign, _) => None,
            }
            .ok_or(format!("argument {index} cannot be given to another process"))
        };
        self.kernel.state.arguments.iter().map(given).collect()
    }
}

impl Capturable for Prepared<'_> {
    fn memories(&self) -> Result<Vec<(Shape, usize)>, Declined> {
        Ok(contents::reachable(self)?.iter().map(|it| (it.shape, it.bytes)).collect())
    }

    fn inspect(
        &mut self,
        after_pass: bool,
        look: &mut dyn FnMut(&mut Reader) -> Result<(), Declined>,
    ) -> Result<(), Declined> {
        let reachable = contents::reachable(self)?;
        let mut show = |sequence: &mut Sequence| {
            look(&mut |index, piece| {
                let mut bytes = Vec::new();
                reachable[index].read_into(sequence, piece, &mut bytes).map(|()| bytes)
            })
        };
        if after_pass {
            return self.run(show).map(drop);
        }
        self.copies.refresh(&mut self.sequence).map_err(refused)?;
        show(&mut self.sequence)
    }
}

fn sampler(sampler: Sampler) -> Option<Given> {
    let modes = [
        cl::CL_SAMPLER_NORMALIZED_COORDS,
        cl::CL_SAMPLER_ADDRESSING_MODE,
        cl::CL_SAMPLER_FILTER_MODE,
    ];
    let [normalised, addressing, filter] = modes.map(|it| sampler.get(it));
    Some(Given::Sampler([normalised?, addressing?, filter?]))
}
