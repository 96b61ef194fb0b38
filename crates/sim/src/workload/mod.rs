//! Workloads: traces, job history and the built-in jobs.
