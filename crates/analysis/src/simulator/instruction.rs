//! What an instruction's name says about it.

use super::grammar::Text;
use super::operands::Shape;
use super::pipe::Pipe;

/// An instruction's name on one pipe.
pub struct Operation {
    pub name: String,
    pub pipe: Pipe,
    pub role: Role,
    pub(super) shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Work,
    Barrier,
    /// Of a flag between two pipes of one core.
    Set,
    Wait,
    /// Of a flag between the cube and a vector core of a block, on the 950.
    LinkSet,
    LinkWait,
    /// For a flag that any other core sets.
    DeviceWait,
}

impl Role {
    pub fn of(name: &[u8]) -> Self {
        match name {
            b"BAR" => Self::Barrier,
            b"SET_FLAG" | b"set_event" => Self::Set,
            b"WAIT_FLAG" | b"wait_event" => Self::Wait,
            b"SET_INTRA_BLOCK" | b"SET_INTRA_BLOCKI" => Self::LinkSet,
            b"WAIT_INTRA_BLOCK" | b"WAIT_INTRA_BLOCKI" => Self::LinkWait,
            b"WAIT_FLAG_DEV" | b"WAIT_FLAG_DEVI" => Self::DeviceWait,
            _ => Self::Work,
        }
    }

    pub fn is_flag(self) -> bool {
        matches!(self, Self::Set | Self::Wait)
    }
}

/// A flag's source pipe, target pipe and number, as its detail spells them.
pub fn flag_parts(detail: &str) -> Option<[&str; 3]> {
    let spellings =
        [["PIPE:", "TRIGGERPIPE:", "FLAGID:"], ["pipe_type:", "tigger_pipe:", "event_id:"]];
    spellings.into_iter().find_map(|keys| {
        let [source, target, number] = keys.map(|key| word_after(detail, key));
        Some([source?, target?, number?])
    })
}

/// The pipe and the number of a flag within a block.
pub fn link_parts(detail: &str) -> Option<(&str, u64)> {
    Some((word_after(detail, "PIPE:")?, Text(detail.as_bytes()).after("sync_id:")?.decimal()?))
}

fn word_after<'a>(detail: &'a str, key: &str) -> Option<&'a str> {
    str::from_utf8(Text(detail.as_bytes()).after(key)?.word()).ok().filter(|it| !it.is_empty())
}
