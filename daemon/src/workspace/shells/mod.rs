//! The person's own shells.
