//! Which stand-ins hold each block at the start. Unlike a real fill's, its cost per block ignores the node count.

use std::collections::BTreeMap;

use rand::SeedableRng;
use rand::seq::{IndexedMutRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;

use crate::Node;

/// Each block's nodes: one in one rack and the rest in another, until the nodes' `used` bytes are spent.
pub fn place(nodes: &[Node], block_size: u64, replication: usize, seed: u64) -> Vec<Vec<usize>> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let footprint = (block_size + block_size / 128).max(1);
    let mut slots: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, node) in nodes.iter().enumerate() {
        let replicas = (node.used + footprint / 2) / footprint;
        slots.entry(&node.rack).or_default().extend((0..replicas).map(|_| index));
    }
    let mut racks: Vec<_> = slots.into_values().collect();
    racks.iter_mut().for_each(|rack| rack.shuffle(&mut random));
    std::iter::from_fn(|| next_block(&mut racks, replication, &mut random)).collect()
}

fn next_block(racks: &mut [Vec<usize>], replication: usize, random: &mut ChaCha8Rng) -> Option<Vec<usize>> {
    // The rack with the most slots left gives the most, so that all run out together.
    racks.sort_by_key(Vec::len);
    let (fullest, others) = racks.split_last_mut()?;
    let mut holders = vec![others.choose_weighted_mut(random, Vec::len).ok()?.pop()?];
    while holders.len() < replication {
        let slot = fullest.iter().rposition(|node| !holders.contains(node))?;
        holders.push(fullest.remove(slot));
    }
    Some(holders)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn meets_each_fill_with_three_nodes_in_two_racks() {
        let node =
            |i: u64| Node::new(format!("n{i}"), 1 << 20).rack(format!("/r{}", i % 3)).used(129 * 5 * i);
        let nodes: Vec<_> = (0..40).map(node).collect();
        let layout = place(&nodes, 128, 3, 1);
        assert_eq!(layout, place(&nodes, 128, 3, 1));
        for holders in &layout {
            assert_eq!(holders.iter().collect::<BTreeSet<_>>().len(), 3);
            assert_eq!(holders.iter().map(|node| node % 3).collect::<BTreeSet<_>>().len(), 2);
        }
        for index in 0..nodes.len() {
            let held = layout.iter().filter(|holders| holders.contains(&index)).count();
            assert!(held <= 5 * index && held + 2 >= 5 * index, "node {index} holds {held}");
        }
    }
}
