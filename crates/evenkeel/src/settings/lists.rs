//! Lists of nodes and pools, typed or in a file.

use std::path::Path;

use anyhow::Result;
use evenkeel_core::{NodeFilter, NodeFilters, NodeList};

use crate::args::FilterArgs;
use crate::exit::usage;
use crate::files;

const MAX_LIST_BYTES: u64 = 64 << 20;

/// As in Hadoop, an empty list lets every node through.
pub fn node_filters(args: &FilterArgs) -> Result<NodeFilters> {
    let filter = |only, except| anyhow::Ok(NodeFilter { only: node_list(only)?, except: node_list(except)? });
    Ok(NodeFilters {
        scope: filter(&args.include, &args.exclude)?,
        sources: filter(&args.source, &args.exclude_source)?,
        targets: filter(&args.target, &args.exclude_target)?,
    })
}

/// Refuses an empty list of chosen nodes: an unset variable in a script must not choose them all.
pub fn strict_node_filters(args: &FilterArgs) -> Result<NodeFilters> {
    let filters = node_filters(args)?;
    let choices = [
        ("--include", &args.include, &filters.scope),
        ("--source", &args.source, &filters.sources),
        ("--target", &args.target, &filters.targets),
    ];
    let empty = choices.into_iter().find(|(_, typed, filter)| !typed.is_empty() && filter.only.is_empty());
    match empty {
        Some((flag, ..)) => Err(usage(format!("{flag} names no node; name some, or leave the flag out"))),
        None => Ok(filters),
    }
}

pub fn pool_ids(typed: &[String]) -> Vec<String> {
    typed.iter().map(|id| id.trim().to_owned()).filter(|id| !id.is_empty()).collect()
}

pub fn node_list(lists: &[String]) -> Result<NodeList> {
    let text_of = |list: &String| match list.strip_prefix('@') {
        Some(file) => files::read_text(Path::new(file), MAX_LIST_BYTES),
        None => Ok(list.clone()),
    };
    let texts = lists.iter().map(text_of).collect::<Result<Vec<_>>>()?;
    let lines = texts.iter().flat_map(|text| text.trim_start_matches('\u{feff}').split(['\n', '\r']));
    let uncommented = lines.filter_map(|line| line.split('#').next());
    Ok(uncommented.flat_map(|line| line.split(|it: char| it == ',' || it.is_whitespace())).collect())
}
