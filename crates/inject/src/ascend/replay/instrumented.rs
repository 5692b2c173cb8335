//! Runs the instrumented passes that the controller plans, and hands it their raw buffers.

use protocol::ascend::probes::{
    INSTRUCTION_CHANNELS, Launch, Pass, PassResult, SLOT_OVERFLOW, Slots,
};
use protocol::bulk::{Block, Writer};
use protocol::probes::Job;

use super::lane::{Lane, refused};
use super::meter::Switch;
use super::passes::Passes;
use super::relaunch::{Twin, Widened, magic_of};
use super::{Candidate, describe};
use crate::ascend::api::*;
use crate::ascend::channels::{self, Counting};
use crate::ascend::kernels::Code;
use crate::engine::{Declined, DeviceMemory};
use crate::probes::{submit, submit_with};

const INSTRUCTION_PROFILING: u64 = 0x80_0000;
const SAMPLING_PERIOD: u32 = 32;

/// `None` if the controller is gone.
pub fn run(passes: &mut Passes, candidate: &Candidate, profile: u32) -> Option<()> {
    let (session, arguments) = (candidate.npu.session, Widened::of(candidate));
    let launch = arguments.as_ref().map(|it| launch(candidate, it)).map_err(Clone::clone);
    let planned: Vec<Pass> = submit(session, &Job::PlanAscend { profile, launch })?;
    let (arguments, mut blocks) =
        (arguments.ok().filter(|_| !planned.is_empty())?, Writer::in_memory().ok()?);
    let results = planned.iter().map(|pass| one(passes, candidate, &arguments, pass, &mut blocks));
    let results = results.collect();
    submit_with(session, blocks, &Job::RanAscend { profile, results })
}

fn launch(candidate: &Candidate, arguments: &Widened) -> Launch {
    let (name, binary) = (candidate.found.kernel.name, &candidate.found.binary);
    Launch {
        soc: candidate.npu.soc.clone(),
        symbol: binary.contents.symbol_of(name).map_or(name, |it| &it.0).into(),
        binary: binary.image.clone().into(),
        magic: magic_of(candidate),
        tiling_key: if let Code::TilingKey(_, key) = candidate.code { Some(key) } else { None },
        blocks: describe::blocks(candidate.grid),
        has_simt: binary.contents.has_simt || candidate.grid.local[0] > 0,
        argument_offset: arguments.offset,
    }
}

fn one(
    passes: &mut Passes,
    candidate: &Candidate,
    arguments: &Widened,
    pass: &Pass,
    blocks: &mut Writer,
) -> Result<PassResult, Declined> {
    let twin = Twin::load(candidate, &pass.binary)?;
    let buffer = Buffer::zeroed(Lane { stream: candidate.stream }, pass)?;
    let mut traces = Vec::new();
    let is_alike = passes.unusual(|lane| {
        let (npu, mut open) = (candidate.npu, Vec::new());
        let _switch =
            pass.channel_mode.map(|_| Switch::on(npu.device.index, INSTRUCTION_PROFILING));
        if let Some(mode) = pass.channel_mode {
            let config = |index: u32| [SAMPLING_PERIOD, mode, index % 3, index / 3];
            open.extend(
                (0..)
                    .zip(INSTRUCTION_CHANNELS)
                    .map(|(at, id)| channels::count(npu, id, &config(at))),
            );
            // A chip with fewer cores lacks some of them.
            open.iter()
                .find_map(|it| it.as_ref().ok())
                .ok_or(open[0].as_ref().err().cloned().unwrap_or_default())?;
        }
        twin.launch(candidate, arguments, buffer.address).checked().map_err(refused)?;
        lane.wait()?;
        traces.extend(
            open.iter()
                .map(|it| it.as_ref().map_or(Vec::new(), |Counting(tap)| tap.take_flushed())),
        );
        Ok(())
    });
    match is_alike {
        Ok(true) => {}
        Ok(false) => return Err("its output differs from the plain kernel's".into()),
        Err(why) => {
            // The kernel may still be running.
            std::mem::forget((twin, buffer));
            return Err(why);
        }
    }
    let mut keep =
        |bytes: &[u8]| blocks.add(bytes).map_err(|it| format!("its records cannot be kept: {it}"));
    let channels = traces.iter().map(|it| keep(it)).collect::<Result<_, _>>()?;
    Ok(PassResult { buffer: buffer.read(pass, &mut keep)?, channels, address: twin.address() })
}

struct Buffer {
    lane: Lane,
    address: Address,
}

impl Buffer {
    fn zeroed(lane: Lane, pass: &Pass) -> Result<Self, Declined> {
        let bytes = pass.buffer_bytes;
        let address = (lane.room() >= bytes).then(|| lane.allocate(bytes)).flatten();
        let address =
            address.ok_or(format!("the device has no room for its buffer of {bytes} bytes"))?;
        let (buffer, whole) =
            (Self { lane, address }, Slots { count: 1, stride: 0, header_bytes: bytes });
        let Slots { count, stride, header_bytes } = pass.slots.unwrap_or(whole);
        for slot in 0..count {
            rtMemset(address + slot * stride, header_bytes, 0, header_bytes)
                .checked()
                .map_err(refused)?;
        }
        Ok(buffer)
    }

    fn read(
        &self,
        pass: &Pass,
        keep: &mut dyn FnMut(&[u8]) -> Result<Block, Declined>,
    ) -> Result<Vec<Block>, Declined> {
        let read = |offset, size: u64| {
            let mut bytes = vec![0; size as usize];
            self.lane.read(&mut bytes, self.address + offset).map(|()| bytes)
        };
        let Some(Slots { count, stride, header_bytes }) = pass.slots else {
            return Ok(vec![keep(&read(0, pass.buffer_bytes)?)?]);
        };
        let used = |slot| {
            let length = u64::from_le_bytes(read(slot * stride, 16)?.as_chunks().0[1]);
            keep(&read(slot * stride, stride.min(header_bytes + length.min(SLOT_OVERFLOW)))?)
        };
        (0..count).map(used).collect()
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.lane.free(self.address);
    }
}
