//! Decisions that need no daemon: what the config says, what the model is told first, and how risky a command or a path
//! is. It also has the few file operations that the crates above it share.

pub mod advice;
pub mod catalog;
pub mod config;
pub mod files;
pub mod hidden;
pub mod hooks;
pub mod json;
pub mod money;
pub mod numbers;
pub mod policy;
pub mod prompt;
pub mod registries;
pub mod router;
pub mod terminal;
pub mod text;
