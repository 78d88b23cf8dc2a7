//! Reads another agent's files. An error is a sentence that never quotes the file, which may hold keys.

use std::path::{Path, PathBuf};

use base::policy::real_path;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Claude Code keeps caches and history beside its servers.
const LARGEST_JSON: u64 = 128 << 20;
const DEEPEST: usize = 8;
const MOST_ENTRIES: usize = 5_000;

/// The names under which agents keep their sign-ins.
const SIGN_INS: [&str; 3] = ["auth.json", "mcp-auth.json", ".credentials.json"];

/// Also by a link.
pub fn is_sign_in(path: &Path) -> bool {
    SIGN_INS.iter().any(|name| real_path(path).ends_with(name))
}

/// None if there is no such file.
pub fn text(path: &Path, limit: u64) -> Result<Option<String>, String> {
    if is_sign_in(path) {
        return Err(super::found::SIGN_IN.into());
    }
    let text = base::text::read_up_to(path, limit).map_err(unreadable)?;
    Ok(text.map(|text| if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }))
}

/// The default if there is no such file, or nothing in it.
pub fn json<T: DeserializeOwned + Default>(path: &Path) -> Result<T, String> {
    let text = text(path, LARGEST_JSON)?.unwrap_or_default();
    base::json::parse::<Option<T>>(&text).map(Option::unwrap_or_default).map_err(unreadable)
}

/// A JSON object, or null if there is none.
pub fn settings(path: &Path) -> Result<Value, String> {
    let value: Value = json(path)?;
    if value.is_object() || value.is_null() { Ok(value) } else { Err(unreadable("it is not an object of settings")) }
}

pub fn toml(path: &Path) -> Result<Value, String> {
    let text = text(path, base::text::LARGEST)?.unwrap_or_default();
    base::config::read_strictly(&text, &[]).map_err(unreadable)
}

pub fn unreadable(cause: impl ToString) -> String {
    format!("It cannot be read: {}.", cause.to_string().trim_end_matches('.'))
}

/// What a folder holds, by name, but for hidden entries.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries = base::files::list(folder);
    entries.retain(|path| !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")));
    entries.sort();
    entries
}

/// The entries at any depth that are `wanted`, without what lies in those. A folder is entered once, however many links
/// lead to it.
pub fn search(folder: &Path, wanted: &dyn Fn(&Path) -> bool) -> Result<Vec<PathBuf>, String> {
    let mut found = Vec::new();
    let mut entered = std::collections::HashSet::new();
    let mut waiting = vec![(folder.to_owned(), 0)];
    while let Some((folder, depth)) = waiting.pop() {
        if !entered.insert(real_path(&folder)) {
            continue;
        }
        if depth > DEEPEST || entered.len() + found.len() > MOST_ENTRIES {
            return Err(format!("It has more than {MOST_ENTRIES} entries or {DEEPEST} levels."));
        }
        for path in entries(&folder) {
            if wanted(&path) {
                found.push(path);
            } else if path.is_dir() {
                waiting.push((path, depth + 1));
            }
        }
    }
    found.sort();
    Ok(found)
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

/// An object's entries. Anything else has none.
pub fn pairs(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// A list's texts. Anything else has none.
pub fn texts(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().into_iter().flatten().filter_map(Value::as_str)
}
