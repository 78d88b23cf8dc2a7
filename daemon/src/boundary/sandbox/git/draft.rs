//! A command's own copy of its repository's config. What it says of branches and submodules is carried over
//! afterwards, so that tracking and renaming work. Any other setting could make git run or send something later, and is
//! dropped with a word.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use base::text::some_of;

use super::config::{self, LARGEST, Parsed, Setting};
use crate::io::environment::Environment;
use crate::io::files;
use crate::io::files::cleanup::{Cleanup, Kind};

/// How many keys a note names.
const NAMED: usize = 6;
/// Each costs a run of git.
const MOST_CARRIED: usize = 200;

pub struct ConfigDraft {
    original: PathBuf,
    copy: PathBuf,
    before: Vec<u8>,
}

/// The settings of a file by their keys.
type Settings = BTreeMap<String, Vec<Setting>>;

impl ConfigDraft {
    /// None if the config is no plain file of a usual size.
    pub fn new(original: &Path, folder: &Path) -> io::Result<Option<Self>> {
        let Some(before) = read(original) else { return Ok(None) };
        let copy = folder.join("config");
        files::private_folder(folder)?;
        fs::write(&copy, &before)?;
        Ok(Some(Self { original: original.to_owned(), copy, before }))
    }

    /// Gives what the model must be told.
    pub fn settle(&mut self, cwd: &Path, env: &Environment) -> Option<String> {
        let after = read(&self.copy);
        if after.as_ref() == Some(&self.before) {
            return None;
        }
        let carried =
            after.as_ref().ok_or_else(|| io::Error::other("it is no plain file")).and_then(|it| self.carry(it, env));
        self.before = after.unwrap_or_default();
        let what = match carried {
            Ok(dropped) if dropped.is_empty() => return None,
            Ok(dropped) => some_of(dropped, NAMED),
            Err(error) => format!("any change ({error})"),
        };
        let file = self.original.strip_prefix(cwd).unwrap_or(&self.original).display();
        Some(format!(
            "Not kept in {file}: {what}. The sandbox keeps only what branches track; the rest needs access=\"full\"."
        ))
    }

    /// Gives the keys that are not carried over.
    fn carry(&self, after: &[u8], env: &Environment) -> io::Result<Vec<String>> {
        // It lies beside the command's folder, where the command could make no link.
        let scratch = self.copy.parent().unwrap_or(&self.copy).with_file_name("scratch");
        let settings = |bytes: &[u8]| fs::write(&scratch, bytes).and_then(|()| settings(&scratch, env));
        let before = settings(&self.before)?;
        let after = settings(after)?;
        let changed: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
        let changed = changed.into_iter().filter(|key| before.get(*key) != after.get(*key));
        let (safe, dropped): (Vec<_>, Vec<_>) = changed.partition(|key| is_safe(key, after.get(*key), &before));
        if safe.len() > MOST_CARRIED {
            return Err(io::Error::other(format!("it has more than {MOST_CARRIED}")));
        }
        if !safe.is_empty() {
            self.rewrite(
                &scratch,
                |git| {
                    for key in safe {
                        git(&["--unset-all", "--", key])?;
                        for setting in after.get(key).into_iter().flatten() {
                            git(&["--add", "--", key, setting.value.as_deref().unwrap_or("true")])?;
                        }
                    }
                    Ok(())
                },
                env,
            )?;
        }
        Ok(dropped.into_iter().map(|key| format!("{key:.80}")).collect())
    }

    /// Changes the config as it is now, under git's own lock. It is written in place, as a new file would shake off the
    /// mounts that guard it from the commands that are still running.
    fn rewrite(
        &self,
        scratch: &Path,
        change: impl FnOnce(&dyn Fn(&[&str]) -> io::Result<()>) -> io::Result<()>,
        env: &Environment,
    ) -> io::Result<()> {
        let lock = self.original.with_extension("lock");
        File::create_new(&lock).map_err(|error| io::Error::other(format!("config.lock is in the way: {error}")))?;
        let _lock = Cleanup::register(&lock, Kind::File);
        fs::write(scratch, read(&self.original).ok_or_else(|| io::Error::other("it has been replaced"))?)?;
        change(&|arguments| {
            let mut command = config::command(scratch, env).ok_or_else(|| io::Error::other("git is missing"))?;
            // Git ends with 5 if there was nothing to unset.
            match command.args(arguments).output()?.status.code() {
                Some(0 | 5) => Ok(()),
                _ => Err(io::Error::other("git could not write it")),
            }
        })?;
        let mut bytes = fs::read(scratch)?;
        let mut file = files::open_no_follow(File::options().write(true), &self.original)?;
        let length = bytes.len();
        // With empty lines over the old end, the file is whole after the one write.
        bytes.resize(length.max(file.metadata()?.len() as usize), b'\n');
        file.write_all(&bytes)?;
        file.set_len(length as u64)
    }
}

fn read(file: &Path) -> Option<Vec<u8>> {
    let file = files::open_no_follow(File::options().read(true), file).ok()?;
    file.metadata().ok().filter(|found| found.is_file() && found.len() <= LARGEST)?;
    let mut bytes = Vec::new();
    file.take(LARGEST).read_to_end(&mut bytes).ok().map(|_| bytes)
}

fn settings(file: &Path, env: &Environment) -> io::Result<Settings> {
    let Some(Parsed::Settings(all)) = config::parse(file, env) else {
        return Err(io::Error::other("git cannot read it"));
    };
    let mut by_key = Settings::new();
    for setting in all {
        let subsection = setting.subsection.as_ref().map(|name| format!("{name}.")).unwrap_or_default();
        by_key.entry(format!("{}.{subsection}{}", setting.section, setting.name)).or_default().push(setting);
    }
    Ok(by_key)
}

/// `values` is None for a key that has been removed.
fn is_safe(key: &str, values: Option<&Vec<Setting>>, before: &Settings) -> bool {
    if key.starts_with("submodule.") {
        // With `::` an address names a program.
        let is_address =
            |it: &Setting| it.value.as_ref().is_some_and(|url| !url.contains("::") && !url.starts_with('-'));
        let is_new_address = || !before.contains_key(key) && values.into_iter().flatten().all(is_address);
        return values.is_none() || key.ends_with(".active") || key.ends_with(".url") && is_new_address();
    }
    let Some((_, name)) = key.strip_prefix("branch.").and_then(|rest| rest.rsplit_once('.')) else { return false };
    let is_harmless = |setting: &Setting| {
        let value = setting.value.as_deref().unwrap_or_default();
        // A branch that is renamed brings along whatever the person or their editor had set for it.
        let is_moved = || {
            before
                .values()
                .flatten()
                .any(|old| (&*old.section, &*old.name, &old.value) == ("branch", name, &setting.value))
        };
        match name {
            "merge" => value.starts_with("refs/") || is_moved(),
            "rebase" | "description" => true,
            // In place of a remote's name this could be an address.
            "remote" | "pushremote" => {
                value == "." || before.contains_key(&format!("remote.{value}.url")) || is_moved()
            }
            _ => is_moved(),
        }
    };
    values.into_iter().flatten().all(is_harmless)
}
