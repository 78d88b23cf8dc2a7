//! Gives incoming files the form that the person's git would check them out in, such as a file's content for its Git LFS
//! pointer. That happens apart from the working tree, so a filter that fails has changed nothing.

use std::time::Duration;

use bstr::ByteSlice;
use harness_api::Failure;

use super::super::command::{failed, joined, program};
use super::super::own::{OwnGit, run_to_end};
use super::scratch::{Scratch, Snapshot};
use crate::io::process;

const TIME_LIMIT: Duration = Duration::from_secs(600);

impl Scratch {
    /// The tree `wanted`, in which each file that differs from `now` and has a filter is as that filter gives it.
    pub async fn smudged(&self, now: &Snapshot, wanted: &str, own: &OwnGit) -> Result<String, Failure> {
        let mut changes = self.differences(&now.tree, wanted).await?;
        changes.retain(|change| change.after.is_file());
        let with_filter = now.checkout.filtered(changes.iter().map(|change| &change.path[..])).await?;
        let mut filtered: Vec<_> = changes.into_iter().filter(|change| with_filter.contains(&change.path)).collect();
        if filtered.is_empty() {
            return Ok(wanted.to_owned());
        }

        let paths = joined(filtered.iter().map(|change| &change.path[..]));
        let own = own.for_paths(&paths).await?;
        let index = self.holding(&now.checkout, wanted).await?;
        let diverting =
            index.git.env.iter().filter(|(name, _)| ["GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"].contains(name));
        let env = own.environment().iter().chain(diverting).chain([("GIT_ALLOW_PROTOCOL", "none")]).collect();
        let output = self.folder.path().join("smudged");
        let prefix = format!("--prefix={}/", output.display());
        let mut command = process::command(program(&env)?, &env);
        command.arg("-C").arg(&index.root).args(["checkout-index", "--force", &prefix, "-z", "--stdin"]);
        match run_to_end(command, &paths, TIME_LIMIT).await {
            Ok(Some(ran)) if ran.code == Some(0) => {}
            Ok(Some(ran)) => {
                return Err(failed(format!("A git filter failed, so nothing was changed. {}", ran.complaint)));
            }
            Ok(None) => return Err(failed("A git filter was stopped after ten minutes, so nothing was changed.")),
            Err(error) => return Err(failed(format!("Cannot run git: {error}."))),
        }
        for change in &mut filtered {
            let file = output.join(change.path.to_path_lossy());
            let arguments = ["hash-object", "-w", "--no-filters", "--", &file.to_string_lossy()];
            change.after.object = index.git.text(&arguments).await?;
        }
        self.amended(wanted, &filtered).await
    }
}
