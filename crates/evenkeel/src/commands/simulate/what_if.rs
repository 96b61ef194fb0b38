//! The nodes that the user supposes added or removed.

use anyhow::{Context, Result};
use evenkeel_core::forecast::WhatIf;
use evenkeel_core::table::NodeTable;

use crate::args::simulate::ForecastArgs;
use crate::exit::usage;
use crate::files::{self, MAX_INPUT_BYTES};
use crate::inputs::Inputs;
use crate::settings::node_list;

/// `None` if the cluster is to be taken as it is.
pub fn read(args: &ForecastArgs, inputs: &Inputs) -> Result<Option<WhatIf>> {
    let mut change = WhatIf {
        remove: node_list(&args.remove_nodes)?,
        remove_racks: args.remove_rack.clone(),
        ..WhatIf::default()
    };
    if !args.remove_nodes.is_empty() && change.remove.is_empty() {
        return Err(usage("--remove-nodes names no node; name some, or leave the flag out"));
    }
    let removes = !(change.remove.is_empty() && change.remove_racks.is_empty());
    if removes && !inputs.settings.plan.data.paths.is_empty() {
        return Err(usage("where a path's blocks go when nodes leave is not modelled; leave --path out"));
    }
    for path in &args.add_nodes {
        let table = NodeTable::parse(&files::read_text(path, MAX_INPUT_BYTES)?);
        let added = table.and_then(|table| Ok((table.to_new_nodes()?, table)));
        let (nodes, table) = added.with_context(|| path.display().to_string())?;
        change.add.extend(nodes);
        change.notes.extend_from_slice(table.notes());
    }
    Ok(Some(change).filter(|change| !change.is_empty()))
}
