//! Hadoop's own balancer takes stand-ins for DataNodes.

use anyhow::Result;
use evenkeel_lab::{GIB, MIB, Node, Spec, StandIns};

const BLOCK: u64 = 128 * MIB;
const FOOTPRINT: u64 = BLOCK + BLOCK / 128;

#[test]
fn hadoops_balancer_fills_empty_stand_ins() -> Result<()> {
    let node = |i| {
        let node = Node::new(format!("node{i}"), 4 * GIB).rack(format!("/r{}", i % 3)).limit(GIB);
        node.used(if i < 3 { 0 } else { 16 * FOOTPRINT })
    };
    let stand_ins = StandIns::start(&Spec::new().block_size(BLOCK).nodes((0..39).map(node)))?;
    let (lab, before) = (stand_ins.lab(), stand_ins.used()?);
    assert_eq!(before[..4], [0, 0, 0, 16 * FOOTPRINT]);
    let limit = lab.dfsadmin(&["-getBalancerBandwidth", stand_ins.ipc_address()])?.success()?;
    assert!(limit.contains(&GIB.to_string()), "{limit}");

    lab.run_balancer(&["-threshold", "10"])?.success()?;
    assert_eq!(stand_ins.harm()?, [""; 0]);
    let after = stand_ins.used()?;
    let arrived: Vec<_> = after[..3].iter().map(|used| used / FOOTPRINT).collect();
    assert!(arrived.iter().all(|&blocks| blocks >= 12), "{arrived:?}");
    assert!(stand_ins.traffic()?.moved >= arrived.iter().sum::<u64>() * BLOCK);
    let blocks = |used: &[u64]| used.iter().sum::<u64>() / FOOTPRINT;
    assert_eq!(blocks(&after), blocks(&before), "every source deletes its replica");

    lab.dfs(&["-setrep", "1", "/data/f0"])?.success()?;
    let found = stand_ins.harm()?.join("\n");
    assert!(found.contains("block 0 is on fewer nodes") && found.contains("block 0 is in fewer racks"));
    Ok(())
}
