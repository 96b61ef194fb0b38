//! The columns, and the titles that people give them.

use crate::quantity::{rate_unit, size_unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Column {
    Host,
    Count,
    Rack,
    Label,
    Capacity,
    Used,
    BalanceLimit,
    Cores,
    CpuGhz,
    Memory,
    MemoryGhz,
    DiskSpeed,
    NetworkSpeed,
    YarnMemory,
    YarnVcores,
}

/// Each column's titles, in lower case and without punctuation. An earlier title wins over a later one.
const TITLES: [(Column, &[&str]); 15] = [
    (
        Column::Host,
        &[
            "host",
            "hostname",
            "hosts",
            "fqdn",
            "datanode",
            "node",
            "nodename",
            "server",
            "machine",
            "address",
            "ipaddress",
            "ip",
        ],
    ),
    (Column::Count, &["count", "quantity", "qty"]),
    (Column::Rack, &["rack"]),
    (Column::Label, &["label", "yarnlabel", "nodelabel"]),
    (Column::Capacity, &["capacity", "configuredcapacity", "diskcapacity"]),
    (Column::Used, &["used", "dfsused", "diskused"]),
    (Column::BalanceLimit, &["balancelimit"]),
    (Column::Cores, &["cores", "cpucores", "corecount", "vcpus", "cpus"]),
    (Column::CpuGhz, &["cpughz", "cpuspeed", "cpuclock", "cpufrequency", "ghz", "cpu"]),
    (Column::Memory, &["memory", "ram", "mem"]),
    (
        Column::MemoryGhz,
        &["memoryghz", "ramghz", "memoryspeed", "memoryclock", "memoryfrequency", "memory", "ram"],
    ),
    (Column::DiskSpeed, &["diskspeed", "diskthroughput", "diskbandwidth", "disk"]),
    (Column::NetworkSpeed, &["networkspeed", "networkbandwidth", "linkspeed", "nicspeed", "network", "nic"]),
    (Column::YarnMemory, &["yarnmemory"]),
    (Column::YarnVcores, &["yarnvcores", "yarncores", "vcores"]),
];

/// Without a unit, these often head a model name or a subnet.
const NEED_A_UNIT: [&str; 4] = ["cpu", "disk", "network", "nic"];
const LONGEST_TITLE: usize = 64;

impl Column {
    /// What one of `unit` is worth here, in bytes, bytes per second or GHz. Percentages are left as they are.
    pub fn unit(self, unit: &str) -> Option<f64> {
        match self {
            Self::Used if is_percent(unit) => Some(1.0),
            Self::Capacity | Self::Used | Self::Memory | Self::YarnMemory => size_unit(unit),
            Self::BalanceLimit | Self::DiskSpeed | Self::NetworkSpeed => {
                Some(rate_unit(unit)?.bytes_per_second)
            }
            Self::CpuGhz | Self::MemoryGhz => match unit.to_lowercase().as_str() {
                "" | "ghz" => Some(1.0),
                "mhz" | "mt/s" => Some(0.001),
                _ => None,
            },
            Self::Cores | Self::YarnVcores => {
                ["", "core", "cores", "vcores"].contains(&unit.to_lowercase().as_str()).then_some(1.0)
            }
            Self::Host | Self::Count | Self::Rack | Self::Label => unit.is_empty().then_some(1.0),
        }
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Host | Self::Rack | Self::Label)
    }
}

pub(super) fn is_percent(unit: &str) -> bool {
    ["%", "percent", "pct"].iter().any(|name| unit.eq_ignore_ascii_case(name))
}

/// A cell of the header row that names a column.
#[derive(Clone, Debug)]
pub(super) struct Heading {
    pub column: Column,
    pub position: usize,
    pub title: String,
    /// The unit of the column's bare numbers; empty if the title has none.
    pub unit: String,
    /// Lower for a title that is closer to ours.
    pub rank: usize,
}

impl Heading {
    /// Reads a title as the longest known name that leaves a fitting unit: `Memory (GB)`, `cpu_mhz`.
    pub fn recognise(position: usize, title: &str) -> Option<Self> {
        if title.len() > LONGEST_TITLE {
            return None;
        }
        let mut name = String::new();
        let mut found = None;
        for (at, character) in title.char_indices().filter(|(_, c)| c.is_alphanumeric()) {
            name.push(character.to_ascii_lowercase());
            for (column, titles) in TITLES {
                let Some(rank) = titles.iter().position(|&known| known == name) else { continue };
                let unit = if title.starts_with('%') {
                    "%".into()
                } else {
                    unit_in(&title[at + character.len_utf8()..])
                };
                if column.unit(&unit).is_some() && !(unit.is_empty() && NEED_A_UNIT.contains(&name.as_str()))
                {
                    found = Some(Self { column, position, title: title.to_owned(), unit, rank });
                    break;
                }
            }
        }
        found
    }
}

/// The unit in what follows a name: ` (in GB)`, `_mb_s`, ` [%]`.
fn unit_in(rest: &str) -> String {
    let unit = rest.trim_matches(|c: char| !c.is_alphanumeric() && c != '%').replace(['_', '-'], " ");
    let words: Vec<_> = unit.split_whitespace().filter(|word| !["in", "per", "/"].contains(word)).collect();
    words.join("/")
}
