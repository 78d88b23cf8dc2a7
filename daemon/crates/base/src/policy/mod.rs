//! Judges commands and paths. Nothing here runs or changes anything.

mod command;
mod paths;
mod project;
mod rule;
mod rules;

pub use paths::{Paths, Zone, expand_home, resolve};
pub use project::{Git, Project};
pub use rule::{Reach, Rule};
pub use rules::{Rules, Ruling};
