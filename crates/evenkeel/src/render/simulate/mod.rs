//! What `evenkeel simulate` prints.
