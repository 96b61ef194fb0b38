//! Times reads over one common span. The span is bounded by time, because disks differ ten-thousandfold.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use evenkeel_core::speeds::Sample;
use parking_lot::Mutex;
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::cold::Volume;
use crate::datanode::Meter;
use crate::live::session::Session;
use crate::text::host_and_port;

/// For a node's first bytes.
const PATIENCE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(10);
/// Leaves out TCP's slow start, and whatever a queue or a throttle had saved up.
const WARM_UP: Duration = Duration::from_millis(250);
/// The span grows by whole seconds, which a throttle's periods divide, until every read has had enough.
const MOST_SECONDS: usize = 3;
const ENOUGH_BYTES: u64 = 512 << 10;
/// No spinning disk gives this many bytes per second. Flash needs several streams to show its speed,
/// and they would make a spinning disk seek.
const FLASH_RATE: f64 = 400e6;
const FLASH_STREAMS: usize = 4;
/// Blocks are deleted and moved all the time, so a few refusals in a row are no failure.
const MOST_REFUSALS: usize = 8;

/// The streams of one read.
#[derive(Default)]
struct Progress {
    meter: Meter,
    repeated: AtomicBool,
    failure: Mutex<Option<String>>,
}

impl Progress {
    fn bytes(&self) -> u64 {
        self.meter.bytes.load(Relaxed)
    }

    fn has_failed(&self) -> bool {
        self.failure.lock().is_some()
    }
}

/// Each read is some volumes of one node.
pub async fn time(session: &Arc<Session>, reads: &[&[Arc<Volume>]]) -> Vec<Result<Sample, String>> {
    let all: Vec<Arc<Progress>> = reads.iter().map(|_| Arc::default()).collect();
    let bytes = || all.iter().map(|progress| progress.bytes()).collect::<Vec<u64>>();
    let mut streams = JoinSet::new();
    let mut open = |at: usize, each: usize| {
        for volume in reads[at].iter().cycle().take(reads[at].len() * each) {
            let (session, volume, progress) = (session.clone(), volume.clone(), all[at].clone());
            streams.spawn(async move {
                let failure = stream(&session, &volume, &progress).await;
                let address = host_and_port(&volume.node.host, volume.node.transfer_port);
                *progress.failure.lock() = Some(format!("{address}: {}", failure.trim_end_matches('.')));
            });
        }
    };
    (0..reads.len()).for_each(|at| open(at, 1));
    let asked = Instant::now();
    while asked.elapsed() < PATIENCE && all.iter().any(|it| it.bytes() == 0 && !it.has_failed()) {
        sleep(POLL).await;
    }
    let (first, started) = (bytes(), Instant::now());
    sleep(WARM_UP).await;
    let is_flash = |&at: &usize| {
        (all[at].bytes() - first[at]) as f64
            > FLASH_RATE * reads[at].len() as f64 * started.elapsed().as_secs_f64()
    };
    let flash: Vec<usize> = (0..reads.len()).filter(is_flash).collect();
    if !flash.is_empty() {
        flash.into_iter().for_each(|at| open(at, FLASH_STREAMS - 1));
        sleep(WARM_UP).await;
    }

    let (before, started) = (bytes(), Instant::now());
    for _ in 0..MOST_SECONDS {
        sleep(Duration::from_secs(1)).await;
        let is_done = |at: usize| {
            first[at] == 0 || all[at].has_failed() || all[at].bytes() - before[at] >= ENOUGH_BYTES
        };
        if (0..reads.len()).all(is_done) {
            break;
        }
    }
    let (after, seconds) = (bytes(), started.elapsed().as_secs_f64());
    streams.shutdown().await;
    let sample = |(at, progress): (usize, &Arc<Progress>)| match progress.failure.lock().take() {
        Some(failure) => Err(failure),
        None if first[at] == 0 || after[at] == before[at] => Err("no data came in time".to_owned()),
        None => Ok(Sample {
            rate: (after[at] - before[at]) as f64 / seconds,
            bytes: progress.bytes(),
            repeated: progress.repeated.load(Relaxed),
            wrapped: progress.meter.wrapped.load(Relaxed),
        }),
    };
    all.iter().enumerate().map(sample).collect()
}

/// Reads one replica after another until it is cancelled. It returns only with a failure.
async fn stream(session: &Session, volume: &Volume, progress: &Progress) -> String {
    let mut refusals = 0;
    loop {
        let (replica, repeated) = volume.next_replica();
        progress.repeated.fetch_or(repeated, Relaxed);
        let read = async {
            let pool = session.pool(volume.pool).map_err(|error| error.message)?;
            let (security, _) = pool.transfer.clone().map_err(|error| error.message)?;
            let signer = pool.signer(false).await.map_err(|error| error.message)?;
            let read =
                session.datanodes.read_replica(&volume.node, replica, (&signer, &security), &progress.meter);
            read.await.map_err(|error| error.to_string())
        };
        match read.await {
            Ok(Ok(())) => refusals = 0,
            Ok(Err(_)) if refusals < MOST_REFUSALS => refusals += 1,
            Ok(Err(failure)) | Err(failure) => return failure,
        }
    }
}
