//! The dialogue in both of its presentations, without a daemon.
