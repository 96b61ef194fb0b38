//! `EVENKEEL_SEEDS=0..10000` runs more seeds, and `EVENKEEL_SEEDS=7..8` replays one.

use std::ops::{ControlFlow, Range};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use evenkeel_core::{Policy, PoolId};
use evenkeel_mover::{
    Ending, ErrorKind, Event, File, Interrupt, LimitRecord, Lock, Progress, Request, repair,
};
use evenkeel_sim::{Fault, Faults, HarmKind, ModelOptions, clusters};

use super::*;

/// Far beyond what any of these small clusters needs.
const ENDLESS: Duration = Duration::from_secs(12 * 3600);

pub fn for_each_seed(usual: Range<u64>, check: impl Fn(u64)) {
    let seeds = std::env::var("EVENKEEL_SEEDS").map_or(usual, |range| {
        let (from, to) = range.split_once("..").expect("EVENKEEL_SEEDS is FROM..TO");
        from.parse().unwrap()..to.parse().unwrap()
    });
    let failed: Vec<u64> = seeds
        .filter(|&seed| catch_unwind(AssertUnwindSafe(|| check(seed))).is_err())
        .inspect(|seed| eprintln!("seed {seed} failed"))
        .take(10)
        .collect();
    if let Some(seed) = failed.first() {
        panic!("seeds {failed:?} failed; replay the first with EVENKEEL_SEEDS={seed}..{}", seed + 1);
    }
}

pub fn case(seed: u64) -> (Snapshot, ModelOptions, PlanOptions) {
    let (snapshot, mut model) = clusters::random(seed);
    let options = PlanOptions {
        threshold: [10.0, 10.0, 5.0, 2.0][(seed / 3 % 4) as usize],
        each_pool: seed.is_multiple_of(5),
        move_only_copies: seed.is_multiple_of(7),
        ..PlanOptions::under(Policy::ALL[(seed % 3) as usize])
    };
    model.allow_unsynced_only_copies = options.move_only_copies;
    (snapshot, model, options)
}

pub struct Watchdog;

impl Observer for Watchdog {
    fn progress(&mut self, progress: Progress) {
        assert!(progress.elapsed < ENDLESS, "the run does not end: {progress:?}");
    }
}

/// Where each storage stands against 85%, or the mean and 5 points, worked out apart from the planner.
pub fn assert_none_pushed_past_the_ceiling(before: &Snapshot, after: &Snapshot) {
    for (was, is) in before.nodes.iter().zip(&after.nodes) {
        for (was, is) in was.storage.iter().zip(&is.storage).filter(|(was, is)| is.used > was.used) {
            let peers = before
                .nodes
                .iter()
                .filter(|node| node.in_service())
                .filter_map(|node| node.storage_of(was.kind));
            let (free, capacity) =
                peers.fold((0, 0), |sum, peer| (sum.0 + peer.remaining, sum.1 + peer.capacity));
            // Replicas that leave nodes out of service can raise the mean a little.
            let ceiling = f64::max(0.85, 1.0 - free as f64 / capacity as f64 + 0.06);
            assert!(
                1.0 - is.remaining as f64 / is.capacity as f64 <= ceiling + 1e-9,
                "{was:?} became {is:?}"
            );
        }
    }
}

#[test]
fn any_cluster_under_any_policy_ends_unharmed_with_an_empty_plan() {
    for_each_seed(0..300, |seed| {
        let (snapshot, model_options, options) = case(seed);
        let has_pins = !model_options.pins.nodes.is_empty();
        let mut model = ModelCluster::with(&snapshot, model_options);
        let report = try_run(&mut model, &options, &RunSettings::default(), &mut Watchdog).unwrap();
        assert_eq!((model.harm(), model.harm_from_races()), (vec![], vec![]));
        assert_none_pushed_past_the_ceiling(&snapshot, &model.truth());
        assert!(matches!(report.ending, Ending::Done | Ending::FellShort), "{:?}", report.ending);
        assert_eq!(report.ending == Ending::FellShort, !shortfalls(&report).is_empty());

        // No listing shows a pin, so a plan cannot know of them.
        let next = next_plan(&mut model, &options);
        assert!(
            next.is_empty() || (has_pins && report.tally.pinned_bytes > 0),
            "{} bytes are left",
            next.bytes_to_move
        );
    });
}

/// A model whose balancer is killed at a set time: nothing that it does from then on reaches the cluster.
struct Mortal<'a> {
    model: &'a mut ModelCluster,
    dies_at: Duration,
}

impl Mortal<'_> {
    fn is_alive(&self) -> bool {
        self.model.now() < self.dies_at
    }

    fn while_alive(&mut self) -> Result<&mut ModelCluster, ClusterError> {
        if self.is_alive() { Ok(self.model) } else { Err(ClusterError::new(ErrorKind::Other, "killed")) }
    }
}

