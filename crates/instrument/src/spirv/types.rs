//! The types of a module's values, with OpenCL's sizes.

use foldhash::{HashMap, HashSet};
use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};

use super::module::{id, ids, is_decoration};

#[derive(Clone, Copy, Default)]
pub struct Type {
    pub bytes: u64,
    align: u64,
    /// Of a scalar, or a vector's element.
    pub scalar: &'static str,
    pub lanes: u32,
    /// Its storage class, and the type that it points to.
    pub pointer: Option<(StorageClass, Word)>,
    pub is_image: bool,
    pub is_sampler: bool,
    /// If it consists of one kind of float, their size; else 0.
    pub float_bytes: u64,
}

#[derive(Default)]
pub struct Types {
    types: HashMap<Word, Type>,
    type_ids: HashMap<Word, Word>,
    constants: HashMap<Word, u64>,
}

pub fn literal(operand: Option<&Operand>) -> u64 {
    match operand {
        Some(&Operand::LiteralBit64(value)) => value,
        // The parser takes an extended instruction's literals for ids.
        Some(&(Operand::LiteralBit32(value) | Operand::IdRef(value))) => value.into(),
        Some(&Operand::LiteralExtInstInteger(value)) => value.into(),
        _ => 0,
    }
}

impl Types {
    pub fn of(module: &Module) -> Self {
        let mut this = Self::default();
        let packed = module.annotations.iter().filter(|it| is_decoration(it, Decoration::CPacked));
        let packed: HashSet<_> = packed.map(|it| id(it, 0)).collect();
        for instruction in module.all_inst_iter() {
            let Some(result) = instruction.result_id else { continue };
            this.type_ids.extend(instruction.result_type.map(|it| (result, it)));
            if instruction.class.opcode == Op::Constant {
                this.constants.insert(result, literal(instruction.operands.first()));
            } else if instruction.class.opcode.is_type() {
                this.types.insert(result, this.declared(instruction, packed.contains(&result)));
            }
        }
        this
    }

    fn declared(&self, declaration: &Instruction, is_packed: bool) -> Type {
        let (first, number) =
            (self.get(id(declaration, 0)), |at| literal(declaration.operands.get(at)));
        let plain =
            |bytes, scalar| Type { bytes, align: bytes, scalar, lanes: 1, ..Type::default() };
        let widths = ids(declaration).filter_map(|it| self.types.get(&it)).map(|it| it.float_bytes);
        let float_bytes = match declaration.class.opcode {
            Op::TypeFloat => number(0) / 8,
            Op::TypePointer => 0,
            _ => widths.reduce(|a, b| if a == b { a } else { 0 }).unwrap_or(0),
        };
        let shape = match (declaration.class.opcode, number(0)) {
            (Op::TypeInt, 8) => plain(1, "int8"),
            (Op::TypeInt, 16) => plain(2, "int16"),
            (Op::TypeInt, 32) => plain(4, "int32"),
            (Op::TypeInt, _) => plain(8, "int64"),
            (Op::TypeFloat, 16) => plain(2, "fp16"),
            (Op::TypeFloat, 32) => plain(4, "fp32"),
            (Op::TypeFloat, _) => plain(8, "fp64"),
            (Op::TypeBool, _) => plain(1, "bool"),
            (Op::TypeVector, _) => {
                let bytes = first.bytes.saturating_mul(number(1).min(64).next_power_of_two());
                Type { lanes: number(1).min(64) as u32, ..plain(bytes, first.scalar) }
            }
            (Op::TypeArray, _) => {
                let length = self.constant(id(declaration, 1)).unwrap_or(0);
                Type { align: first.align, ..plain(first.bytes.saturating_mul(length), "") }
            }
            (Op::TypeStruct, _) => {
                let (mut bytes, mut align) = (0u64, 1);
                let padded = |bytes: u64, to| bytes.checked_next_multiple_of(to).unwrap_or(bytes);
                for member in ids(declaration).map(|it| self.get(it)) {
                    let own = if is_packed { 1 } else { member.align };
                    (bytes, align) =
                        (padded(bytes, own).saturating_add(member.bytes), align.max(own));
                }
                Type { align, ..plain(padded(bytes, align), "") }
            }
            (Op::TypePointer, _) => match declaration.operands[0] {
                Operand::StorageClass(class) => {
                    Type { pointer: Some((class, id(declaration, 1))), ..plain(8, "pointer") }
                }
                _ => Type::default(),
            },
            (Op::TypeImage | Op::TypeSampledImage, _) => Type { is_image: true, ..plain(8, "") },
            (opcode, _) => Type { is_sampler: opcode == Op::TypeSampler, ..plain(8, "") },
        };
        Type { float_bytes, ..shape }
    }

    /// An id that is not yet a type is that of a pointer declared ahead.
    pub fn get(&self, id: Word) -> Type {
        self.types.get(&id).copied().unwrap_or(Type { bytes: 8, align: 8, ..Type::default() })
    }

    pub fn type_id(&self, value: Word) -> Word {
        self.type_ids.get(&value).copied().unwrap_or(0)
    }

    pub fn of_value(&self, value: Word) -> Type {
        self.get(self.type_id(value))
    }

    pub fn class(&self, pointer: Word) -> Option<StorageClass> {
        self.of_value(pointer).pointer.map(|it| it.0)
    }

    pub fn pointee(&self, pointer: Word) -> Type {
        self.get(self.of_value(pointer).pointer.map_or(0, |it| it.1))
    }

    pub fn constant(&self, value: Word) -> Option<u64> {
        self.constants.get(&value).copied()
    }
}
