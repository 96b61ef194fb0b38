//! MapReduce jobs on modelled machines.
