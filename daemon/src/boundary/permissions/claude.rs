//! Reads the deny rules of a project's `.claude/settings*.json`, and remembers them against the agent's own changes.

use std::path::{Path, PathBuf};

use base::policy::claude::{FILES, Settings};
use base::policy::{Project, resolve};
use harness_api::{ErrorCode, Failure};
use parking_lot::Mutex;

#[derive(Clone, PartialEq)]
pub struct SettingsFile {
    named: PathBuf,
    pub real: PathBuf,
    /// The folder that its rules start from.
    folder: PathBuf,
    pub settings: Settings,
}

/// The files that have deny rules, from the session's folder up to the outermost repository or `shared` folder around it.
pub fn read_all(
    project: &Project,
    shared: &[PathBuf],
    cwd: &Path,
    user: Option<&Path>,
) -> Result<Vec<SettingsFile>, Failure> {
    let top = project.roots(user).last().unwrap_or(&project.root);
    let is_shared = |folder: &&Path| shared.iter().any(|around| folder.starts_with(around));
    let around = cwd.ancestors().take_while(|folder| folder.starts_with(top) || is_shared(folder));
    let mut folders: Vec<(&Path, &Path)> = around.map(|folder| (folder, folder)).collect();
    if project.main != project.root {
        // The local file is not in git, so a worktree may lack it.
        folders.push((&project.main, &project.root));
        folders.extend(project.main.ancestors().skip(1).take_while(is_shared).map(|folder| (folder, folder)));
    }
    let mut files = Vec::new();
    for (home, folder) in folders {
        for named in FILES.map(|name| home.join(name)) {
            files.extend(read(named, folder, cwd)?);
        }
    }
    Ok(files)
}

/// A file that cannot be read stops the work, as it may hold deny rules.
fn read(named: PathBuf, folder: &Path, cwd: &Path) -> Result<Option<SettingsFile>, Failure> {
    let broken = |cause: String| {
        let message =
            format!("The deny rules in {} cannot be read: {cause}. Mend or remove the file.", named.display());
        Failure::new(ErrorCode::Config, message)
    };
    let Some(text) = base::text::read(&named).map_err(|error| broken(error.to_string()))? else { return Ok(None) };
    let settings = Settings::parse(&text, folder, cwd).map_err(broken)?;
    let real = resolve(folder, &named);
    Ok((!settings.deny.is_empty()).then(|| SettingsFile { named, real, folder: folder.to_owned(), settings }))
}

/// What a session and its workers have read, and in which turn.
#[derive(Default)]
pub struct SeenSettings(Mutex<(Option<u64>, Vec<SettingsFile>)>);

impl SeenSettings {
    /// Whether a link led to one of the files. Nothing else remembers such a file once the link has gone.
    pub fn has_linked(&self) -> bool {
        self.0.lock().1.iter().any(|file| file.real != file.named)
    }

    /// Adds what the files said earlier in this turn, as nothing guards them outside the sandbox. A link cannot be
    /// guarded even inside it, so a file that one led to counts until the daemon stops.
    pub fn with(
        &self,
        mut files: Vec<SettingsFile>,
        turn: Option<u64>,
        cwd: &Path,
    ) -> Result<Vec<SettingsFile>, Failure> {
        let mut guard = self.0.lock();
        let (seen_in, seen) = &mut *guard;
        for old in seen.iter() {
            if turn.is_some() && *seen_in == turn && !files.contains(old) {
                files.push(old.clone());
            } else if old.real != old.named && files.iter().all(|file| file.real != old.real) {
                let again = read(old.real.clone(), &old.folder, cwd)?;
                files.extend(again.map(|file| SettingsFile { named: old.named.clone(), ..file }));
            }
        }
        *seen_in = turn;
        seen.clone_from(&files);
        Ok(files)
    }
}
