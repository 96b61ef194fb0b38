//! The reader that comes and goes, and what it got while it was there.

use std::time::Duration;

use anyhow::Result;
use evenkeel_lab::{Lab, Scanned};
use serde::Serialize;

/// The length of a visit, and of the gap between two.
const VISIT_SECONDS: f64 = 45.0;
const FOLDER: &str = "/data";

/// Summed over the visits.
#[derive(Debug, Default, Serialize)]
pub struct Reading {
    pub visits: u32,
    hosts: Vec<Scanned>,
}

impl Reading {
    fn host_rates(&self) -> impl Iterator<Item = f64> {
        self.hosts.iter().map(|host| host.bytes as f64 / host.seconds)
    }

    /// Bytes a second, over all hosts.
    pub fn rate(&self) -> f64 {
        self.host_rates().sum()
    }

    pub fn loss(&self, alone: &Self) -> f64 {
        1.0 - self.rate() / alone.rate()
    }

    pub fn worst_host_loss(&self, alone: &Self) -> f64 {
        self.host_rates().zip(alone.host_rates()).map(|(rate, alone)| 1.0 - rate / alone).fold(0.0, f64::max)
    }
}

pub struct Reader<'a> {
    lab: &'a Lab,
    is_on: bool,
    reading: Reading,
}

impl<'a> Reader<'a> {
    pub fn new(lab: &'a Lab) -> Self {
        Self { lab, is_on: false, reading: Reading::default() }
    }

    /// A run begins half way through a gap, so that every visit arrives while moves are in flight.
    pub fn follow_clock(&mut self, seconds: f64) -> Result<()> {
        self.switch((seconds + VISIT_SECONDS / 2.0) % (2.0 * VISIT_SECONDS) >= VISIT_SECONDS)
    }

    pub fn finish(mut self) -> Result<Reading> {
        self.switch(false)?;
        Ok(self.reading)
    }

    fn switch(&mut self, on: bool) -> Result<()> {
        match (std::mem::replace(&mut self.is_on, on), on) {
            (false, true) => self.lab.start_scan(FOLDER)?,
            (true, false) => {
                let visit = self.lab.stop_scan()?;
                self.reading.visits += 1;
                self.reading.hosts.resize(visit.len(), Scanned::default());
                for (sum, host) in self.reading.hosts.iter_mut().zip(visit) {
                    (sum.bytes, sum.seconds) = (sum.bytes + host.bytes, sum.seconds + host.seconds);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

fn visit(lab: &Lab, seconds: f64) -> Result<Reading> {
    let mut reader = Reader::new(lab);
    reader.switch(true)?;
    std::thread::sleep(Duration::from_secs_f64(seconds));
    reader.finish()
}

/// Loads the client's classes, which would otherwise count against whatever runs next, and lets the
/// DataNodes drop its connections.
pub fn warm_up(lab: &Lab) -> Result<()> {
    visit(lab, 5.0)?;
    std::thread::sleep(Duration::from_secs(5));
    Ok(())
}

pub fn alone(lab: &Lab) -> Result<Reading> {
    warm_up(lab)?;
    visit(lab, VISIT_SECONDS)
}