impl Cluster for Mortal<'_> {
    fn now(&self) -> Duration {
        self.model.now()
    }

    fn send(&mut self, request: Request) {
        if self.is_alive() || !matches!(request, Request::Move { .. }) {
            self.model.send(request);
        }
    }

    fn next_event(&mut self, deadline: Duration) -> Option<Event> {
        self.model.next_event(deadline)
    }

    fn lock(&mut self, pools: &[PoolId]) -> Result<Lock, ClusterError> {
        self.model.lock(pools)
    }

    fn unlock(&mut self) {
        if self.is_alive() {
            self.model.unlock();
        }
    }

    fn set_balance_limit(&mut self, limit: u64) -> Result<(), ClusterError> {
        self.while_alive()?.set_balance_limit(limit)
    }

    fn limit_record(&mut self) -> Result<Option<LimitRecord>, ClusterError> {
        self.model.limit_record()
    }

    fn set_limit_record(&mut self, record: Option<LimitRecord>) -> Result<(), ClusterError> {
        self.while_alive()?.set_limit_record(record)
    }

    fn record(&mut self, name: &str) -> Result<Option<String>, ClusterError> {
        self.while_alive()?.record(name)
    }

    fn set_record(&mut self, name: &str, text: Option<&str>) -> Result<(), ClusterError> {
        self.while_alive()?.set_record(name, text)
    }

    fn walk_after(
        &mut self,
        pool: PoolId,
        path: &str,
        after: &str,
        visit: &mut dyn FnMut(File) -> ControlFlow<()>,
    ) -> Result<(), ClusterError> {
        self.model.walk_after(pool, path, after, visit)
    }
}

struct Killer {
    left: Duration,
    elapsed: Duration,
}

impl Observer for Killer {
    fn progress(&mut self, progress: Progress) {
        Watchdog.progress(progress);
        self.elapsed = progress.elapsed;
    }

    fn interrupt(&self) -> Interrupt {
        if self.elapsed >= self.left { Interrupt::Now } else { Interrupt::None }
    }
}

#[test]
fn no_fault_makes_a_move_harmful_and_a_later_run_finishes() {
    for_each_seed(0..300, |seed| {
        let (snapshot, mut model_options, options) = case(seed);
        let mut faults = Faults::random(seed, &snapshot, 1 + seed as usize % 8, Duration::from_secs(90));
        if seed.is_multiple_of(11) {
            faults = faults.at(Duration::from_secs(20), Fault::LoginExpires);
        }
        let faults_begun = faults.schedule.iter().map(|(time, _)| *time).max().unwrap_or_default();
        model_options.faults = faults;
        let mut model = ModelCluster::with(&snapshot, model_options);

        // Each run may fail or be killed. What counts is that none does harm.
        for life in [3 + seed % 40, 30 + seed % 100, ENDLESS.as_secs()] {
            let left = Duration::from_secs(life);
            let mut mortal = Mortal { dies_at: model.now() + left, model: &mut model };
            let _ = try_run(
                &mut mortal,
                &options,
                &RunSettings { pace: seed % 4 == 1, ..RunSettings::default() },
                &mut Killer { left, elapsed: Duration::ZERO },
            );
            model.abandon();
        }
        model.run_until(model.now().max(faults_begun));
        model.run_until(model.now().max(model.faults_over_at()) + Duration::from_secs(1800));
        model.abandon();
        let report = try_run(&mut model, &options, &RunSettings::default(), &mut Watchdog).unwrap();
        assert!(matches!(report.ending, Ending::Done | Ending::FellShort), "{:?}", report.ending);
        assert_eq!(model.harm(), []);
        let limits =
            |snapshot: &Snapshot| snapshot.nodes.iter().map(|node| node.balance_limit).collect::<Vec<_>>();
        assert!(limits(&model.truth()).starts_with(&limits(&snapshot)), "the old limit is not back");
        assert_eq!(model.limit_record(), Ok(None));
        // No balancer can rule these out, so they are shown and not failed: see docs/safety.md.
        for harm in model.harm_from_races().iter().filter(|harm| harm.kind != HarmKind::Unsettled) {
            println!("seed {seed}, in a race: {harm}");
        }
    });
}

#[test]
fn a_repair_harms_nothing_and_exposes_nothing() {
    for_each_seed(0..60, |seed| {
        let (snapshot, model_options, options) = case(seed);
        let mut model = ModelCluster::with(&snapshot, model_options);
        let report =
            repair(&mut model, &["/".to_owned()], &options, &RunSettings::default(), &mut Watchdog).unwrap();
        assert_eq!(model.harm(), []);
        let again = evenkeel_mover::Findings::under(&mut model, &snapshot, &["/".to_owned()], &()).unwrap();
        assert_eq!(again.files, report.after.files);
    });
}
