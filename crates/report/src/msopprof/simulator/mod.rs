//! msopprof's `simulator/` folder, from one launch's logs.

mod colours;
mod core_trace;
mod events;
mod flags;
mod hot_spots;
mod links;
mod tables;
mod trace_files;
mod whole_trace;

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom};
use std::path::Path;

use analysis::simulator::{Flaws, Study, Subject, Tallies};
use rayon::prelude::*;
use store::simulator::{FOLDER, Simulation};
use store::{Result, create_folder};

use self::events::{Events, Texts};
use self::flags::Flags;
use self::links::Link;
use self::trace_files::TraceFiles;
use super::files::{VIEWER_FILE, cannot_write, write_file};

const TRACE_FILE: &str = "trace.json";

/// Writes the results into a launch's `folder`, and its cores side by side. `csv_suffix` follows
/// the name of each CSV file.
pub fn write(
    study: &Study,
    folder: &Path,
    csv_suffix: &str,
    on_done: &(dyn Fn(&Subject) + Sync),
) -> Result<Simulation> {
    let folder = &folder.join(FOLDER);
    create_folder(folder)?;
    let written = fill(study, folder, csv_suffix, on_done);
    // Timelines that stop short open in nothing, and may be what filled the disk.
    written.inspect_err(|_| drop(fs::remove_dir_all(folder)))
}

/// Adds the timeline and the hot spots to the results that a launch's `folder` has from a device.
pub(super) fn join_device_results(folder: &Path) -> Result<()> {
    let (own, viewer, trace) =
        (folder.join(FOLDER), folder.join(VIEWER_FILE), folder.join(TRACE_FILE));
    let append = || {
        let mut joined = File::options().write(true).open(&viewer)?;
        joined.seek(SeekFrom::End(0))?;
        io::copy(&mut File::open(own.join(VIEWER_FILE))?, &mut joined)
    };
    append().map_err(cannot_write(&viewer))?;
    fs::copy(own.join(TRACE_FILE), &trace).map(drop).map_err(cannot_write(&trace))
}

fn fill(
    study: &Study,
    folder: &Path,
    csv_suffix: &str,
    on_done: &(dyn Fn(&Subject) + Sync),
) -> Result<Simulation> {
    let whole = TraceFiles::create(folder, true)?;
    let each = |subject| {
        write_core(study, subject, folder, csv_suffix, &whole).inspect(|_| on_done(subject))
    };
    let (cores, throughput) = rayon::join(
        || study.subjects.par_iter().with_max_len(1).map(each).collect::<Result<Vec<_>>>(),
        || study.throughput(),
    );
    let (mut tallies, mut links, mut flaws) = (Vec::new(), Vec::new(), Flaws::default());
    for (core, its_links, its_flaws) in cores? {
        tallies.extend(Some(core).filter(|it| it.core.instructions > 0));
        links.extend(its_links);
        flaws.include(its_flaws);
    }
    let mut simulation = study.conclude(&tallies, flaws)?;
    hot_spots::quote(&mut simulation.lines);

    let mut events = Events::new(&whole, study.model.mhz);
    links::write(links, &mut events);
    whole_trace::throughput(&throughput?, &mut events);
    events.finish()?;
    if let Some((mut viewer, path)) = whole.finish()? {
        let unread = hot_spots::write(&tallies, &mut viewer).map_err(cannot_write(&path))?;
        simulation.notes.extend(unread);
    }
    simulation.write(folder).map(|()| simulation)
}

fn write_core(
    study: &Study,
    subject: &Subject,
    folder: &Path,
    csv_suffix: &str,
    whole: &TraceFiles,
) -> Result<(Tallies, Vec<Link>, Flaws)> {
    let (core, tallies, flaws) = study.read(subject)?;
    if core.executions.is_empty() {
        return Ok((tallies, Vec::new(), flaws));
    }
    let (name, mhz) = (&tallies.core.name, study.model.mhz);
    let folder = &folder.join(name);
    create_folder(folder)?;
    let csv = |kind: &str| folder.join(format!("{name}_{kind}_exe{csv_suffix}.csv"));
    write_file(&csv("instr"), |out| tables::instructions(&tallies, mhz, out))?;
    write_file(&csv("code"), |out| tables::lines(&tallies, mhz, out))?;

    let (texts, flags) = (Texts::of(study, &core), Flags::of(&core));
    let own = TraceFiles::create(folder, false)?;
    let mut events = Events::new(&own, mhz);
    core_trace::write(&core, &texts, &flags, &mut events);
    events.finish()?;
    own.finish()?;

    let mut events = Events::new(whole, mhz);
    let links = whole_trace::write(subject.name, &core, &texts, &flags, &mut events);
    events.finish()?;
    Ok((tallies, links, flaws))
}
