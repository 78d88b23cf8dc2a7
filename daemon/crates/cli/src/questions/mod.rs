//! A session's questions, put to the person at a terminal.

pub mod approve;
pub mod dialogue;
pub mod form;
mod panel;

pub use self::panel::{Panel, Reaction};
