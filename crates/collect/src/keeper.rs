//! Stores the captures and the watched memory that processes send.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use foldhash::HashMap;
use parking_lot::Mutex;
use protocol::bulk::{self, Block};
use protocol::keep::Keep;
use store::capture::Writer;
use store::watch::Log;

pub struct Keeper {
    run: PathBuf,
    say: fn(&str),
    /// By profile.
    captures: Mutex<HashMap<u32, Writer>>,
}

impl Keeper {
    pub fn new(run: PathBuf, say: fn(&str)) -> Self {
        Self { run, say, captures: Mutex::default() }
    }

    /// Both are [`bulk`] values. `problem` is told what keeps data out of the run.
    pub fn answer(&self, pid: u32, given: &File, problem: &dyn Fn(String)) -> io::Result<File> {
        let log = |part| Log::of(&self.run, part, pid);
        let stored = match bulk::read(given)? {
            Keep::Watched { part, events } => log(part).add_events(&events),
            Keep::Content { part, buffer, version, block } => {
                log(part).add_content(buffer, version, &bulk::read_block(given, &block)?)
            }
            Keep::CaptureBegins { profile, kernel, bytes } => {
                return bulk::write(&self.begin(profile, &kernel, bytes));
            }
            Keep::CaptureBlock { profile, block } => {
                return bulk::write(&self.add(profile, &bulk::read_block(given, &block)?));
            }
            Keep::CaptureEnds { profile, capture } => {
                let finished = self.take(profile).and_then(|writer| {
                    capture.map(|it| writer.finish(&it)).transpose().map_err(|it| it.to_string())
                });
                return bulk::write(&finished.map(drop));
            }
            Keep::Refusal(why) => {
                problem(why);
                Ok(())
            }
        };
        stored.unwrap_or_else(|cause| problem(cause.to_string()));
        bulk::write(&())
    }

    /// Removes the captures that their programs did not live to finish.
    pub fn close(&self) {
        self.captures.lock().clear();
    }

    fn begin(&self, profile: u32, kernel: &str, bytes: u64) -> Result<(), String> {
        let mebibytes = bytes as f64 / f64::from(1 << 20);
        let size =
            if mebibytes < 1.0 { format!("{bytes} bytes") } else { format!("{mebibytes:.1} MiB") };
        (self.say)(&format!("capturing {kernel:.200}: {size} of memory, before compression"));
        let writer = Writer::create(&self.run, profile, kernel).map_err(|it| it.to_string())?;
        self.captures.lock().insert(profile, writer);
        Ok(())
    }

    /// Other captures go on meanwhile.
    fn add(&self, profile: u32, bytes: &[u8]) -> Result<Block, String> {
        let mut writer = self.take(profile)?;
        let block = writer.add(bytes).map_err(|it| it.to_string())?;
        self.captures.lock().insert(profile, writer);
        Ok(block)
    }

    fn take(&self, profile: u32) -> Result<Writer, String> {
        self.captures.lock().remove(&profile).ok_or("the run is over".into())
    }
}
