//! Jobs through the whole model.

mod calibration;
mod cluster;
mod mechanisms;
mod properties;
mod troubles;
