//! Which arguments and variables each pointer may point into.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use rspirv::dr::Instruction;
use rspirv::spirv::{Op, StorageClass, Word};

use super::module::{KernelModule, body, id, ids};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Origin {
    /// A kernel's parameter or a variable of the module, by its id.
    Object(Word),
    Private,
    /// Read from memory, or made from a number.
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Value(Word),
    /// What a private variable holds.
    Contents(Word),
    /// What a function returns.
    Returned(Word),
}

#[derive(Default)]
pub struct Origins {
    sets: HashMap<Node, BTreeSet<Origin>>,
    flows: HashMap<Node, Vec<Node>>,
    /// All parameters and variables, with their storage classes.
    objects: Vec<(Word, StorageClass)>,
    pub private_variables: HashSet<Word>,
}

impl Origins {
    pub fn of(module: &KernelModule) -> Self {
        let mut this = Self::default();
        let globals = &module.module.types_global_values;
        let variables = globals.iter().filter(|it| it.class.opcode == Op::Variable);
        for object in
            module.kernel().parameters.iter().chain(variables).filter_map(|it| it.result_id)
        {
            match module.types.class(object) {
                Some(StorageClass::Function) => this.seed(object, Origin::Private),
                Some(StorageClass::Input) => {}
                class => {
                    this.seed(object, Origin::Object(object));
                    this.objects.extend(class.map(|class| (object, class)));
                }
            }
        }
        let code = || module.functions().flat_map(|it| body(it.1));
        let variables = code().filter(|it| it.class.opcode == Op::Variable);
        this.private_variables = variables.filter_map(|it| it.result_id).collect();
        // Once a variable's address is passed on, it can be written in ways that we do not follow.
        let mut followed = this.private_variables.clone();
        for instruction in code() {
            let is_direct = matches!(instruction.class.opcode, Op::Load | Op::Store);
            ids(instruction).skip(is_direct.into()).for_each(|it| _ = followed.remove(&it));
        }
        for constant in globals.iter().filter(|it| it.class.opcode == Op::SpecConstantOp) {
            this.connect(module, 0, constant, &followed);
        }
        for (_, function) in module.functions() {
            let within = function.def_id().unwrap_or(0);
            body(function).for_each(|it| this.connect(module, within, it, &followed));
        }
        this.spread();
        this
    }

    fn seed(&mut self, value: Word, origin: Origin) {
        self.sets.entry(Node::Value(value)).or_default().insert(origin);
    }

    fn flow(&mut self, from: Node, to: Node) {
        self.flows.entry(from).or_default().push(to);
    }

    fn connect(
        &mut self,
        module: &KernelModule,
        within: Word,
        instruction: &Instruction,
        followed: &HashSet<Word>,
    ) {
        use Node::*;
        let is_tracked = |value: &Word| {
            let of = module.types.of_value(*value);
            of.pointer.is_some() || of.is_image
        };
        let (first, result) = (id(instruction, 0), instruction.result_id.unwrap_or(0));
        match instruction.class.opcode {
            Op::Store if followed.contains(&first) => {
                self.flow(Value(id(instruction, 1)), Contents(first));
            }
            Op::ReturnValue => self.flow(Value(first), Returned(within)),
            Op::FunctionCall if module.defined(first).is_some() => {
                let parameters = module.defined(first).into_iter().flat_map(|it| &it.parameters);
                for (given, parameter) in ids(instruction).skip(1).zip(parameters) {
                    self.flow(Value(given), Value(parameter.result_id.unwrap_or(0)));
                }
                self.flow(Returned(first), Value(result));
            }
            _ if !is_tracked(&result) => {}
            Op::Variable => self.seed(result, Origin::Private),
            Op::Load if followed.contains(&first) => self.flow(Contents(first), Value(result)),
            opcode if passes_pointers_on(opcode) && ids(instruction).any(|it| is_tracked(&it)) => {
                ids(instruction)
                    .filter(is_tracked)
                    .for_each(|it| self.flow(Value(it), Value(result)));
            }
            _ => self.seed(result, Origin::Unknown),
        }
    }

    fn spread(&mut self) {
        let mut pending = Vec::from_iter(self.sets.keys().copied());
        while let Some(from) = pending.pop() {
            let origins = self.sets[&from].clone();
            for &to in self.flows.get(&from).into_iter().flatten() {
                let set = self.sets.entry(to).or_default();
                if !origins.is_subset(set) {
                    set.extend(&origins);
                    pending.push(to);
                }
            }
        }
    }

    /// Objects come first. The last is what remains when an address is in none of the others.
    pub fn candidates(&self, pointer: Word, class: Option<StorageClass>) -> Vec<Origin> {
        if class == Some(StorageClass::Function) {
            return vec![Origin::Private];
        }
        let mut set = self.sets.get(&Node::Value(pointer)).cloned().unwrap_or_default();
        if class.is_none() && set.len() != 1 {
            return vec![Origin::Unknown];
        } else if set.is_empty() || set.contains(&Origin::Unknown) {
            let fits = |of| class == Some(StorageClass::Generic) || class == Some(of);
            set.extend(self.objects.iter().filter(|it| fits(it.1)).map(|it| Origin::Object(it.0)));
            set.remove(&Origin::Private);
            set.insert(Origin::Unknown);
        }
        set.into_iter().collect()
    }
}

pub fn passes_pointers_on(opcode: Op) -> bool {
    use Op::*;
    matches!(
        opcode,
        AccessChain
            | InBoundsAccessChain
            | PtrAccessChain
            | InBoundsPtrAccessChain
            | Bitcast
            | PtrCastToGeneric
            | GenericCastToPtr
            | GenericCastToPtrExplicit
            | CopyObject
            | Phi
            | Select
            | SampledImage
            | Image
            | SpecConstantOp
    )
}
