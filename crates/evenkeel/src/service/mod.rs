//! The service behind `evenkeel serve`.
