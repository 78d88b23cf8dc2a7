//! Runs sessions: their logs, their turns, their questions and their workers. It knows no socket and no client.

pub mod commit_message;
pub mod hooks;
pub mod lifecycle;
pub mod services;
pub mod session;
pub mod turn;
pub mod worktrees;
