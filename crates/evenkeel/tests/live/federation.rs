//! Two nameservices on the same DataNodes.

use anyhow::Result;
use evenkeel_lab::{Census, Fill, MIB, NodeReport};

use crate::clusters::{FAST, THRESHOLD, assert_balanced, assert_even, in_two_racks, small};
use crate::shell::Shell;

#[test]
fn pools_are_balanced_together_and_each_by_itself() -> Result<()> {
    let nodes = ["a", "b"].into_iter().flat_map(|prefix| in_two_racks(prefix, 2, 0));
    let lab =
        small(FAST).replication(2).nameservices(2).nodes(nodes.chain(in_two_racks("new", 2, 0))).start()?;
    for (nameservice, holders) in [["a0", "a1"], ["b0", "b1"]].into_iter().enumerate() {
        let folder = format!("{}/data", lab.uri_of(nameservice));
        lab.fill(&Fill::new(holders.map(|name| (name, 6 * MIB))).folder(folder))?;
    }
    let (shell, before) = (Shell::of(&lab)?, lab.census()?);
    let moved = |after: &Census, since: &Census| {
        [0, 1].map(|pool| after.only(|file| file.nameservice == pool).moved_since(since) > 0)
    };
    let assert_pool_even = |nameservice| {
        let by_pool = |node: NodeReport| NodeReport { used: node.pool_used, ..node };
        lab.report_of(nameservice).map(|report| assert_even(report.into_iter().map(by_pool), THRESHOLD))
    };

    shell.run(&format!("balancer -D fs.defaultFS={}/", lab.uri()))?.exits(0);
    let together = assert_balanced(&lab, &before)?;
    assert_eq!(moved(&together, &before), [true, true]);

    let second_pool = &before.files.last().expect("there are files").blocks[0].pool;
    shell.run(&format!("balancer -policy blockpool -blockpools {second_pool}"))?.exits(0);
    assert_eq!(moved(&lab.assert_unharmed(&before), &together), [false, true]);
    assert_pool_even(1)?;

    shell.run("balancer -policy blockpool")?.exits(0).says("The cluster is balanced");
    lab.assert_unharmed(&before);
    assert_pool_even(0)?;
    assert_pool_even(1)
}
