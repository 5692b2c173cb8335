//! Reads a module, and keeps only what one kernel needs.

use anyhow::{Context, Result, anyhow, bail, ensure};
use foldhash::{HashMap, HashSet};
use rspirv::binary::{Consumer, ParseAction, parse_bytes};
use rspirv::dr::{Function, Instruction, Loader, Module, ModuleHeader, Operand};
use rspirv::spirv::{AddressingModel, Decoration, Op, Word};

use super::types::Types;

/// Far above real code, and far below what the stack holds.
const DEEPEST_CALLS: usize = 200;
/// The specification's limit.
const MOST_IDS: Word = 4_194_303;

pub struct KernelModule {
    pub module: Module,
    pub types: Types,
    /// Indices of the functions with a body: the kernel, and each other one after its callers.
    pub call_order: Vec<usize>,
    /// `OpName` and `OpString`.
    pub names: HashMap<Word, String>,
}

/// The id among an instruction's operands, or 0.
pub fn id(instruction: &Instruction, operand: usize) -> Word {
    instruction.operands.get(operand).and_then(Operand::id_ref_any).unwrap_or(0)
}

pub fn ids(instruction: &Instruction) -> impl Iterator<Item = Word> {
    instruction.operands.iter().filter_map(Operand::id_ref_any)
}

pub fn body(function: &Function) -> impl Iterator<Item = &Instruction> {
    function.blocks.iter().flat_map(|block| &block.instructions)
}

pub fn callee(instruction: &Instruction) -> Option<Word> {
    (instruction.class.opcode == Op::FunctionCall).then(|| id(instruction, 0))
}

pub fn text(instruction: &Instruction) -> Option<&str> {
    instruction.operands.iter().find_map(|operand| match operand {
        Operand::LiteralString(text) => Some(text.as_str()),
        _ => None,
    })
}

pub fn is_decoration(instruction: &Instruction, decoration: Decoration) -> bool {
    instruction.operands.get(1) == Some(&Operand::Decoration(decoration))
}

impl KernelModule {
    pub fn read(binary: &[u8], name: &str) -> Result<Self> {
        ensure!(is_framed(binary), "its SPIR-V is unreadable: an instruction is cut or malformed");
        let mut reader = WithoutDebugInfo::default();
        parse_bytes(binary, &mut reader).map_err(|it| anyhow!("its SPIR-V is unreadable: {it}"))?;
        let mut module = reader.loader.module();
        let has_room = module.header.as_ref().is_some_and(|it| it.bound <= MOST_IDS);
        ensure!(has_room, "its SPIR-V has more than {MOST_IDS} ids");
        let model = module.memory_model.as_ref().and_then(|it| it.operands.first());
        let is_64_bit = model == Some(&Operand::AddressingModel(AddressingModel::Physical64));
        ensure!(is_64_bit, "its SPIR-V does not have 64-bit addresses");
        let is_specialised =
            module.annotations.iter().any(|it| is_decoration(it, Decoration::SpecId));
        ensure!(!is_specialised, "it has specialisation constants");

        module.entry_points.retain(|entry| text(entry) == Some(name));
        let entry =
            module.entry_points.first().context("the compiled source has no such kernel")?;
        let entry = id(entry, 1);
        let kernel = unwrap_entry(&mut module, entry);
        let mut reached = Vec::new();
        callees_first(&module, kernel, &mut Vec::new(), &mut reached)?;
        module
            .functions
            .retain(|function| function.def_id().is_some_and(|it| reached.contains(&it)));
        prune(&mut module);

        let index = |&id: &Word| {
            module.functions.iter().position(|it| it.def_id() == Some(id) && !it.blocks.is_empty())
        };
        ensure!(index(&kernel).is_some(), "its SPIR-V has no body for it");
        let call_order = reached.iter().rev().filter_map(index).collect();
        let named = module.debug_names.iter().filter(|it| it.class.opcode == Op::Name);
        let strings = module.debug_string_source.iter().filter_map(|it| Some((it.result_id?, it)));
        let texts = named.map(|it| (id(it, 0), it)).chain(strings);
        let names = texts.filter_map(|(id, it)| Some((id, text(it)?.to_owned()))).collect();
        Ok(Self { types: Types::of(&module), module, call_order, names })
    }

    pub fn kernel(&self) -> &Function {
        &self.module.functions[self.call_order[0]]
    }

    pub fn functions(&self) -> impl Iterator<Item = (usize, &Function)> {
        self.call_order.iter().map(|&index| (index, &self.module.functions[index]))
    }

    /// `None` for one that the driver supplies.
    pub fn defined(&self, id: Word) -> Option<&Function> {
        self.functions().map(|it| it.1).find(|function| function.def_id() == Some(id))
    }

    pub fn name(&self, id: Word) -> &str {
        self.names.get(&id).map_or("", String::as_str)
    }
}

