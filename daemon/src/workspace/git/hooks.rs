//! Which hooks git runs around a commit or a merge, in which order, and with what.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use bstr::ByteSlice;
use harness_api::{ErrorCode, Failure};

use super::Repository;
use super::conflicts::load_unlinked;
use super::own::OwnGit;
use crate::io::failure::cannot;
use crate::io::files::if_present;

const LONGEST_MESSAGE: u64 = 8 << 20;

/// Whether the person wants their hooks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hooks {
    Run,
    Skip,
}

/// Git has other hooks for a merge that it commits by itself than for `git commit`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occasion {
    Commit,
    Merge,
}

impl Occasion {
    pub fn hooks(self) -> [&'static str; 4] {
        match self {
            Self::Commit => ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"],
            Self::Merge => ["pre-merge-commit", "prepare-commit-msg", "commit-msg", "post-merge"],
        }
    }
}

impl Hooks {
    pub fn unless(is_skipped: bool) -> Self {
        if is_skipped { Self::Skip } else { Self::Run }
    }

    /// Runs the hook that checks what is staged.
    pub(super) async fn check_files(self, own: &OwnGit, occasion: Occasion) -> Result<(), Failure> {
        let [name, ..] = occasion.hooks();
        if self == Self::Skip { Ok(()) } else { own.hook(name, &[], b"").await }
    }

    /// Gives the message as the hooks leave it.
    pub(super) async fn check_message(
        self,
        own: &OwnGit,
        repository: &Repository,
        occasion: Occasion,
        message: &str,
    ) -> Result<String, Failure> {
        let mut message = message.to_owned();
        if self == Self::Skip {
            return Ok(message);
        }
        let [_, prepare, check, _] = occasion.hooks();
        let source = if occasion == Occasion::Merge { "merge" } else { "message" };
        for (name, more) in [(prepare, Some(source)), (check, None)] {
            for hook in own.hooks(name).await? {
                // In git's folder, a command could put a link in the file's place for a hook outside to write through.
                let private = tempfile::tempdir().map_err(|error| cannot("write in", &std::env::temp_dir(), error))?;
                let folder = if hook.is_confined { repository.git_folder().await? } else { private.path().to_owned() };
                let file = base::policy::real_path(&folder).join("COMMIT_EDITMSG");
                write_anew(&file, &message).map_err(|error| cannot("write", &file, error))?;
                let path = file.to_string_lossy();
                own.run_hook(&hook, &Vec::from_iter([&*path].into_iter().chain(more)), b"").await?;
                let edited = load_unlinked(&file, LONGEST_MESSAGE).map_err(|error| cannot("read", &file, error))?;
                message = edited.unwrap_or_default().trim().to_str_lossy().into_owned();
                if message.is_empty() {
                    return Err(Failure::new(ErrorCode::Hook, format!("The {name} hook emptied the message.")));
                }
            }
        }
        Ok(message)
    }

    /// Runs the hook that follows, which can no longer refuse.
    pub(super) async fn announce(self, own: &OwnGit, occasion: Occasion) -> Result<(), Failure> {
        let [.., name] = occasion.hooks();
        // This says that the merge was not a squash.
        let arguments: &[&str] = if occasion == Occasion::Merge { &["0"] } else { &[] };
        if self == Self::Skip { Ok(()) } else { own.hook(name, arguments, b"").await }
    }
}

fn write_anew(file: &Path, message: &str) -> io::Result<()> {
    if_present(fs::remove_file(file))?;
    writeln!(File::create_new(file)?, "{message}")
}
