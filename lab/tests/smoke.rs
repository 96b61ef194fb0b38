//! The lab from end to end, on a plain cluster.

use std::io::{Read, Write};
use std::net::TcpStream;

use anyhow::Result;
use evenkeel_lab::{Address, MIB, Node, Spec, harm};

fn get(address: &Address, page: &str) -> Result<String> {
    let mut socket = TcpStream::connect(address.web())?;
    write!(socket, "GET {page} HTTP/1.0\r\nHost: localhost\r\nConnection: close\r\n\r\n")?;
    let mut body = String::new();
    socket.read_to_string(&mut body)?;
    Ok(body)
}

#[test]
fn hadoops_balancer_evens_out_a_lopsided_lab() -> Result<()> {
    let old =
        (0..4).map(|i| Node::new(format!("old{i}"), 40 * MIB).rack(format!("/r{}", i % 2)).used(18 * MIB));
    let lab = Spec::new().nodes(old).node(Node::new("new", 40 * MIB).rack("/r1").limit(50 * MIB)).start()?;

    let report = lab.report()?;
    assert_eq!(
        (report[0].name.as_str(), report[0].rack.as_str(), report[0].capacity),
        ("old0", "/r0", 40 * MIB)
    );
    assert_eq!(report.iter().map(|node| node.used / MIB).collect::<Vec<_>>(), [18, 18, 18, 18, 0]);
    assert!(lab.conf_dir().join("hdfs-site.xml").exists());
    assert!(get(&lab.node_address("new")?, "/conf")?.contains(&(50 * MIB).to_string()));
    assert!(
        get(&lab.node_address("new")?, "/jmx?qry=java.lang:type=OperatingSystem")?.contains("AvailableProc")
    );
    assert!(get(&lab.namenode_address(0)?, "/jmx?qry=Hadoop:*,name=NameNodeInfo")?.contains("old3"));
    assert!(
        lab.dfsadmin(&["-getBalancerBandwidth", &lab.node_address("new")?.rpc()])?.text.contains("52428800")
    );

    lab.write_on("/exact", MIB / 2, &["old0", "new"])?;
    let before = lab.census()?;
    assert_eq!(before.file("/exact").unwrap().blocks[0].nodes(), ["new", "old0"].into());
    assert!(before.blocks().all(|block| block.racks().len() == 2));

    lab.watch_transfers()?;
    let balancer = lab.run_balancer(&["-threshold", "10"])?;
    // The balancer of 3.4.2 dies after its first round (HDFS-17648).
    assert!(balancer.code == 0 || lab.version() == "3.4.2", "{balancer:?}");
    let after = lab.assert_unharmed(&before);
    assert!(after.moved_since(&before) >= 8);
    assert!(lab.counters("new")?.replaced >= 8);
    assert!(lab.transfers()?.iter().filter(|transfer| transfer.target == "new").count() >= 8);
    assert!(lab.namenode_calls(0)?["GetBlocks"].count > 0);
    assert!(lab.fsck_healthy()?);

    lab.set_replication("/exact", 1)?;
    lab.append("/data/f00000", 10)?;
    lab.delete("/data/f00001")?;
    lab.settle()?;
    let found = harm(&after, &lab.census()?).join("\n");
    for finding in
        ["/exact is on fewer nodes", "/exact is in fewer racks", "f00000 has different", "f00001 is gone"]
    {
        assert!(found.contains(finding), "{found}");
    }

    let (folder, namenode) = (lab.conf_dir().to_owned(), lab.namenode_address(0)?.rpc());
    drop(lab);
    assert!(!folder.exists());
    assert!(TcpStream::connect(namenode).is_err());
    Ok(())
}
