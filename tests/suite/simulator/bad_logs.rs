//! Logs that are damaged, rotated or absent.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::results::{CORE, export, logs, names_in, try_export, write_core};

/// One instruction that runs 12 times, each for a tick longer.
fn a_loop() -> TempDir {
    logs(&Vec::from_iter(
        (0..12).map(|turn| (100 * turn, 101 * turn + 1, 0x40, "VEC", "VADD  Dtype:F16,")),
    ))
}

fn edit(folder: &Path, kind: &str, change: impl Fn(String) -> String) {
    let file = folder.join(format!("{CORE}.{kind}.dump"));
    fs::write(&file, change(fs::read_to_string(&file).unwrap())).unwrap();
}

fn calls_and_cycles(folder: &Path) -> (String, String) {
    let exported = export(folder, &["--soc-version=Ascend910B1"]);
    let figures =
        ["call_count", "cycles", "detail"].map(|name| exported.files().column(name).concat());
    (figures.join(" "), exported.notes())
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let folder = a_loop();
    let clean = calls_and_cycles(folder.path());
    assert_eq!(clean.0, "12 78 Dtype:F16,");
    for kind in ["instr_log", "instr_popped_log"] {
        edit(folder.path(), kind, |text| format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")));
    }
    assert_eq!(calls_and_cycles(folder.path()), clean);
}

#[test]
fn unread_lines_are_counted_and_a_cut_log_keeps_the_rest() {
    let folder = a_loop();
    edit(folder.path(), "instr_popped_log", |text| {
        text.replacen('\n', &format!("\nnoise\n{}\n", "x".repeat(1 << 20)), 1)
    });
    edit(folder.path(), "instr_log", |text| text[..text.len() - 40].into());
    let (figures, notes) = calls_and_cycles(folder.path());
    assert_eq!(figures, "11 66 Dtype:F16,");
    assert!(
        notes.contains(
            "3 lines could not be read. The first is line 2 of core0.veccore0.instr_popped_log.dump"
        ),
        "{notes}"
    );
    assert!(notes.contains("1 line had no partner"), "{notes}");
}

#[test]
fn rotated_parts_are_read_from_the_oldest_left() {
    let folder = a_loop();
    let part = |kind, age| folder.path().join(format!("{CORE}.{kind}.{age}.dump"));
    for kind in ["instr_log", "instr_popped_log"] {
        edit(folder.path(), kind, |text| {
            let lines: Vec<_> = text.lines().rev().collect();
            (1..lines.len()).for_each(|age| fs::write(part(kind, age), lines[age]).unwrap());
            lines[0].into()
        });
    }
    assert_eq!(calls_and_cycles(folder.path()).0, "12 78 Dtype:F16,");
    fs::remove_file(part("instr_log", 11)).unwrap();
    assert_eq!(calls_and_cycles(folder.path()).0, "11 77 Dtype:F16,");
}

#[test]
fn a_core_or_a_binary_that_is_of_no_use_is_named_and_the_rest_is_kept() {
    let folder = a_loop();
    write_core(folder.path(), "core1.veccore0.", &[(0, 1, 0, "VEC", "VADD")]);
    fs::remove_file(folder.path().join("core1.veccore0.instr_log.dump")).unwrap();
    fs::write(folder.path().join("aicore_binary.o"), "text").unwrap();
    let (figures, notes) = calls_and_cycles(folder.path());
    assert_eq!(figures, "12 78 Dtype:F16,");
    assert!(
        notes.contains("instr_log is missing or empty")
            && notes.contains("core1.veccore0")
            && notes.contains("no ELF"),
        "{notes}"
    );
}

#[test]
fn a_folder_without_logs_says_why_and_leaves_no_run() {
    let refusal = |folder: &Path, options: &[&str], cause: &str| {
        let exported = try_export(folder, options);
        assert!(
            exported.finished.status == 1 && exported.finished.stderr.contains(cause),
            "{cause}: {:?}",
            exported.finished
        );
        assert!(names_in(exported.output.path()).is_empty());
    };
    for (files, cause) in [
        (&[][..], "it is empty"),
        (&[("notes.txt", "")], "no file is named like"),
        (&[("op_basic_info.txt", "")], "from a device"),
        (&[("aicore_binary.o", "")], "--dump on"),
        (&[("core0.instr_log.dump", "")], "missing or empty"),
        (
            &[("core0.instr_log.dump", "a"), ("core0.instr_popped_log.dump", "b")],
            "2 lines could not be read",
        ),
        (&[("0/core0.instr_log.dump", "a"), ("1/core0.instr_log.dump", "a")], "several folders"),
    ] {
        let folder = TempDir::new().unwrap();
        for (name, text) in files {
            let file = folder.path().join(name);
            fs::create_dir_all(file.parent().unwrap())
                .and_then(|()| fs::write(file, text))
                .unwrap();
        }
        refusal(folder.path(), &[], cause);
    }
    refusal(&a_loop().path().join("absent"), &[], "No such file");
    refusal(a_loop().path(), &["--core-id=7"], "whose ids are {0}");
}

#[test]
fn any_number_of_cores_is_read() {
    let folder = TempDir::new().unwrap();
    for count in 1..=5 {
        write_core(folder.path(), &format!("core{count}.veccore0."), &[(0, 1, 0, "VEC", "VADD")]);
        assert_eq!(export(folder.path(), &[]).files().events("", "VADD").len(), count);
    }
}
