//! `evenkeel serve` and the `--html` reports: over HTTP, in Chromium, and on real daemons.

mod api;
mod browser;
#[allow(dead_code, reason = "shared with the other tests on real daemons")]
#[path = "../live/clusters.rs"]
mod clusters;
mod live;
mod monitoring;
mod page;
mod reports;
mod safety;
#[allow(dead_code, reason = "shared with the tests of other commands")]
#[path = "../cli/scratch.rs"]
mod scratch;
mod server;
