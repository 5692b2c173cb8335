//! Each file of real runs, damaged in turn, under caps on memory and processor time.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use fastrand::Rng;
use rustix::fs::{CWD, FileType, Mode};
use tempfile::TempDir;

use super::witness::MODES;
use crate::harness::*;

/// 256 MiB and 20 seconds. Each thread's stack counts, so their number is fixed.
const CAPPED: &str = "ulimit -d 262144; ulimit -t 20; RAYON_NUM_THREADS=2 exec \"$@\"";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Damage {
    Cut,
    Emptied,
    Flipped,
    /// Each number that JSON holds becomes the largest that a counter can be.
    Inflated,
    Nested,
    /// By 4 GiB of zeros, as a crashed file system may leave them.
    Extended,
    Pipe,
    Removed,
}

impl Damage {
    const ALL: [Self; 8] = {
        use Damage::*;
        [Cut, Emptied, Flipped, Inflated, Nested, Extended, Pipe, Removed]
    };

    /// Whether it applies to the file.
    fn inflict(self, file: &Path, mut bytes: Vec<u8>, random: &mut Rng) -> bool {
        let (at, is_json) = (random.usize(..bytes.len().max(1)), bytes.starts_with(b"{"));
        match self {
            Self::Cut => bytes.truncate(at),
            Self::Emptied => bytes.clear(),
            Self::Flipped => bytes.iter_mut().skip(at).take(4).for_each(|it| *it = !*it),
            Self::Inflated if is_json => bytes = inflated(&bytes),
            Self::Nested if is_json => drop(bytes.splice(1..1, b"\"a\":[".repeat(1 << 16))),
            Self::Inflated | Self::Nested => return false,
            // Logs are streamed, so their size costs only time.
            Self::Extended if file.extension() == Some("dump".as_ref()) => return false,
            Self::Extended | Self::Pipe | Self::Removed => {}
        }
        fs::write(file, bytes).unwrap();
        match self {
            Self::Extended => {
                File::options().write(true).open(file).unwrap().set_len(4 << 30).unwrap()
            }
            Self::Pipe | Self::Removed => fs::remove_file(file).unwrap(),
            _ => {}
        }
        if self == Self::Pipe {
            rustix::fs::mknodat(CWD, file, FileType::Fifo, Mode::RWXU, 0).unwrap();
        }
        true
    }
}

fn inflated(json: &[u8]) -> Vec<u8> {
    let words = json.chunk_by(|a, b| a.is_ascii_whitespace() == b.is_ascii_whitespace());
    let inflate = |(before, word): (&[u8], &[u8])| {
        let digits = word.iter().take_while(|it| it.is_ascii_digit()).count();
        let is_kept = digits == 0 || word.contains(&b'.') || before.ends_with(b"\"format\":");
        if is_kept { word.into() } else { [b"4294967295", &word[digits..]].concat() }
    };
    [&[][..]; 2].into_iter().chain(words.clone()).zip(words).flat_map(inflate).collect()
}

