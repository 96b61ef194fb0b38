//! The service's page and the `--html` reports, from one set of templates.

mod chart;
mod cluster;
mod details;
mod level;
mod map;
mod passage;
mod report;
mod service;

pub use chart::{Chart, ChartBar};
pub use report::{check, plan, simulate, status};
pub use service::{service_page, sign_in_page};

pub const STYLE: &str = include_str!("../../assets/page.css");
pub const MAP_SCRIPT: &str = include_str!("../../assets/map.js");
pub const SERVICE_SCRIPT: &str = include_str!("../../assets/service.js");
