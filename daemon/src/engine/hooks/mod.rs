//! Runs the person's hooks: which there are, what each is told, where it runs and what is recorded of it. The turn decides
//! when they run, and acts on their answers.

mod calls;
mod interpreters;
mod launch;
mod listing;
mod names;
mod open;
mod placement;
mod process;
mod report;
mod responses;
mod runner;
mod screening;
mod set;
mod tracking;
mod transcript;

pub use self::calls::{ShownCall, show};
pub use self::listing::{list, unmoved_guards};
pub use self::open::OpenSessions;
pub use self::runner::{InTurn, Occasion, Runner};
pub use self::screening::screen;
pub use self::set::Entry;
