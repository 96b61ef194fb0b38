//! Blocks with one replica.

use anyhow::{Context, Result};
use evenkeel_lab::{Lab, MIB, Node};

use crate::clusters::{DISK, FAST, assert_balanced, small};
use crate::shell::{Shell, assert_mentions, reason};

#[test]
fn only_copies_move_to_a_node_that_syncs_or_when_asked_to() -> Result<()> {
    let lab = (small(FAST).replication(1))
        .nodes(["old0", "old1"].map(|name| Node::new(name, DISK).used(8 * MIB)))
        .node(Node::new("plain", DISK))
        .start()?;
    let (shell, before) = (Shell::of(&lab)?, lab.census()?);
    let remedies = ["dfs.datanode.synconclose=true", "--move-only-copies"];
    let report = shell.run_idle("balance --json")?.exits(3).json();
    assert_mentions(&reason(&report, "old0", "only_copies")["text"], &remedies);
    let mut notes = report["notes"].as_array().into_iter().flatten().filter_map(|note| note.as_str());
    let (held, rest) = notes.find_map(|note| note.split_once(" MB in blocks")).context("no note")?;
    assert_eq!(held.parse::<f64>()?.round(), 16.0);
    assert_mentions(rest, &remedies);

    lab.add_nodes([Node::new("syncing", DISK).set("dfs.datanode.synconclose", true)])?;
    shell.run("balance")?.exits(3);
    let after = lab.assert_unharmed(&before);
    assert!(lab.node_report("syncing")?.percent_used() >= 30.0);
    assert_eq!((after.replicas_on("plain"), lab.counters("plain")?.replaced), (0, 0));

    shell.run("balance --move-only-copies")?.exits(0);
    assert_balanced(&lab, &before)?;
    a_files_name_stays_text(&lab, &shell)
}

/// Any user of the cluster can choose the name that an operator's report then shows.
fn a_files_name_stays_text(lab: &Lab, shell: &Shell) -> Result<()> {
    lab.write(["/odd/<img src=x onerror=alert(1)>\u{1b}[2J"], 1)?;
    let report = lab.temp_dir()?.join("check.html");
    let ran = shell.run(&format!("check --path /odd --html {}", report.display()))?;
    assert!(!ran.exits(3).says("onerror").out.contains('\u{1b}'));
    let page = std::fs::read_to_string(report)?;
    assert!(page.contains("onerror=alert(1)") && !page.contains("<img"), "{page}");
    Ok(())
}
