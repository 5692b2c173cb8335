//! What holds for any bytes that are read as the simulator's logs.

use analysis::simulator::{
    CoreReader, Log, Metrics, Model, Stack, Tallies, Throughput, TransferReader,
};

/// A line's first byte chooses its log: `s` for starts, `e` for ends, `b` for both, or any other.
pub fn check(logs: &[u8]) {
    for (soc, rotated) in [("Ascend910B1", false), ("Ascend310P3", true), ("dav_3510", false)] {
        let model = Model::of(soc).unwrap();
        let metrics = Metrics { flags: true, throughput: true, overhead: true };
        let (mut reader, mut transfers) =
            (CoreReader::new(&model, metrics, rotated), TransferReader::default());
        for (log, line) in logs.split(|&byte| byte == b'\n').filter_map(<[u8]>::split_first) {
            let logs: &[_] = match log {
                b's' => &[Log::Starts],
                b'e' => &[Log::Ends],
                b'b' => &[Log::Starts, Log::Ends],
                _ => &[Log::FrontEnd],
            };
            logs.iter().for_each(|&log| _ = reader.line(log, line));
            transfers.line(line);
        }
        transfers.add_to(&mut Throughput::new(), model.mhz);
        let core = reader.finish();
        assert!(core.executions.is_sorted_by_key(|it| it.end));
        for execution in &core.executions {
            let head = core.head(execution).map_or([0, 0], |it| [it.fetched, it.issued]);
            assert!([head[0], head[1], execution.start, execution.end].is_sorted());
            let text = [core.detail(execution), &core.operation(execution).name].concat();
            assert!(text.bytes().all(|it| (b' '..=b'~').contains(&it) && !b"\"\\".contains(&it)));
        }
        let Tallies { core: whole, sites, .. } =
            Tallies::of(String::new(), &core, &|_| Stack::default());
        assert!(whole.running_cycles <= whole.cycles);
        assert_eq!(whole.instructions, core.executions.len() as u64);
        let spent =
            whole.pipes.iter().map(|pipe| pipe.busy_cycles + pipe.waits.values().sum::<u64>());
        assert!(spent.clone().all(|cycles| cycles <= whole.running_cycles));
        assert_eq!(
            spent.sum::<u64>(),
            sites.iter().map(|it| it.busy_cycles + it.wait_cycles).sum::<u64>()
        );
    }
}
