//! `replay`: a traced child runs the capture, so that a kernel that crashes is still reported.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use analysis::agreement::Element;
use analysis::replay::{Checked, Replay};
use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum, value_parser};
use protocol::bulk;
use protocol::capture::Launch;
use runner::replay::{Edit, Order, Rules};
use store::capture::Reader;

use crate::{record, say, terminal};

pub const CHILD: &str = "run-capture";
const ORDER: &str = "order";
const CHECKED: [&str; 2] = ["captured", "edited"];
const FAILURE: &str = "failure";

#[derive(Args)]
pub struct Request {
    /// A capture, or a run that holds one
    capture: PathBuf,

    /// Also run this kernel object; on OpenCL, SPIR-V or a device binary
    #[arg(long, value_name = "FILE", conflicts_with = "source")]
    binary: Option<PathBuf>,

    /// OpenCL: also run this source
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,

    /// The edited kernel's name [default: as captured]
    #[arg(long, value_name = "NAME")]
    kernel_name: Option<String>,

    /// OpenCL: the edited kernel's build options [default: as captured]
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    build_options: Option<String>,

    /// OpenCL: the edited kernel's global size
    #[arg(long, value_name = "X[xY[xZ]]", value_parser = sizes)]
    global: Option<Sizes>,

    /// OpenCL: the edited kernel's local size, or `auto`
    #[arg(long, value_name = "X[xY[xZ]]", value_parser = local_sizes)]
    local: Option<Sizes>,

    /// Ascend: the edited kernel's block count
    #[arg(long, alias = "block-dim", value_name = "N", value_parser = value_parser!(u32).range(1..=65535))]
    blocks: Option<u32>,

    /// Ascend: the edited kernel's tiling data
    #[arg(long, value_name = "FILE")]
    tiling: Option<PathBuf>,

    /// Ascend: the edited kernel's tiling key
    #[arg(long, value_name = "KEY", conflicts_with = "kernel_name")]
    tiling_key: Option<u64>,

    /// The relative error that floats may have [default: by their type]
    #[arg(long, value_name = "ERROR", value_parser = tolerance)]
    tolerance: Option<f64>,

    /// What an argument holds, or all of unknown type: byte, float16, bfloat16, float32, float64
    #[arg(long = "type", value_name = "[ARGUMENT:]TYPE", value_delimiter = ',', value_parser = element)]
    elements: Vec<(Option<u32>, Element)>,

    /// Arguments whose memory is not checked, such as a workspace
    #[arg(long, value_name = "ARGUMENTS", value_delimiter = ',')]
    ignore: Vec<u32>,

    /// Passes before the measured ones
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u32).range(..=500))]
    warm_up: u32,

    /// Measured passes of each kernel
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = value_parser!(u32).range(1..=100_000))]
    repeat: u32,

    /// The device's number
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..1024))]
    device: Option<u32>,

    #[arg(long, value_enum, default_value = "table")]
    format: Format,

    /// Ascend: run nothing, and write plain files with a config for msopprof into a new folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["binary", "source", "kernel_name", "blocks", "tiling", "tiling_key"])]
    unpack: Option<PathBuf>,
}

type Sizes = Box<[usize]>;

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Table,
    Json,
}

fn sizes(text: &str) -> Result<Sizes, &'static str> {
    let all: Option<Sizes> =
        text.split(['x', ',']).map(|it| it.parse().ok().filter(|&it| it > 0)).collect();
    all.filter(|it| it.len() <= 3).ok_or("it must be up to three positive numbers, such as 64x64")
}

fn local_sizes(text: &str) -> Result<Sizes, &'static str> {
    if text == "auto" { Ok(Sizes::default()) } else { sizes(text) }
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|it| (0.0..f64::INFINITY).contains(it))
        .ok_or("it must be a number, 0 or more")
}

fn element(text: &str) -> Result<(Option<u32>, Element)> {
    let (argument, name) = text.split_once(':').map_or((None, text), |it| (Some(it.0), it.1));
    let element = Element::NAMES.into_iter().find(|it| it.0 == name);
    let names = || format!("the types are {}", Element::NAMES.map(|it| it.0).join(", "));
    Ok((argument.map(str::parse).transpose()?, element.with_context(names)?.1))
}

/// Returns our exit status.
pub fn run(request: Request) -> Result<u8> {
    let capture = Reader::find(&request.capture)?;
    if let Some(folder) = &request.unpack {
        say(format_args!("wrote {}", runner::replay::unpack(&capture, folder)?.display()));
        return Ok(0);
    }
    let launch = Reader::open(&capture)?.capture.launch;
    let (format, unmeasured) = (request.format, 1 + request.warm_up as usize);
    let (order, scratch) = (request.order(capture), tempfile::tempdir()?);
    order.edit.check(&launch)?;
    bulk::Writer(File::create(scratch.path().join(ORDER))?).finish(&order)?;
    let command = vec![std::env::current_exe()?.into(), CHILD.into(), scratch.path().into()];
    let (ending, run) = record::quietly(command, scratch.path())?;

    let read = |name| fs::read(scratch.path().join(name)).ok();
    let [captured, edited] = CHECKED.map(|it| serde_json::from_slice::<Checked>(&read(it)?).ok());
    if let Some(failure) = read(FAILURE) {
        // A compiler's log has several lines.
        String::from_utf8_lossy(&failure).lines().for_each(say);
        return Ok(1);
    } else if ending.interrupted {
        return Ok(ending.status as u8);
    }
    let is_edit = captured.is_some() && !order.edit.is_empty();
    let Some(captured) = captured.filter(|_| ending.status == 0) else {
        let which = CHECKED[usize::from(is_edit)];
        bail!(
            "the {which} kernel crashed: the process that ran it ended with status {}",
            ending.status
        )
    };
    let captured_on = match &launch {
        Launch::OpenCl(it) => &it.launch.device.name,
        Launch::Ascend(it) => &it.soc,
    };
    let replay = Replay::of((launch.kernel(), captured_on), (captured, edited), &run, unmeasured);
    terminal::deliver(None, |screen, out| match format {
        Format::Table => report::replay::table(&replay, screen, out),
        Format::Json => report::json::object(&replay, out),
    })?;
    Ok(u8::from(!replay.right))
}

/// The child's side. It leaves each result as soon as it has it.
pub fn child(folder: &Path) -> Result<u8> {
    // Drivers and kernels may print, and stdout is the report's.
    rustix::stdio::dup2_stdout(std::io::stderr())?;
    let (order, mut files) = (bulk::read(&File::open(folder.join(ORDER))?)?, CHECKED.iter());
    let ran = runner::replay::run(&order, |checked| {
        let file = folder.join(files.next().context("there are only two kernels")?);
        Ok(fs::write(file, serde_json::to_vec(&checked)?)?)
    });
    if let Err(cause) = ran {
        write!(File::create(folder.join(FAILURE))?, "{cause:#}")?;
    }
    Ok(0)
}

impl Request {
    fn order(self, capture: PathBuf) -> Order {
        let Self { binary, source, build_options, blocks, tiling, tiling_key, .. } = self;
        let (kernel, [global, local]) =
            (self.kernel_name, [self.global, self.local].map(|it| it.map(Vec::from)));
        Order {
            capture,
            device: self.device,
            edit: Edit {
                binary,
                kernel,
                source,
                build_options,
                global,
                local,
                blocks,
                tiling,
                tiling_key,
            },
            rules: Rules {
                tolerance: self.tolerance,
                elements: self.elements,
                ignored: self.ignore,
            },
            passes: self.warm_up + self.repeat,
        }
    }
}
