//! The node table.
