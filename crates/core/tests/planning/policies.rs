use evenkeel_core::{PlanOptions, Policy};

use super::*;

fn plan(snapshot: &Snapshot, policy: Policy) -> Plan {
    Plan::new(snapshot, &PlanOptions::under(policy))
}

#[test]
fn utilization_moves_the_least_that_reaches_every_band() {
    let plan = plan(&cluster(&[(100.0, 80.0), (100.0, 45.0), (200.0, 75.0)]), Policy::Utilization);
    assert_gb(targets(&plan), &[50.0, 50.0, 100.0]);
    assert_gb([plan.bytes_to_move].into_iter(), &[20.0]);
    assert_gb(planned(&plan).take(1), &[60.0]);
}

#[test]
fn capability_follows_speed_under_the_ceiling() {
    let snapshot = with_disk_speeds(cluster(&[(100.0, 50.0); 3]), &[100.0, 200.0, 900.0]);
    let plan = plan(&snapshot, Policy::Capability);
    assert_gb(targets(&plan), &[21.67, 43.33, 85.0]);
    assert!(causes(&plan, 2).contains(&Cause::TargetAtCeiling));
}

#[test]
fn the_slower_of_disks_and_processors_is_the_speed() {
    let mut snapshot = with_disk_speeds(cluster(&[(100.0, 30.0); 2]), &[1e4, 1e4]);
    for (node, cores) in snapshot.nodes.iter_mut().zip([1.0, 2.0]) {
        (node.hardware.cores, node.hardware.cpu_ghz) = (Some(Fact::given(cores)), Some(Fact::given(2.0)));
    }
    assert_gb(targets(&plan(&snapshot, Policy::Capability)), &[20.0, 40.0]);
}

#[test]
fn reported_cores_move_nothing() {
    let mut snapshot = cluster(&[(100.0, 30.0), (200.0, 60.0)]);
    for (node, cores) in snapshot.nodes.iter_mut().zip([64.0, 2.0]) {
        (node.hardware.cores, node.hardware.cpu_ghz) = (Some(Fact::reported(cores)), Some(Fact::given(2.0)));
    }
    let plan = plan(&snapshot, Policy::Capability);
    assert!(plan.is_empty());
    assert!(plan.notes[0].contains("as under `utilization`"));
}

#[test]
fn an_unknown_speed_follows_capacity() {
    let snapshot = with_disk_speeds(cluster(&[(100.0, 30.0), (100.0, 30.0), (200.0, 60.0)]), &[100.0, 300.0]);
    assert_gb(targets(&plan(&snapshot, Policy::Capability)), &[15.0, 45.0, 60.0]);
}

#[test]
fn only_the_weighted_policies_relieve_a_node_above_the_ceiling() {
    let snapshot = cluster(&[(100.0, 87.0), (100.0, 75.0), (100.0, 75.0)]);
    assert!(plan(&snapshot, Policy::Utilization).is_empty());
    let plan = plan(&snapshot, Policy::Capability);
    assert_gb(planned(&plan).take(1), &[85.0]);
    assert!(causes(&plan, 0).contains(&Cause::AboveCeiling));
}

#[test]
fn a_node_full_of_other_data_is_never_sent_more() {
    let mut snapshot = cluster(&[(100.0, 2.0), (100.0, 60.0), (100.0, 20.0), (100.0, 20.0)]);
    add_other_data(&mut snapshot.nodes[0], 90.0);
    for policy in Policy::ALL {
        let plan = plan(&snapshot, policy);
        assert_gb(targets(&plan), &[0.0, 34.0, 34.0, 34.0]);
        assert_eq!((plan.nodes[0].bytes_in, plan.shortfalls().count()), (0, 0));
        assert!(causes(&plan, 0).contains(&Cause::ImplausibleCapacity));
    }
}

#[test]
fn the_estimate_is_the_slowest_receiver() {
    let mut snapshot = cluster(&[(100.0, 60.0), (100.0, 60.0), (100.0, 60.0), (100.0, 0.0)]);
    snapshot.nodes.iter_mut().for_each(|node| node.balance_limit = Some(1 << 30));
    snapshot.nodes[3].balance_limit = Some(1 << 20);
    let seconds = plan(&snapshot, Policy::Utilization).estimated_seconds;
    assert!((seconds - 35.0 * 1024.0).abs() < 30.0, "{seconds}");
}

#[test]
fn filters_shape_the_mean_and_the_roles() {
    let snapshot = cluster(&[(100.0, 80.0), (100.0, 80.0), (100.0, 20.0), (100.0, 0.0)]);
    let mut options = PlanOptions::under(Policy::Utilization);
    options.filters.scope.except = ["N3"].into_iter().collect();
    options.filters.sources.only = ["n0", "typo"].into_iter().collect();
    let plan = Plan::new(&snapshot, &options);
    assert_gb(planned(&plan), &[50.0, 80.0, 50.0, 0.0]);
    assert_eq!((causes(&plan, 1), causes(&plan, 3)), (vec![Cause::NotASource], vec![Cause::Excluded]));
    assert_eq!(options.filters.unmatched(&snapshot), ["typo"]);
}

#[test]
fn a_byte_limit_relieves_the_fullest_and_is_shared_among_receivers() {
    let options = PlanOptions { max_bytes: Some(10 << 30), ..PlanOptions::under(Policy::Utilization) };
    let plan = Plan::new(&cluster(&[(100.0, 80.0), (100.0, 55.0), (100.0, 25.0), (100.0, 0.0)]), &options);
    assert_gb(planned(&plan), &[70.0, 55.0, 30.0, 5.0]);
    assert_eq!((causes(&plan, 1), plan.shortfalls().count()), (vec![Cause::ByteLimit], 0));
}
