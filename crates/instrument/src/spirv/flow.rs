//! Block counts from the fewest counters.
//!
//! What enters a block leaves it, so the edges of a spanning tree follow from the others (Knuth and
//! Stevenson, 1973). Straight code needs no counter, and each branch or loop one.

/// A function's blocks, of which the first is its entry.
pub struct Graph {
    /// For each block, the distinct ones that it can go to.
    pub successors: Vec<Vec<usize>>,
}

/// From a block to another, or with `None` out of the function.
pub type Edge = (usize, Option<usize>);

/// Sums that turn inputs into counts. Each value has a number: the inputs first, then the sums.
pub struct Sums {
    inputs: usize,
    /// What to add, and what to take away.
    sums: Vec<[Vec<usize>; 2]>,
}

impl Sums {
    pub fn with_inputs(inputs: usize) -> Self {
        Self { inputs, sums: Vec::new() }
    }

    pub fn add(&mut self, plus: Vec<usize>, minus: Vec<usize>) -> usize {
        if let ([only], []) = (&plus[..], &minus[..]) {
            return *only;
        }
        self.sums.push([plus, minus]);
        self.inputs + self.sums.len() - 1
    }

    /// `values` holds the inputs, and gets the sums.
    pub fn evaluate(&self, values: &mut Vec<u64>) {
        values.truncate(self.inputs);
        for terms in &self.sums {
            let total =
                |terms: &Vec<usize>| terms.iter().map(|&it| values[it]).fold(0, u64::wrapping_add);
            let [plus, minus] = terms.each_ref().map(total);
            values.push(plus.wrapping_sub(minus));
        }
    }
}

impl Graph {
    fn edges(&self) -> Vec<Edge> {
        let edges = self.successors.iter().enumerate().flat_map(|(from, successors)| {
            let leaves = successors.is_empty().then_some(None);
            successors.iter().copied().map(Some).chain(leaves).map(move |to| (from, to))
        });
        edges.collect()
    }

    fn exit(&self) -> usize {
        self.successors.len()
    }

    /// The edges that need a counter.
    pub fn counted_edges(&self) -> Vec<Edge> {
        let mut parents = Vec::from_iter(0..=self.exit());
        let closes_a_cycle = |&(from, to): &Edge| {
            let [from, to] = [from, to.unwrap_or(self.exit())].map(|mut node| {
                while parents[node] != node {
                    parents[node] = parents[parents[node]];
                    node = parents[node];
                }
                node
            });
            parents[from] = to;
            from == to
        };
        self.edges().into_iter().filter(closes_a_cycle).collect()
    }

    /// The value of each block's count, given those of the calls and of the counted edges.
    pub fn block_counts(
        &self,
        sums: &mut Sums,
        calls: usize,
        counted: impl Fn(Edge) -> Option<usize>,
    ) -> Vec<usize> {
        let edges = self.edges();
        let mut values: Vec<_> = edges.iter().map(|&it| counted(it)).chain([Some(calls)]).collect();
        let ends = edges.iter().map(|&(from, to)| [to.unwrap_or(self.exit()), from]);
        let ends: Vec<_> = ends.chain([[0, self.exit()]]).collect();
        // For each node, the edges that come in and those that go out.
        let mut sides = vec![[Vec::new(), Vec::new()]; self.exit() + 1];
        let mut unknown = vec![0; sides.len()];
        for (edge, nodes) in ends.iter().enumerate() {
            for (side, &node) in nodes.iter().enumerate() {
                sides[node][side].push(edge);
                unknown[node] += usize::from(values[edge].is_none());
            }
        }
        let known = |edges: &[usize], values: &[Option<usize>]| {
            Vec::from_iter(edges.iter().filter_map(|&it| values[it]))
        };
        let mut leaves = Vec::from_iter(0..sides.len());
        while let Some(node) = leaves.pop() {
            if unknown[node] != 1 {
                continue;
            }
            let on_side = |side: usize| {
                sides[node][side].iter().find(|&&it| values[it].is_none()).map(|&it| (side, it))
            };
            let (side, edge) = on_side(0).or(on_side(1)).expect("one edge is unknown");
            let [plus, minus] = [1 - side, side].map(|it| known(&sides[node][it], &values));
            values[edge] = Some(sums.add(plus, minus));
            ends[edge].iter().for_each(|&it| unknown[it] -= 1);
            leaves.push(ends[edge][1 - side]);
        }
        sides[..self.exit()].iter().map(|it| sums.add(known(&it[0], &values), Vec::new())).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn straight_code_has_no_counter_and_a_guard_has_one() {
        assert_eq!(Graph { successors: vec![vec![1], vec![]] }.counted_edges(), []);
        let guarded = Graph { successors: vec![vec![1, 2], vec![2], vec![]] };
        assert_eq!(guarded.counted_edges().len(), 1);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn derived_counts_equal_those_of_any_walks(
            jumps in prop::collection::vec(prop::collection::btree_set(0..12usize, 0..3), 1..12),
            walks in prop::collection::vec(prop::collection::vec(0..6usize, 0..30), 0..5),
        ) {
            // A block that does not return can always go on to the next one.
            let last = jumps.len() - 1;
            let successors = jumps.iter().enumerate().map(|(block, jumps)| match block < last && !jumps.is_empty() {
                true => jumps.iter().copied().filter(|&it| it <= last && it != block + 1).chain([block + 1]).collect(),
                false => Vec::new(),
            });
            let graph = Graph { successors: successors.collect() };
            let counted = graph.counted_edges();
            let counter = |edge| counted.iter().position(|&it| it == edge);
            let (mut values, mut visits) = (vec![0; counted.len()], vec![0; jumps.len()]);
            for choices in &walks {
                let (mut at, mut choices) = (Some(0), choices.iter());
                while let Some(block) = at {
                    let ways = &graph.successors[block];
                    visits[block] += 1;
                    at = choices.next().and_then(|&it| ways.get(it)).or(ways.last()).copied();
                    counter((block, at)).into_iter().for_each(|it| values[it] += 1);
                }
            }
            values.push(walks.len() as u64);
            let mut sums = Sums::with_inputs(values.len());
            let blocks = graph.block_counts(&mut sums, counted.len(), counter);
            sums.evaluate(&mut values);
            prop_assert_eq!(Vec::from_iter(blocks.iter().map(|&it| values[it])), visits);
        }
    }
}
