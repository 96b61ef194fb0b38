//! The blocks that the model invents, and how it lists them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use evenkeel_core::{Block, Node, NodeId, NodeState, Placement, PoolId, Snapshot, Storage, StorageType};
use evenkeel_mover::{Cluster, ErrorKind, Listing};
use evenkeel_sim::{BlockKind, ModelCluster, ModelOptions, Redundancy, clusters};

use crate::driver::*;

fn per_rack(snapshot: &Snapshot, block: &Block) -> Vec<usize> {
    let mut racks: BTreeMap<&str, usize> = BTreeMap::new();
    for replica in &block.replicas {
        *racks.entry(&snapshot.node(replica.node).rack).or_default() += 1;
    }
    racks.into_values().collect()
}

fn blocks_of(snapshot: &Snapshot, options: ModelOptions) -> Vec<Block> {
    ModelCluster::with(snapshot, options).all_blocks(snapshot.pools.len()).into_values().collect()
}

#[test]
fn the_benchmark_shapes_are_fully_replicated_and_add_up() {
    for name in clusters::SHAPES.into_iter().filter(|&name| name != "big-drift") {
        let snapshot = clusters::shape(name).unwrap();
        for seed in 0..5 {
            let blocks = blocks_of(&snapshot, ModelOptions { seed, ..Default::default() });
            let mut two_racks = 0;
            for block in &blocks {
                let racks = per_rack(&snapshot, block);
                match name {
                    "striped" => assert_eq!(racks, [3, 3, 3]),
                    "paper" => assert_eq!(racks, [3]),
                    _ => assert!(block.replicas.len() == 3 && racks.len() >= 2, "{name}: {block:?}"),
                }
                two_racks += usize::from(racks.len() == 2);
            }
            assert!(matches!(name, "striped" | "paper") || two_racks * 100 > blocks.len() * 95, "{name}");
            for (id, node) in snapshot.nodes_by_id() {
                let held = blocks.iter().filter_map(|block| Some(block.stored_bytes(block.replica_on(id)?)));
                let unlisted = node.used() - held.sum::<u64>();
                assert!(unlisted <= (5 * BLOCK).max(node.used() / 40), "{name}: {unlisted} on {id:?}");
            }
        }
    }
}

#[test]
fn random_clusters_are_observed_as_given_and_their_blocks_fit_their_usage() {
    for seed in 0..150 {
        let (snapshot, options) = clusters::random(seed);
        let mut model = ModelCluster::with(&snapshot, options.clone());
        let observed = model.observed();
        let blocks = model.all_blocks(snapshot.pools.len());
        let mut bytes: BTreeMap<(NodeId, StorageType, usize), u64> = BTreeMap::new();
        for block in blocks.values() {
            let nodes: BTreeSet<NodeId> = block.replicas.iter().map(|replica| replica.node).collect();
            assert_eq!(nodes.len(), block.replicas.len(), "seed {seed}");
            if snapshot.placement == Placement::NodeGroups {
                assert_eq!(per_rack(&snapshot, block).len(), nodes.len(), "seed {seed}");
            }
            if let Some(stripe) = block.stripe {
                let indices: BTreeSet<u8> = block.replicas.iter().map(|replica| replica.index).collect();
                assert_eq!(indices, stripe.indices(block.bytes).collect(), "seed {seed}");
            }
            for &replica in &block.replicas {
                *bytes.entry((replica.node, replica.storage, block.key.pool.index())).or_default() +=
                    block.stored_bytes(replica);
            }
        }
        for ((id, given), seen) in snapshot.nodes_by_id().zip(&observed.nodes) {
            assert_eq!(
                (&seen.storage, &seen.hardware, seen.state),
                (&given.storage, &given.hardware, given.state)
            );
            assert_eq!(seen.balance_limit, given.balance_limit.filter(|_| !options.unreadable_limits));
            let count = blocks.values().filter(|block| block.replica_on(id).is_some()).count();
            assert_eq!(seen.blocks, Some(count as u64));
            let gone = matches!(given.state, NodeState::Dead | NodeState::Decommissioned);
            for storage in given.storage.iter().filter(|_| !gone) {
                for (pool, &used) in storage.pool_used.iter().enumerate() {
                    let listed = bytes.get(&(id, storage.kind, pool)).copied().unwrap_or(0);
                    assert!(listed <= used && used - listed <= 9 * snapshot.block_size, "seed {seed}");
                }
            }
        }
        assert_eq!(blocks, ModelCluster::with(&snapshot, options).all_blocks(snapshot.pools.len()));
    }
}

#[test]
fn usage_that_three_replicas_cannot_explain_gets_fewer() {
    let counts = |nodes| -> BTreeSet<usize> {
        blocks_of(&cluster(nodes), Default::default()).iter().map(|block| block.replicas.len()).collect()
    };
    assert_eq!(counts(&[("/a", 50), ("/a", 0)]), [1].into());
    assert_eq!(counts(&[("/a", 50), ("/b", 50), ("/b", 0)]), [2].into());
    assert_eq!(counts(&[("/a", 52), ("/b", 50), ("/b", 50)]), [3].into());
    assert_eq!(counts(&[("/a", 50), ("/a", 50), ("/a", 50), ("/b", 0)]), [3].into());
}

