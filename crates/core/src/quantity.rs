//! Sizes, rates and durations as users type them.
