//! Nodes' hardware as a table that reads back the same.

use rustc_hash::FxHashMap;

use super::{MAX_NAME_BYTES, host};
use crate::{Fact, Node, Source};

/// The same for every table, so that tables can be joined end to end.
pub const HEADER: &str =
    "host,cores,cpu_ghz,memory,memory_ghz,disk_speed,network_speed,yarn_memory,yarn_vcores,label";

/// The worth of each unit, largest first.
type Units = &'static [(f64, &'static str)];

const KB: f64 = 1024.0;
const MB: f64 = KB * KB;
const GB: f64 = MB * KB;
const PLAIN: Units = &[(1.0, "")];
const SIZE: Units = &[(GB, " GB"), (MB, " MB"), (KB, " KB"), (1.0, " bytes")];
const RATE: Units = &[(GB, " GB/s"), (MB, " MB/s"), (KB, " KB/s"), (1.0, " bytes/s")];
const LINK: Units = &[(1.25e8, " Gbit/s"), (1.25e5, " Mbit/s"), (KB, " KB/s"), (1.0, " bytes/s")];

/// A figure that the user did not type carries its source, as in `900 MB/s (measured)`.
///
/// A node gets no row if it has no name that a table can hold, or has nothing to tell while others do.
pub fn write(nodes: &[Node]) -> String {
    let mut sharing: FxHashMap<String, usize> = FxHashMap::default();
    for name in nodes.iter().flat_map(|node| [&node.host, &node.address]) {
        *sharing.entry(name.to_lowercase()).or_default() += 1;
    }
    let mut text = format!("{HEADER}\n");
    let tells = |node: &Node| node.label.is_some() || node.hardware.facts().next().is_some();
    let any_tells = nodes.iter().any(tells);
    for node in nodes.iter().filter(|node| tells(node) || !any_tells) {
        let Some(name) = [&node.host, &node.address].into_iter().find(|name| is_plain(name)) else {
            continue;
        };
        let own = 1 + usize::from(node.host.eq_ignore_ascii_case(&node.address));
        let name = match (sharing[&name.to_lowercase()] > own && node.port != 0, name.contains(':')) {
            (false, _) => name.clone(),
            (true, false) => format!("{name}:{}", node.port),
            (true, true) => format!("[{name}]:{}", node.port),
        };
        let hardware = &node.hardware;
        let figures = [
            (hardware.cores, PLAIN),
            (hardware.cpu_ghz, PLAIN),
            (hardware.memory, SIZE),
            (hardware.memory_ghz, PLAIN),
            (hardware.disk_speed, RATE),
            (hardware.network_speed, LINK),
            (hardware.yarn_memory, SIZE),
            (hardware.yarn_vcores, PLAIN),
        ]
        .map(|(fact, units)| {
            fact.filter(|fact| fact.value > 0.0).map(|fact| figure(fact, units)).unwrap_or_default()
        });
        let label = node.label.as_deref().map(as_text).unwrap_or_default();
        text += &format!("{name},{},{label}\n", figures.join(","));
    }
    text
}

/// A DataNode names itself, so its name may be anything.
fn is_plain(name: &str) -> bool {
    host::check(name).is_ok()
        && host::split_port(name).1.is_none()
        && !host::is_glob(name)
        && !name.starts_with('-')
        && name.len() + ":65535".len() <= MAX_NAME_BYTES
}

/// A leading space keeps a spreadsheet from taking the cell for a formula, and is dropped on reading.
fn as_text(text: &str) -> String {
    let space = if text.starts_with(['=', '+', '-', '@']) { " " } else { "" };
    if text.chars().all(|c| c.is_alphanumeric() || c == '_') {
        return text.to_owned();
    }
    format!("\"{space}{}\"", text.replace('"', "\"\""))
}

/// At most two decimals, because three could be read as thousands. A typed figure loses nothing.
fn figure(Fact { value, source }: Fact, units: Units) -> String {
    let hundredths = |worth: f64| (value / worth * 100.0).round() / 100.0;
    let fits = |&&(worth, _): &&(f64, &str)| {
        value >= worth && (source != Source::Given || hundredths(worth) * worth == value)
    };
    let text = match (units.iter().find(fits), units.last()) {
        (Some(&(worth, unit)), _) => format!("{}{unit}", hundredths(worth)),
        (None, last) => {
            let digits = value.to_string();
            let has_three = digits.split_once('.').is_some_and(|(_, decimals)| decimals.len() == 3);
            let padding = if has_three { "0" } else { "" };
            format!("{digits}{padding}{}", last.map_or("", |&(_, unit)| unit))
        }
    };
    if source == Source::Given { text } else { format!("{text} ({})", source.name()) }
}
