//! `evenkeel probe`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use evenkeel_core::quantity::quoted;
use evenkeel_core::table::{self, NodeTable};
use evenkeel_core::{Fact, Hardware, Node, Source};
use evenkeel_hadoop::config::Configuration;

use crate::args::probe::ProbeArgs;
use crate::exit::{Exit, usage};
use crate::measuring::machine::{self, Machine};
use crate::measuring::volumes;
use crate::{output, source};

/// Where packages put it. A command run over `ssh` seldom has `HADOOP_CONF_DIR`.
const PACKAGED_FOLDER: &str = "/etc/hadoop/conf";

pub fn run(args: &ProbeArgs) -> Result<Exit> {
    let hadoop = configuration(args)?;
    let machine = Machine::this();
    let host = args.host.clone().or(hadoop.resolve("dfs.datanode.hostname")?).filter(|host| !host.is_empty());
    let host = host.or(machine.name).ok_or_else(|| anyhow!("this machine's name is unknown; give --host"))?;

    let mut notes = Vec::new();
    let folders = if args.volume.is_empty() { volumes::configured(&hadoop)? } else { args.volume.clone() };
    if folders.is_empty() {
        notes.push(
            "No disk is timed, because dfs.datanode.data.dir is not set. Give --cluster or --volume.".into(),
        );
    }
    let probed = |value: Option<f64>| value.map(|value| Fact { value, source: Source::Probed });
    // YARN's default of -1 leaves the size to the NodeManager.
    let of_yarn = |key: &str| hadoop.get(key)?.parse::<u32>().ok().filter(|&it| it > 0).map(f64::from);
    let hardware = Hardware {
        cores: probed(machine::cores()),
        cpu_ghz: probed(machine.ghz),
        memory: probed(machine.memory),
        memory_ghz: None,
        disk_speed: probed(volumes::disk_speed(&folders, &mut notes)),
        network_speed: probed(machine.link),
        yarn_memory: probed(of_yarn("yarn.nodemanager.resource.memory-mb").map(|mb| mb * f64::from(1 << 20))),
        yarn_vcores: probed(of_yarn("yarn.nodemanager.resource.cpu-vcores")),
    };
    let node = Node { host, hardware, ..Node::default() };
    let text = table::write(std::slice::from_ref(&node));
    if text.lines().count() < 2 {
        return Err(usage(format!(
            "{} is not a host's name; give --host a name or an address",
            quoted(&node.host)
        )));
    }
    // One row that `--nodes` refuses would spoil the whole cluster's table.
    if let Err(error) = NodeTable::parse(&text) {
        notes.push(format!("Correct this row before using it: {error}."));
    }
    if args.json {
        output::json(&serde_json::json!({ "host": node.host, "hardware": node.hardware, "notes": notes }))?;
    } else {
        notes.iter().for_each(|note| output::log(&format!("{}: {note}", node.host)));
        let mut page = crate::render::Page::default();
        text.lines().for_each(|line| page.line(line));
        output::page(&page)?;
    }
    Ok(Exit::Done)
}

fn configuration(args: &ProbeArgs) -> Result<Configuration> {
    let packaged = || Path::new(PACKAGED_FOLDER).is_dir().then(|| PathBuf::from(PACKAGED_FOLDER));
    let folder = args.cluster.clone().or_else(|| Some(source::usual_folder()?.1)).or_else(packaged);
    let hadoop = folder.map(Configuration::load_dir).transpose()?.unwrap_or_else(Configuration::empty);
    Ok(source::Source::new(hadoop, None, &args.hadoop)?.hadoop)
}
