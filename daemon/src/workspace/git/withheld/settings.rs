//! Settings for a sandboxed git, by which it shows no patch of a denied file and ignores one that it does not track.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::policy::resolve;
use harness_api::Failure;

use crate::boundary::permissions::Boundary;
use crate::io::environment::Environment;
use crate::io::files;
use crate::workspace::git::Repository;

/// The variables that bring the settings in, for this repository alone. The person's own lists come first in ours.
pub async fn variables(
    repository: &Repository,
    denied: &BTreeSet<PathBuf>,
    boundary: &Boundary,
    env: &Environment,
    spool: &Path,
) -> Result<Vec<(String, String)>, Failure> {
    let paths = boundary.paths();
    let patterns = |places: &mut dyn Iterator<Item = &PathBuf>| -> Vec<String> {
        places.filter_map(|place| Some(format!("/{}", pattern(place.strip_prefix(&repository.root).ok()?)))).collect()
    };
    // Git could not remove a settings file, and would stop half-way.
    let ignored: String =
        patterns(&mut denied.iter().chain(&paths.settings)).iter().map(|it| format!("{it}\n")).collect();
    let attributes: String =
        patterns(&mut denied.iter()).iter().map(|it| format!("{it} -diff\n{it}/** -diff\n")).collect();
    let Some(git) = paths.project.git.as_ref().filter(|_| !ignored.is_empty()) else { return Ok(Vec::new()) };
    let folder = resolve(&repository.root, spool).join("git");
    let mut config = "[core]\n".to_owned();
    let mut written = Vec::new();
    for (key, name, ours) in [("excludesFile", "ignore", ignored), ("attributesFile", "attributes", attributes)] {
        let own = own_list(repository, key, name, boundary, env).await;
        written.push((folder.join(name), [&own[..], b"\n", ours.as_bytes()].concat()));
        config += &format!("{key} = {:?}\n", folder.join(name).to_string_lossy());
    }
    written.push((folder.join("config"), config.into_bytes()));
    written.retain(|(file, bytes)| std::fs::read(file).ok().as_ref() != Some(bytes));
    written.iter().try_for_each(|(file, bytes)| files::write_private(file, bytes))?;
    let key = format!("includeIf.gitdir:{}.path", pattern(&git.own));
    Ok(env.git_setting(key, folder.join("config").to_string_lossy().into_owned()).into())
}

async fn own_list(repository: &Repository, key: &str, name: &str, boundary: &Boundary, env: &Environment) -> Vec<u8> {
    let named = repository.git.query(&["config", "--path", "--get", &format!("core.{key}")]).await.ok().flatten();
    let usual = env.git_config_folder().map(|folder| folder.join(name));
    let file = named.map(|named| repository.root.join(named)).or(usual);
    // A command could have put a link to any file in the place of one in the project.
    let paths = boundary.paths();
    let file = file.filter(|file| !file.starts_with(&paths.project.root) || paths.granted(file).is_ok());
    let file = file.filter(|file| boundary.withholds(file).is_none());
    file.and_then(|file| files::load(&file, base::text::LARGEST).ok()?).unwrap_or_default()
}

/// A path in git's glob syntax. White space would end an attribute's pattern, so any character may stand there.
fn pattern(path: &Path) -> String {
    let escaped = |c: char| match c {
        '*' | '?' | '[' | '\\' => format!("\\{c}"),
        _ if c.is_ascii_whitespace() => "?".into(),
        _ => c.into(),
    };
    path.to_string_lossy().chars().map(escaped).collect()
}
