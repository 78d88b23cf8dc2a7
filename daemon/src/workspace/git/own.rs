//! Runs the person's own git, with their signing, filters and credentials.
