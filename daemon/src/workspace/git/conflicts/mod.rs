//! Merges that have conflicts.
