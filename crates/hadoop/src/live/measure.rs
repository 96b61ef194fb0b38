//! Timing reads from the DataNodes.
