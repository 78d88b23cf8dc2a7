//! Runs sessions: their logs, their turns, their questions and their workers. It knows no socket and no client.

pub mod attempts;
pub mod drafts;
pub mod hooks;
pub mod lifecycle;
pub mod services;
pub mod session;
pub mod side_question;
pub mod turn;
pub mod worktrees;
