//! A thousand forks while other threads launch, and are replayed.

use super::on_both_runtimes;

const PROFILE: &[&str] = &[
    "profile",
    "--kernel-name=grow",
    "--launch-count=100",
    "--warm-up=0",
    "--repeat=1",
    "--aic-metrics=BasicInfo",
];

#[test]
fn every_child_ends_well_and_every_launch_is_recorded() {
    for program in on_both_runtimes("fork_storm") {
        for mode in [&["trace"], PROFILE] {
            let run = program.under(mode);
            let context = format!("{:?} under {mode:?}: {:?}", program.words(), run.finished);
            assert_eq!(run.finished.status, 0, "{context}");
            let [grown, flipped] = ["grow", "flip"].map(|it| *run.counts().get(it).unwrap_or(&0));
            assert_eq!(format!("{grown} {flipped}\n"), run.finished.stdout, "{context}");
            assert!(run.report["lost"] == 0 && run.report["partial"] == false, "{context}");
            // Each process has a count of its own.
            let in_children = flipped / 49;
            let wanted = if mode == PROFILE { grown.min(100 + in_children) } else { 0 };
            assert_eq!(run.list("profiles").len() as u64, wanted, "{context}");
        }
    }
}
