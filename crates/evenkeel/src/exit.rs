//! Exit codes, and how an error ends the program.

use std::fmt;
use std::io::Write;

use evenkeel_mover::Ending;

use crate::output;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    FellShort = 3,
    // The rest are Hadoop's, for `balancer`.
    StockUpgrading = 249,
    StockInterrupted = 250,
    StockFailed = 252,
    StockNoProgress = 253,
    StockNoMove = 254,
    StockUsage = 255,
}

impl Exit {
    /// Runs no exit handlers: the Kerberos library's would abort a thread that is still logging in.
    pub fn now(self) -> ! {
        let _ = std::io::stdout().flush();
        signal_hook::low_level::exit(self as i32)
    }

    /// Reports an error that left no result to print.
    pub fn after(error: &anyhow::Error, json: bool) -> Self {
        let message = format!("{error:#}");
        output::error(&message);
        if json {
            // The error is on standard error already, so there is nothing to add if this fails.
            let _ = output::json(&serde_json::json!({ "error": message }));
        }
        if error.is::<Usage>() { Self::Usage } else { Self::Failed }
    }

    /// For a run whose report has been printed.
    pub fn of_run(ending: &Ending) -> Self {
        match ending {
            Ending::Done | Ending::ByteLimit | Ending::TimeLimit => Self::Done,
            Ending::FellShort | Ending::Interrupted => Self::FellShort,
            Ending::Failed(error) => {
                output::error(&error.message);
                Self::Failed
            }
        }
    }
}

/// A mistake in the flags or the settings.
#[derive(Debug)]
pub struct Usage(String);

pub fn usage(message: impl Into<String>) -> anyhow::Error {
    Usage(message.into()).into()
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}
