//! Tells whether a file came with a repository.

use std::path::Path;

use base::policy::Project;
use harness_api::Failure;

use super::command::{Git, fields};
use crate::io::environment::Environment;

/// Whether git tracks the file, or the folder that holds it as a link or a submodule. `neutral` is a folder of Horon's
/// own: git is set up there, so that a repository that is only looked at does not count as opened.
pub async fn is_tracked(file: &Path, neutral: &Path, env: &Environment) -> Result<bool, Failure> {
    let Some((folder, above)) = file.parent().and_then(|folder| Some((folder, folder.parent()?))) else {
        return Ok(false);
    };
    if Project::find(above).git.is_none() {
        return Ok(false);
    }
    let from_above = |path: &Path| path.strip_prefix(above).unwrap_or(path).to_string_lossy().replace('\\', "/");
    let names = [from_above(folder), from_above(file)];
    let git = Git::at(neutral, env).await?.within(above);
    let listed = git.bytes(&["ls-files", "-z", "--", &format!(":(icase,literal){}", names[0])], b"").await?;
    Ok(fields(&listed).any(|path| names.iter().any(|name| name.as_bytes().eq_ignore_ascii_case(path))))
}
