//! Finds the project's programs that its `.mcp.json`, its set-up command and its guard hooks name. They run outside the
//! sandbox or judge the model, and the model can rewrite them, so the person's trust holds only while they stay as they were.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use base::config::McpServer;
use base::hooks::{Hook, Hooks, PROJECT_FILE};
use base::policy::resolve;

use super::OwnFiles;
use crate::io::files;
use crate::io::process::programs::{is_code, words};

/// They are looked at in every step of a turn, so a larger one is known by its size and time.
const LARGEST_HASHED: u64 = 1 << 20;

/// The fingerprint of each one that exists, by its path from the project's root.
pub fn fingerprints(root: &Path, own: &OwnFiles) -> BTreeMap<String, String> {
    let servers = own.files.get(".mcp.json").and_then(|text| McpServer::all_in_json(text).ok()).unwrap_or_default();
    let setup = own.config().ok().and_then(|config| config.worktree.setup);
    let guards = own.files.get(PROJECT_FILE).and_then(|text| Hooks::parse(text).ok()).unwrap_or_default().hooks;
    let guards: Vec<String> = guards.into_iter().filter(must_stay).map(|hook| hook.command).collect();
    let mut lines: Vec<(&str, &String)> = setup.iter().chain(&guards).map(|line| ("", line)).collect();
    for server in servers.values().flatten() {
        let folder = server.folder_from_root().unwrap_or_default();
        lines.extend(server.command.iter().chain(&server.args).map(|line| (folder, line)));
    }
    in_lines(root, &lines)
}

/// The same for command lines, each with the folder that it runs in.
pub fn in_lines(root: &Path, lines: &[(&str, &String)]) -> BTreeMap<String, String> {
    let named = lines.iter().flat_map(|(folder, line)| words(line).chain([line.as_str()]).map(move |it| (folder, it)));
    let files = named.flat_map(|(folder, word)| {
        let mut variables = McpServer::PROJECT_VARIABLES.into_iter().chain(["$PWD", "$CLAUDE_PROJECT_DIR"]);
        let path = variables.find_map(|name| word.strip_prefix(name)?.strip_prefix('/')).unwrap_or(word);
        // In `"$CLAUDE_PROJECT_DIR"/check.sh` the quote ends the word before the slash.
        [root.join(path), root.join(folder).join(path), root.join(path.trim_start_matches('/'))]
    });
    let fingerprinted = files.collect::<BTreeSet<_>>().into_iter().filter_map(|file| {
        let name = file.strip_prefix(root).ok()?.to_string_lossy().into_owned();
        Some((name, fingerprint(root, &file)?))
    });
    fingerprinted.collect()
}

/// Whether a hook is worth nothing once the model has rewritten its script.
pub fn must_stay(hook: &Hook) -> bool {
    hook.is_guard() && hook.blocks_on_failure
}

fn fingerprint(root: &Path, file: &Path) -> Option<String> {
    let found = file.metadata().ok().filter(|found| found.is_file() && is_code(file))?;
    let real = resolve(root, file);
    // The interpreter of a virtual environment is a link to the system's, whose updates are not the model's work.
    if !real.starts_with(root) && crate::io::process::writable::around(&real).is_none() {
        return Some(real.to_string_lossy().into_owned());
    }
    Some(match files::load(&real, LARGEST_HASHED) {
        Ok(Some(bytes)) => files::sha256(&bytes),
        _ => format!("{} {:?}", found.len(), found.modified().ok()),
    })
}
