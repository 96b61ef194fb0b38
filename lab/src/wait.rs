//! Polling with a deadline.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

/// Long enough for a busy machine; only a failure takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// Polls until `done` is true. `what` completes the phrase "gave up waiting for".
pub fn wait_for(what: &str, mut done: impl FnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !done()? {
        if start.elapsed() > PATIENCE {
            bail!("gave up waiting for {what} after {} s; see Lab::log", PATIENCE.as_secs());
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}
