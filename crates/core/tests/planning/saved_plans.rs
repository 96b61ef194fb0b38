use evenkeel_core::{Mismatch, NodeState, PlanOptions, Stored, StoredError};

use super::*;

fn lopsided(first: f64, second: f64) -> Snapshot {
    cluster(&[(100.0, first), (100.0, second)])
}

fn plan() -> Plan {
    Plan::new(&lopsided(80.0, 20.0), &PlanOptions::default())
}

#[test]
fn a_plan_survives_saving() {
    let text = serde_json::to_string(&plan().labelled()).unwrap();
    assert_eq!(Plan::from_json(&text).unwrap(), plan());
    assert!(matches!(Snapshot::from_json(&text), Err(StoredError::OtherFormat { .. })));
    assert!(matches!(Plan::from_json(&text[..text.len() / 2]), Err(StoredError::Damaged { .. })));
    assert!(matches!(
        Plan::from_json(&text.replace("\"version\":1", "\"version\":2")),
        Err(StoredError::TooNew { .. })
    ));
}

#[test]
fn the_largest_cluster_that_any_input_allows_opens_again() {
    let exbibyte = f64::from(1 << 30);
    let snapshot = cluster(&[(3.9 * exbibyte, 3.0 * exbibyte), (3.9 * exbibyte, exbibyte)]);
    assert_eq!(Snapshot::from_json(&serde_json::to_string(&snapshot.labelled()).unwrap()).unwrap(), snapshot);
    let plan = Plan::new(&snapshot, &PlanOptions::default());
    assert_eq!(Plan::from_json(&serde_json::to_string(&plan.labelled()).unwrap()).unwrap().nodes, plan.nodes);
}

#[test]
fn a_plan_that_was_partly_carried_out_goes_on() {
    let halfway = lopsided(70.0, 30.0);
    assert_eq!(plan().check_fits(&halfway), Ok(()));
    assert_gb(planned(&plan().remainder(&halfway, 0.0)), &[60.0, 40.0]);
    assert!(plan().remainder(&lopsided(60.0, 40.0), 0.0).is_empty());
}

#[test]
fn each_kind_of_drift_is_named() {
    let drift = |change: fn(&mut Snapshot)| {
        let mut snapshot = lopsided(80.0, 20.0);
        change(&mut snapshot);
        plan().check_fits(&snapshot).unwrap_err()
    };
    let drifted = |text: &str| Mismatch::Drifted(text.to_owned());
    assert_eq!(drift(|it| it.nodes[1].state = NodeState::Dead), drifted("n1 is dead"));
    assert_eq!(drift(|it| it.nodes.push(node("new", "/r", 9.0, 0.0))), drifted("new has joined"));
    assert_eq!(drift(|it| it.nodes.truncate(1)), drifted("n1 is gone"));
    assert_eq!(drift(|it| *it = lopsided(90.0, 20.0)), drifted("n0 held 80.00 GB and now holds 90.00 GB"));
    assert!(matches!(drift(|it| it.cluster_id = "CID-2".into()), Mismatch::OtherCluster { .. }));
}
