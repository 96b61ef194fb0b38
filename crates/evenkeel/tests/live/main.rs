//! Whole commands on real Hadoop daemons. The lab, not evenkeel's own report, says what happened.

mod bad_input;
mod chaos;
mod clusters;
mod disks;
mod erasure;
mod federation;
mod lock;
mod only_copies;
mod paper;
mod pasted;
mod paths;
mod placement;
#[allow(dead_code, reason = "shared with the tests that need no daemons")]
#[path = "../cli/scratch.rs"]
mod scratch;
mod secure;
mod shell;
mod stock;
mod trouble;
