//! What both passes do to a kernel: add the buffer argument, give each work-item a private array
//! as its state, hand both to every function, and splice code in.
//!
//! The array is indexed only by constants, so the driver's compiler turns it into registers.

use std::collections::BTreeMap;

use foldhash::HashMap;
use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::StorageClass::{CrossWorkgroup, Function, Generic};
use rspirv::spirv::{BuiltIn, Decoration, FunctionControl, Op, Word};

use super::classify::Access;
use super::emit::Emitter;
use super::module::{KernelModule, callee, id, is_decoration};
use super::sites::Place;

pub struct Rewriter<'a> {
    original: &'a KernelModule,
    pub out: Emitter,
    /// By function.
    scopes: HashMap<usize, Scope>,
    /// What goes in front of an instruction, by function, block and index.
    insertions: HashMap<(usize, usize, usize), Vec<Instruction>>,
    state_words: usize,
    /// Where the state holds an object's start and then its size; apart for generic addresses.
    extents: BTreeMap<(Word, bool), usize>,
}

/// How a function knows the two pointers.
#[derive(Clone, Copy)]
pub struct Scope {
    pub state: Word,
    pub buffer: Word,
}

impl Scope {
    pub fn slot(self, out: &mut Emitter, index: usize) -> Word {
        let index = out.number(index);
        out.element(Function, self.state, index)
    }

    pub fn get(self, out: &mut Emitter, index: usize) -> Word {
        let slot = self.slot(out, index);
        out.load(slot)
    }

    pub fn set(self, out: &mut Emitter, index: usize, value: Word) {
        let slot = self.slot(out, index);
        out.statement(Op::Store, &[slot, value]);
    }

    pub fn header(self, out: &mut Emitter, index: usize) -> Word {
        let index = out.number(index);
        let word = out.element(CrossWorkgroup, self.buffer, index);
        out.load(word)
    }
}

impl<'a> Rewriter<'a> {
    /// The first `state_words` of the state are the caller's, and start as 0.
    pub fn new(original: &'a KernelModule, state_words: usize) -> Self {
        let mut out = Emitter::new(original.module.clone());
        let scope = |&function: &usize| (function, Scope { state: out.id(), buffer: out.id() });
        let scopes = original.call_order.iter().map(scope).collect();
        let (insertions, extents) = Default::default();
        Self { original, out, scopes, insertions, state_words, extents }
    }

    pub fn scope(&self, function: usize) -> Scope {
        self.scopes[&function]
    }

    pub fn kernel_scope(&self) -> Scope {
        self.scope(self.original.call_order[0])
    }

    /// Puts what has been emitted in front of an instruction.
    pub fn place_at(&mut self, function: usize, block: usize, instruction: usize) {
        self.insertions
            .entry((function, block, instruction))
            .or_default()
            .append(&mut self.out.code);
    }

    /// Puts what has been emitted at the end of a block, ahead of its branch and the hints on that.
    pub fn place_last(&mut self, function: usize, block: usize) {
        let code = &self.original.module.functions[function].blocks[block].instructions;
        let is_hint = |it: &&Instruction| {
            use Op::*;
            matches!(it.class.opcode, LoopMerge | SelectionMerge | LoopControlINTEL | Line | NoLine)
        };
        let hints = code.iter().rev().skip(1).take_while(is_hint).count();
        self.place_at(function, block, code.len() - 1 - hints);
    }

    pub fn widened(&mut self, value: Word) -> Word {
        match self.original.types.type_id(value) == self.out.long {
            true => value,
            false => self.out.value(Op::UConvert, self.out.long, &[value]),
        }
    }

    pub fn address(&mut self, access: Access) -> Word {
        let start = self.out.value(Op::ConvertPtrToU, self.out.long, &[access.pointer]);
        let Some((offset, unit)) = access.offset else { return start };
        let offset = self.widened(offset);
        let offset = self.out.compute_with(Op::IMul, offset, unit);
        self.out.compute(Op::IAdd, start, offset)
    }

    /// What must hold for an execution of the access to belong to this site.
    pub fn conditions(&mut self, place: &Place, access: Access) -> Vec<Word> {
        let mut conditions = Vec::new();
        if access.once_per_group {
            let [x, y, z] = self.out.built_in(BuiltIn::LocalInvocationId);
            let zero = self.out.number(0);
            conditions.extend([x, y, z].map(|it| self.out.test(Op::IEqual, it, zero)));
        }
        let is_generic = self.original.types.class(access.pointer) == Some(Generic);
        let outside = place.outside.iter().map(|&it| (it, Op::UGreaterThanEqual));
        for (object, comparison) in outside.chain(place.inside.map(|it| (it, Op::ULessThan))) {
            let free = self.state_words + 2 * self.extents.len();
            let slot = *self.extents.entry((object, is_generic)).or_insert(free);
            let (address, scope) = (self.address(access), self.scope(place.function));
            let [start, size] = [slot, slot + 1].map(|it| scope.get(&mut self.out, it));
            let offset = self.out.compute(Op::ISub, address, start);
            conditions.push(self.out.test(comparison, offset, size));
        }
        conditions
    }

