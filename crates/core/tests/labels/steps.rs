use std::collections::BTreeMap;

use evenkeel_core::labels::*;
use evenkeel_core::{Node, Rules, Snapshot, Stored};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const PREFIX: &str = "yarn.scheduler.capacity.";

/// HDFS knows the hosts by their short names, and YARN by their full ones.
struct Cluster {
    hdfs: Snapshot,
    yarn: YarnState,
    journal: Journal,
}

impl Cluster {
    fn new(queues: &[(String, f64)]) -> Self {
        let hdfs = Snapshot::of(["a", "b", "c"].map(|host| Node::with_disk(host, "/r", 1, 0)).into());
        let mut yarn = YarnState::as_saved_in(&hdfs);
        for manager in &mut yarn.managers {
            (manager.host, manager.memory) = (format!("{}.example.com", manager.host), 8 << 30);
        }
        let like = yarn.queues.0["root"].clone();
        for (path, percent) in queues {
            let capacities = [(UNLABELLED.to_owned(), Capacity::Percent(*percent))].into();
            yarn.queues.0.insert(path.clone(), Queue { capacities, ..like.clone() });
        }
        Self { hdfs, yarn, journal: Journal::default() }
    }

    fn plan(&self, planner: impl Fn(&Scene) -> Result<Steps, Refusal>) -> Result<Steps, String> {
        let scene = Scene {
            yarn: &self.yarn,
            hdfs: &self.hdfs,
            rules: &Rules::default(),
            journal: &self.journal,
            resource_managers: &["rm:8088".to_owned()],
            master_memory: 2 << 30,
            force: false,
        };
        planner(&scene).map_err(|refusal| refusal.to_string())
    }

