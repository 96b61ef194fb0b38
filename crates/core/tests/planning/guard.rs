use evenkeel_core::{
    Ceilings, DEFAULT_CEILING, Exposure, Guard, NodeState, Placement, Topology, Unreported, Veto,
};

use super::*;

/// Twelve nodes: 0 to 3 in rack a, 4 to 7 in b, and 8 to 11 in c.
fn three_racks() -> Snapshot {
    Snapshot::of((0..12).map(|at| node(&format!("n{at}"), ["/a", "/b", "/c"][at / 4], 100.0, 50.0)).collect())
}

fn guard(snapshot: &Snapshot) -> Guard {
    Guard::new(snapshot, &Ceilings::of(snapshot.nodes.iter(), DEFAULT_CEILING), false)
}

fn veto(snapshot: &Snapshot, block: &Block, source: u32, target: u32) -> Option<Veto> {
    guard(snapshot).check(block, NodeId(source), NodeId(target), &()).err()
}

#[test]
fn a_block_never_loses_a_rack_or_doubles_on_a_node() {
    let (snapshot, block) = (three_racks(), block(&[0, 4, 5]));
    assert_eq!(veto(&snapshot, &block, 0, 6), Some(Veto::Racks));
    assert_eq!(veto(&snapshot, &block, 4, 5), Some(Veto::AlreadyOnTarget));
    assert_eq!(veto(&snapshot, &block, 1, 2), Some(Veto::NotOnSource));
    assert_eq!(
        [(0, 1), (0, 8), (4, 1), (4, 8)].map(|(from, to)| veto(&snapshot, &block, from, to)),
        [None; 4]
    );
}

#[test]
fn a_replica_out_of_service_protects_nothing() {
    let mut snapshot = three_racks();
    for state in [NodeState::Stale, NodeState::Maintenance, NodeState::Decommissioning] {
        snapshot.nodes[5].state = state;
        assert_eq!(veto(&snapshot, &block(&[0, 4, 5]), 0, 1), Some(Veto::Unhealthy));
    }
    snapshot.nodes[5].state = NodeState::Decommissioned;
    assert_eq!(veto(&snapshot, &block(&[0, 4, 5]), 0, 1), None);
    assert_eq!(veto(&snapshot, &block(&[0, 4, 5]), 4, 1), Some(Veto::Racks));
    assert_eq!(veto(&snapshot, &block(&[0, 5]), 0, 1), Some(Veto::OnlyCopy));
    assert_eq!(veto(&snapshot, &block(&[0, 4, 8]), 4, 5), Some(Veto::OutOfService));
}

#[test]
fn a_group_moves_between_racks_only_toward_an_even_spread() {
    let snapshot = three_racks();
    let even = group(6, 3, &[0, 1, 2, 4, 5, 6, 8, 9, 10]);
    assert_eq!((veto(&snapshot, &even, 4, 3), veto(&snapshot, &even, 0, 3)), (Some(Veto::Racks), None));
    let uneven = group(6, 3, &[0, 1, 2, 3, 4, 5, 8, 9, 10]);
    assert_eq!(veto(&snapshot, &uneven, 0, 6), None);

    let topology = Topology::of(&snapshot);
    assert_eq!((topology.exposure(&even), topology.exposure(&uneven)), (None, Some(Exposure::Rack(0))));
    assert!(
        topology.spreads(&uneven, NodeId(0), NodeId(6)) && !topology.spreads(&uneven, NodeId(0), NodeId(11))
    );
}

#[test]
fn a_group_with_a_block_missing_or_doubled_stays() {
    let snapshot = three_racks();
    assert_eq!(veto(&snapshot, &group(3, 2, &[0, 1, 4, 8]), 0, 2), Some(Veto::Unhealthy));
    let mut doubled = group(3, 2, &[0, 1, 4, 5, 8, 9]);
    doubled.replicas[5].index = 0;
    assert_eq!(veto(&snapshot, &doubled, 1, 2), Some(Veto::Unhealthy));
}

#[test]
fn upgrade_domains_and_node_groups_keep_their_spread() {
    let mut snapshot = three_racks();
    snapshot.placement = Placement::UpgradeDomains { factor: 3 };
    snapshot
        .nodes
        .iter_mut()
        .enumerate()
        .for_each(|(at, node)| node.upgrade_domain = Some(format!("u{}", at % 4)));
    assert_eq!(veto(&snapshot, &block(&[0, 5, 6]), 0, 1), Some(Veto::UpgradeDomains));
    assert_eq!(veto(&snapshot, &block(&[0, 5, 6]), 0, 3), None);

    snapshot.placement = Placement::NodeGroups;
    snapshot.nodes.iter_mut().enumerate().for_each(|(at, node)| node.rack += &format!("/g{}", at / 2));
    assert_eq!(veto(&snapshot, &block(&[0, 4, 6]), 6, 5), Some(Veto::NodeGroups));
    assert_eq!(veto(&snapshot, &block(&[0, 8, 9]), 0, 10), Some(Veto::Racks));
}

#[test]
fn space_counts_other_data_and_moves_not_yet_reported() {
    struct Incoming(u64);
    impl Unreported for Incoming {
        fn incoming(&self, _: NodeId, _: StorageType) -> u64 {
            self.0
        }
        fn is_unsettled(&self, _: &Block) -> bool {
            false
        }
    }
    let mut snapshot = three_racks();
    add_other_data(&mut snapshot.nodes[1], 34.0);
    let check = |incoming| {
        guard(&snapshot).check(&block(&[0, 4, 5]), NodeId(0), NodeId(1), &Incoming(incoming)).err()
    };
    assert_eq!((check(0), check(900 << 20)), (None, Some(Veto::NoRoom)));

    snapshot.nodes[2].storage[0].kind = StorageType::Ssd;
    assert_eq!(veto(&snapshot, &block(&[0, 4, 5]), 0, 2), Some(Veto::NoRoom));
}

#[test]
fn a_replica_that_may_be_pinned_is_read_from_its_own_node() {
    let mut snapshot = three_racks();
    snapshot.nodes[0].pins_replicas = true;
    let approve = |proxy| guard(&snapshot).approve(&block(&[0, 4, 5]), [0, proxy, 1].map(NodeId), &()).err();
    assert_eq!((approve(0), approve(4)), (None, Some(Veto::UnfitProxy)));
}
