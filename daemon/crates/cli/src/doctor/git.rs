//! Checks that git is new enough. Like the daemon, it runs no git from a place that the agent's commands can write.

use std::path::{Path, PathBuf};
use std::time::Duration;

use base::policy::{Resolved, real_path};

/// Merging a worktree needs `git merge-tree --write-tree`, the newest of git's features that the daemon relies on.
const OLDEST: (u32, u32) = (2, 38);
const WAIT: Duration = Duration::from_secs(10);

pub async fn check(home: &Path) -> Result<String, String> {
    let (major, minor) = OLDEST;
    let advice = format!("Diffs, commits and worktrees need git {major}.{minor} or later.");
    let writable = writable_places(home)?;
    let is_safe = |path: &PathBuf| path.is_absolute() && !passes_through(path, &writable);
    let path = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths(std::env::split_paths(&path).filter(is_safe)).unwrap_or_default();
    let found = which::which_in_global("git", Some(&path)).into_iter().flatten().find(is_safe);
    let program = found.ok_or_else(|| format!("git is not installed. {advice}"))?;
    #[expect(
        clippy::disallowed_methods,
        reason = "the guard is above: unlike the daemon's, it runs nothing if the list is unreadable"
    )]
    let mut command = tokio::process::Command::new(&program);
    // Other variables can have a program load code. Without its own, Windows starts none.
    command.env_clear().env("PATH", path).envs(std::env::var_os("SystemRoot").map(|root| ("SystemRoot", root)));
    // Version managers' stand-ins find the real program through the home.
    command.envs(std::env::var_os("HOME").map(|user| ("HOME", user))).current_dir(home);
    let ran = tokio::time::timeout(WAIT, command.arg("--version").kill_on_drop(true).output()).await;
    let said = ran.ok().and_then(Result::ok).map(|ran| ran.stdout).unwrap_or_default();
    let place = program.display();
    match version(&String::from_utf8_lossy(&said)) {
        Some((version, numbers)) if numbers >= OLDEST => Ok(format!("{version}, at {place}")),
        Some((version, _)) => Err(format!("{place} is version {version}. {advice}")),
        None => Err(format!("{place} does not tell its version. {advice}")),
    }
}

/// The daemon keeps this list, and the sandboxes' own folders in `cache`.
fn writable_places(home: &Path) -> Result<Vec<PathBuf>, String> {
    let file = home.join("writable.json");
    let read = || -> std::io::Result<Vec<PathBuf>> {
        Ok(base::text::read(&file)?.map(|text| serde_json::from_str(&text)).transpose()?.unwrap_or_default())
    };
    let mut places = read().map_err(|error| format!("Not checked, as {} is unreadable: {error}.", file.display()))?;
    places.push(real_path(&home.join("cache")));
    Ok(places)
}

fn passes_through(path: &Path, places: &[PathBuf]) -> bool {
    let Resolved { links, end } = Resolved::of(path);
    links.iter().chain([&end]).any(|step| places.iter().any(|place| step.starts_with(place)))
}

/// Vendors add to the number, as in `2.39.5 (Apple Git-154)` and `2.47.1.windows.2`.
fn version(said: &str) -> Option<(&str, (u32, u32))> {
    let version = said.strip_prefix("git version ")?.split_whitespace().next()?;
    let mut numbers = version.split('.').map(str::parse);
    Some((version, (numbers.next()?.ok()?, numbers.next()?.ok()?)))
}