/// `commands` have `RUN` for the run's folder. The first must name a file whose damage can be seen.
fn survives(program: &Program, run: &Path, files: &[&str], commands: &[&str]) {
    let random = &mut Rng::with_seed(1);
    let outcome = |command: &str| {
        let (scratch, ours, mut shell) = (TempDir::new().unwrap(), kernscope(), Command::new("sh"));
        let words = command.split(' ').map(|it| if it == "RUN" { run } else { it.as_ref() });
        shell.args(["-c", CAPPED, "sh"]).arg(ours.get_program()).args(words).current_dir(&scratch);
        shell.envs(ours.get_envs().filter_map(|(name, value)| Some((name, value?))));
        finish(start(shell.envs(program.variables())))
    };
    let whole = Vec::from_iter(commands.iter().map(|it| outcome(it)));
    assert!(whole.iter().all(|it| it.status == 0), "{whole:?}");
    for name in files {
        let file = file_named(run, name);
        let bytes = fs::read(&file).unwrap();
        for damage in Damage::ALL {
            let applies = damage.inflict(&file, bytes.clone(), random);
            for command in commands.iter().filter(|_| applies) {
                let Finished { status, stdout, stderr } = outcome(command);
                let context = format!("{name} {damage:?}, `{command}`: {status}\n{stderr}");
                assert!(status <= 1 && !stderr.contains("panicked"), "{context}");
                assert!(status == 0 || stderr.contains("kernscope: "), "{context}");
                // JSON, parts and captures have a structure or a checksum that shows these.
                let is_checked = [".json", ".part", ".capture"].iter().any(|it| name.ends_with(it));
                let shows = is_checked && !matches!(damage, Damage::Inflated | Damage::Removed);
                let is_after_end = name.ends_with(".part") && damage == Damage::Extended;
                let is_counted = name.ends_with(".part") || *name == "launch.json";
                if is_counted && damage == Damage::Removed && *command == JSON {
                    assert!(
                        stdout.contains("1 of its 2 parts and profiles went missing"),
                        "{context}"
                    );
                }
                let is_told = [stdout, stderr].iter().any(|it| it.contains(name));
                assert!(is_told || !shows || is_after_end || *command != commands[0], "{context}");
            }
            let _ = fs::remove_file(&file);
            fs::write(&file, &bytes).unwrap();
        }
    }
}

fn file_named(run: &Path, name: &str) -> PathBuf {
    let all = walkdir::WalkDir::new(run).sort_by_file_name().into_iter().flatten();
    all.map(|it| it.into_path()).find(|it| it.ends_with(name)).expect(name)
}

const JSON: &str = "report RUN --format=json --launches";
const PAGE: &str = "report RUN --format=html -o page.html";

fn on_ascend(options: &[&str]) -> (Program, Recorded) {
    let program = Program::ascend("in_place").arg("1").env("SOFTNPU_L2_BYTES", "65536");
    let run = program.under(&[MODES[1], options].concat());
    (program, run)
}

#[test]
fn a_run_with_a_profile_and_a_watch() {
    let (program, run) = on_ascend(&["--watch=in_place"]);
    let files = ["run.json", "000000.part", "launch.json", "options.json", "events.jsonl"];
    survives(&program, &run.folder(), &files, &[JSON, PAGE, "diff RUN RUN"]);
}

#[test]
fn a_dump() {
    let (program, run) = on_ascend(&[]);
    let files = ["collection.json", "op_basic_info.txt", "DeviceProf1.bin", "duration.bin"];
    survives(&program, &run.folder(), &files, &[JSON, PAGE, "op --export RUN"]);
}

#[test]
fn a_capture() {
    let (program, run) = on_ascend(&["--capture"]);
    let commands = ["replay RUN --repeat=1 --warm-up=0"];
    survives(&program, &run.folder(), &["launch.capture"], &commands);
}

#[test]
fn simulator_logs_and_their_results() {
    let program = crate::simulator::runs::program("simulated");
    let run = program.under(&["profile", "simulator", "--soc-version=Ascend910B3", "--dump=on"]);
    let logs = ["core1.veccore0.instr_log.dump", "core1.veccore0.instr_popped_log.dump"];
    let files = [&logs[..], &["aicore_binary.o", "pc_start_addr.txt"]].concat();
    survives(&program, &run.folder(), &files, &["op simulator --export RUN"]);
    survives(&program, &run.folder(), &["simulation.json"], &[JSON, PAGE]);
}

#[test]
fn a_job_whose_ranks_are_the_job_itself_is_read_once() {
    let output = TempDir::new().unwrap();
    let rank =
        Program::at("true").env("KERNSCOPE_JOB", "j").env("RANK", "0").env("WORLD_SIZE", "4");
    assert_eq!(finish(rank.start_under(&["trace"], output.path())).status, 0);
    let run = store::Run::find(output.path()).unwrap().0;
    (1..4).for_each(|it| std::os::unix::fs::symlink(".", run.join(format!("rank{it}"))).unwrap());
    assert!(report(&run)["notes"].to_string().contains("rank3 is damaged"));
}
