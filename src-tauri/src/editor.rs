//! Opens a file in a text editor. It never asks the system to "open" the file, which would run a script or a launcher
//! that a model wrote.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use login_shell::Environment;
use tauri::State;

use crate::daemon::Daemon;
use crate::programs;

/// Editors with a window of their own, in order of preference, and their arguments.
const EDITORS: &[(&[&str], &[&str])] = &[
    (&["code", "cursor", "codium", "code-insiders"], &["--goto", "{path}:{line}"]),
    (&["zed", "zeditor", "subl"], &["{path}:{line}"]),
    (
        &["idea", "rustrover", "pycharm", "webstorm", "goland", "clion", "kate", "kwrite"],
        &["--line", "{line}", "{path}"],
    ),
    (&["gnome-text-editor", "gedit", "geany", "xed", "pluma", "gvim", "mvim"], &["+{line}", "{path}"]),
    (&["mousepad", "featherpad", "notepad"], &["{path}"]),
    #[cfg(target_os = "macos")]
    (&["open"], &["-t", "{path}"]),
];

#[tauri::command]
pub async fn open_in_editor(daemon: State<'_, Daemon>, path: PathBuf, line: Option<u32>) -> Result<(), String> {
    if !path.is_absolute() || !path.is_file() {
        return Err(format!("There is no file at {}.", path.display()));
    }
    let environment = daemon.environment().await;
    let (program, pattern) = choose(environment, |name| programs::on_path(name, environment))?;
    let started = programs::command(&program, environment).args(arguments(pattern, &path, line.unwrap_or(1))).spawn();
    started.map(drop).map_err(|error| format!("Could not start {}: {error}", program.display()))
}

/// `HORON_EDITOR`, else `VISUAL` or `EDITOR` if it is known to have a window, else the first known one installed.
fn choose(
    environment: &Environment,
    find: impl Fn(&str) -> Option<PathBuf>,
) -> Result<(PathBuf, &'static [&'static str]), String> {
    let pattern = |program: &str| {
        let name = Path::new(program).file_stem()?.to_str()?;
        EDITORS.iter().find(|(names, _)| names.contains(&name)).map(|(_, pattern)| *pattern)
    };
    if let Some(program) = environment.get("HORON_EDITOR").filter(|program| !program.is_empty()) {
        let found = find(program).ok_or_else(|| format!("HORON_EDITOR names {program}, which is not installed."))?;
        return Ok((found, pattern(program).unwrap_or(&["{path}"])));
    }
    let preferred =
        ["VISUAL", "EDITOR"].into_iter().filter_map(|name| environment.get(name)?.split_whitespace().next());
    (preferred.chain(EDITORS.iter().flat_map(|(names, _)| names.iter().copied())))
        .find_map(|program| Some((find(program)?, pattern(program)?)))
        .ok_or_else(|| "No text editor was found. Set HORON_EDITOR to the program that should open files.".into())
}

fn arguments(pattern: &[&str], path: &Path, line: u32) -> Vec<OsString> {
    let fill = |argument: &&str| {
        let argument = argument.replace("{line}", &line.to_string());
        match argument.strip_prefix("{path}") {
            Some(rest) => [path.as_os_str(), rest.as_ref()].into_iter().collect(),
            None => argument.into(),
        }
    };
    pattern.iter().map(fill).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command(variables: &[(&str, &str)], installed: &[&str]) -> Result<String, String> {
        let environment = variables.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        let (program, pattern) = choose(&environment, |name| installed.contains(&name).then(|| name.into()))?;
        let arguments = arguments(pattern, Path::new("/p/{line}.sh"), 7).join(" ".as_ref());
        Ok(format!("{} {}", program.display(), arguments.display()))
    }

    #[test]
    fn the_persons_editor_is_used_unless_it_needs_a_terminal() {
        assert_eq!(command(&[("VISUAL", "zed --wait")], &["code", "zed"]).unwrap(), "zed /p/{line}.sh:7");
        assert_eq!(command(&[("EDITOR", "vim")], &["vim", "gedit"]).unwrap(), "gedit +7 /p/{line}.sh");
        assert_eq!(command(&[("HORON_EDITOR", "mine")], &["code", "mine"]).unwrap(), "mine /p/{line}.sh");
    }

    #[test]
    fn with_no_editor_the_message_names_the_setting() {
        assert!(command(&[], &["xdg-open"]).unwrap_err().contains("HORON_EDITOR"));
        assert!(command(&[("HORON_EDITOR", "gone")], &["code"]).unwrap_err().contains("gone"));
    }
}
