use crate::scratch::{Scratch, number};

#[test]
fn the_demo_compares_three_policies() {
    let scratch = Scratch::new();
    let demo = scratch.json("demo");
    let [utilization, features, capability] = &demo["policies"].as_array().unwrap()[..] else {
        panic!("{demo}")
    };
    assert!(
        [utilization, features, capability]
            .iter()
            .all(|run| run["ending"] == "done" && run["modelled"] == true)
    );
    let scan = |run| number(run, "scan_against_ideal");
    assert!(1.0 <= scan(capability) && scan(capability) < scan(utilization));
    assert!(scan(features) < number(&demo, "scan_against_ideal_before"));
    let forecast = &capability["forecast"];
    assert!(forecast["modelled"] == true && forecast["limit_after"] == "processors", "{forecast}");
    scratch.run("demo").exits(0).fits_100_columns().says("Compared (modelled)").says("no gain expected");
}
