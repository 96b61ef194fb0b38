//! What finished MapReduce jobs did, whichever source tells of them. Times are epoch milliseconds.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobRecord {
    pub id: String,
    pub name: String,
    pub user: String,
    pub queue: String,
    pub label: Option<String>,
    pub submitted: u64,
    /// When the first ApplicationMaster started.
    pub launched: Option<u64>,
    pub finished: u64,
    pub succeeded: bool,
    /// Empty where the job's configuration is not at hand.
    pub input_paths: Vec<String>,
    /// The containers' sizes in bytes, where the configuration gives them.
    pub map_memory: Option<u64>,
    pub reduce_memory: Option<u64>,
    pub map_vcores: Option<u32>,
    pub reduce_vcores: Option<u32>,
    pub attempts: Vec<Attempt>,
}

impl JobRecord {
    /// Whether it ran to its end and tells of its tasks.
    pub fn is_whole(&self) -> bool {
        self.succeeded && !self.attempts.is_empty()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TaskKind {
    #[default]
    Map,
    Reduce,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Locality {
    Node,
    Rack,
    OffSwitch,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attempt {
    pub kind: TaskKind,
    /// The task's number among those of its kind.
    pub task: u32,
    pub host: String,
    pub started: u64,
    pub shuffle_finished: Option<u64>,
    pub finished: u64,
    pub succeeded: bool,
    /// A backup copy of a slow attempt.
    pub speculative: bool,
    pub locality: Option<Locality>,
    /// The hosts that held a map's input when the job was submitted.
    pub split_hosts: Vec<String>,
    pub bytes_read: u64,
    pub bytes_written: u64,
    /// Handed to the reduces by a map, or fetched by a reduce.
    pub bytes_shuffled: u64,
    pub cpu_millis: u64,
    pub gc_millis: u64,
    pub peak_memory: u64,
}
