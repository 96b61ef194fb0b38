//! `evenkeel rules`.

use anyhow::{Result, bail};
use evenkeel_core::quantity::quoted;
use evenkeel_core::{Rules, Stored, Wish};

use crate::args::RulesArgs;
use crate::exit::{Exit, usage};
use crate::inputs::Inputs;
use crate::output;
use crate::render::Page;
use crate::render::table::Column::Left;
use crate::render::table::Table;
use crate::session::Session;

pub fn run(args: &RulesArgs) -> Result<Exit> {
    let inputs = Inputs::read(&args.cluster)?;
    if inputs.is_modelled() {
        return Err(usage("rules are kept in HDFS, so give --cluster a live cluster"));
    }
    let mut session = Session::open(&inputs)?;
    let before = session.rules()?;
    let mut rules = before.clone();
    let wishes = [(&args.remove, None), (&args.hot, Some(Wish::Hot)), (&args.leave, Some(Wish::LeftAlone))];
    for (path, wish) in wishes.iter().flat_map(|(paths, wish)| paths.iter().map(move |path| (path, wish))) {
        if let Some(Wish::ReadOn(label)) = rules.paths.get(path) {
            bail!("{} is read on the label {}; `evenkeel labels` changes that", quoted(path), quoted(label));
        }
        match wish {
            Some(wish) => drop(rules.paths.insert(path.clone(), wish.clone())),
            None if rules.paths.remove(path).is_some() => {}
            None => output::log(&format!("There is no rule for {}.", quoted(path))),
        }
    }
    if rules != before {
        session.save_rules(&rules)?;
    }
    if args.json { output::json(&rules.labelled()) } else { output::page(&page(&rules)) }?;
    Ok(Exit::Done)
}

fn page(rules: &Rules) -> Page {
    let mut page = Page::default();
    if rules.paths.is_empty() {
        page.prose("This cluster has no rules.");
        return page;
    }
    let mut table = Table::new(&[Left("PATH"), Left("RULE")]);
    for (path, wish) in &rules.paths {
        let words = match wish {
            Wish::Hot => "hot".to_owned(),
            Wish::LeftAlone => "left alone".to_owned(),
            Wish::ReadOn(label) => format!("read on {label}"),
        };
        table.row(vec![path.clone(), words]);
    }
    table.write(&mut page);
    page
}
