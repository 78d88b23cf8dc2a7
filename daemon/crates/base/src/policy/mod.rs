//! Judges commands and paths. Nothing here runs or changes anything.

mod area;
pub mod claude;
mod command;
mod destruction;
mod generated;
mod paths;
mod pattern;
mod project;
mod read_only;
mod rule;
mod rules;
mod script;

pub use area::{Area, Denial, Denied, tidied};
pub use command::{commands, named_words};
pub use destruction::{Reaches, Target, destroyed_by};
pub use generated::is_generated;
pub use paths::{Paths, RUN_LATER, Resolved, Zone, expand_home, real_path, resolve, runs_later};
pub use pattern::{fits, is_name_character};
pub use project::{Git, Project, git_pointer};
pub use read_only::only_reads;
pub use rule::{Access, REGISTRIES, Rule, Unusable};
pub use rules::{Reader, Rules, Ruling, Site};
