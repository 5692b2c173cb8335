//! The log files, which stay open from one kernel to the next.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use crate::program::Place;
use crate::schedule::{CACHE_LINE_BYTES, Event, Record};

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Ascend910B,
    Ascend950,
    Ascend310P,
}

pub struct Files {
    folder: PathBuf,
    dialect: Dialect,
    open: HashMap<String, BufWriter<File>>,
}

impl Files {
    pub fn new(folder: PathBuf, dialect: Dialect) -> Self {
        Self { folder, dialect, open: HashMap::new() }
    }

    pub fn write(
        &mut self,
        place: Place,
        &Record { tick, address, ref event }: &Record,
    ) -> io::Result<()> {
        let (core, is_310p) = (place.physical_core(), self.dialect == Dialect::Ascend310P);
        let is_910b = self.dialect == Dialect::Ascend910B;
        let cache = if is_910b { "ifu.icache_log" } else { "icache_log" };
        let (kind, line) = match event {
            Event::Start(it) | Event::End(it) => {
                let id = (self.dialect == Dialect::Ascend950)
                    .then(|| format!("(ID: {:06}) ", it.serial));
                let (decoded, operands) =
                    (it.decoded(address, &id.unwrap_or_default()), &it.operands);
                let line = match is_310p {
                    true => format!("[{tick:08}]{decoded}({operands})"),
                    false => format!("[{tick:08}] {decoded}  {operands}"),
                };
                (if let Event::Start(_) = event { "instr_popped_log" } else { "instr_log" }, line)
            }
            Event::Miss => {
                let (stamp, more) = if !is_910b {
                    (format!("[{tick}]"), "")
                } else {
                    (tick.to_string(), "type:1, last:0, ")
                };
                (
                    cache,
                    format!(
                        "{stamp}: icache read address is {address:#010x}, size is {CACHE_LINE_BYTES:#010x}, {more}status is MISS"
                    ),
                )
            }
            Event::Fetch => (cache, format!("{tick}: lookup_tag is fetch req addr:{address:#x}")),
            Event::Issue => ("ccu_log", format!("{tick}: is_single_issue instr, pc:{address:#x}")),
            Event::Request { interface, bytes, serial } => (
                "mte_log",
                format!(
                    "{tick}: {interface} send_req, addr: 0x0, size: {bytes}, instr_id: {serial}, req_id: {}",
                    place.unit
                ),
            ),
        };
        let name = match place.unit {
            _ if kind == "mte_log" => format!("core{core}.{kind}.dump"),
            _ if is_310p => format!("core{core}_{kind}.dump"),
            0 => format!("core{core}.cubecore0.{kind}.dump"),
            unit => format!("core{core}.veccore{}.{kind}.dump", unit - 1),
        };
        let file = match self.open.entry(name) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let file = File::options()
                    .create(true)
                    .append(true)
                    .open(self.folder.join(entry.key()))?;
                entry.insert(BufWriter::new(file))
            }
        };
        writeln!(file, "[info] {line}")
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.open.values_mut().try_for_each(BufWriter::flush)
    }
}
