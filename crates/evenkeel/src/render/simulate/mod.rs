//! The output of `simulate`. Every figure is modelled, and times are seconds.

mod page;
pub mod timeline;

use serde::Serialize;

#[derive(Serialize)]
pub struct Comparison {
    pub workload: String,
    pub nodes: usize,
    pub seeds: u64,
    /// Never empty. The others are compared with the first.
    pub runs: Vec<Run>,
    pub assumed: Vec<String>,
    pub ignored_settings: Vec<String>,
    pub notes: Vec<String>,
}

/// One layout, scheduler and choice of labels, over all seeds.
#[derive(Serialize)]
pub struct Run {
    /// The cluster as it really is, beside a what-if.
    pub today: bool,
    pub layout: String,
    pub scheduler: &'static str,
    /// `None` where neither a node nor a job has a label.
    pub labels: Option<bool>,
    /// To reach this layout.
    pub bytes_to_move: u64,
    /// The mean job's, from its submission to its end.
    pub job_seconds: Spread,
    /// From the first submission to the last end.
    pub total_seconds: Spread,
    pub waiting_seconds: f64,
    pub locality: Option<MapLocality>,
    pub bottleneck: String,
    pub jobs: Vec<JobTimes>,
}

/// Plain figures are means over the seeds.
#[derive(Serialize)]
pub struct JobTimes {
    pub id: String,
    pub queue: String,
    pub submit_seconds: f64,
    pub start_seconds: f64,
    pub finish_seconds: f64,
    pub seconds: Spread,
    pub waiting_seconds: f64,
    pub locality: Option<MapLocality>,
    pub bottleneck: String,
}

#[derive(Clone, Copy, Serialize)]
pub struct Spread {
    pub mean: f64,
    pub least: f64,
    pub most: f64,
}

/// The parts of the maps that ran on a node with their input, in a rack with it, or elsewhere.
#[derive(Clone, Copy, Serialize)]
pub struct MapLocality {
    pub node: f64,
    pub rack: f64,
    pub off_switch: f64,
}

#[derive(Serialize)]
struct Document<'a> {
    modelled: bool,
    /// The first run's.
    jobs: &'a [JobTimes],
    #[serde(flatten)]
    comparison: &'a Comparison,
}

impl Comparison {
    pub fn document(&self) -> impl Serialize {
        Document { modelled: true, jobs: &self.runs[0].jobs, comparison: self }
    }
}

impl Run {
    /// By more than the model's error, and under every seed.
    pub fn is_clearly_faster_than(&self, other: &Self) -> bool {
        let (own, other) = (self.job_seconds, other.job_seconds);
        own.mean <= (1.0 - evenkeel_core::forecast::LEAST_GAIN) * other.mean && own.most < other.least
    }

    /// Such as `the current layout under the fair scheduler, without labels`.
    fn describe(&self) -> String {
        let labels = self.labels.map_or("", |with| if with { ", with labels" } else { ", without labels" });
        let nodes = if self.today { " on today's nodes" } else { "" };
        format!("the {} layout{nodes} under the {} scheduler{labels}", self.layout, self.scheduler)
    }
}
