//! `docs/metrics.md` explains every metric.

use std::collections::BTreeSet;
use std::fs;
use std::sync::LazyLock;

use analysis::MetricGroup;
use serde_json::Value;

use super::pages::Page;
use crate::harness::*;
use crate::simulator::results::{export, logs};

/// The page's names, with each word of its table of placeholders filled in.
static EXPLAINED: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
    let page = Page::read("docs/metrics.md");
    let text = fs::read_to_string(page.path()).unwrap();
    let rows = text.lines().skip_while(|it| !it.starts_with("| Placeholder")).skip(2);
    let rows = rows.take_while(|it| !it.is_empty());
    let mut placeholders =
        Vec::from_iter(rows.map(|row| Vec::from_iter(row.split('`').skip(1).step_by(2))));
    placeholders.push("<n> 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15".split(' ').collect());
    placeholders.iter().fold(BTreeSet::from_iter(page.inline_code.clone()), |names, row| {
        names
            .iter()
            .flat_map(|name| row[1..].iter().map(|word| name.replace(row[0], word)))
            .collect()
    })
});

#[track_caller]
fn assert_all_explained(names: impl IntoIterator<Item = impl AsRef<str>>) {
    let names = names.into_iter().map(|it| it.as_ref().rsplit('.').next().unwrap().to_owned());
    let missing = BTreeSet::from_iter(names.filter(|it| !EXPLAINED.contains(it)));
    assert!(missing.is_empty(), "docs/metrics.md lacks {missing:?}");
}

/// Instrumentation makes its names as it goes, so its own tests call this on what they get.
#[track_caller]
pub fn assert_explained(profile: &Value) {
    assert_all_explained(profile["metrics"].as_object().unwrap().keys());
}

/// Of the members that hold numbers, at any depth.
fn figures(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(figures).collect(),
        Value::Object(members) => Vec::from_iter(members.iter().flat_map(|(name, value)| {
            if value.is_number() { vec![name.as_str()] } else { figures(value) }
        })),
        _ => Vec::new(),
    }
}

#[test]
fn every_ascend_column_and_cuda_metric_is_explained() {
    let columns = analysis::ascend::column_names();
    let counters =
        analysis::cuda::counters(&MetricGroup::parse_list("Roofline,Occupancy").unwrap());
    let cuda = analysis::cuda::metrics(&counters.into_iter().map(|name| (name, 1.0)).collect());
    assert!(columns.len() > 200 && cuda.len() > 30, "{} and {}", columns.len(), cuda.len());
    assert_all_explained(columns.iter().chain(cuda.keys()));
}

#[test]
fn the_figures_of_rooflines_and_the_simulator_are_explained() {
    let profiles = report(&workspace().join("tests/fixtures/cuda/roofs"))["profiles"].take();
    let simulated = export(logs(&[(0, 10, 0x1000, "MTE2", "MOV")]).path(), &[]);
    let simulations = report(simulated.output.path())["simulations"].take();
    let names = [figures(&profiles[0]["roofline"]), figures(&simulations)].concat();
    assert!(names.contains(&"share_of_roof") && names.contains(&"busy_share"), "{names:?}");
    assert_all_explained(names);
}
