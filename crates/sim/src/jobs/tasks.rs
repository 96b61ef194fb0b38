//! Cuts a job into tasks.

use super::blocks::{Blocks, Holders, holders};
use super::clock::nanos;
use super::{Input, Job, TimedTask, Work};

/// The last split of a file may be this much longer than a block.
const SLOP: f64 = 0.1;
const BYTES_PER_REDUCE: u64 = 1 << 30;
const MOST_REDUCES: u64 = 999;

pub const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Not asked for yet, or running.
    Unasked,
    /// A map that waits for a container near its input.
    Waiting,
    /// In a list of tasks that take any container of their priority.
    Listed,
    Done,
    /// A map whose output is gone, until its master hears of that.
    Unreachable,
}

pub struct Task {
    /// As they were at submission.
    pub hosts: Holders,
    /// Of input, or for a task of a trace, its nanoseconds.
    pub amount: u64,
    /// Its input's place in [`Blocks::sets`].
    pub block: u32,
    /// The original and a speculative copy.
    pub attempts: [u32; 2],
    pub failures: u8,
    pub state: State,
}

impl Task {
    fn new(hosts: Holders, amount: u64, block: u32) -> Self {
        Self { hosts, amount, block, attempts: [NONE; 2], failures: 0, state: State::Unasked }
    }

    pub fn running(&self) -> impl Iterator<Item = u32> + use<> {
        self.attempts.into_iter().filter(|&attempt| attempt != NONE)
    }
}

impl Work {
    pub fn maps(&self, block_size: u64) -> u64 {
        match self {
            Self::Timed { maps, .. } => maps.len() as u64,
            Self::Data(data) => match &data.input {
                Input::Splits(splits) => splits.len() as u64,
                Input::File { bytes, .. } => {
                    bytes.saturating_sub((block_size as f64 * SLOP) as u64).div_ceil(block_size.max(1)).max(1)
                }
            },
        }
    }

    pub fn reduces(&self) -> u64 {
        match self {
            Self::Timed { reduces, .. } => reduces.len() as u64,
            Self::Data(data) => data
                .reduces
                .map_or(data.shuffle_bytes.div_ceil(BYTES_PER_REDUCE).min(MOST_REDUCES), u64::from),
        }
    }
}

/// The maps, and after them the reduces.
pub fn cut(index: u32, job: &Job, block_size: u64, blocks: &Blocks) -> Vec<Task> {
    let timed = |task: &TimedTask, hosts| Task::new(hosts, nanos(task.seconds), NONE);
    let data = match &job.work {
        Work::Data(data) => data,
        Work::Timed { maps, reduces } => {
            let maps = maps.iter().map(|task| timed(task, holders(&task.hosts)));
            return maps.chain(reduces.iter().map(|task| timed(task, Holders::new()))).collect();
        }
    };
    let reading = |block: u32, bytes: u64| {
        let hosts =
            if bytes == 0 { Holders::new() } else { Holders::from_slice(&blocks.sets[block as usize]) };
        Task::new(hosts, bytes, block)
    };
    let (maps, reduces) = (job.work.maps(block_size), job.work.reduces());
    let mut tasks = Vec::with_capacity((maps + reduces) as usize);
    match &data.input {
        Input::File { name, bytes } => {
            tasks.extend((0..maps).zip(blocks.of_file(name)).map(|(index, block)| {
                reading(block, if index + 1 == maps { bytes - index * block_size } else { block_size })
            }));
        }
        Input::Splits(splits) => {
            let sets = blocks.of_splits(index, &job.id, splits);
            tasks.extend(splits.iter().zip(sets).map(|(split, block)| reading(block, split.bytes)));
        }
    }
    tasks.sort_by_key(|task| std::cmp::Reverse(task.amount));
    tasks.extend((0..reduces).map(|_| Task::new(Holders::new(), 0, NONE)));
    tasks
}
