//! What holds for any cluster and any jobs. `Model` checks each grant against its node and partition.

use evenkeel_sim::yarn::SchedulerKind;

use crate::model::Model;
use crate::play::play;
use crate::random;

#[test]
fn every_job_ends_within_its_nodes_and_partition_even_if_a_node_is_lost() {
    for kind in SchedulerKind::ALL {
        let mut preempted = 0;
        for seed in 0..300 {
            let case = random::case(kind, seed, true);
            let mut model = Model::new(&case, seed);
            model.outage = (seed % 2 == 1).then_some((seed as u32 % 23, seed as u32 % 7));
            let records = play(&case, &mut model);
            assert!(records.iter().all(|job| job.finish.is_some()), "{kind:?}, seed {seed}: {case:?}");
            assert!(model.scheduler.is_idle(), "{kind:?}, seed {seed}");
            preempted += records.iter().filter(|_| seed % 2 == 0).map(|job| job.preempted).sum::<u32>();
        }
        assert_eq!(preempted > 0, kind != SchedulerKind::Fifo, "{kind:?}");
    }
}

#[test]
fn one_seed_gives_one_result() {
    let mut seed_matters = false;
    for kind in SchedulerKind::ALL {
        for drawn in 0..20 {
            let case = random::case(kind, drawn, true);
            let [first, again, other] = [7, 7, 8].map(|seed| play(&case, &mut Model::new(&case, seed)));
            assert_eq!(first, again, "{kind:?}, case {drawn}");
            seed_matters |= first != other;
        }
    }
    assert!(seed_matters);
}
