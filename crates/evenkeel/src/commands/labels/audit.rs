//! The part of `evenkeel check` that is about labels.

use std::path::Path;

use anyhow::Result;
use evenkeel_core::labels::{mismatches, unusable_partitions};
use evenkeel_core::{Coverage, Rules, Wish};

use crate::inputs::Inputs;
use crate::render::labels::LabelFindings;
use crate::session::Session;

/// What fails here becomes a note, so that it never hides the findings about safety.
pub fn audit(inputs: &Inputs, session: &mut Session, paths: &[String]) -> LabelFindings {
    let mut findings = LabelFindings::default();
    if let Err(error) = fill(&mut findings, inputs, session, paths) {
        findings.notes.push(format!("Labels were not checked in full: {error:#}"));
    }
    findings
}

fn fill(
    findings: &mut LabelFindings,
    inputs: &Inputs,
    session: &mut Session,
    paths: &[String],
) -> Result<()> {
    let rules = session.rules()?;
    findings.labelled_paths = coverage(session, &rules, paths)?;
    let Some(yarn) = super::resource_manager(inputs, &[])?.map(|yarn| yarn.without_waiting()) else {
        return Ok(());
    };
    // Most clusters have no label, and some of those have a scheduler that could not use one.
    if rules.partitions.is_empty() && yarn.labels()?.is_empty() {
        return Ok(());
    }
    let state = yarn.partitions()?;
    findings.unusable_partitions = unusable_partitions(&state);
    findings.mismatched_rules = mismatches(&rules, &session.snapshot, &state);
    Ok(())
}

/// Of the labelled paths that hold one of `paths`, or lie in one.
fn coverage(session: &mut Session, rules: &Rules, paths: &[String]) -> Result<Vec<Coverage>> {
    let is_asked = |labelled: &str| {
        paths
            .iter()
            .any(|path| Path::new(labelled).starts_with(path) || Path::new(path).starts_with(labelled))
    };
    if !rules.paths.iter().any(|(path, wish)| matches!(wish, Wish::ReadOn(_)) && is_asked(path)) {
        return Ok(Vec::new());
    }
    Ok(session.coverage(rules)?.into_iter().filter(|coverage| is_asked(&coverage.path)).collect())
}
