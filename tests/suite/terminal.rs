//! Reports on a terminal and in a pipe.

use std::io::Read;
use std::process::Command;

use crate::harness::*;
use crate::made_run::MadeRun;

/// What a terminal of this width shows of a shell command, in which `$K` is kernscope.
fn on_terminal(columns: usize, command: &str) -> String {
    let mut script = Command::new("script");
    script.args(["-qc", &format!("stty cols {columns} rows 50; {command}"), "/dev/null"]);
    script.env("K", kernscope().get_program()).env("TERM", "xterm").current_dir(workspace());
    for name in ["NO_COLOR", "COLUMNS", "CLICOLOR"] {
        script.env_remove(name);
    }
    finish(start(&mut script)).stdout
}

#[test]
fn tables_fit_the_terminal_and_colour_can_be_refused() {
    let report = "$K report tests/fixtures/cuda/roofs";
    assert!(on_terminal(200, report).contains("\x1b[1mkernel"));
    assert!(!on_terminal(200, &format!("{report} | cat")).contains('\x1b'));
    for columns in [60, 80] {
        let shown = on_terminal(columns, &format!("NO_COLOR=1 {report}"));
        let rows = shown.lines().filter(|line| line.contains("  "));
        assert!(rows.clone().count() > 30 && !shown.contains('\x1b'), "{shown}");
        assert!(rows.clone().all(|line| line.trim_end().len() <= columns), "{shown}");
    }
    assert!(on_terminal(80, &format!("{report} --format parquet")).contains("give -o FILE"));
}

#[test]
fn every_format_ends_quietly_in_a_closed_pipe() {
    let folder = tempfile::tempdir().unwrap();
    let mut run = MadeRun::new(folder.path());
    run.rank("cuda H100", |part| {
        (1..20_000).for_each(|n| part.kernel(0, "k", n % 5000, n * n + 100, n * 7919 % 10_007));
    });
    run.close();
    for format in ["table", "json", "csv", "html", "perfetto", "chrome", "parquet"] {
        let mut child =
            start(kernscope().arg("report").arg(folder.path()).args(["--format", format]));
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let finished = finish(child);
        assert_eq!((finished.status, finished.stderr.as_str()), (0, ""), "{format}");
    }
}