    fn apply(&self, fields: &str) -> Result<Steps, String> {
        let suggestion =
            Suggestion::from_json(&format!(r#"{{"format": "evenkeel-labels", "version": 1, {fields}}}"#));
        self.plan(|scene| Steps::to_apply(suggestion.as_ref().unwrap(), scene))
    }
}

#[track_caller]
fn assert_refused(steps: Result<Steps, String>, cause: &str) {
    assert!(steps.as_ref().is_err_and(|message| message.contains(cause)), "{steps:?}");
}

const X_ON_A: &str = r#""labels": {"x": {"paths": ["/logs/"]}}, "nodes": [{"host": "A", "label": "x"}]"#;

#[test]
fn yarn_and_the_rules_each_get_their_own_spelling_of_a_host() {
    let steps = Cluster::new(&[]).apply(X_ON_A).unwrap();
    assert_eq!(Vec::from_iter(steps.hosts.keys()), ["a.example.com"]);
    assert_eq!(steps.rules.partitions, [("x".into(), ["a".into()].into())].into());
    assert_eq!(Vec::from_iter(steps.rules.paths.keys()), ["/logs"]);
}

#[test]
fn an_unlabelled_node_must_be_running_and_fit_a_master() {
    let mut cluster = Cluster::new(&[]);
    cluster.yarn.managers[1].is_running = false;
    assert!(cluster.apply(X_ON_A).is_ok());
    cluster.yarn.managers[2].memory = 1 << 30;
    assert_refused(cluster.apply(X_ON_A), "nowhere to start");
}

#[test]
fn a_suggestion_for_another_cluster_or_another_kind_of_label_is_refused() {
    let mut cluster = Cluster::new(&[]);
    assert_refused(cluster.apply(r#""cluster_id": "CID-2""#), "for the cluster `CID-2`");
    cluster.yarn.labels.insert("x".into(), true);
    assert_refused(cluster.apply(r#""labels": {"x": {"exclusive": false}}"#), "exists and is exclusive");
}

#[test]
fn a_label_stays_while_a_job_or_a_queue_needs_it() {
    let mut cluster = Cluster::new(&[("root.other".into(), 0.0)]);
    cluster.yarn.labels.insert("x".into(), false);
    cluster.yarn.hosts.insert("a.example.com".into(), HostLabels::whole(Some("x".into())));
    let changes = [
        r#""nodes": [{"host": "a", "label": null, "was": "x"}]"#,
        r#""labels": {"x": {"queues": {"other": 100}}}"#,
    ];
    type Need = fn(&mut YarnState);
    let needs: [(Need, &str); 3] = [
        (
            |yarn| {
                yarn.applications.push(Application {
                    id: "app".into(),
                    queue: "default".into(),
                    labels: vec!["x".into()],
                })
            },
            "app needs",
        ),
        (
            |yarn| yarn.queues.0.get_mut("root.default").unwrap().awaited = ["x".into()].into(),
            "a job in root.default",
        ),
        (
            |yarn| yarn.queues.0.get_mut("root.default").unwrap().default_label = Some("x".into()),
            "by default",
        ),
    ];
    let idle = cluster.yarn.clone();
    for (change, (need, cause)) in changes.into_iter().flat_map(|change| needs.map(|need| (change, need))) {
        cluster.yarn = idle.clone();
        assert!(cluster.apply(change).is_ok());
        need(&mut cluster.yarn);
        assert_refused(cluster.apply(change), cause);
    }
}

#[test]
fn the_first_version_of_the_journal_reverts() {
    let mut cluster = Cluster::new(&[]);
    let steps = cluster.apply(X_ON_A).unwrap();
    cluster.journal = Journal::from_json(include_str!("fixtures/journal-1.json")).unwrap();
    assert_eq!(cluster.journal, steps.journal);
    (cluster.yarn.labels, cluster.yarn.hosts) = (steps.add_labels, steps.hosts);
    let back = cluster.plan(Steps::to_revert).unwrap();
    assert_eq!(back.hosts, [("a.example.com".into(), HostLabels::default())].into());
    assert_eq!(back.remove_labels, ["x".into()].into());
    cluster.yarn.hosts.insert("b.example.com".into(), HostLabels::whole(Some("x".into())));
    assert_refused(cluster.plan(Steps::to_revert), "the label of b.example.com");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// YARN refuses the settings unless siblings add up to 100, under a parent that has some.
    #[test]
    fn each_leaf_gets_its_share_and_siblings_add_up(teams in prop::collection::vec(prop::collection::vec(0..9_u32, 1..8), 1..8)) {
        let total: u32 = teams.iter().flatten().sum();
        prop_assume!(total > 0);
        let (mut queues, mut shares) = (Vec::new(), BTreeMap::new());
        for (team, leaves) in teams.iter().enumerate() {
            queues.push((format!("root.t{team}"), 1.0));
            for (leaf, &weight) in leaves.iter().enumerate() {
                let path = format!("root.t{team}.q{leaf}");
                shares.extend((weight > 0).then(|| (path.clone(), 100.0 * f64::from(weight) / f64::from(total))));
                queues.push((path, 1.0));
            }
        }
        let wish = serde_json::to_string(&shares).unwrap();
        let fields = format!(r#""labels": {{"x": {{"queues": {wish}}}}}, "nodes": [{{"host": "a", "label": "x"}}]"#);
        let settings = Cluster::new(&queues).apply(&fields).unwrap().queue_settings;
        let value = |key: String| settings.get(&format!("{PREFIX}{key}")).cloned().flatten();
        let percent = |path: &str| value(format!("{path}.accessible-node-labels.x.capacity")).map_or(0.0, |it| it.parse().unwrap());
        let mut sums: BTreeMap<&str, f64> = BTreeMap::new();
        for (path, _) in &queues {
            let parent = path.rsplit_once('.').unwrap().0;
            *sums.entry(parent).or_default() += percent(path);
            prop_assert_eq!(value(format!("{path}.accessible-node-labels")).is_none(), percent(path) > 0.0);
            if parent != "root" {
                prop_assert!((percent(parent) * percent(path) / 100.0 - shares.get(path).unwrap_or(&0.0)).abs() < 0.01);
            }
        }
        for (parent, sum) in sums {
            let whole = if percent(parent) > 0.0 { 100.0 } else { 0.0 };
            prop_assert!((sum - whole).abs() < 1e-9);
        }
    }
}