    /// What has been emitted runs when a work-item starts. Gives the module.
    pub fn finish(mut self) -> Vec<u8> {
        let mut callers_start = std::mem::take(&mut self.out.code);
        self.start_state();
        self.out.code.append(&mut callers_start);
        let code = &self.original.kernel().blocks[0].instructions;
        let last_variable = code.iter().rposition(|it| it.class.opcode == Op::Variable);
        let start = (self.original.call_order[0], 0, last_variable.map_or(0, |it| it + 1));
        self.out.code.extend(self.insertions.remove(&start).unwrap_or_default());
        self.place_at(start.0, start.1, start.2);

        for &function in &self.original.call_order {
            self.extend_signature(function);
            self.splice(function);
        }
        let mut module = self.out.module;
        // Strings also carry the types of the arguments, of which there is now one more.
        module.debug_string_source.retain(|it| it.class.opcode == Op::Source);
        module.debug_string_source.iter_mut().for_each(|it| it.operands.truncate(2));
        module.debug_module_processed.clear();
        // Unless a function is private, the driver must keep a copy of it.
        let is_defined = |it: &Instruction| self.original.defined(id(it, 0)).is_some();
        module
            .annotations
            .retain(|it| !(is_decoration(it, Decoration::LinkageAttributes) && is_defined(it)));
        module.assemble().into_iter().flat_map(u32::to_le_bytes).collect()
    }

    fn start_state(&mut self) {
        let (scope, out, types) = (self.kernel_scope(), &mut self.out, &self.original.types);
        let length = out.number((self.state_words + 2 * self.extents.len()).max(1));
        let array = out.declare(Op::TypeArray, None, [out.long, length].map(Operand::IdRef).into());
        let (pointer, words, zero) =
            (out.pointer_type(Function, array), out.words_type(Function), out.number(0));
        let variable = out.emit(Op::Variable, pointer, vec![Function.into()]);
        let first = [variable, zero, zero].map(Operand::IdRef).into();
        out.code.push(Instruction::new(
            Op::InBoundsPtrAccessChain,
            Some(words),
            Some(scope.state),
            first,
        ));
        (0..self.state_words).for_each(|slot| scope.set(out, slot, zero));

        let parameters = &self.original.kernel().parameters;
        for (&(object, is_generic), &slot) in &self.extents {
            let size = match parameters.iter().position(|it| it.result_id == Some(object)) {
                Some(argument) => scope.header(out, 1 + argument),
                None => out.number(types.pointee(object).bytes),
            };
            let pointer = match types.of_value(object).pointer.filter(|_| is_generic) {
                Some((_, pointee)) => {
                    let generic = out.pointer_type(Generic, pointee);
                    out.value(Op::PtrCastToGeneric, generic, &[object])
                }
                None => object,
            };
            let start = out.value(Op::ConvertPtrToU, out.long, &[pointer]);
            scope.set(out, slot, start);
            scope.set(out, slot + 1, size);
        }
    }

    fn extend_signature(&mut self, function: usize) {
        let (Scope { state, buffer }, out) = (self.scope(function), &mut self.out);
        let is_kernel = function == self.original.call_order[0];
        let added = [(state, out.words_type(Function)), (buffer, out.words_type(CrossWorkgroup))];
        let added = added[is_kernel.into()..].iter().map(|&(id, of)| {
            Instruction::new(Op::FunctionParameter, Some(of), Some(id), Vec::new())
        });
        let definition = &mut out.module.functions[function];
        definition.parameters.extend(added);
        let typed = definition.def.iter().chain(&definition.parameters);
        let types: Vec<_> = typed.filter_map(|it| it.result_type).collect();
        let signature = Operand::IdRef(out.function_type(&types));
        // Unoptimised code forbids inlining, which would keep the state in memory.
        let control = if is_kernel { FunctionControl::NONE } else { FunctionControl::INLINE };
        let def = out.module.functions[function].def.iter_mut();
        def.for_each(|def| def.operands = vec![control.into(), signature.clone()]);
    }

    fn splice(&mut self, function: usize) {
        let Scope { state, buffer } = self.scope(function);
        for (block, code) in self.out.module.functions[function].blocks.iter_mut().enumerate() {
            for (index, mut instruction) in
                std::mem::take(&mut code.instructions).into_iter().enumerate()
            {
                let inserted = self.insertions.remove(&(function, block, index));
                code.instructions.extend(inserted.into_iter().flatten());
                if callee(&instruction).is_some_and(|it| self.original.defined(it).is_some()) {
                    instruction.operands.extend([state, buffer].map(Operand::IdRef));
                }
                if !matches!(instruction.class.opcode, Op::Line | Op::NoLine) {
                    code.instructions.push(instruction);
                }
            }
        }
    }
}
