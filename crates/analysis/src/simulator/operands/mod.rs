//! What an instruction's operands say: bytes moved, use of the vector unit, and live registers.

mod bytes;
mod registers;
mod vector;

use super::chips::Model;
use super::core::Core;
use super::grammar::Text;

/// How an instruction's operands are read.
pub(super) struct Shape {
    transfer: Option<bytes::Transfer>,
    vector: Option<vector::Form>,
    writes: registers::Writes,
}

impl Shape {
    pub fn of(name: &str) -> Self {
        Self {
            transfer: bytes::Transfer::of(name),
            vector: vector::Form::of(name),
            writes: registers::Writes::of(name),
        }
    }
}

/// The worst over some executions.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    /// General registers that hold a value still to be read.
    pub registers: Option<u16>,
    /// Of the most that one vector instruction can process.
    pub vector_percent: Option<f32>,
    /// Extra reads and writes of one bank group of the unified buffer, in a repeat.
    pub conflicts: Option<[u8; 2]>,
}

impl Usage {
    pub(super) fn include(&mut self, other: Self) {
        self.registers = self.registers.max(other.registers);
        self.vector_percent =
            self.vector_percent.into_iter().chain(other.vector_percent).reduce(f32::min);
        let both = self.conflicts.into_iter().chain(other.conflicts);
        self.conflicts = both.reduce(|a, b| [a[0].max(b[0]), a[1].max(b[1])]);
    }
}

/// The executions must be in program order: by address, or on the 950 by serial number.
pub(super) fn measure(core: &mut Core, model: &Model) {
    let mut usage = vec![Usage::default(); core.addresses.len()];
    let mut liveness = registers::Liveness::new(model, core.executions.len());
    let mut mask = vector::Mask::default();
    let has_transfers = model.has_logical_cores() || model.has_named_operands();
    for index in 0..core.executions.len() {
        let execution = &core.executions[index];
        let (operation, site) = (core.operation(execution), execution.site as usize);
        let operands = Operands {
            text: Text(core.detail(execution).as_bytes()),
            named: model.has_named_operands(),
        };
        liveness.add(operation.shape.writes, operands.text);
        if has_transfers {
            mask.follow(&operation.name, operands.text);
            if let Some(form) = operation.shape.vector {
                usage[site].include(form.usage(operands, &mask));
            }
            let bytes = operation.shape.transfer.and_then(|transfer| transfer.bytes(operands));
            core.executions[index].bytes = bytes.unwrap_or(0);
        }
    }
    for (execution, live) in core.executions.iter().zip(liveness.finish()) {
        let registers = &mut usage[execution.site as usize].registers;
        *registers = Some(live).max(*registers);
    }
    core.usage = usage;
}

#[derive(Clone, Copy)]
struct Operands<'a> {
    text: Text<'a>,
    /// `xmValue:0x10`, as on the 310P, and not `XM:X4=0x10`.
    named: bool,
}

#[derive(Clone, Copy)]
enum Register {
    D,
    N,
    M,
    S,
    T,
}

impl<'a> Operands<'a> {
    fn value(self, register: Register) -> Option<u64> {
        if self.named {
            return self
                .text
                .after(
                    ["xdValue:", "xnValue:", "xmValue:", "xsValue:", "xtValue:"][register as usize],
                )?
                .hex();
        }
        let mut rest =
            self.text.after(["XD:X", "XN:X", "XM:X", "XS:X", "XT:X"][register as usize])?;
        rest.decimal()?;
        rest.expect("=")?;
        rest.hex()
    }

    fn word(self, key: &str) -> Option<&'a [u8]> {
        Some(self.text.after(key)?.word())
    }

    fn element_bytes(self) -> Option<u64> {
        if self.named {
            let mut rest = self.text.after("Type").or(self.text.after("type"))?;
            rest.skip(":");
            return [1, 2, 4, 1, 4, 2, 4, 4, 4, 2]
                .get(usize::try_from(rest.decimal()?).ok()?)
                .copied();
        }
        Some(match self.word("Dtype:")? {
            b"S4" | b"B4" | b"U8" | b"S8" | b"B8" | b"U8S8" | b"B8U2" | b"DEQ" => 1,
            b"U16" | b"S16" | b"B16" | b"F16" | b"BF16" | b"F16F16" | b"F16U2" => 2,
            b"U32" | b"S32" | b"B32" | b"B32S" | b"B32L" | b"F32" | b"FMIX" => 4,
            b"F16F32" | b"BF16F32" | b"F32F32" => 4,
            b"U64" | b"S64" | b"B64" | b"F64" => 8,
            b"UNDEF" => 0,
            _ => return None,
        })
    }
}

fn bits(value: u64, first: u32, count: u32) -> u64 {
    value >> first & ((1 << count) - 1)
}

/// The 310P writes its names in lower case.
fn is_among(name: &str, names: &str) -> bool {
    names.split_whitespace().any(|it| it.eq_ignore_ascii_case(name))
}
