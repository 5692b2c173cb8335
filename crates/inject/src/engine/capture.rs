//! Captures a launch, for every runtime: its memory before and after one pass.

use std::ops::Range;

use protocol::bulk::Block;
use protocol::capture::{Capture, Launch, Wanted};
use protocol::keep::Keep;
use protocol::probes::{Memory, Piece, Shape};
use twox_hash::XxHash64;

use super::{Decision, Declined, pieces};
use crate::probes;
use crate::session::Session;

const MOST_BYTES: u64 = 16 << 30;

/// Reads a piece of one of a launch's memories.
pub type Reader<'a> = dyn FnMut(usize, Range<usize>) -> Result<Vec<u8>, Declined> + 'a;

/// A launch on a device that is at rest.
pub trait Capturable {
    /// The shape and the size of all that it can reach.
    fn memories(&self) -> Result<Vec<(Shape, usize)>, Declined>;

    /// Shows that memory as the program left it or, `after_pass`, as a pass leaves it. The
    /// program's results do not change.
    fn inspect(
        &mut self,
        after_pass: bool,
        look: &mut dyn FnMut(&mut Reader) -> Result<(), Declined>,
    ) -> Result<(), Declined>;
}

/// `keep` gets each piece once, and again if the pass changes it.
pub fn contents(
    side: &mut impl Capturable,
    wanted: Wanted,
    mut keep: impl FnMut(&[u8]) -> Result<Block, Declined>,
) -> Result<Vec<Memory>, Declined> {
    let empty = |(shape, bytes)| Memory { shape, bytes, pieces: Vec::new() };
    let mut memories: Vec<_> = side.memories()?.into_iter().map(empty).collect();
    let mut seen = Vec::new();
    side.inspect(false, &mut |read| {
        for (index, memory) in memories.iter_mut().enumerate() {
            for piece in pieces(memory.bytes, matches!(memory.shape, Shape::Image(_))) {
                let bytes = read(index, piece.clone())?;
                let before = keep(&bytes)?;
                let place = (index, memory.pieces.len());
                memory.pieces.push(Piece { offset: piece.start, after: before.clone(), before });
                seen.push((place, piece, XxHash64::oneshot(0, &bytes)));
            }
        }
        Ok(())
    })?;
    if wanted == Wanted::InputAndOutput {
        side.inspect(true, &mut |read| {
            for ((index, at), piece, hash) in seen.drain(..) {
                let bytes = read(index, piece)?;
                if XxHash64::oneshot(0, &bytes) != hash {
                    memories[index].pieces[at].after = keep(&bytes)?;
                }
            }
            Ok(())
        })?;
    }
    Ok(memories)
}

impl Decision {
    /// `prepare` runs only if the launch is to be captured.
    pub fn capture<C: Capturable>(
        &mut self,
        prepare: impl FnOnce(Wanted) -> Result<(Launch, C), Declined>,
    ) {
        let (session, profile) = (self.profiler.session, self.profile_id());
        if let Some(wanted) = self.profiler.settings.capture.filter(|_| profile != 0) {
            let sent = prepare(wanted).and_then(|it| send(session, profile, wanted, it));
            self.uncaptured = sent.err();
        }
    }

    /// For a runtime or a route that has no captures.
    pub fn decline_capture(&mut self, why: &str) {
        self.uncaptured = self.profiler.settings.capture.map(|_| why.into());
    }
}

fn send(
    session: &Session,
    profile: u32,
    wanted: Wanted,
    (launch, mut side): (Launch, impl Capturable),
) -> Result<(), Declined> {
    fn answered<T>(answer: Option<Result<T, String>>) -> Result<T, Declined> {
        answer.ok_or("kernscope did not answer")?
    }
    let bytes = side.memories()?.iter().map(|it| it.1 as u64).sum();
    if bytes > MOST_BYTES {
        return Err(format!("it can reach more than {} GiB of memory", MOST_BYTES >> 30));
    }
    let kernel = launch.kernel().into();
    answered::<()>(probes::keep(session, &Keep::CaptureBegins { profile, kernel, bytes }))?;
    let memories = contents(&mut side, wanted, |bytes| {
        answered(probes::keep_bytes(session, bytes, |block| Keep::CaptureBlock { profile, block }))
    });
    let (capture, read) = match memories {
        Ok(memories) => (Some(Box::new(Capture { launch, memories })), Ok(())),
        Err(why) => (None, Err(why)),
    };
    read.and(answered(probes::keep(session, &Keep::CaptureEnds { profile, capture })))
}
