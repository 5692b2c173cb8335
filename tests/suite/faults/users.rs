//! Another user, whom the test's own children become, and runs that the test itself starts.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use protocol::packet::{self, Request};
use rustix::process::{Gid, Uid};
use tempfile::TempDir;

use super::wire::UnderWay;
use crate::harness::*;

/// It needs no account.
pub const OTHER: u32 = 54_321;

/// A folder that all may write in, with copies of programs that the other user could not reach.
pub struct Commons(TempDir);

impl Commons {
    /// `None` unless this is root.
    pub fn new() -> Option<Self> {
        if !rustix::process::geteuid().is_root() {
            // The test runner does not capture this way of printing.
            let line = "SKIPPED a test of two users: only root can become another user\n";
            return io::stderr().write_all(line.as_bytes()).map(|()| None).unwrap();
        }
        let commons = Self(TempDir::new().unwrap());
        fs::set_permissions(commons.path(""), Permissions::from_mode(0o1777)).unwrap();
        commons.add(kernscope().get_program().as_ref(), "kernscope");
        fs::create_dir(commons.path("home")).unwrap();
        chown(commons.path("home"), Some(OTHER), Some(OTHER)).unwrap();
        Some(commons)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Were we to write it, a child of another test might hold it open, and it could not run.
    pub fn add(&self, program: &Path, name: &str) -> PathBuf {
        let mut install = Command::new("install");
        assert!(install.arg(program).arg(self.path(name)).status().unwrap().success());
        self.path(name)
    }

    /// Runs a shell script there, with the other user's home, and `./kernscope` at hand.
    pub fn run_as(&self, user: u32, script: &str) -> Finished {
        let mut command = Command::new(compile_c("tests/programs/as_user.c", "as_user", &[]));
        command.arg(user.to_string()).args(["sh", "-c", script]).current_dir(&self.0);
        command.env_clear().env("PATH", "/usr/bin:/bin:/usr/sbin:/sbin");
        finish(start(command.env("HOME", self.path("home")).env("TMPDIR", self.0.path())))
    }
}

/// To the kernel, each thread has a user of its own.
fn as_other_user<T: Send>(act: impl FnOnce() -> T + Send) -> T {
    let changed = || {
        rustix::thread::set_thread_groups(&[]).unwrap();
        rustix::thread::set_thread_gid(Gid::from_raw(OTHER)).unwrap();
        rustix::thread::set_thread_uid(Uid::from_raw(OTHER)).unwrap();
        act()
    };
    thread::scope(|scope| scope.spawn(changed).join().unwrap())
}

#[test]
fn another_user_can_neither_use_nor_mark_a_run_that_is_under_way() {
    let Some(commons) = Commons::new() else { return };
    let under_way = UnderWay::start(&commons.path(""));
    let hello = packet::encode(&Request::Hello { program: b"other".into(), rank: None }).unwrap();
    assert!(as_other_user(|| under_way.send(&hello)).is_empty());
    let UnderWay { controller, library, pid, .. } = under_way;

    let run = store::Run::find(&commons.path("")).unwrap().0;
    let mut private = vec![library.into(), run.join("run.json")];
    for pid in [pid, controller.id().to_string()] {
        let maps = fs::read_to_string(format!("/proc/{pid}/maps")).unwrap();
        let rings = maps.lines().find(|it| it.contains("memfd:kernscope")).unwrap();
        let addresses = rings.split(' ').next().unwrap().trim_start_matches('0');
        private.push(format!("/proc/{pid}/map_files/{addresses}").into());
    }
    for file in &private {
        assert!(file.symlink_metadata().is_ok(), "{file:?}");
        let refusal = as_other_user(|| fs::File::open(file)).unwrap_err();
        assert_eq!(refusal.kind(), io::ErrorKind::PermissionDenied, "{file:?}");
    }
    let order = commons.run_as(OTHER, &format!("./kernscope control --run {run:?} pause"));
    assert!(order.status == 1 && order.stderr.contains("Permission denied"), "{order:?}");

    let (finished, report) = (finish(controller), report(&run));
    assert!(finished.status == 0 && report["notes"] == serde_json::json!([]), "{finished:?}");
    assert_eq!(report["kernels"][0]["launches"], 10);
}

#[test]
fn a_worker_that_becomes_another_user_runs_on_and_the_run_says_that_it_lacks_it() {
    let Some(_commons) = Commons::new() else { return };
    let program = Program::opencl("changes_user").on_null_driver().arg(OTHER.to_string());
    let run = program.under(&["trace"]);
    assert!(run.notes().contains("it belongs to user 54321"), "{:?}", run.finished);
    assert!(run.report["partial"] == true && run.report["exit_status"] == 0);
    assert_eq!(run.counts(), [("grow", 2)].into());
}

#[test]
fn no_user_loads_a_library_that_another_could_replace() {
    let Some(commons) = Commons::new() else { return };
    let trace = "./kernscope trace sh -c 'echo $LD_PRELOAD'";
    let folder_of = |user| {
        let finished = commons.run_as(user, trace);
        assert_eq!(finished.status, 0, "{finished:?}");
        Path::new(&finished.stdout).parent().unwrap().to_owned()
    };
    // As under `sudo`, root has the other user's home, and must leave it usable.
    let folders = [0, OTHER].map(folder_of);
    assert_eq!(folders, ["kernscope-0", "home/.cache/kernscope"].map(|it| commons.path(it)));
    for (user, folder, cause) in [
        (0, &folders[1], "belongs to user 54321"),
        (0, &commons.path("home/new"), "belongs to user 54321"),
        (OTHER, &folders[0], "another user can write there"),
    ] {
        let refused = commons.run_as(user, &format!("KERNSCOPE_CACHE_DIR={folder:?} {trace}"));
        assert!(refused.status == 1 && refused.stderr.contains(cause), "{refused:?}");
    }
}

#[test]
fn two_users_jobs_of_one_name_in_one_folder_make_two_runs() {
    let Some(commons) = Commons::new() else { return };
    let mut runs = Vec::new();
    for (user, rank) in [(0, 0), (OTHER, 1), (0, 1), (OTHER, 0)] {
        let variables = format!("KERNSCOPE_JOB=train RANK={rank} WORLD_SIZE=2");
        let finished = commons.run_as(user, &format!("{variables} ./kernscope trace true"));
        assert_eq!(finished.status, 0, "{finished:?}");
        runs.extend(finished.stderr.split_once("saved in ./").map(|it| it.1.trim().to_owned()));
    }
    assert!(runs.len() == 2 && runs[0] != runs[1], "{runs:?}");
    assert!(runs.iter().all(|it| report(&commons.path(it))["partial"] == false));
}
