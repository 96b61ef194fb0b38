//! Which files the NameNode's audit log shows being read.
