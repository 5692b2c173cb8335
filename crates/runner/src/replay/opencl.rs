//! A captured launch on an OpenCL device.

use std::ops::Range;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use analysis::agreement::Element;
use anyhow::{Result, ensure};
use instrument::{Driver, Handle, Memories};
use protocol::capture;
use protocol::probes::{Form, Memory, Shape, Unit};

use super::outputs::Pointer;
use super::{Bench, Edit, read_file};

const SPIR_V: [u8; 4] = 0x0723_0203_u32.to_le_bytes();
const CHANNEL_TYPES: [(u32, Element); 2] = [(0x10DD, Element::Float16), (0x10DE, Element::Float32)];

pub struct OpenCl<'a> {
    driver: &'a Driver,
    captured: &'a capture::OpenCl,
    shapes: &'a [Memory],
    memories: Memories<'a>,
}

pub struct Kernel {
    handle: Handle,
    /// Offset, global and local.
    sizes: [Vec<usize>; 3],
}

/// Without a choice: the captured device's number, or else the first device.
pub fn open(captured: &capture::OpenCl, chosen: Option<u32>) -> Result<Driver> {
    let open = |index: u32| Driver::open(Driver::LOADER.as_ref(), index as usize);
    chosen.map_or_else(|| open(captured.device).or_else(|_| open(0)), open)
}

impl<'a> OpenCl<'a> {
    pub fn new(
        driver: &'a Driver,
        captured: &'a capture::OpenCl,
        shapes: &'a [Memory],
    ) -> Result<Self> {
        let memories = Memories::make(driver, &captured.arguments, shapes)?;
        Ok(Self { driver, captured, shapes, memories })
    }

    fn program(&self, edit: &Edit) -> Result<Handle> {
        let units = &self.captured.launch.units[..];
        let first = units.first().cloned().unwrap_or_default();
        let options =
            edit.build_options.as_ref().map_or(first.options.clone(), |it| vec![it.into()]);
        let with = |form, code: Vec<u8>| Unit {
            form,
            code: code.into(),
            options: options.clone(),
            ..first.clone()
        };
        if let Some(file) = &edit.source {
            let code = read_file(file)?;
            let mut unit = with(
                Form::Source,
                code.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&code).into(),
            );
            let folder = std::path::absolute(file)?.parent().unwrap_or(Path::new("/")).to_owned();
            // Drivers do not agree on how to quote a blank.
            if !folder.to_string_lossy().contains([' ', '"']) {
                unit.options.splice(..0, ["-I".into(), folder.into()]);
            }
            return self.build(&[unit]);
        } else if let Some(file) = &edit.binary {
            let code = read_file(file)?;
            let form = if code.starts_with(&SPIR_V) { Form::SpirV } else { Form::Binary };
            return self.build(&[with(form, code)]);
        } else if edit.build_options.is_some() {
            let edited = |unit: &Unit| Unit { options: options.clone(), ..unit.clone() };
            return self.build(&Vec::from_iter(units.iter().map(edited)));
        }
        // The files that it includes may be gone, or be what is being edited.
        let binary = self.captured.binary.as_ref();
        let built = binary.and_then(|it| self.driver.build(Form::Binary, it, b"").ok());
        built.map_or_else(|| self.build(units), Ok)
    }

    fn build(&self, units: &[Unit]) -> Result<Handle> {
        let described = |unit: &Unit| {
            let mut unit = unit.clone();
            unit.options.extend((unit.form == Form::Source).then(|| "-cl-kernel-arg-info".into()));
            unit
        };
        let before = std::env::current_dir()?;
        let built = match &Vec::from_iter(units.iter().map(described))[..] {
            [unit] if unit.headers.is_empty() => {
                let _ = std::env::set_current_dir(&unit.directory);
                self.driver.build(
                    unit.form,
                    &unit.code,
                    &unit.options.join(" ".as_ref()).into_vec(),
                )
            }
            units => instrument::link_units(self.driver, units, b""),
        };
        std::env::set_current_dir(before)?;
        built
    }

    fn element(&self, kernel: Handle, argument: u32, memory: usize) -> Option<Element> {
        if let Shape::Image(shape) = self.shapes[memory].shape {
            let float = CHANNEL_TYPES.into_iter().find(|it| it.0 == shape.format[1]);
            return Some(float.map_or(Element::Byte, |it| it.1));
        }
        let name = self.driver.argument_type(kernel, argument).ok()?;
        match name.trim_end_matches(|it: char| it == '*' || it == ' ' || it.is_ascii_digit()) {
            "half" => Some(Element::Float16),
            "float" => Some(Element::Float32),
            "double" => Some(Element::Float64),
            whole => ["char", "short", "int", "long"]
                .contains(&whole.trim_start_matches('u'))
                .then_some(Element::Byte),
        }
    }
}

impl Bench for OpenCl<'_> {
    type Kernel = Kernel;

    fn load(&self, edit: &Edit) -> Result<Kernel> {
        let launch = &self.captured.launch;
        let name = edit.kernel.as_ref().unwrap_or(&launch.kernel);
        let handle = self.driver.kernel(self.program(edit)?, name);
        let handle = handle.map_err(|cause| cause.context(format!("it has no kernel {name}")))?;
        let (takes, captured) =
            (self.driver.argument_count(handle)?, self.captured.arguments.len());
        ensure!(
            takes as usize == captured,
            "it takes {takes} arguments, and {captured} were captured"
        );
        self.memories.bind(handle)?;
        let global = edit.global.as_ref().unwrap_or(&launch.global).clone();
        let local = edit.local.as_ref().unwrap_or(&launch.local).clone();
        let mut offset = launch.offset.clone();
        offset.resize(global.len(), 0);
        ensure!(
            local.is_empty() || local.len() == global.len(),
            "the global size has {} dimensions, and the local size {}",
            global.len(),
            local.len()
        );
        Ok(Kernel { handle, sizes: [offset, global, local] })
    }

    fn launch(&self, kernel: &Kernel) -> Result<()> {
        self.driver.run(kernel.handle, kernel.sizes.each_ref().map(Vec::as_slice)).map(drop)
    }

    fn pointers(&self, kernel: &Kernel) -> Vec<Pointer> {
        let pointer = |(argument, given)| {
            let (memory, offset) = self.memories.place_of(given)?;
            let element = self.element(kernel.handle, argument, memory);
            Some(Pointer { argument, memory, offset, element })
        };
        (0..).zip(&self.captured.arguments).filter_map(pointer).collect()
    }

    fn moved(&self, _memory: usize, _offset: usize, bytes: Vec<u8>) -> Vec<u8> {
        self.memories.moved(bytes)
    }

    fn write(&self, memory: usize, offset: usize, bytes: &[u8]) -> Result<()> {
        self.driver.write(self.memories.made[memory], offset, bytes)
    }

    fn read(&self, memory: usize, bytes: Range<usize>) -> Result<Vec<u8>> {
        self.driver.read(self.memories.made[memory], bytes)
    }
}
