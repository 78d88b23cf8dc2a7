//! Decisions that need no daemon: what the config says, what the model is told first, and how risky a command or a path
//! is.

pub mod catalog;
pub mod config;
pub mod policy;
pub mod prompt;
pub mod text;
