//! A session's questions, put to the person at a terminal. A [`dialogue`] knows what is asked and what an answer means.
//! The [`Panel`] presents it on a screen that is drawn, and [`approve`] line by line.

pub mod approve;
mod chooser;
pub mod dialogue;
pub mod exhibit;
pub mod form;
mod gate;
mod menu;
mod panel;
mod prompt;
pub mod reveal;

pub use self::panel::{Panel, Reaction};
