//! The few settings that are kept from a job's configuration. The rest may hold secrets, and is dropped.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use evenkeel_core::history::JobRecord;

use crate::config::{Configuration, MAX_CONFIG_BYTES};

/// Reads `<job id>_conf.xml`, if it lies beside the history file.
pub(super) fn read_beside(history: &Path, job: &mut JobRecord) -> Result<(), String> {
    if !job.id.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return Ok(());
    }
    let path = history.with_file_name(format!("{}_conf.xml", job.id));
    if !path.is_file() {
        return Ok(());
    }
    let problem = |cause: &dyn std::fmt::Display| format!("{} was left out: {cause}", path.display());
    let text = File::open(&path).and_then(|file| io::read_to_string(file.take(MAX_CONFIG_BYTES as u64 + 1)));
    // Read as a daemon's page is: a job's owner must not make us include files from this machine.
    let settings =
        Configuration::parse(&text.map_err(|error| problem(&error))?).map_err(|error| problem(&error))?;
    record(job, |key| settings.get(key));
    Ok(())
}

pub(super) fn record(job: &mut JobRecord, setting: impl Fn(&str) -> Option<String>) {
    let first = |keys: &[&str]| keys.iter().find_map(|key| setting(key).filter(|value| !value.is_empty()));
    let inputs = first(&["mapreduce.input.fileinputformat.inputdir", "mapred.input.dir"]).unwrap_or_default();
    // Each of these is `path;class`.
    let several = setting("mapreduce.input.multipleinputs.dir.formats").unwrap_or_default();
    let several = several.split(',').filter_map(|input| Some(input.rsplit_once(';')?.0.to_owned()));
    job.input_paths = split_escaped(&inputs).into_iter().chain(several).map(without_credentials).collect();
    job.label = first(&["mapreduce.map.node-label-expression", "mapreduce.job.node-label-expression"]);

    let number = |key: String| setting(&key)?.parse::<u32>().ok().filter(|&number| number > 0);
    let memory = |kind: &str| {
        let given = number(format!("mapreduce.{kind}.memory.mb")).map(|megabytes| u64::from(megabytes) << 20);
        given.or_else(|| {
            let heap =
                heap_size(&first(&[&format!("mapreduce.{kind}.java.opts"), "mapred.child.java.opts"])?)?;
            let ratio = setting("mapreduce.job.heap.memory-mb.ratio")?.parse::<f64>().ok()?;
            (ratio > 0.0 && ratio <= 1.0).then(|| (heap as f64 / ratio).ceil() as u64)
        })
    };
    (job.map_memory, job.reduce_memory) = (memory("map"), memory("reduce"));
    let vcores = |kind: &str| number(format!("mapreduce.{kind}.cpu.vcores"));
    (job.map_vcores, job.reduce_vcores) = (vcores("map"), vcores("reduce"));
}

fn heap_size(java_options: &str) -> Option<u64> {
    let size = java_options.split_whitespace().rev().find_map(|option| option.strip_prefix("-Xmx"))?;
    evenkeel_core::quantity::parse_size(size).ok()
}

/// Splits at commas, except those after a backslash.
fn split_escaped(list: &str) -> Vec<String> {
    let (mut items, mut item) = (Vec::new(), String::new());
    let mut characters = list.chars();
    while let Some(character) = characters.next() {
        match character {
            ',' => items.push(std::mem::take(&mut item)),
            '\\' => item.extend(characters.next()),
            other => item.push(other),
        }
    }
    items.push(item);
    items.retain(|item| !item.is_empty());
    items
}

/// Object stores take keys in the address, as in `s3a://key:secret@bucket/path?token`.
fn without_credentials(path: String) -> String {
    match path.split_once("://") {
        Some((scheme, rest)) if !matches!(scheme, "hdfs" | "viewfs" | "file") => {
            let rest = rest.rsplit_once('@').map_or(rest, |(_, rest)| rest);
            format!("{scheme}://{}", rest.split_once('?').map_or(rest, |(rest, _)| rest))
        }
        _ => path,
    }
}
