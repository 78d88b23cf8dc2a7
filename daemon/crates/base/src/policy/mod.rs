//! Judges commands and paths. Nothing here runs or changes anything.

mod area;
pub mod claude;
mod command;
mod destruction;
mod paths;
mod pattern;
mod project;
mod rule;
mod rules;

pub use area::{Area, Denial, Denied, tidied};
pub use command::named_words;
pub use destruction::{Reaches, Target, destroyed_by, only_reads};
pub use paths::{Paths, Zone, expand_home, resolve};
pub use project::{Git, Project};
pub use rule::{Reach, Rule, Unusable};
pub use rules::{Rules, Ruling};
