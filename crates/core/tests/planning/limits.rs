use evenkeel_core::{Placement, PlanOptions, Policy, Survey};

use super::*;

fn racks(sizes: &[(&str, f64)]) -> Snapshot {
    Snapshot::of(
        sizes
            .iter()
            .enumerate()
            .map(|(at, &(rack, used))| node(&format!("n{at}"), rack, 100.0, used))
            .collect(),
    )
}

/// Every node that holds a replica of `block` lists it, and nothing else.
fn sample(snapshot: &mut Snapshot, block: &Block) {
    let listed = block.replicas.iter().map(|replica| (replica.node, vec![block.clone()])).collect();
    snapshot.set_survey(Survey { listed, complete: false });
}

#[test]
fn a_node_holds_one_replica_of_each_block_at_most() {
    let snapshot = with_disk_speeds(racks(&[("/r", 30.0); 4]), &[100.0, 1.0, 1.0, 1.0]);
    let plan = Plan::new(&snapshot, &PlanOptions::default());
    assert_gb(targets(&plan), &[40.0, 26.67, 26.67, 26.67]);
    assert!(causes(&plan, 0).contains(&Cause::TargetAtReplicaLimit));
}

#[test]
fn a_slow_rack_keeps_one_replica_in_three() {
    let snapshot = racks(&[("/a", 20.0), ("/a", 20.0), ("/a", 20.0), ("/b", 30.0), ("/b", 30.0)]);
    let plan = Plan::new(&with_disk_speeds(snapshot, &[9.0, 9.0, 9.0, 1.0, 1.0]), &PlanOptions::default());
    assert_gb(targets(&plan), &[26.67, 26.67, 26.67, 20.0, 20.0]);
    assert!(causes(&plan, 0).contains(&Cause::TargetAtRackLimit));
}

#[test]
fn evenly_spread_groups_stay_in_their_racks() {
    let mut snapshot = racks(&[("/a", 60.0), ("/b", 60.0), ("/c", 60.0), ("/a", 0.0)]);
    sample(&mut snapshot, &group(2, 1, &[0, 1, 2]));
    let plan = Plan::new(&snapshot, &PlanOptions::under(Policy::Utilization));
    assert_gb(targets(&plan), &[30.0, 60.0, 60.0, 30.0]);
    assert!(causes(&plan, 3).contains(&Cause::TargetAtRackLimit));
}

#[test]
fn an_unknown_placement_class_balances_each_rack_by_itself() {
    let mut snapshot = racks(&[("/a", 70.0), ("/a", 30.0), ("/b", 20.0), ("/b", 0.0)]);
    snapshot.replication = 1;
    snapshot.placement = Placement::Unknown { class: "com.example.Policy".into() };
    let plan = Plan::new(&snapshot, &PlanOptions::under(Policy::Utilization));
    assert_gb(targets(&plan), &[50.0, 50.0, 10.0, 10.0]);
    assert!(plan.notes.iter().any(|note| note.contains("com.example.Policy")));
}

#[test]
fn only_copies_are_not_promised_until_they_may_move() {
    let mut snapshot = racks(&[("/r", 60.0), ("/r", 0.0)]);
    sample(&mut snapshot, &block(&[0]));
    let options = PlanOptions::under(Policy::Utilization);
    let plan = Plan::new(&snapshot, &options);
    assert!(plan.is_empty());
    assert_eq!(plan.shortfalls().map(|(_, reason)| reason.cause).collect::<Vec<_>>(), [Cause::OnlyCopies; 2]);
    assert!(plan.notes[0].starts_with("60.00 GB") && plan.notes[0].contains("synconclose"));

    assert_gb(
        planned(&Plan::new(&snapshot, &PlanOptions { move_only_copies: true, ..options.clone() })),
        &[40.0, 20.0],
    );
    snapshot.nodes[1].syncs_on_close = true;
    assert_gb(planned(&Plan::new(&snapshot, &options)), &[40.0, 20.0]);
}
