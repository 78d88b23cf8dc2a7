//! Where there is no sandbox, commands ask instead.

use std::io;
use std::path::Path;

use tokio::process::Command;

use super::Reach;
use super::namespaces::Namespaces;
use super::plan::Plan;
use crate::io::environment::Environment;

pub const HAS_NAMESPACES: bool = false;
pub const SYSTEM: &[&str] = &[];

const CAUSE: &str = "Horon has none for this system";

pub fn probe() -> Result<Option<Namespaces>, String> {
    Err(CAUSE.into())
}

pub fn command(_: &Plan, _: &Path, _: &Environment, _: Reach) -> io::Result<Command> {
    Err(io::Error::other(CAUSE))
}
