//! What a layout does for a scan, and clusters that do not exist yet.
