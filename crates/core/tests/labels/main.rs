//! The steps that apply and revert labels, and the reading of job history.

mod jobs;
mod steps;
