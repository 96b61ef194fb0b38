//! The jobs to run. Sizes are bytes, and nodes are positions in [`Machines::nodes`](super::Machines).

use super::Costs;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Workload {
    /// In any order.
    pub jobs: Vec<Job>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub id: String,
    pub submit_seconds: f64,
    pub queue: String,
    pub user: String,
    /// Higher goes first. 0 is the queue's default.
    pub priority: u32,
    /// The partition to run in; `None` leaves the choice to the queue.
    pub label: Option<String>,
    pub master: Container,
    pub map: Container,
    pub reduce: Container,
    pub work: Work,
    pub costs: Costs,
    /// The part of the maps that must be done before a reduce is asked for.
    pub slow_start: f64,
    pub speculative: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Container {
    pub memory: u64,
    pub vcores: u32,
    /// Overrides the job's label.
    pub label: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Work {
    /// Tasks take as long as their bytes do, on the machines that they get.
    Data(Data),
    /// Tasks take as long as a trace says, wherever they run. Reduces start after the last map.
    Timed { maps: Vec<TimedTask>, reduces: Vec<TimedTask> },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Data {
    pub input: Input,
    pub shuffle_bytes: u64,
    pub output_bytes: u64,
    /// `None` is one for each GiB shuffled, up to 999. With no reduces, the maps write the output.
    pub reduces: Option<u32>,
    /// `None` is the cluster's.
    pub output_replication: Option<u16>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    /// Placed by the layout. Jobs that name one file read the same blocks, from the first on.
    File { name: String, bytes: u64 },
    /// One map each.
    Splits(Vec<Split>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Split {
    pub bytes: u64,
    /// If empty, the layout places it.
    pub holders: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TimedTask {
    pub seconds: f64,
    /// The nodes that it asks for.
    pub hosts: Vec<usize>,
}

impl Container {
    pub fn of_mb(megabytes: u64) -> Self {
        Self { memory: megabytes << 20, vcores: 1, label: None }
    }
}

impl Data {
    pub fn new(input: Input, shuffle_bytes: u64, output_bytes: u64) -> Self {
        Self { input, shuffle_bytes, output_bytes, reduces: None, output_replication: None }
    }
}

impl Job {
    /// A job with Hadoop's defaults, submitted at once.
    pub fn new(id: &str, work: Work) -> Self {
        Self {
            id: id.to_owned(),
            submit_seconds: 0.0,
            queue: "default".to_owned(),
            user: "user".to_owned(),
            priority: 0,
            label: None,
            master: Container::of_mb(1536),
            map: Container::of_mb(1024),
            reduce: Container::of_mb(1024),
            work,
            costs: Costs::default(),
            slow_start: 0.05,
            speculative: true,
        }
    }

    /// Combiners leave a twentieth of the input to shuffle.
    pub fn wordcount(id: &str, file: &str, bytes: u64) -> Self {
        Self::reading(id, Data::new(Input::file(file, bytes), bytes / 20, bytes / 100), Costs::WORDCOUNT)
    }

    /// A scan that keeps next to nothing.
    pub fn grep(id: &str, file: &str, bytes: u64) -> Self {
        let data = Data::new(Input::file(file, bytes), bytes / 100_000, bytes / 100_000);
        Self::reading(id, Data { reduces: Some(1), ..data }, Costs::GREP)
    }

    /// Writes one replica, as Hadoop's TeraSort does.
    pub fn terasort(id: &str, file: &str, bytes: u64) -> Self {
        let data = Data::new(Input::file(file, bytes), bytes, bytes);
        Self::reading(id, Data { output_replication: Some(1), ..data }, Costs::TERASORT)
    }

    fn reading(id: &str, data: Data, costs: Costs) -> Self {
        Self { costs, ..Self::new(id, Work::Data(data)) }
    }
}

impl Input {
    pub fn file(name: &str, bytes: u64) -> Self {
        Self::File { name: name.to_owned(), bytes }
    }
}
