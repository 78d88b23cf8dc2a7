//! A session's questions, put to the person at a terminal.

mod panel;

pub use self::panel::{Panel, Reaction};
