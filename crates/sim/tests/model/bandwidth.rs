//! Fair sharing of links.

use std::time::Duration;

use evenkeel_sim::bandwidth::Bandwidth;

#[test]
fn what_a_slow_flow_cannot_use_goes_to_the_other() {
    let mut links = Bandwidth::default();
    let [shared, slow, fast] = [100.0, 10.0, 1000.0].map(|speed| links.add_link(speed));
    let quick = links.start(Duration::ZERO, [shared, fast], 1900, 1);
    let held_back = links.start(Duration::ZERO, [slow, shared], 100, 2);
    assert_eq!((links.rate(quick), links.rate(held_back)), (90.0, 10.0));
    assert_eq!(links.finish_next(Duration::from_secs(9)), None);
    assert_eq!(links.finish_next(Duration::MAX), Some((Duration::from_secs(10), 2)));
    assert_eq!(links.finish_next(Duration::MAX), Some((Duration::from_secs(20), 1)));
}
