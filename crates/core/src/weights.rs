//! The weights that the NameNode's plugin places new blocks by.
