//! The ResourceManager's REST interface.
