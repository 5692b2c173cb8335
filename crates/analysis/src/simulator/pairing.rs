//! Joins the lines of the start log to those of the end log.

use super::core::{Execution, Key};

/// The pieces of one instruction end within this many ticks of each other.
const PIECES_APART: u64 = 8;

#[derive(Clone, Copy)]
pub(super) struct End {
    pub key: Key,
    pub tick: u64,
    /// Those that ran a SIMT instruction.
    pub threads: Option<u8>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Rules {
    /// Whether an instruction may have several lines in one log.
    pub in_pieces: bool,
    /// Whether rotation may have taken the logs' beginnings.
    pub rotated: bool,
}

/// Keeps the starts that have an end, ordered by key, and gives each to `join` with its end.
/// Returns how many starts and ends had no partner.
pub(super) fn pair(
    starts: &mut Vec<Execution>,
    mut ends: Vec<End>,
    rules: Rules,
    mut join: impl FnMut(&mut Execution, &End),
) -> u64 {
    starts.sort_unstable_by_key(|start| (start.key, start.detail_start));
    ends.sort_by_key(|end| end.key);
    let (mut kept, mut next, mut lines) = (0, 0, starts.len() + ends.len());
    let (mut begun, mut ended) = (Vec::new(), Vec::new());
    for group in ends.chunk_by(|a, b| a.key == b.key) {
        let key = group[0].key;
        next += starts[next..].iter().take_while(|start| start.key < key).count();
        let count = starts[next..].iter().take_while(|start| start.key == key).count();
        begun.splice(.., (next..next + count).map(|index| (starts[index].start, index)));
        ended.splice(.., group.iter().copied());
        next += count;
        lines -= align(&mut begun, &mut ended, rules);
        for (&(tick, index), end) in begun.iter().zip(&ended) {
            if tick <= end.tick {
                starts[kept] = Execution { end: end.tick, ..starts[index] };
                join(&mut starts[kept], end);
                kept += 1;
            }
        }
    }
    starts.truncate(kept);
    (lines - 2 * kept) as u64
}

/// Makes the nth start belong to the nth end. Returns how many lines were pieces of others.
fn align(starts: &mut Vec<(u64, usize)>, ends: &mut Vec<End>, rules: Rules) -> usize {
    let Some(&(first, _)) = starts.first() else { return 0 };
    if ends.len() > starts.len() || rules.rotated {
        ends.drain(..ends.iter().take_while(|end| end.tick < first).count());
    }
    if let (true, Some(extra)) = (rules.rotated, starts.len().checked_sub(ends.len()))
        && starts[extra..].iter().zip(&*ends).all(|(start, end)| start.0 <= end.tick)
    {
        starts.drain(..extra);
    }
    let lines = starts.len() + ends.len();
    if rules.in_pieces && ends.len() > starts.len() {
        keep_last_pieces(ends, |a, b| b.tick.wrapping_sub(a.tick) <= PIECES_APART);
    }
    if rules.in_pieces && starts.len() > ends.len() {
        keep_last_pieces(starts, |a, b| b.0 == a.0 + 1);
    }
    lines - starts.len() - ends.len()
}

fn keep_last_pieces<T: Copy>(lines: &mut Vec<T>, belong_together: impl Fn(&T, &T) -> bool) {
    lines.dedup_by(|later, earlier| {
        belong_together(earlier, later).then(|| *earlier = *later).is_some()
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paired(starts: &[u64], ends: &[u64], rules: Rules) -> (Vec<(u64, u64)>, u64) {
        let start =
            |(detail_start, &start)| Execution { start, detail_start, ..Default::default() };
        let mut starts = starts.iter().enumerate().map(start).collect();
        let ends = ends.iter().map(|&tick| End { key: 0, tick, threads: None }).collect();
        let unpaired = pair(&mut starts, ends, rules, |_, _| {});
        (starts.iter().map(|it| (it.start, it.end)).collect(), unpaired)
    }

    #[test]
    fn pieces_count_as_their_last() {
        let rules = Rules { in_pieces: true, rotated: false };
        assert_eq!(paired(&[1, 50], &[10, 18, 26, 60], rules), (vec![(1, 26), (50, 60)], 0));
        assert_eq!(paired(&[1, 2, 3, 50], &[10, 60], rules), (vec![(3, 10), (50, 60)], 0));
        assert_eq!(paired(&[1, 2], &[10], Rules::default()), (vec![(1, 10)], 1));
    }

    #[test]
    fn a_lost_line_does_not_shift_the_others() {
        let rules = Rules { in_pieces: true, rotated: true };
        assert_eq!(paired(&[100, 200], &[20, 120, 220], rules), (vec![(100, 120), (200, 220)], 1));
        assert_eq!(paired(&[0, 100, 200], &[120, 220], rules), (vec![(100, 120), (200, 220)], 1));
        assert_eq!(paired(&[0, 100, 200], &[20, 120], rules), (vec![(0, 20), (100, 120)], 1));
    }
}
