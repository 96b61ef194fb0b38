//! Weighing the evidence of how fast each node is.
