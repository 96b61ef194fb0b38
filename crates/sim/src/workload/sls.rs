//! The jobs of Hadoop's Scheduler Load Simulator, whose tasks take as long as the trace says.

use evenkeel_core::quantity::quoted;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::json::{host_of, list, number, text};
use super::{MAX_JOBS, Trace};
use crate::jobs::{Container, Job, Machines, TimedTask, Work};

/// A `count` costs a few bytes in the file, and memory here.
const MAX_TASKS: u64 = 10_000_000;
/// SLS's size for every container, the ApplicationMaster's too.
const USUAL_MB: u64 = 1024;

pub(super) struct Sls {
    nodes: FxHashMap<String, usize>,
    jobs: Vec<Job>,
    tasks: u64,
    unknown_host: Option<String>,
    job_of_mixed_sizes: Option<String>,
}

/// A job's maps, or its reduces.
#[derive(Default)]
struct Tasks {
    tasks: Vec<TimedTask>,
    size: Option<Container>,
}

impl Sls {
    pub fn new(machines: &Machines) -> Self {
        let serving = machines.nodes.iter().enumerate().filter(|(_, node)| node.in_service);
        let nodes = serving.map(|(place, node)| (node.host.to_lowercase(), place)).collect();
        Self { nodes, jobs: Vec::new(), tasks: 0, unknown_host: None, job_of_mixed_sizes: None }
    }

    pub fn job_count(&self) -> usize {
        self.jobs.len()
    }

    pub fn add(&mut self, object: &Value) -> Result<(), String> {
        let id = text(object, "job.id").unwrap_or_else(|| format!("job{}", self.jobs.len() + 1));
        self.add_job(&id, object).map_err(|problem| format!("in job {}, {problem}", quoted(&id)))
    }

    fn add_job(&mut self, id: &str, object: &Value) -> Result<(), String> {
        let copies = number(object, "job.count")?.unwrap_or(1).max(1);
        if copies > MAX_JOBS as u64 {
            return Err(format!("job.count is over {MAX_JOBS}; lower it"));
        }
        let [mut maps, mut reduces] = <[Tasks; 2]>::default();
        for task in list(object, "job.tasks")? {
            let count = number(task, "count")?.unwrap_or(1).max(1);
            self.tasks = self.tasks.saturating_add(count.saturating_mul(copies));
            if self.tasks > MAX_TASKS {
                return Err(format!("the trace passes {MAX_TASKS} tasks; give a part of it"));
            }
            let is_reduce =
                text(task, "container.type").is_some_and(|kind| kind.eq_ignore_ascii_case("reduce"));
            let tasks = if is_reduce { &mut reduces } else { &mut maps };
            let size = container(task, "container")?;
            let largest = tasks.size.get_or_insert_with(|| size.clone());
            if *largest != size {
                self.job_of_mixed_sizes.get_or_insert_with(|| id.to_owned());
                (largest.memory, largest.vcores) =
                    (largest.memory.max(size.memory), largest.vcores.max(size.vcores));
            }
            let timed =
                TimedTask { seconds: seconds(task)?, hosts: self.node_of(task).into_iter().collect() };
            tasks.tasks.extend(std::iter::repeat_n(timed, count as usize));
        }
        let usual = Job::new(id, Work::Timed { maps: maps.tasks, reduces: reduces.tasks });
        let job = Job {
            submit_seconds: number(object, "job.start.ms")?.unwrap_or(0) as f64 / 1000.0,
            queue: text(object, "job.queue.name").unwrap_or(usual.queue),
            user: text(object, "job.user").unwrap_or(usual.user),
            label: text(object, "job.label.expression"),
            master: container(object, "am")?,
            map: maps.size.unwrap_or(usual.map),
            reduce: reduces.size.unwrap_or(usual.reduce),
            speculative: false,
            ..usual
        };
        self.jobs.extend(std::iter::repeat_n(job, copies as usize));
        Ok(())
    }

    fn node_of(&mut self, task: &Value) -> Option<usize> {
        let location = text(task, "container.host")?;
        let node = self.nodes.get(&host_of(&location).to_lowercase()).copied();
        if node.is_none() {
            self.unknown_host.get_or_insert(location);
        }
        node
    }

    pub fn into_trace(self) -> Trace {
        let host = |host: String| {
            format!("Tasks that ask for a host outside the cluster, such as {}, run anywhere.", quoted(&host))
        };
        let sizes = |job: String| {
            format!(
                "Where a job's maps or reduces differ in size, as in {}, all get the largest.",
                quoted(&job)
            )
        };
        let notes =
            self.unknown_host.map(host).into_iter().chain(self.job_of_mixed_sizes.map(sizes)).collect();
        Trace { jobs: self.jobs, notes }
    }
}

fn seconds(task: &Value) -> Result<f64, String> {
    let (start, end) = (number(task, "container.start.ms")?, number(task, "container.end.ms")?);
    let duration = number(task, "container.duration.ms")?.or(number(task, "duration.ms")?);
    let millis = duration.or_else(|| end?.checked_sub(start?));
    Ok(millis.ok_or("a task has no duration; give container.duration.ms, or an end after its start")? as f64
        / 1000.0)
}

fn container(object: &Value, prefix: &str) -> Result<Container, String> {
    let figure = |name: &str| number(object, &format!("{prefix}.{name}"));
    let megabytes = figure("memory-mb")?.or(figure("memory")?).unwrap_or(USUAL_MB);
    let vcores = figure("vcores")?.unwrap_or(1).try_into().unwrap_or(u32::MAX);
    Ok(Container { memory: megabytes.saturating_mul(1 << 20), vcores, label: None })
}
