//! Times the analysis of runs with more and more profiled launches.

#[path = "../tests/msopprof/synthetic.rs"]
mod synthetic;

use std::time::Instant;

use kernscope_report::msopprof::write_tree;

fn main() {
    let events: Vec<_> = (0..1800).map(|event| (event, 5000 - u64::from(event))).collect();
    let dump = synthetic::vector_kernel("Roofline,Occupancy", &[18_000; 8], &events);
    for launches in [500, 1500, 5000] {
        let run = tempfile::tempdir().unwrap();
        for launch in 0..launches {
            dump.write(&run.path().join(format!("add/{launch}/dump"))).unwrap();
        }
        let start = Instant::now();
        assert_eq!(write_tree(run.path(), run.path(), None, &mut |_| ()).unwrap(), 0);
        let time = start.elapsed();
        println!("{launches} launches: {time:.2?}, {:.2?} each", time / launches);
    }
}
