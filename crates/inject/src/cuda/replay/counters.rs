//! Reads hardware counters over as many passes as they need.

use std::cell::Cell;
use std::ffi::{CString, c_char};
use std::sync::Mutex;

use foldhash::HashMap;

use super::range_profiler::{self as cupti, Host, Ranger};
use crate::cuda::api::{Context, In, Ordinal, Out, Status, cupti_error};
use crate::engine::Declined;
use crate::hook::Missing;
use crate::host::fork::PerProcess;
use crate::host::lock;

const RANGE_PER_KERNEL: u32 = 1;
const REPLAYED_BY_US: u32 = 3;
const MOST_PASSES: usize = 200;

pub enum Failure {
    /// The timing can go on.
    Unavailable(String),
    Replay(Declined),
}

/// Setting one up takes a fifth of a second, so it stays until the last selected launch.
struct Counting {
    /// A running program can be asked for others.
    wanted: Vec<String>,
    plan: Plan,
    ranger: Ranger,
    /// CUPTI keeps a pointer to it.
    data: Vec<u8>,
}

struct Plan {
    host: Host,
    names: Vec<CString>,
    config: Vec<u8>,
}

pub struct Pass {
    ranger: Ranger,
    /// Whether it was the last.
    outcome: Cell<Result<bool, Status>>,
}

static COUNTING: PerProcess<Mutex<HashMap<Context, Counting>>> = PerProcess::new();

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        Self::Unavailable(match status {
            Status(35) => "this user may not read the GPU's counters; run as root, or load the \
                           driver with NVreg_RestrictProfilingToAdminUsers=0"
                .into(),
            Status(26) => "another profiler or a monitor such as DCGM holds them".into(),
            Status::MISSING => "they need CUPTI 12.6 or later, and a driver that serves it".into(),
            _ => cupti_error(status),
        })
    }
}

/// Gives those of `wanted` that this chip has. `run` makes one pass.
pub fn collect(
    context: Context,
    device: Ordinal,
    wanted: &[String],
    run: impl FnMut(&Pass) -> Result<(), Declined>,
) -> Result<Vec<(String, f64)>, Failure> {
    let known = lock(COUNTING.get()).remove(&context).filter(|it| it.wanted == wanted);
    let mut counting = known.map_or_else(|| Counting::new(context, device, wanted), Ok)?;
    let counted = counting.collect(run)?;
    lock(COUNTING.get()).insert(context, counting);
    Ok(counted)
}

/// Frees the counters for others.
pub fn end_counting_in(context: Context) {
    lock(COUNTING.get()).remove(&context);
}

pub fn end_counting() {
    lock(COUNTING.get()).clear();
}

impl Counting {
    fn new(context: Context, device: Ordinal, wanted: &[String]) -> Result<Self, Status> {
        cupti::initialise()?;
        let chip = cupti::chip_name(device as usize, In::NULL)?.name;
        let mut names: Vec<_> = wanted.iter().flat_map(|name| CString::new(&**name)).collect();
        let plan = Plan::new(chip, names.clone()).or_else(|_| {
            names.retain(|name| Plan::new(chip, vec![name.clone()]).is_ok());
            Plan::new(chip, names)
        })?;
        let ranger = cupti::enable(context, 0)?.ranger;
        Ok(Self { wanted: wanted.into(), plan, ranger, data: Vec::new() })
    }

    fn collect(
        &mut self,
        mut run: impl FnMut(&Pass) -> Result<(), Declined>,
    ) -> Result<Vec<(String, f64)>, Failure> {
        let (Plan { host, names, config }, ranger) = (&self.plan, self.ranger);
        let (pointers, count) = (pointers(names), names.len());
        let bytes = cupti::data_size(ranger, In::of(&pointers), count, 1, 1, 0)?.bytes;
        self.data.resize(bytes, 0);
        let data = Out::of_slice(&mut self.data);
        cupti::clear_data(ranger, bytes, data)?;
        let (image, range, replay) = (In::of(config), RANGE_PER_KERNEL, REPLAYED_BY_US);
        cupti::configure(ranger, config.len(), image, bytes, data, range, replay, 1, 1, 1, 0, 1)?;

        let pass = Pass { ranger, outcome: Cell::new(Ok(false)) };
        for _ in 0..MOST_PASSES {
            run(&pass).map_err(Failure::Replay)?;
            if pass.outcome.get()? {
                break;
            }
        }
        if cupti::decode(ranger, 0)?.dropped > 0 || !pass.outcome.get()? {
            return Err(Failure::Unavailable("CUPTI dropped them".into()));
        }
        let mut values = vec![0.0; count];
        cupti::evaluate(
            *host,
            data,
            bytes,
            0,
            In::of(&pointers),
            count,
            Out::of_slice(&mut values),
        )?;
        Ok(names.iter().map(|name| name.to_string_lossy().into()).zip(values).collect())
    }
}

impl Drop for Counting {
    fn drop(&mut self) {
        let _ = cupti::disable(self.ranger);
    }
}

impl Plan {
    /// Asking which counters are free takes half a second, and a refusal comes later anyway.
    fn new(chip: In<c_char>, names: Vec<CString>) -> Result<Self, Status> {
        let host = cupti::create_host(0, chip, In::NULL, 0)?.host;
        let mut plan = Self { host, names, config: Vec::new() };
        cupti::add_metrics(host, In::of(&pointers(&plan.names)), plan.names.len())?;
        plan.config.resize(cupti::config_size(host, 0)?.bytes, 0);
        cupti::write_config(host, plan.config.len(), Out::of_slice(&mut plan.config))?;
        Ok(plan)
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        let _ = cupti::destroy_host(self.host);
    }
}

impl Pass {
    pub fn around(&self, launch: &dyn Fn() -> Result<(), Declined>) -> Result<(), Declined> {
        if let Err(status) = cupti::start(self.ranger) {
            self.outcome.set(Err(status));
            return Ok(());
        }
        let launched = launch();
        self.outcome.set(cupti::stop(self.ranger, 0, 0, 0).map(|it| it.was_last != 0));
        launched
    }
}

fn pointers(names: &[CString]) -> Vec<In<'_, c_char>> {
    names.iter().map(|name| In::of_text(name)).collect()
}
