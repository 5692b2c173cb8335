//! Lists a kernel's sites, and where each is in its module.

use anyhow::{Result, ensure};
use plugin::Kind;
use rspirv::dr::Block;
use rspirv::spirv::{Op, StorageClass, Word};

use super::classify::{Access, Effect, effects};
use super::module::{KernelModule, id};
use super::origins::{Origin, Origins};
use super::types::literal;
use crate::plugins::Site;

const MOST_SITES: usize = 1_000_000;

#[derive(Clone, Default)]
pub struct Place {
    pub function: usize,
    pub block: usize,
    pub instruction: usize,
    pub access: Option<Access>,
    /// The index of the kernel's argument that is accessed.
    pub argument: Option<usize>,
    /// An access that may have several targets is a site for each, told apart by address: it lies
    /// in none of the objects `outside`, and in the one `inside`.
    pub outside: Vec<Word>,
    pub inside: Option<Word>,
}

impl Place {
    /// Whether it runs exactly as often as its block, and moves the same bytes each time.
    pub fn follows_block(&self) -> bool {
        self.access.is_none_or(|it| it.times.is_none() && !it.once_per_group)
            && self.outside.is_empty()
            && self.inside.is_none()
    }
}

struct Finder<'a> {
    module: &'a KernelModule,
    origins: Origins,
    found: Vec<(Site, Place)>,
}

pub fn find(module: &KernelModule) -> Result<Vec<(Site, Place)>> {
    let mut finder = Finder { module, origins: Origins::of(module), found: Vec::new() };
    for (function, definition) in module.functions() {
        let name = module.name(definition.def_id().unwrap_or(0));
        for (block, code) in definition.blocks.iter().enumerate() {
            let site = Site { function: name.into(), lanes: 1, ..Site::default() };
            finder.block(code, site, Place { function, block, ..Place::default() })?;
            ensure!(finder.found.len() <= MOST_SITES, "it has more than {MOST_SITES} sites");
        }
    }
    Ok(finder.found)
}

impl Finder<'_> {
    /// `here` is a site of the block's kind, which follows the source position.
    fn block(&mut self, code: &Block, mut here: Site, mut place: Place) -> Result<()> {
        let (block, mut lines) = (self.found.len(), Vec::<usize>::new());
        self.found.push((here.clone(), place.clone()));
        for (index, instruction) in code.instructions.iter().enumerate() {
            match instruction.class.opcode {
                Op::Line => {
                    here.file = self.module.name(id(instruction, 0)).into();
                    here.line = literal(instruction.operands.get(1)) as u32;
                    continue;
                }
                Op::NoLine => {
                    (here.file, here.line) = Default::default();
                    continue;
                }
                // The translator puts the address of a variable in any block ahead of its use.
                Op::InBoundsPtrAccessChain | Op::PtrAccessChain | Op::Bitcast | Op::Phi => continue,
                _ => place.instruction = index,
            }
            let is_here = |it: &Site| (it.line, &it.file) == (here.line, &here.file);
            let mut line = lines.iter().copied().find(|&it| is_here(&self.found[it].0));
            if line.is_none() && here.line > 0 {
                if lines.is_empty() {
                    self.found[block].0 =
                        Site { instructions: self.found[block].0.instructions, ..here.clone() };
                }
                line = Some(self.found.len());
                lines.extend(line);
                self.found.push((Site { kind: Kind::LINE.0, ..here.clone() }, place.clone()));
            }
            for effect in effects(self.module, instruction)? {
                if self.effect(effect, &here, &place) {
                    line.into_iter()
                        .chain([block])
                        .for_each(|it| self.found[it].0.instructions += 1);
                }
            }
        }
        Ok(())
    }

    /// Whether it is worth a site.
    fn effect(&mut self, effect: Effect, here: &Site, place: &Place) -> bool {
        let Effect { kind, operation, data, flops, access } = effect;
        let (data_type, lanes) = (data.scalar.into(), data.lanes.max(1));
        let site = Site { kind: kind.0, operation, data_type, lanes, flops, ..here.clone() };
        let mut place = Place { access, ..place.clone() };
        let Some(Access { pointer, .. }) = access else {
            self.found.push((site, place));
            return true;
        };
        let class = self.module.types.class(pointer);
        let candidates = self.origins.candidates(pointer, class);
        // A plain variable will be a register, and an initialiser will be part of the code.
        if class == Some(StorageClass::Input)
            || self.origins.private_variables.contains(&pointer)
            || matches!(candidates[..], [Origin::Object(it)] if self.is_compilers_own(it))
        {
            return false;
        }
        for (index, &origin) in candidates.iter().enumerate() {
            let mut site = Site { space: space(class).into(), ..site.clone() };
            (place.inside, place.argument) = (None, None);
            match origin {
                Origin::Object(object) => {
                    place.inside = Some(object).filter(|_| index + 1 < candidates.len());
                    place.argument = self.argument(object);
                    self.describe(object, &mut site);
                }
                Origin::Private => site.space = "private".into(),
                Origin::Unknown => {}
            }
            self.found.push((site, place.clone()));
            place.outside.extend(place.inside);
        }
        true
    }

    fn argument(&self, object: Word) -> Option<usize> {
        self.module.kernel().parameters.iter().position(|it| it.result_id == Some(object))
    }

    fn is_compilers_own(&self, object: Word) -> bool {
        let name = self.module.name(object);
        let is_constant = self.module.types.class(object) == Some(StorageClass::UniformConstant);
        let is_made_up = name.is_empty() || name.starts_with("__");
        is_constant && is_made_up && self.argument(object).is_none()
    }

    fn describe(&self, object: Word, site: &mut Site) {
        let name = self.module.name(object);
        site.space = space(self.module.types.class(object)).into();
        site.target = match self.argument(object) {
            Some(index) if name.is_empty() => format!("argument {index}"),
            Some(_) => name.into(),
            None => {
                site.target_bytes = self.module.types.pointee(object).bytes;
                // clang puts the function's name in front.
                name.split_once('.').map_or(name, |it| it.1).into()
            }
        };
    }
}

fn space(class: Option<StorageClass>) -> &'static str {
    match class {
        None => "image",
        Some(StorageClass::Workgroup) => "local",
        Some(StorageClass::UniformConstant) => "constant",
        Some(StorageClass::Function) => "private",
        Some(StorageClass::Generic) => "generic",
        Some(_) => "global",
    }
}
