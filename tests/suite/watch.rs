//! `--watch`, on OpenCL and on the software Ascend device.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::harness::{Program, Recorded, finish, kernscope, report_text, start};
use crate::softnpu::runtimes;

/// Each as `kernel#number buffer first_byte+changed_bytes cause`.
fn changes(run: &Recorded) -> Vec<String> {
    let all = run.report["watch"]["changes"].as_array().unwrap().iter().map(|it| {
        let [kernel, number, buffer, first, count, cause] =
            ["kernel", "number", "buffer", "first_byte", "changed_bytes", "cause"]
                .map(|key| &it[key]);
        format!("{kernel}#{number} {buffer} {first}+{count} {cause}").replace('"', "")
    });
    all.collect()
}

fn watched(program: &Program, watch: &str) -> Recorded {
    program.unharmed(&["trace", "--watch", watch])
}

// `flip` makes 2 into 7 + i: the low byte changes unless i is 251, and the next from 249 on.
const FLIP: &str = "flip#1 fill:0 0+262 argument";
// 3 becomes 0x300.
const OVERRUN: &str = "overrun#1 fill:2 20+2 stray";
// 262 becomes 0.
const LAST: &str = "last#1 fill:0 1020+2 argument";

#[test]
fn the_launch_that_writes_past_its_buffer_is_flagged() {
    let program = Program::opencl("corrupts");
    let run = watched(&program, "fill,last");
    assert_eq!(changes(&run), [FLIP, OVERRUN, LAST]);
    assert_eq!(run.report["watch"]["checked_launches"], 5);
    assert_eq!(run.report["watch"]["buffers"][1]["ended"], "end_kernel");
    assert_eq!(run.counts()["flip"], 2);
    for text in [&run.finished.stderr, &report_text(run.output.path(), &["--format=html"])] {
        assert!(text.contains("overrun #1") && text.contains("NOT AN ARGUMENT"), "{text}");
    }
    assert_eq!(changes(&watched(&program, "fill:2,last")), [OVERRUN]);
    assert_eq!(changes(&watched(&program.clone().arg("hidden"), "fill:2")), [OVERRUN]);
    let profiled = program.unharmed(&["profile", "--launch-count=9", "--watch=fill,last"]);
    assert_eq!(changes(&profiled), [FLIP, OVERRUN, LAST]);
}

#[test]
fn full_content_is_kept_for_its_owner() {
    let run = watched(&Program::opencl("corrupts"), "fill:2,last,full-content");
    let file = |at: usize| {
        run.folder().join(run.report["watch"]["changes"][0]["files"][at].as_str().unwrap())
    };
    let mut words = [3u32; 256];
    assert_eq!(fs::read(file(0)).unwrap(), words.map(u32::to_ne_bytes).concat());
    words[5] = 0x300;
    assert_eq!(fs::read(file(1)).unwrap(), words.map(u32::to_ne_bytes).concat());
    assert_eq!(file(1).metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn copies_releases_and_a_sudden_end_blame_no_kernel() {
    let variation = |name| Program::opencl("corrupts").arg(name);
    let copied = changes(&watched(&variation("copies"), "fill:2,last"));
    assert_eq!(copied, ["overrun#1 fill:2 40+1 between", OVERRUN]);
    let released = watched(&variation("releases"), "fill,last");
    assert_eq!(changes(&released), [FLIP, OVERRUN]);
    assert_eq!(released.report["watch"]["buffers"][0]["ended"], "freed");
    assert!(released.finished.stdout.starts_with("gone 1"));
    assert_eq!(changes(&variation("dies").under(&["trace", "--watch=fill"])), [FLIP, OVERRUN]);
}

#[test]
fn the_program_registers_ranges_images_and_svm() {
    let run = watched(&Program::opencl("corrupts").arg("registered"), ",last");
    assert_eq!(changes(&run), ["overrun#1 <b>weights 4+2 stray"]);
    assert!(!report_text(run.output.path(), &["--format=html"]).contains("<b>weights"));

    let run = Program::opencl("corrupts").arg("others").under(&["trace", "--watch=,"]);
    assert_eq!(changes(&run), ["paint#1 image 20+1 argument", "overrun#1 svm 21+1 stray"]);
    assert_eq!(run.report["watch"]["buffers"][1]["ended"], "freed");
    assert!(run.notes().contains("stack was not watched: it is neither"), "{}", run.notes());
}

#[test]
fn an_empty_or_wrong_watch_says_why() {
    let program = Program::opencl("corrupts");
    for (watch, note) in [
        ("fil,last", "start kernel 'fil' was never launched. Names seen: "),
        ("fill,nothing", "end kernel 'nothing' was never launched"),
        ("fill:1,last", "Argument 1 of fill is no buffer"),
        (",last", "Nothing was watched"),
    ] {
        let notes = watched(&program, watch).notes();
        assert!(notes.contains(note), "{notes}");
    }
    for options in ["trace --watch=a,b,c", "profile --watch=a,b --replay-mode=application"] {
        let refused = finish(start(kernscope().args(options.split(' ')).arg("true")));
        assert!(refused.status == 2 && refused.stderr.contains("--watch"), "{refused:?}");
    }
}

#[test]
fn a_launch_that_cannot_be_waited_for_is_passed_over() {
    let program = Program::opencl("cannot_wait").arg("user-event");
    let run = program.under(&["trace", "--watch=*"]);
    assert_eq!((run.finished.status, &run.finished.stdout), (0, &program.bare().stdout));
    assert!(run.notes().contains("the watch passed over a launch"), "{}", run.notes());
}

#[test]
fn on_ascend_the_overrun_of_a_neighbouring_tensor_is_flagged() {
    let expected = [
        "scale#1 sum:2 16+2 argument",
        "overrun#1 sum:2 1+2 stray",
        "last#1 sum:2 1020+1 argument",
    ];
    for runtime in runtimes() {
        let program = Program::ascend("corrupts").on(&runtime);
        assert_eq!(changes(&watched(&program, "sum:2,last")), expected, "on {runtime:?}");
        let registered = watched(&program.clone().arg("registered"), ",last");
        assert_eq!(changes(&registered), ["overrun#1 weights 1+1 stray"]);
        assert_eq!(changes(&watched(&program.arg("frees"), "sum:2,last")), expected[..2]);
    }
}

#[test]
fn programs_with_threads_graphs_and_every_route_are_unharmed() {
    let programs = ["routes", "streams", "graph", "devices"].map(Program::ascend);
    for program in programs.into_iter().chain([Program::opencl("replay_threads")]) {
        let run = program.under(&["trace", "--watch=*"]);
        assert_eq!((run.finished.status, &run.finished.stdout), (0, &program.bare().stdout));
        let changes = changes(&run);
        assert!(!changes.is_empty() && !changes.concat().contains("stray"), "{changes:?}");
    }
}
