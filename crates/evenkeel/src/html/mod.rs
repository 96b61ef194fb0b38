//! Pages and reports.
