//! What `evenkeel labels` prints.
