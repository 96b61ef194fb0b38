mod chart;
mod cluster;
mod details;
mod level;
mod map;
mod passage;
mod report;

pub use chart::{Chart, ChartBar};
pub use report::{check, plan, simulate, status};

pub const STYLE: &str = include_str!("../../assets/page.css");
pub const MAP_SCRIPT: &str = include_str!("../../assets/map.js");
