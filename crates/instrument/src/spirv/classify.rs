//! What one instruction does, in the terms of the plugin interface.

use anyhow::{Result, bail};
use plugin::Kind;
use rspirv::dr::Instruction;
use rspirv::spirv::{Op, OpenclStd100Op, StorageClass, Word};

use super::module::{KernelModule, id, ids};
use super::origins::passes_pointers_on;
use super::types::{Type, Types, literal};

pub struct Effect {
    pub kind: Kind,
    pub operation: String,
    pub data: Type,
    pub flops: u32,
    pub access: Option<Access>,
}

#[derive(Clone, Copy)]
pub struct Access {
    /// Or an image.
    pub pointer: Word,
    /// A value to add to the pointer, and its unit in bytes.
    pub offset: Option<(Word, u64)>,
    pub bytes: u64,
    /// A value that multiplies `bytes`.
    pub times: Option<Word>,
    /// All of a group's work-items execute it, and it happens once.
    pub once_per_group: bool,
}

impl Access {
    fn of(pointer: Word, bytes: u64) -> Self {
        Self { pointer, offset: None, bytes, times: None, once_per_group: false }
    }

    fn repeated(self, times: Word, types: &Types) -> Self {
        match types.constant(times) {
            Some(times) => Self { bytes: self.bytes.saturating_mul(times), ..self },
            None => Self { times: Some(times), ..self },
        }
    }

    fn effect(self, kind: Kind, operation: &str, data: Type) -> Effect {
        Effect { kind, operation: operation.into(), data, flops: 0, access: Some(self) }
    }
}

/// Fails on an instruction that may touch memory in a way that we cannot count.
pub fn effects(module: &KernelModule, instruction: &Instruction) -> Result<Vec<Effect>> {
    let types = &module.types;
    let (opcode, operand) = (instruction.class.opcode, |index| id(instruction, index));
    let result = types.get(instruction.result_type.unwrap_or(0));
    let whole = |kind, operation, pointer| {
        let data = types.pointee(pointer);
        vec![Access::of(pointer, data.bytes).effect(kind, operation, data)]
    };
    let copy = |operation, to: Access, from| {
        let (from, data) = (Access { pointer: from, ..to }, types.pointee(from));
        vec![from.effect(Kind::LOAD, operation, data), to.effect(Kind::STORE, operation, data)]
    };
    let element = |pointer| Access::of(pointer, types.pointee(pointer).bytes);
    let texel = |kind, operation, data: Type| {
        vec![Access::of(operand(0), data.bytes).effect(kind, operation, data)]
    };
    Ok(match opcode {
        Op::Load => whole(Kind::LOAD, "load", operand(0)),
        Op::Store => whole(Kind::STORE, "store", operand(0)),
        Op::AtomicLoad => whole(Kind::LOAD, "atomic", operand(0)),
        Op::AtomicStore | Op::AtomicFlagClear => whole(Kind::STORE, "atomic", operand(0)),
        _ if instruction.class.opname.starts_with("Atomic") => {
            whole(Kind::ATOMIC, "atomic", operand(0))
        }
        Op::CopyMemory => copy("copy", element(operand(0)), operand(1)),
        Op::CopyMemorySized => {
            copy("copy", Access::of(operand(0), 1).repeated(operand(2), types), operand(1))
        }
        Op::GroupAsyncCopy => {
            let to = Access { once_per_group: true, ..element(operand(1)) };
            copy("async_copy", to.repeated(operand(3), types), operand(2))
        }
        Op::ImageRead | Op::ImageSampleExplicitLod => texel(Kind::LOAD, "read_image", result),
        Op::ImageWrite => texel(Kind::STORE, "write_image", types.of_value(operand(2))),
        Op::ControlBarrier => {
            vec![Effect { kind: Kind::BARRIER, ..operation("barrier", Type::default(), 0) }]
        }
        Op::ExtInst => built_in(types, instruction, result),
        Op::FunctionCall if module.defined(operand(0)).is_some() => Vec::new(),
        _ if passes_pointers_on(opcode) && opcode != Op::Select || only_holds_pointers(opcode) => {
            Vec::new()
        }
        _ => {
            let is_shared = |it| types.class(it).is_some_and(|it| it != StorageClass::Function);
            let called = if opcode == Op::FunctionCall { module.name(operand(0)) } else { "" };
            if opcode != Op::Select && ids(instruction).any(is_shared) {
                let what = if called.is_empty() { instruction.class.opname } else { called };
                bail!("the memory that {what} touches cannot be counted");
            }
            Vec::from_iter(arithmetic(instruction, result, types.of_value(operand(0))))
        }
    })
}