#[test]
fn a_mix_gets_its_shares_and_a_count_of_blocks_sets_their_size() {
    let mut snapshot = clusters::drift(20, 1);
    let kind = |redundancy, share| BlockKind { redundancy, share };
    let mix = vec![kind(Redundancy::Replicas(1), 1.0), kind(Redundancy::striped(3, 2), 3.0)];
    let blocks = blocks_of(&snapshot, ModelOptions { mix, ..Default::default() });
    let with = |copies| blocks.iter().filter(|block| block.replicas.len() == copies).count() * copies;
    assert!((2.8..3.2).contains(&(with(5) as f64 / with(1) as f64)));

    snapshot.nodes.iter_mut().for_each(|node| node.blocks = Some(node.used() / (32 * MIB)));
    assert!(
        blocks_of(&snapshot, Default::default())
            .iter()
            .all(|block| (31 * MIB..33 * MIB).contains(&block.bytes))
    );
}

#[test]
fn replicas_are_in_different_upgrade_domains() {
    let mut snapshot =
        Snapshot { placement: Placement::UpgradeDomains { factor: 3 }, ..clusters::drift(20, 2) };
    for (index, node) in snapshot.nodes.iter_mut().enumerate() {
        node.upgrade_domain = Some((index % 5).to_string());
    }
    for block in blocks_of(&snapshot, Default::default()) {
        assert_eq!(block.replicas.iter().map(|replica| replica.node.0 % 5).collect::<BTreeSet<_>>().len(), 3);
    }
}

#[test]
fn blocks_can_span_storage_types_and_an_old_namenode_lists_every_type() {
    let mut snapshot = cluster(&[("/a", 30), ("/a", 30), ("/b", 30), ("/b", 30)]);
    snapshot.nodes[0].storage.push(Storage::single(StorageType::Ssd, 50 * BLOCK, 10 * BLOCK));
    let on_ssd = Listing { storage: Some(StorageType::Ssd), ..everything_on(0) };
    let options = ModelOptions { across_storage_types: 1.0, ..Default::default() };
    let blocks = ModelCluster::with(&snapshot, options.clone()).listed(on_ssd);
    let on_disk =
        |block: &Block| block.replicas.iter().filter(|replica| replica.storage == StorageType::Disk).count();
    assert_eq!(blocks.iter().map(on_disk).collect::<Vec<_>>(), [2; 9]);
    assert!(
        ModelCluster::with(&snapshot, ModelOptions { old_namenode: true, ..options }).listed(on_ssd).len()
            > 20
    );
}

#[test]
fn a_listing_is_a_run_that_wraps_once_and_crosses_cohorts() {
    let node = |index| Node::with_disk(&format!("dn{index}"), &format!("/r{}", index % 10), 1 << 41, 1 << 40);
    let mut model = ModelCluster::new(&Snapshot::of((0..200).map(node).collect()), 1);
    let all = model.blocks_on(7);
    let keys: BTreeSet<_> = all.iter().map(|block| block.key).collect();
    assert_eq!((keys.len(), model.observed().nodes[7].blocks), (all.len(), Some(all.len() as u64)));
    let run = model.listed(Listing { bytes: 16 * BLOCK, ..everything_on(7) });
    let start = all.iter().position(|block| *block == run[0]).unwrap();
    assert_eq!(run, all.iter().cycle().skip(start).take(16).cloned().collect::<Vec<_>>());
    assert!(
        run.iter()
            .flat_map(|block| &block.replicas)
            .map(|replica| replica.node)
            .collect::<BTreeSet<_>>()
            .len()
            > 16
    );
    assert_eq!(model.listed(Listing { min_block_bytes: BLOCK + 1, ..everything_on(7) }), []);
}

#[test]
fn a_walk_keeps_to_its_path() {
    let mut model = ModelCluster::new(&three_and_three(), 1);
    let mut paths = Vec::new();
    let mut note = |file: evenkeel_mover::File| {
        paths.push((file.path, file.replication));
        ControlFlow::Continue(())
    };
    model.walk(PoolId(0), "/data/d3/", &mut note).unwrap();
    assert_eq!(model.walk(PoolId(0), "/data/d", &mut note).unwrap_err().kind, ErrorKind::NotFound);
    assert_eq!(paths, [("/data/d3/f3-0".to_owned(), 3)]);
}

#[test]
fn extreme_snapshots_are_modelled() {
    assert_eq!(ModelCluster::new(&Snapshot::default(), 1).observed().nodes, []);
    let mut huge = Snapshot::of(vec![Node::with_disk("dn", "", u64::MAX, u64::MAX); 3]);
    (huge.block_size, huge.replication) = (0, 0);
    let mut model = ModelCluster::new(&huge, 1);
    assert_eq!(model.listed(Listing { bytes: 1, ..everything_on(0) }).len(), 1);
}
