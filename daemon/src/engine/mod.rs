//! Runs sessions: their logs, their turns, their questions and their workers. It knows no socket and no client.

pub mod lifecycle;
pub mod session;
pub mod turn;
