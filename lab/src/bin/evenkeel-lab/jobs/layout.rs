//! Writes a run's input, and has a balancer move it.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use evenkeel_lab::{Census, Contents, DEFAULT_VERSION, Fill, Lab, Output, harm};

use super::cluster::{Host, shares, with_checksums};
use super::record::Balancing;
use super::scenario::{INPUT, LABEL, Layout, Scenario, Workload};
use crate::paper::Hardware;

const COLD: &str = "/cold";
const COLD_AGE: Duration = Duration::from_secs(365 * 24 * 3600);
/// evenkeel's exit code when it gives reasons for falling short. The layout is measured all the same.
const FELL_SHORT: i32 = 3;

pub struct Arranger<'a> {
    pub lab: &'a Lab,
    pub scenario: &'a Scenario,
    pub hosts: &'a [Host],
    pub evenkeel: &'a Path,
}

impl Arranger<'_> {
    /// Replaces all that is in HDFS, and returns where the blocks then lie.
    pub fn arrange(&self) -> Result<(Census, Option<Balancing>)> {
        self.write()?;
        let Self { lab, scenario, .. } = self;
        if scenario.workload == Workload::Labelled && scenario.layout != Layout::LabelsApply {
            self.label_by_hand()?;
        }
        if [Layout::Untouched, Layout::BySpeed].contains(&scenario.layout) {
            return Ok((lab.layout()?, None));
        }
        let before = lab.census()?;
        let long_ago = SystemTime::now() - COLD_AGE;
        for file in before.files.iter().filter(|file| file.path.starts_with(COLD)) {
            lab.set_times(&file.path, long_ago, long_ago)?;
        }
        let (output, measured_table) = self.balance()?;
        eprintln!("{}:\n{}{}", scenario.name, output.text, output.errors);
        let exit_code = output.code;
        if exit_code != FELL_SHORT {
            output.success()?;
        }
        lab.settle()?;
        let after = lab.census()?;
        let harm = harm(&before, &after);
        ensure!(harm.is_empty(), "the balancer harmed the data: {}", harm[0]);
        let moves = after.moved_since(&before);
        Ok((after, Some(Balancing { moves, exit_code, measured_table })))
    }

    fn counts(&self, blocks: usize, by_speed: bool) -> Vec<u64> {
        let weight = move |host: &Host| if by_speed { host.speeds.disk as f64 } else { host.weight };
        shares(blocks * self.scenario.cluster.replication(), self.hosts.iter().map(weight))
    }

    fn write(&self) -> Result<()> {
        let Self { lab, scenario, hosts, .. } = self;
        lab.delete_all()?;
        // A host that is nearly full would be passed over while other writes to it are under way.
        lab.resize(hosts.iter().map(|host| (host.name.as_str(), 2 * host.capacity)))?;
        let size = scenario.file_size();
        let contents =
            if scenario.workload == Workload::TeraSort { Contents::Noise } else { Contents::Words };
        for (folder, blocks) in [(INPUT, scenario.input_blocks()), (COLD, scenario.cluster.cold_blocks())] {
            let counts = self.counts(blocks, folder == INPUT && scenario.layout == Layout::BySpeed);
            let bytes =
                hosts.iter().zip(counts).map(|(host, count)| (&host.name, count * with_checksums(size)));
            let fill = Fill::new(bytes).folder(folder).seed(scenario.placement).file_size(size);
            lab.fill(&fill.contents(contents).replication(scenario.cluster.replication()))?;
        }
        lab.resize(hosts.iter().map(|host| (host.name.as_str(), host.capacity)))
    }

    fn chosen(&self) -> impl Iterator<Item = &str> {
        self.hosts.iter().filter(|host| host.is_chosen).map(|host| host.name.as_str())
    }

    fn label_by_hand(&self) -> Result<()> {
        self.lab.rmadmin(&["-addToClusterNodeLabels", &format!("{LABEL}(exclusive=false)")])?.success()?;
        let mapping: Vec<_> = self.chosen().map(|host| format!("{host}={LABEL}")).collect();
        self.lab.rmadmin(&["-replaceLabelsOnNode", &mapping.join(" ")])?.success().map(drop)
    }

    /// Returns the node table too, if evenkeel measured it.
    fn balance(&self) -> Result<(Output, Option<String>)> {
        let Self { lab, scenario, .. } = self;
        let words = match scenario.layout {
            Layout::Hadoop | Layout::Untouched | Layout::BySpeed => {
                return Ok((lab.spawn_balancer_of(DEFAULT_VERSION, &[])?.wait()?, None));
            }
            Layout::NodeFeatures => "balance --policy node-features".into(),
            Layout::Balance => "balance".into(),
            Layout::Path | Layout::Measured => format!("balance --path {INPUT}"),
            Layout::Cut => format!("balance --path {INPUT} --max-bytes {}", self.bytes_to_reach_speeds() / 7),
            Layout::Hot => format!("balance --hot {INPUT}"),
            Layout::LabelsApply => {
                let hosts = self.chosen().collect::<Vec<_>>().join(",");
                format!("labels apply --label {LABEL}={hosts} --read-on {LABEL}={INPUT}")
            }
        };
        let table = lab.temp_dir()?.join("nodes.csv");
        let mut measured = None;
        if scenario.layout == Layout::Measured {
            lab.limit_hosts(|| self.evenkeel("status --measure", &table)?.success())?;
            measured = Some(fs::read_to_string(&table)?);
        } else {
            fs::write(&table, self.true_table())?;
        }
        Ok((self.evenkeel(&format!("{words} --nodes"), &table)?, measured))
    }

    fn evenkeel(&self, words: &str, file: &Path) -> Result<Output> {
        let mut command = Command::new(self.evenkeel);
        self.lab.spawn(command.args(words.split(' ')).arg(file).envs(self.lab.client_env()?))?.wait()
    }

    fn true_table(&self) -> String {
        let row = |Host { name, hardware, speeds, .. }: &Host| {
            format!("{name},{},{} B/s,{} B/s\n", hardware.cells(), speeds.disk, speeds.link)
        };
        let rows: String = self.hosts.iter().map(row).collect();
        format!("host,{},disk_speed,network_speed\n{rows}", Hardware::COLUMNS)
    }

    fn bytes_to_reach_speeds(&self) -> u64 {
        let [first, best] = [false, true].map(|by_speed| self.counts(self.scenario.input_blocks(), by_speed));
        let moves: u64 = best.iter().zip(first).map(|(best, first)| best.saturating_sub(first)).sum();
        moves * self.scenario.file_size()
    }
}
