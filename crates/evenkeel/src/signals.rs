//! Ctrl-C and SIGTERM. Until [`catch`] is called they end the program as usual, since it holds no lock.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use evenkeel_mover::Interrupt;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::output;

static RECEIVED: AtomicU8 = AtomicU8::new(0);

pub fn catch() -> Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM]).context("cannot listen for Ctrl-C")?;
    thread::spawn(move || {
        for signal in &mut signals {
            // A call that hangs must not make the program impossible to stop.
            if RECEIVED.fetch_add(1, Ordering::Relaxed) >= 2 {
                output::error("stopped at once; the lock frees itself in about a minute");
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        }
    });
    Ok(())
}

/// A flag that each SIGHUP sets.
pub fn catch_hangup() -> Result<Arc<AtomicBool>> {
    let flag = Arc::default();
    signal_hook::flag::register(SIGHUP, Arc::clone(&flag)).context("cannot listen for SIGHUP")?;
    Ok(flag)
}

pub fn interrupt() -> Interrupt {
    match RECEIVED.load(Ordering::Relaxed) {
        0 => Interrupt::None,
        1 => Interrupt::Gently,
        _ => Interrupt::Now,
    }
}

/// Waits this long, or until a signal comes.
pub fn sleep(duration: Duration) {
    let start = Instant::now();
    while interrupt() == Interrupt::None
        && let Some(left) = duration.checked_sub(start.elapsed())
    {
        thread::sleep(left.min(Duration::from_millis(100)));
    }
}
