//! Launches another binary's twin of a kernel, with one more argument.

use super::Candidate;
use super::lane::refused;
use crate::ascend::api::*;
use crate::ascend::arguments::Arguments;
use crate::ascend::binaries::registry;
use crate::ascend::kernels::Code;
use crate::engine::Declined;

/// Where in the arguments the runtime stores an address, and which of their bytes that is of.
type Placeholder = [u32; 2];

/// A launch's arguments, with room for the new one behind the parameters and ahead of their data.
pub struct Widened {
    bytes: Vec<u8>,
    placeholders: Vec<Placeholder>,
    pub offset: u32,
}

pub struct Twin {
    binary: BinaryHandle,
    function: Function,
}

impl Widened {
    pub fn of(candidate: &Candidate) -> Result<Self, Declined> {
        let (mut bytes, mut placeholders) = flat(candidate)
            .ok_or("its arguments are behind a handle, where the runtime adds words of its own")?;
        let first_data = placeholders.iter().map(|it| it[1] as usize).min();
        let offset = first_data.unwrap_or(bytes.len().next_multiple_of(8));
        let is_ahead = |it: &Placeholder| it[0] as usize + 8 <= offset;
        if !offset.is_multiple_of(8)
            || offset > bytes.len() + 7
            || !placeholders.iter().all(is_ahead)
        {
            return Err("its parameters and their data are interleaved".into());
        }
        bytes.resize(bytes.len().max(offset), 0);
        bytes.splice(offset..offset, [0; 8]);
        placeholders.iter_mut().for_each(|it| it[1] += 8);
        Ok(Self { bytes, placeholders, offset: offset as u32 })
    }
}

/// What the runtime puts around the arguments behind a handle cannot be told for sure.
fn flat(candidate: &Candidate) -> Option<(Vec<u8>, Vec<Placeholder>)> {
    Some(candidate.arguments).filter(|it| !matches!(it, Arguments::Handle(_)))?.layout(None)
}

pub fn magic_of(candidate: &Candidate) -> u32 {
    registry().magics.get(&candidate.found.handle).copied().unwrap_or(0)
}

impl Twin {
    pub fn load(candidate: &Candidate, image: &[u8]) -> Result<Self, Declined> {
        let option = [[MAGIC_OPTION, magic_of(candidate), 0, 0, 0]];
        let options = [LoadOptions { options: In::of(&option), count: 1 }];
        let options = if option[0][1] == 0 { In::NULL } else { In::of(&options) };
        let binary = ask(|it| rtsBinaryLoadFromData(In::of(image), image.len(), options, it));
        let mut twin = Self { binary: binary.map_err(refused)?, function: 0 };
        let name = [candidate.found.kernel.name, b"\0"].concat();
        // `rtBinaryGetFunction` would not put the code on the device.
        let by_key = match candidate.code {
            Code::TilingKey(_, key) => ask(|it| rtsFuncGetByEntry(twin.binary, key, it)).ok(),
            Code::Address(_) => None,
        };
        let by_name = || ask(|it| rtBinaryGetFunctionByName(twin.binary, In::of(&name), it)).ok();
        twin.function = by_key.or_else(by_name).ok_or("the tools' output lacks the kernel")?;
        Ok(twin)
    }

    pub fn address(&self) -> Address {
        let mut vector = 0;
        let cube = ask(|cube| rtsFuncGetAddr(self.function, cube, Out::of(&mut vector)));
        cube.ok().filter(|_| vector == 0).unwrap_or(vector)
    }

    pub fn launch(&self, candidate: &Candidate, arguments: &Widened, buffer: Address) -> Status {
        let Candidate { grid, stream, extras, .. } = *candidate;
        // The runtime writes to them.
        let mut bytes = arguments.bytes.clone();
        bytes[arguments.offset as usize..][..8].copy_from_slice(&buffer.to_ne_bytes());
        let (size, bytes) = (bytes.len() as u32, Out::of_slice(&mut bytes).written());
        let (places, count) =
            (In::of(&arguments.placeholders), arguments.placeholders.len() as u32);
        let (function, blocks) = (self.function, super::describe::blocks(grid));
        if grid.local[0] > 0 {
            let along = |at: usize| (grid.global[at] / u64::from(grid.local[at].max(1))) as u32;
            let (blocks, threads) = (Dim3([0, 1, 2].map(along)), Dim3(grid.local));
            let (shared, config) = (extras.shared_bytes, extras.attributes);
            rtLaunchSIMTKernelWithHostArgs(
                function, blocks, threads, shared, stream, config, bytes, size, places, count,
            )
        } else if extras.task_config != 0 {
            let given = [ArgsEx::on_host(bytes, size, &arguments.placeholders)];
            rtLaunchKernelByFuncHandleV3(
                function,
                blocks,
                In::of(&given),
                stream,
                extras.task_config,
            )
        } else {
            rtsLaunchKernelWithHostArgs(
                function,
                blocks,
                stream,
                extras.attributes,
                bytes,
                size,
                places,
                count,
            )
        }
    }
}

impl Drop for Twin {
    fn drop(&mut self) {
        rtsBinaryUnload(self.binary);
    }
}
