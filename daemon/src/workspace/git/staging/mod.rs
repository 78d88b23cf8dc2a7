//! Stages and reverts changes, by file and by hunk.
