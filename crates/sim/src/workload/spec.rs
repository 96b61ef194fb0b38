//! One value of `--workload`, such as `wordcount:200GB,queue=etl,at=5m`.

use std::path::PathBuf;
use std::str::FromStr;

use evenkeel_core::quantity::{parse_duration, parse_size, quoted};

use super::BuiltIn;
use crate::jobs::{Input, Job, Work};

const OPTIONS: [&str; 9] = ["queue", "label", "user", "id", "at", "memory", "vcores", "first", "scale"];

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// With the size of its input, if one was given.
    BuiltIn(BuiltIn, Option<u64>),
    /// A file, a folder, or a JobHistory server's address.
    Path(PathBuf),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Spec {
    pub origin: Origin,
    queue: Option<String>,
    /// An empty one takes the jobs' labels away.
    label: Option<String>,
    user: Option<String>,
    id: Option<String>,
    delay_seconds: f64,
    memory: Option<u64>,
    vcores: Option<u32>,
    first: Option<usize>,
    scale: Option<f64>,
}

impl FromStr for Spec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // A file's name may hold commas, so the options start at the first part that looks like one.
        let is_option = |part: &str| {
            part.split_once('=').is_some_and(|(key, _)| key.trim().chars().all(char::is_alphabetic))
        };
        let start = text.match_indices(',').map(|(at, _)| at).find(|&at| is_option(&text[at + 1..]));
        let (source, options) = text.split_at(start.unwrap_or(text.len()));
        let mut spec = Self::of(origin(source.trim())?);
        for option in options.split(',').filter(|option| !option.trim().is_empty()) {
            let (key, value) = option.split_once('=').unwrap_or((option, ""));
            spec.set(&key.trim().to_lowercase(), value.trim())?;
        }
        Ok(spec)
    }
}

fn origin(source: &str) -> Result<Origin, String> {
    let (name, size) = source.split_once(':').map_or((source, None), |(name, size)| (name, Some(size)));
    match BuiltIn::ALL.into_iter().find(|job| job.name().eq_ignore_ascii_case(name.trim())) {
        Some(job) => Ok(Origin::BuiltIn(job, size.map(size_above_zero).transpose()?)),
        None if source.is_empty() => {
            Err("name a file, a folder, an address, wordcount, grep or terasort".into())
        }
        None => Ok(Origin::Path(source.into())),
    }
}

fn size_above_zero(text: &str) -> Result<u64, String> {
    let bytes = parse_size(text).map_err(|error| error.to_string())?;
    if bytes > 0 { Ok(bytes) } else { Err("give a size above 0, such as 200GB".into()) }
}

fn above_zero<T: FromStr + PartialOrd + Default>(key: &str, text: &str) -> Result<Option<T>, String> {
    let number = text.parse().ok().filter(|number| *number > T::default());
    number.map(Some).ok_or_else(|| format!("{key} is {}; give a number above 0", quoted(text)))
}

impl Spec {
    /// The source's jobs as they are.
    pub fn of(origin: Origin) -> Self {
        Self {
            origin,
            queue: None,
            label: None,
            user: None,
            id: None,
            delay_seconds: 0.0,
            memory: None,
            vcores: None,
            first: None,
            scale: None,
        }
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        match key {
            "label" => self.label = Some(value.into()),
            _ if OPTIONS.contains(&key) && value.is_empty() => {
                return Err(format!("{key} has no value; write {key}=VALUE"));
            }
            "queue" => self.queue = Some(value.into()),
            "user" => self.user = Some(value.into()),
            "id" => self.id = Some(value.into()),
            "at" => {
                self.delay_seconds = parse_duration(value).map_err(|error| error.to_string())?.as_secs_f64()
            }
            "memory" => self.memory = Some(size_above_zero(value)?),
            "vcores" => self.vcores = above_zero(key, value)?,
            "first" => self.first = above_zero(key, value)?,
            "scale" => self.scale = above_zero(key, value)?,
            _ => {
                return Err(format!(
                    "{} is no option of a workload; choose from {}",
                    quoted(key),
                    OPTIONS.join(", ")
                ));
            }
        }
        match (self.memory, self.scale) {
            (Some(..0x10_0000), _) => Err("memory is under 1 MB; give its unit, as in 2GB".into()),
            (_, Some(1e6..)) => Err("scale is a million or more; give a smaller one".into()),
            _ => Ok(()),
        }
    }

    /// Makes the source's jobs what the options ask for.
    pub fn adjust(&self, jobs: &mut Vec<Job>) {
        if let Some(first) = self.first {
            jobs.sort_by(|a, b| a.submit_seconds.total_cmp(&b.submit_seconds));
            jobs.truncate(first);
        }
        for job in jobs {
            job.submit_seconds += self.delay_seconds;
            for (field, given) in
                [(&mut job.queue, &self.queue), (&mut job.user, &self.user), (&mut job.id, &self.id)]
            {
                given.iter().for_each(|given| field.clone_from(given));
            }
            if let Some(label) = &self.label {
                job.label = Some(label.clone()).filter(|label| !label.is_empty());
                (job.master.label, job.map.label, job.reduce.label) = (None, None, None);
            }
            for task in [&mut job.map, &mut job.reduce] {
                task.memory = self.memory.unwrap_or(task.memory);
                task.vcores = self.vcores.unwrap_or(task.vcores);
            }
            self.scale.into_iter().for_each(|scale| rescale(&mut job.work, scale));
        }
    }
}

/// Scales a job's bytes, or the durations of a trace that has none.
fn rescale(work: &mut Work, scale: f64) {
    let scaled = |bytes: &mut u64| *bytes = (*bytes as f64 * scale).ceil() as u64;
    match work {
        Work::Data(data) => {
            [&mut data.shuffle_bytes, &mut data.output_bytes].into_iter().for_each(scaled);
            match &mut data.input {
                Input::File { bytes, .. } => scaled(bytes),
                Input::Splits(splits) => splits.iter_mut().for_each(|split| scaled(&mut split.bytes)),
            }
        }
        Work::Timed { maps, reduces } => {
            maps.iter_mut().chain(reduces).for_each(|task| task.seconds *= scale)
        }
    }
}
