//! Learning the nodes' speeds.