/// rspirv panics on an instruction that overruns the module, and on some that a constant cannot hold.
fn is_framed(binary: &[u8]) -> bool {
    const HEADER_WORDS: usize = 5;
    const NO_OPERATIONS: [Op; 4] = [Op::Constant, Op::SpecConstant, Op::SpecConstantOp, Op::Switch];
    let is = |word: [u8; 4], opcode: Op| word[..2] == (opcode as u16).to_le_bytes();
    let mut words = binary.as_chunks().0.get(HEADER_WORDS..).unwrap_or_default();
    while let Some(&first @ [_, _, low, high]) = words.first() {
        match words.split_off(..u16::from_le_bytes([low, high]).into()) {
            None | Some([]) => return false,
            Some(&[_, _, _, inner, ..])
                if is(first, Op::SpecConstantOp)
                    && NO_OPERATIONS.iter().any(|&it| is(inner, it)) =>
            {
                return false;
            }
            Some(_) => {}
        }
    }
    true
}

/// `OpLine` is all that we need of the debug information, and the loader refuses the rest.
#[derive(Default)]
struct WithoutDebugInfo {
    loader: Loader,
    sets: HashSet<Word>,
}

impl Consumer for WithoutDebugInfo {
    fn initialize(&mut self) -> ParseAction {
        self.loader.initialize()
    }

    fn finalize(&mut self) -> ParseAction {
        self.loader.finalize()
    }

    fn consume_header(&mut self, header: ModuleHeader) -> ParseAction {
        self.loader.consume_header(header)
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        let is_debug = |set: &str| set.to_lowercase().contains("debug");
        match instruction.class.opcode {
            Op::ExtInstImport if text(&instruction).is_some_and(is_debug) => {
                self.sets.extend(instruction.result_id);
            }
            Op::ExtInst if self.sets.contains(&id(&instruction, 0)) => {}
            _ => return self.loader.consume_instruction(instruction),
        }
        ParseAction::Continue
    }
}

/// llvm-spirv wraps each kernel in an entry point that only calls it, and drops that wrapper when
/// it translates back. So the wrapped function becomes the entry point.
fn unwrap_entry(module: &mut Module, entry: Word) -> Word {
    let function = |id| module.functions.iter().find(|it| it.def_id() == Some(id));
    let wrapped = function(entry).and_then(|wrapper| {
        let mut steps =
            body(wrapper).filter(|it| !matches!(it.class.opcode, Op::Line | Op::NoLine));
        let (call, end) = (steps.next()?, steps.next()?);
        let inner = function(callee(call)?).filter(|it| !it.blocks.is_empty())?;
        let forwards =
            ids(call).skip(1).eq(wrapper.parameters.iter().filter_map(|it| it.result_id));
        let is_alike = inner.def.as_ref()?.result_type == wrapper.def.as_ref()?.result_type;
        inner.def_id().filter(|_| forwards && is_alike && end.class.opcode == Op::Return)
    });
    let Some(kernel) = wrapped else { return entry };
    let users = module.entry_points.iter_mut().chain(&mut module.execution_modes);
    let operands = users.flat_map(|it| &mut it.operands).filter_map(Operand::id_ref_any_mut);
    operands.filter(|it| **it == entry).for_each(|it| *it = kernel);
    let is_export = |it: &Instruction| is_decoration(it, Decoration::LinkageAttributes);
    module.annotations.retain(|it| !(id(it, 0) == kernel && is_export(it)));
    kernel
}

fn callees_first(
    module: &Module,
    function: Word,
    path: &mut Vec<Word>,
    order: &mut Vec<Word>,
) -> Result<()> {
    if order.contains(&function) {
        return Ok(());
    } else if path.contains(&function) {
        bail!("it is recursive");
    }
    ensure!(path.len() < DEEPEST_CALLS, "its calls nest more than {DEEPEST_CALLS} deep");
    path.push(function);
    let definition = module.functions.iter().find(|it| it.def_id() == Some(function));
    for next in body(definition.context("its SPIR-V lacks a function")?).filter_map(callee) {
        callees_first(module, next, path, order)?;
    }
    order.extend(path.pop());
    Ok(())
}

/// Drops other kernels' variables, and all that refers to something dropped.
fn prune(module: &mut Module) {
    let mut used: HashSet<_> = module.functions.iter().flat_map(body).flat_map(ids).collect();
    let mut kept = Vec::new();
    for global in module.types_global_values.drain(..).rev() {
        let is_needed = match global.class.opcode {
            Op::Line | Op::NoLine => false,
            Op::Variable | Op::SpecConstantOp | Op::ConstantComposite => {
                global.result_id.is_some_and(|it| used.contains(&it))
            }
            _ => true,
        };
        if is_needed {
            used.extend(ids(&global));
            kept.push(global);
        }
    }
    module.types_global_values.extend(kept.into_iter().rev());

    let defined: HashSet<_> = module.all_inst_iter().filter_map(|it| it.result_id).collect();
    let lists = module.annotations.iter_mut().filter(|it| it.class.opcode == Op::GroupDecorate);
    for list in lists.chain(&mut module.entry_points) {
        list.operands.retain(|it| it.id_ref_any().is_none_or(|id| defined.contains(&id)));
    }
    for section in [&mut module.annotations, &mut module.debug_names, &mut module.execution_modes] {
        section.retain(|it| ids(it).all(|id| defined.contains(&id)));
    }
    let entry = id(&module.entry_points[0], 1);
    module.execution_modes.retain(|mode| id(mode, 0) == entry);
}
