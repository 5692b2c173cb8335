//! Damaged dumps, resaved ones, and those whose layout is not known.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::results::{Exported, export};
use crate::shared_data::shared_data;
use crate::synthetic::vector_kernel;

fn export_changed(dump: &Path, change: impl FnOnce(&Path)) -> Exported {
    let copy = TempDir::new().unwrap();
    for file in fs::read_dir(dump).unwrap().map(Result::unwrap) {
        fs::write(copy.path().join(file.file_name()), fs::read(file.path()).unwrap()).unwrap();
    }
    change(copy.path());
    export(copy.path())
}

fn edit(name: &'static str, change: impl FnOnce(Vec<u8>) -> Vec<u8>) -> impl FnOnce(&Path) {
    move |dump| fs::write(dump.join(name), change(fs::read(dump.join(name)).unwrap())).unwrap()
}

fn replace(name: &'static str, old: &'static str, new: &'static str) -> impl FnOnce(&Path) {
    edit(name, move |bytes| String::from_utf8(bytes).unwrap().replace(old, new).into())
}

fn remove_passes(numbers: impl IntoIterator<Item = u32>) -> impl FnOnce(&Path) {
    |dump| {
        numbers
            .into_iter()
            .for_each(|n| fs::remove_file(dump.join(format!("DeviceProf{n}.bin"))).unwrap())
    }
}

#[track_caller]
fn assert_refused(exported: Exported, cause: &str) {
    assert!(
        exported.errors.len() == 1 && exported.errors[0].contains(cause),
        "{:?}",
        exported.errors
    );
    assert!(store::Run::open(exported.run.path()).unwrap().profiles.is_empty());
}

#[test]
fn damage_is_named() {
    let dump = TempDir::new().unwrap();
    vector_kernel("Memory", &[100], &[]).write(dump.path()).unwrap();
    let (dump, info) = (dump.path(), "op_basic_info.txt");
    let cut = |bytes: Vec<u8>| bytes[..bytes.len() - 5].to_vec();
    assert_refused(
        export_changed(dump, edit("DeviceProf2.bin", cut)),
        "DeviceProf2.bin is damaged: its 379 bytes",
    );
    assert_refused(export_changed(dump, edit("duration.bin", cut)), "cut short");
    assert_refused(export_changed(dump, edit("duration.bin", |_| vec![0; 64])), "record 1 is not");
    assert_refused(
        export_changed(dump, edit("collection.json", cut)),
        "collection.json is damaged",
    );
    assert_refused(
        export_changed(dump, replace("collection.json", "\"format\": 1", "\"format\": 99")),
        "upgrade",
    );
    assert_refused(export_changed(dump, remove_passes([1])), "DeviceProf1.bin");
    assert_refused(
        export_changed(dump, replace(info, "=1800", "=fast")),
        "'Current Freq' is \"fast\"",
    );
    assert_refused(
        export_changed(dump, replace(info, "Run Soc", "")),
        "no line 'Run Soc Version='",
    );
    assert_refused(
        export_changed(dump, replace(info, "910B3", "920")),
        "\"Ascend920\" is not known",
    );

    assert_refused(export_changed(dump, edit(info, |text| text[..85].into())), "cut short");

    let empty = TempDir::new().unwrap();
    let error = store::dump::find(empty.path()).unwrap_err();
    assert!(error.to_string().contains("not a dump/ folder"));
}

#[test]
fn one_bad_dump_does_not_stop_the_others() {
    let tree = TempDir::new().unwrap();
    for launch in ["0", "1", "2"] {
        vector_kernel("Memory", &[100], &[]).write(&tree.path().join(launch)).unwrap();
    }
    remove_passes([1])(&tree.path().join("1"));
    let ours = export(tree.path());
    assert_eq!(
        (ours.errors.len(), ours.console.matches("Task Duration(us): 10.0").count()),
        (1, 2)
    );
}

#[test]
fn text_saved_on_windows_reads_like_the_original() {
    let Some(data) = shared_data() else { return };
    let dump = data.join("hamming-910B3/ok/dump");
    let windows = |bytes| {
        format!("\u{feff}{}", String::from_utf8(bytes).unwrap().replace('\n', "\r\n")).into()
    };
    let resaved = export_changed(&dump, edit("op_basic_info.txt", windows));
    assert!(resaved.console.contains("152.300003") && resaved.console == export(&dump).console);
}

#[test]
fn layouts_of_msopprof_that_are_not_known_are_refused() {
    let Some(data) = shared_data() else { return };
    let dump = data.join("oracle/910b-cube/dump");
    assert_refused(
        export_changed(&dump, remove_passes([10])),
        "layout of 9 passes on a 910B is not known",
    );
    assert_refused(export_changed(&dump, remove_passes(8..=10)), "December 2025, but duration.bin");
    assert_refused(
        export_changed(&dump, replace("op_basic_info.txt", "94837", "NA")),
        "application replay",
    );
    let as_cube = |mut record: Vec<u8>| {
        record[20] = 0;
        record
    };
    let old = data.join("hamming-910B3/ok/dump");
    assert_refused(export_changed(&old, edit("DeviceProf1.bin", as_cube)), "September 2025");
}

#[test]
fn the_seven_passes_of_december_2025_are_the_ten_without_three() {
    let Some(data) = shared_data() else { return };
    let case = data.join("oracle/910b-cube");
    let ours = export_changed(&case.join("dump"), |dump| {
        for (from, to) in [(9, 6), (10, 7)] {
            let file = |number| dump.join(format!("DeviceProf{number}.bin"));
            fs::rename(file(from), file(to)).unwrap();
        }
        remove_passes([8])(dump);
        // The last pass's task.
        edit("duration.bin", |mut log| {
            (log[6], log[70]) = (16, 16);
            log
        })(dump);
    });
    for file in ["Memory", "ArithmeticUtilization", "ResourceConflictRatio"] {
        let expected = case.join("expected").join(file).with_extension("csv");
        assert_eq!(ours.table(file), crate::results::table(&expected));
    }
}
