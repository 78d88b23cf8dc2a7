//! Lists and reads a project's files for a person to look at.
