//! The ResourceManager's schedulers.
