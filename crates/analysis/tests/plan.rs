//! What the pass plans cost, against msopprof's ten, six and seven passes.

use kernscope_analysis::MetricGroup;
use kernscope_analysis::ascend::{Chip, Plan, plan};

fn planned(soc: &str, groups: &str) -> Plan {
    plan(&Chip::of(soc).unwrap(), &MetricGroup::parse_list(groups).unwrap())
}

#[test]
fn one_group_takes_at_most_half_of_msopprofs_passes_and_all_take_no_more() {
    for (soc, slots, theirs) in
        [("Ascend910B1", 8, 10), ("Ascend950PR_9599", 10, 6), ("Ascend310P3", 8, 7)]
    {
        let single = MetricGroup::DEFAULT.iter().map(|it| it.name()).chain(["Occupancy".into()]);
        let limits = single.map(|groups| (groups, theirs / 2));
        for (groups, limit) in
            limits.chain([("Roofline,Occupancy".into(), theirs), ("BasicInfo".into(), 1)])
        {
            let passes = planned(soc, &groups).passes;
            assert!((1..=limit).contains(&passes.len()), "{soc} {groups}: {passes:?}");
            assert!(passes.iter().all(|pass| pass.cube.len().max(pass.vector.len()) <= slots));
        }
    }
}

#[test]
fn the_events_of_a_formula_share_a_pass() {
    let passes = planned("Ascend910_9391", "Default").passes;
    let share = |events: &[u16], pass: &[u16]| events.iter().all(|event| pass.contains(event));
    for events in [&[75, 76, 77, 174, 78, 186, 79][..], &[1, 75, 76], &[62, 12], &[84, 85]] {
        assert!(passes.iter().any(|pass| share(events, &pass.vector)), "{events:?}");
    }
    for events in [&[19, 518, 524, 13][..], &[73, 74], &[1284, 1286, 1287, 1288, 1290, 1291]] {
        assert!(passes.iter().any(|pass| share(events, &pass.cube)), "{events:?}");
    }
}

#[test]
fn the_l2_channel_is_used_only_where_it_gives_something() {
    let cases = [
        ("910B1", "Roofline"),
        ("310P3", "L2Cache"),
        ("910B1", "Default"),
        ("950PR_9599", "Roofline"),
    ];
    let used = cases.map(|(soc, groups)| planned(&format!("Ascend{soc}"), groups).l2);
    assert_eq!(used, [true, true, false, false]);
}
