//! Reads what Claude Code, Codex and opencode keep on this computer, in Horon's terms. It changes none of their files.

pub mod sessions;
pub mod setup;
