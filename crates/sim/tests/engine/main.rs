//! Jobs through the whole model.

mod calibration;
mod cluster;
mod lab_runs;
mod mechanisms;
mod properties;
mod real_hadoop;
mod troubles;
