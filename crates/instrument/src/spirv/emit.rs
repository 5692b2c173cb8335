//! Writes new instructions for a module. Numbers are 64-bit unless a name says otherwise.

use foldhash::HashMap;
use rspirv::dr::{Block, Function, Instruction, Module, Operand};
use rspirv::spirv::{BuiltIn, Capability, Decoration, FunctionControl, LinkageType};
use rspirv::spirv::{Op, StorageClass, Word};

use super::module::id;

/// A type or a constant, without its id.
type Declaration = (Op, Option<Word>, Vec<Operand>);

pub struct Emitter {
    pub module: Module,
    /// What has been emitted since it was last taken.
    pub code: Vec<Instruction>,
    declared: HashMap<Declaration, Word>,
    pub long: Word,
    pub int: Word,
    pub boolean: Word,
    pub void: Word,
}

fn operands(ids: &[Word]) -> Vec<Operand> {
    ids.iter().map(|&it| Operand::IdRef(it)).collect()
}

impl Emitter {
    pub fn new(module: Module) -> Self {
        let shared = module.types_global_values.iter().filter(|it| it.class.opcode != Op::Variable);
        let key = |it: &Instruction| (it.class.opcode, it.result_type, it.operands.clone());
        let declared = shared.filter_map(|it| Some((key(it), it.result_id?))).collect();
        let mut this =
            Self { module, code: Vec::new(), declared, long: 0, int: 0, boolean: 0, void: 0 };
        let integer = |bits| vec![Operand::LiteralBit32(bits), Operand::LiteralBit32(0)];
        this.long = this.declare(Op::TypeInt, None, integer(64));
        this.int = this.declare(Op::TypeInt, None, integer(32));
        this.boolean = this.declare(Op::TypeBool, None, Vec::new());
        this.void = this.declare(Op::TypeVoid, None, Vec::new());
        for needed in [Capability::Int8, Capability::Int64, Capability::Linkage] {
            let needed = Instruction::new(Op::Capability, None, None, vec![needed.into()]);
            if !this.module.capabilities.contains(&needed) {
                this.module.capabilities.push(needed);
            }
        }
        this
    }

    pub fn id(&mut self) -> Word {
        let header = self.module.header.as_mut().expect("a parsed module has one");
        header.bound += 1;
        header.bound - 1
    }

    pub fn declare(&mut self, opcode: Op, of: Option<Word>, operands: Vec<Operand>) -> Word {
        let key = (opcode, of, operands);
        self.declared.get(&key).copied().unwrap_or_else(|| {
            let id = self.id();
            let declaration = Instruction::new(opcode, of, Some(id), key.2.clone());
            self.module.types_global_values.push(declaration);
            self.declared.insert(key, id);
            id
        })
    }

    pub fn pointer_type(&mut self, class: StorageClass, to: Word) -> Word {
        self.declare(Op::TypePointer, None, vec![class.into(), Operand::IdRef(to)])
    }

    /// Of a pointer to numbers.
    pub fn words_type(&mut self, class: StorageClass) -> Word {
        self.pointer_type(class, self.long)
    }

    pub fn function_type(&mut self, result_and_parameters: &[Word]) -> Word {
        self.declare(Op::TypeFunction, None, operands(result_and_parameters))
    }

    pub fn number(&mut self, value: impl TryInto<u64>) -> Word {
        let value = Operand::LiteralBit64(value.try_into().unwrap_or(u64::MAX));
        self.declare(Op::Constant, Some(self.long), vec![value])
    }

    pub fn number_32(&mut self, value: u32) -> Word {
        self.declare(Op::Constant, Some(self.int), vec![Operand::LiteralBit32(value)])
    }

    pub fn emit(&mut self, opcode: Op, of: Word, operands: Vec<Operand>) -> Word {
        let id = self.id();
        self.code.push(Instruction::new(opcode, Some(of), Some(id), operands));
        id
    }

    pub fn value(&mut self, opcode: Op, of: Word, ids: &[Word]) -> Word {
        self.emit(opcode, of, operands(ids))
    }

    pub fn statement(&mut self, opcode: Op, ids: &[Word]) {
        self.code.push(Instruction::new(opcode, None, None, operands(ids)));
    }

    pub fn compute(&mut self, opcode: Op, a: Word, b: Word) -> Word {
        self.value(opcode, self.long, &[a, b])
    }

    /// With a constant on the right.
    pub fn compute_with(&mut self, opcode: Op, a: Word, b: impl TryInto<u64>) -> Word {
        let b = self.number(b);
        self.compute(opcode, a, b)
    }

    pub fn product(&mut self, factors: &[Word]) -> Word {
        let one = self.number(1);
        factors.iter().fold(one, |product, &it| self.compute(Op::IMul, product, it))
    }

    pub fn test(&mut self, opcode: Op, a: Word, b: Word) -> Word {
        self.value(opcode, self.boolean, &[a, b])
    }

    pub fn not(&mut self, condition: Word) -> Word {
        self.value(Op::LogicalNot, self.boolean, &[condition])
    }

