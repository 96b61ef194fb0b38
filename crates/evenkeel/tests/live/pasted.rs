//! What a real NameNode prints, given back as `--cluster`.

use std::io::{Read, Write};
use std::net::TcpStream;

use anyhow::{Context, Result};
use evenkeel_lab::{Lab, MIB, Node};

use crate::clusters::{FAST, in_two_racks, small};
use crate::scratch::nodes;
use crate::shell::{Shell, node};

fn jmx_page(lab: &Lab) -> Result<String> {
    let mut socket = TcpStream::connect(lab.namenode_address(0)?.web())?;
    write!(socket, "GET /jmx HTTP/1.0\r\nHost: localhost\r\n\r\n")?;
    let mut reply = String::new();
    socket.read_to_string(&mut reply)?;
    Ok(reply.split_once("\r\n\r\n").context("the reply has no body")?.1.into())
}

#[test]
fn a_report_and_a_jmx_page_give_the_live_figures() -> Result<()> {
    let new = Node::new("new", 30 * MIB).rack("/r1").other_data(5 * MIB);
    let lab = small(FAST).nodes(in_two_racks("old", 3, 3 * MIB)).node(new).start()?;
    let shell = Shell::of(&lab)?;
    let report = lab.dfsadmin(&["-report"])?.success()?;
    shell.folder.write("report.txt", &report).write("jmx.json", jmx_page(&lab)?);
    let (listed, live) = (lab.report()?, shell.json("plan", 0)?);
    for file in ["report.txt", "jmx.json"] {
        let plan = shell.json(&format!("plan --cluster {file}"), 0)?;
        assert_eq!(nodes(&plan).len(), listed.len());
        for listed in &listed {
            let pasted = node(&plan, &listed.name);
            let other = listed.capacity - listed.used - listed.remaining;
            let figures = ["capacity_bytes", "used_bytes", "other_bytes"].map(|key| &pasted[key]);
            assert_eq!(figures, [listed.capacity, listed.used, other], "{file}");
            assert_eq!(pasted["target_bytes"], node(&live, &listed.name)["target_bytes"], "{file}");
        }
    }
    shell.folder.write("cut.txt", &report[..report.rfind("Name: ").context("the report has no node")?]);
    shell.refuses("balance --cluster cut.txt", &["cut.txt"])
}
