//! Advice on YARN's node labels.
