//! Jobs through the whole model.

mod cluster;
mod mechanisms;
mod properties;
mod troubles;
