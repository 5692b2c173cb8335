//! A plugin in Rust: which lines hold the slow operations, divisions unless told otherwise.
//!
//!     cargo build -p kernscope-example-plugin
//!     kernscope profile --plugin target/debug/libkernscope_example_plugin.so:operation=sqrt ./app

use std::collections::BTreeMap;

use plugin::{Kind, Plugin, Probes, Record, Report, Site};

#[derive(Default)]
struct SlowOperations {
    operation: Option<String>,
    by_line: BTreeMap<(u32, &'static str), u64>,
}

impl Plugin for SlowOperations {
    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        match key {
            "operation" => self.operation = Some(value.into()),
            _ => return Err(format!("it has no option '{key}'")),
        }
        Ok(())
    }

    fn choose(&mut self, site: &'static Site) -> Probes {
        let wanted = self.operation.as_deref().unwrap_or("div");
        Probes::TOTAL.when(site.kind == Kind::OPERATION && *site.operation == *wanted)
    }

    fn record(&mut self, site: &'static Site, record: &Record) {
        let total = self.by_line.entry((site.line, site.text.as_str())).or_default();
        *total += record.count * u64::from(site.lanes);
    }

    fn finish(self, report: &Report) {
        report.metric("slow_operations", self.by_line.values().sum::<u64>() as f64);
        let rows = self.by_line.into_iter();
        let rows = rows.map(|((line, text), count)| [line.into(), count.into(), text.into()]);
        report.table("slow_operations", ["line", "operations", "source"], rows);
    }
}

plugin::export!(SlowOperations);
