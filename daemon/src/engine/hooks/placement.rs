//! Decides whether a hook belongs in the sandbox. One that runs what the model can write does, or editing a script would
//! be a way out of it.

use std::path::Path;

use super::set::Entry;
use crate::boundary::project_code::Site;
use crate::io::environment::Environment;

pub fn wants_sandbox(entry: &Entry, root: &Path, cwd: &Path, env: &Environment) -> bool {
    entry.of_project || entry.sandbox.unwrap_or_else(|| Site { root, cwd, env }.runs_project_code(&entry.command))
}