    /// `value` if all conditions hold, and else 0.
    pub fn only_if(&mut self, conditions: &[Word], value: Word) -> Word {
        let zero = self.number(0);
        conditions
            .iter()
            .fold(value, |it, &holds| self.value(Op::Select, self.long, &[holds, it, zero]))
    }

    /// `words` is a pointer to numbers, and `index` a value.
    pub fn element(&mut self, class: StorageClass, words: Word, index: Word) -> Word {
        let of = self.words_type(class);
        self.value(Op::InBoundsPtrAccessChain, of, &[words, index])
    }

    pub fn load(&mut self, pointer: Word) -> Word {
        self.value(Op::Load, self.long, &[pointer])
    }

    /// Stores the low byte of `value`, so many bytes into the global memory at `words`.
    pub fn store_byte(&mut self, words: Word, index: Word, value: Word) {
        let byte = self.declare(Op::TypeInt, None, [8, 0].map(Operand::LiteralBit32).into());
        let bytes = self.pointer_type(StorageClass::CrossWorkgroup, byte);
        let first = self.value(Op::Bitcast, bytes, &[words]);
        let place = self.value(Op::InBoundsPtrAccessChain, bytes, &[first, index]);
        let value = self.value(Op::UConvert, byte, &[value]);
        self.statement(Op::Store, &[place, value]);
    }

    /// A built-in variable's three components.
    pub fn built_in(&mut self, which: BuiltIn) -> [Word; 3] {
        let components = vec![Operand::IdRef(self.long), Operand::LiteralBit32(3)];
        let vector = self.declare(Op::TypeVector, None, components);
        let known =
            self.module.annotations.iter().find(|it| it.operands.get(2) == Some(&which.into()));
        let variable = known.map(|it| id(it, 0)).unwrap_or_else(|| self.import(which, vector));
        let all = Operand::IdRef(self.value(Op::Load, vector, &[variable]));
        [0u32, 1, 2]
            .map(|it| self.emit(Op::CompositeExtract, self.long, vec![all.clone(), it.into()]))
    }

    fn import(&mut self, which: BuiltIn, of: Word) -> Word {
        let (pointer, id) = (self.pointer_type(StorageClass::Input, of), self.id());
        let class = vec![StorageClass::Input.into()];
        let module = &mut self.module;
        module.types_global_values.push(Instruction::new(
            Op::Variable,
            Some(pointer),
            Some(id),
            class,
        ));
        let name = Operand::LiteralString(format!("__spirv_BuiltIn{which:?}"));
        for decoration in [
            vec![Decoration::BuiltIn.into(), which.into()],
            vec![Decoration::Constant.into()],
            vec![Decoration::LinkageAttributes.into(), name, LinkageType::Import.into()],
        ] {
            let operands = [vec![Operand::IdRef(id)], decoration].concat();
            module.annotations.push(Instruction::new(Op::Decorate, None, None, operands));
        }
        module.entry_points[0].operands.push(Operand::IdRef(id));
        id
    }

    /// With the first dimension running fastest.
    pub fn linear(&mut self, [x, y, z]: [Word; 3], [width, height, _]: [Word; 3]) -> Word {
        [(height, y), (width, x)].into_iter().fold(z, |outer, (size, inner)| {
            let scaled = self.compute(Op::IMul, outer, size);
            self.compute(Op::IAdd, scaled, inner)
        })
    }

    /// Adds a function without a result. Its `body` gets the parameters, and a label for
    /// [`Self::leave_unless`].
    pub fn function<const N: usize>(
        &mut self,
        control: FunctionControl,
        parameter_types: [Word; N],
        body: impl FnOnce(&mut Self, [Word; N], Word),
    ) -> Word {
        let outer = std::mem::take(&mut self.code);
        let signature = self.function_type(&[&[self.void], &parameter_types[..]].concat());
        let control = vec![control.into(), Operand::IdRef(signature)];
        let function = self.emit(Op::Function, self.void, control);
        let def = self.code.pop();
        let values = parameter_types.map(|of| self.value(Op::FunctionParameter, of, &[]));
        let parameters = std::mem::take(&mut self.code);
        let (start, end) = (self.id(), self.id());
        self.label(start);
        body(self, values, end);
        self.statement(Op::Branch, &[end]);
        self.label(end);
        self.statement(Op::Return, &[]);

        let code = std::mem::replace(&mut self.code, outer);
        let blocks = code.chunk_by(|_, next| next.class.opcode != Op::Label);
        let blocks =
            blocks.map(|it| Block { label: Some(it[0].clone()), instructions: it[1..].into() });
        let end = Some(Instruction::new(Op::FunctionEnd, None, None, Vec::new()));
        self.module.functions.push(Function { def, end, parameters, blocks: blocks.collect() });
        function
    }

    pub fn leave_unless(&mut self, condition: Word, end: Word) {
        let next = self.id();
        self.statement(Op::BranchConditional, &[condition, next, end]);
        self.label(next);
    }

    fn label(&mut self, id: Word) {
        self.code.push(Instruction::new(Op::Label, None, Some(id), Vec::new()));
    }
}
