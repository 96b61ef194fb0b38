use evenkeel_core::{FeatureSettings, Group, PlanOptions, Policy};

use super::*;

/// Rack, cores, GHz, memory GB, memory GHz, capacity GB and used GB, from the paper's Tables 2 and 3.
const PAPER: [(u8, f64, f64, f64, f64, f64, f64); 9] = [
    (1, 4.0, 3.5, 4.0, 1.6, 80.0, 23.3),
    (1, 4.0, 3.5, 4.0, 1.6, 60.0, 11.6),
    (2, 4.0, 3.5, 4.0, 1.6, 40.0, 37.8),
    (2, 4.0, 3.5, 4.0, 1.6, 40.0, 22.4),
    (2, 2.0, 2.1, 3.0, 1.6, 70.0, 56.7),
    (2, 2.0, 2.6, 2.0, 1.333, 60.0, 13.7),
    (3, 2.0, 2.6, 2.0, 1.333, 30.0, 12.3),
    (3, 2.0, 2.0, 2.0, 1.333, 40.0, 15.9),
    (3, 2.0, 2.2, 1.0, 1.333, 50.0, 44.2),
];

fn equip(node: &mut Node, cores: f64, ghz: f64, memory: f64, memory_ghz: f64) {
    let hardware = &mut node.hardware;
    (hardware.cores, hardware.cpu_ghz) = (Some(Fact::given(cores)), Some(Fact::given(ghz)));
    (hardware.memory, hardware.memory_ghz) = (Some(Fact::given(memory * GB)), Some(Fact::given(memory_ghz)));
}

fn paper() -> Snapshot {
    let nodes =
        PAPER.iter().zip(1..).map(|(&(rack, cores, ghz, memory, memory_ghz, capacity, used), number)| {
            let mut node = node(&format!("PC{number}"), &format!("/rack{rack}"), capacity, used);
            equip(&mut node, cores, ghz, memory, memory_ghz);
            node
        });
    Snapshot::of(nodes.collect())
}

fn alike(sizes: &[(f64, f64)]) -> Snapshot {
    let mut snapshot = cluster(sizes);
    snapshot.nodes.iter_mut().for_each(|node| equip(node, 4.0, 3.0, 8.0, 2.0));
    snapshot
}

fn plan(snapshot: &Snapshot) -> Plan {
    Plan::new(snapshot, &PlanOptions::under(Policy::NodeFeatures))
}

#[test]
fn gives_the_papers_tables() {
    let plan = plan(&paper());
    for (node, load) in plan.nodes.iter().zip([0.80, 0.80, 0.80, 0.80, 0.67, 0.60, 0.60, 0.50, 0.46]) {
        assert!((node.weight.unwrap() - load).abs() <= 0.01, "{}: {:?}", node.host, node.weight);
    }
    assert_gb(targets(&plan), &[31.56, 31.56, 31.56, 31.56, 26.38, 23.60, 23.60, 19.81, 18.27]);
    for (share, percent) in plan.shares().zip([3.95, 5.26, 7.89, 7.89, 3.77, 3.93, 7.87, 4.95, 3.65]) {
        assert!((share.tolerance_bytes as f64 / share.capacity_bytes as f64 * 100.0 - percent).abs() <= 0.01);
    }
    assert!((plan.bytes_to_move as f64 / GB - 54.9).abs() < 1.0, "{}", plan.bytes_to_move as f64 / GB);
}

#[test]
fn sorts_nodes_into_the_four_groups() {
    let plan = plan(&alike(&[(100.0, 50.0), (100.0, 43.0), (100.0, 37.0), (100.0, 30.0)]));
    let groups: Vec<_> = plan.nodes.iter().filter_map(|node| node.group).collect();
    assert_eq!(groups, [Group::Over, Group::Above, Group::Below, Group::Under]);
}

#[test]
fn the_ceiling_rises_with_the_cluster() {
    let ceiling = |mean| FeatureSettings::default().ceiling(mean);
    assert!((ceiling(237.9 / 470.0) - 0.9019).abs() < 1e-4);
    assert_eq!((ceiling(0.0), ceiling(1.0)), (0.8, 1.0));
}

#[test]
fn overflow_is_shared_until_no_node_is_above_the_ceiling() {
    // Half full, so M is 90%. The first node overflows at 50 GB, which then pushes the second over too.
    let plan = plan(&alike(&[(20.0, 10.0), (60.0, 30.0), (160.0, 80.0), (160.0, 80.0)]));
    assert_gb(targets(&plan), &[18.0, 54.0, 64.0, 64.0]);
    assert!(causes(&plan, 0).contains(&Cause::TargetAtCeiling));
}

#[test]
fn no_move_follows_the_papers_target_past_our_own_ceiling() {
    let plan = plan(&alike(&[(20.0, 10.0), (60.0, 30.0), (160.0, 80.0), (160.0, 80.0)]));
    assert!(plan.nodes.iter().all(|node| node.planned_bytes as f64 <= 0.85 * node.capacity_bytes as f64));
    assert_eq!(plan.shortfalls().count(), 0);
}

#[test]
fn a_busy_node_gets_less_but_stray_connections_change_nothing() {
    let with_connections = |counts: [u32; 3]| {
        let mut snapshot = alike(&[(100.0, 28.0); 3]);
        snapshot.nodes.iter_mut().zip(counts).for_each(|(node, count)| node.connections = Some(count));
        plan(&snapshot)
    };
    assert_gb(targets(&with_connections([0, 0, 0])), &[28.0; 3]);
    assert_gb(targets(&with_connections([1, 0, 0])), &[28.0; 3]);
    // L is 0.8, 0.9 and 1.0.
    assert_gb(targets(&with_connections([40, 20, 0])), &[24.89, 28.0, 31.11]);
}

#[test]
fn the_printed_delta_can_be_chosen() {
    let mut options = PlanOptions::under(Policy::NodeFeatures);
    options.features.delta = 0.1;
    assert!((Plan::new(&paper(), &options).nodes[4].weight.unwrap() - 0.63).abs() <= 0.01);
}