fn only_holds_pointers(opcode: Op) -> bool {
    use Op::*;
    matches!(
        opcode,
        ConvertPtrToU
            | PtrEqual
            | PtrNotEqual
            | PtrDiff
            | ReturnValue
            | CompositeInsert
            | CompositeConstruct
            | GroupWaitEvents
            | GenericPtrMemSemantics
            | Variable
    )
}

fn operation(name: &str, data: Type, flops: u32) -> Effect {
    let flops = if data.scalar.starts_with("fp") { flops } else { 0 };
    Effect { kind: Kind::OPERATION, operation: name.into(), data, flops, access: None }
}

fn arithmetic(instruction: &Instruction, result: Type, input: Type) -> Option<Effect> {
    use Op::*;
    let (name, lanes) = (instruction.class.opname, result.lanes);
    Some(match instruction.class.opcode {
        FAdd | IAdd => operation("add", result, lanes),
        FSub | ISub => operation("sub", result, lanes),
        FMul | IMul | VectorTimesScalar => operation("mul", result, lanes),
        FDiv | SDiv | UDiv => operation("div", result, lanes),
        FRem | FMod | SRem | SMod | UMod => operation("rem", result, lanes),
        Dot => operation("dot", input, (2 * input.lanes).saturating_sub(1)),
        FNegate | SNegate => operation("negate", result, 0),
        ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => {
            operation("shift", result, 0)
        }
        BitwiseAnd | BitwiseOr | BitwiseXor | Not => operation("logic", result, 0),
        BitCount => operation("popcount", result, 0),
        Select => operation("select", result, 0),
        FConvert | ConvertSToF | ConvertUToF => operation("convert", result, 0),
        ConvertFToS | ConvertFToU => operation("convert", input, 0),
        _ if ["Equal", "Than"].iter().any(|it| name.contains(it)) && result.scalar == "bool" => {
            operation("compare", input, 0)
        }
        GroupWaitEvents => return None,
        _ if name.starts_with("Group") => operation("collective", result, 0),
        _ => return None,
    })
}

fn built_in(types: &Types, call: &Instruction, result: Type) -> Vec<Effect> {
    let number = literal(call.operands.get(1)) as u32;
    let name = OpenclStd100Op::from_u32(number).map_or("unknown".into(), |it| format!("{it:?}"));
    let argument = |index: usize| id(call, 2 + index);
    let vector = |kind, operation, data: Type, [offset, pointer]: [Word; 2]| {
        let element = types.pointee(pointer).bytes;
        let is_padded = data.lanes == 3 && name.contains("a_half");
        let offset = Some((offset, element * if is_padded { 4 } else { data.lanes.into() }));
        let access = Access { offset, ..Access::of(pointer, element * u64::from(data.lanes)) };
        vec![access.effect(kind, operation, data)]
    };
    if name.starts_with("vload") {
        return vector(Kind::LOAD, "vload", result, [argument(0), argument(1)]);
    } else if name.starts_with("vstore") {
        return vector(
            Kind::STORE,
            "vstore",
            types.of_value(argument(0)),
            [argument(1), argument(2)],
        );
    } else if name == "prefetch" || name == "printf" {
        return Vec::new();
    }
    let input = types.of_value(argument(0));
    let (name, data, flops) = match name.trim_start_matches("fast_") {
        "mad" | "fma" => ("fma", result, 2 * result.lanes),
        "mix" => ("mix", result, 3 * result.lanes),
        "cross" => ("cross", result, 9),
        "length" => ("length", input, 2 * input.lanes),
        name @ ("distance" | "normalize") => (name, input, 3 * input.lanes),
        name if ROUNDS_OR_CHOOSES.contains(&name) => (name, result, 0),
        name => (name, result, result.lanes),
    };
    // `sincos`, `frexp` and their like store a second result.
    let outputs = ids(call).skip(1).filter(|&it| types.class(it).is_some()).map(|pointer| {
        let data = types.pointee(pointer);
        Access::of(pointer, data.bytes).effect(Kind::STORE, "store", data)
    });
    outputs.chain([operation(name, data, flops)]).collect()
}

/// Built-in functions that are no flops.
#[rustfmt::skip]
const ROUNDS_OR_CHOOSES: &[&str] = &[
    "fabs", "copysign", "sign", "step", "nan", "ceil", "floor", "rint", "round", "trunc", "fmin",
    "fmax", "fmin_common", "fmax_common", "maxmag", "minmag", "fclamp", "select", "bitselect",
    "shuffle", "shuffle2",
];
