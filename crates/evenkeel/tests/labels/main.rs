//! `evenkeel labels`, offline and on real daemons. The ResourceManager's own XML says what happened.

mod chapter;
mod crashes;
mod file_store;
mod judge;
mod offline;
mod refusals;
mod relay;
#[allow(dead_code, reason = "shared with other tests")]
#[path = "../cli/scratch.rs"]
mod scratch;
mod setups;
#[allow(dead_code, reason = "shared with other tests")]
#[path = "../live/shell.rs"]
mod shell;
mod six_hosts;
