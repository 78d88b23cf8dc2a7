//! Uploads the files that Git LFS holds for a push. LFS leaves that to a `pre-push` hook, which may be missing, skipped,
//! or in the sandbox without network, and the remote would then get pointers to files that it lacks.

use bstr::ByteSlice;
use harness_api::Failure;

use super::Publisher;
use super::address::Address;
use super::upstream::Settings;
use crate::workspace::git::command::{failed, fields};

/// With this variable, a hook's `git lfs pre-push` does nothing.
pub(super) const SKIP_PUSH: &str = "GIT_LFS_SKIP_PUSH";
/// LFS reads the first of these that exists.
const PROJECT_CONFIGS: [&str; 3] = ["--file=.lfsconfig", "--blob=:.lfsconfig", "--blob=HEAD:.lfsconfig"];

impl Publisher {
    pub(super) async fn has_lfs_files(&self, settings: &Settings) -> Result<bool, Failure> {
        if settings.get("filter.lfs.process").or(settings.get("filter.lfs.clean")).is_none() {
            return Ok(false);
        }
        let common = self.repository.git.text(&["rev-parse", "--git-common-dir"]).await?;
        let store = self.repository.root.join(common).join(settings.get("lfs.storage").unwrap_or("lfs"));
        Ok(store.join("objects").read_dir().is_ok_and(|mut objects| objects.next().is_some()))
    }

    /// The model can write `.lfsconfig`, and the files would go to a server that the push does not name.
    pub(super) async fn require_own_lfs_server(&self, settings: &Settings) -> Result<(), Failure> {
        for source in PROJECT_CONFIGS {
            let listing = ["config", source, "--includes", "--list", "--name-only", "-z"];
            let keys = self.repository.git.run(&listing, b"").await?.output;
            let mut keys = fields(&keys).map(ByteSlice::to_str_lossy);
            if let Some(key) = keys.find(|key| key.ends_with("url") && settings.get(key).is_none()) {
                return Err(failed(format!(
                    "The project's .lfsconfig sends large files to another server with {key:.100}, and the agent's \
                     commands can write that file. If the address is right, repeat that setting with `git config`."
                )));
            }
        }
        Ok(())
    }

    /// `update` is the line that git gives a `pre-push` hook.
    pub(super) async fn upload_lfs(&self, remote: &str, addresses: &[Address], update: &str) -> Result<(), Failure> {
        for address in addresses {
            let arguments = ["lfs", "pre-push", "--", remote, &address.written];
            let ran = self.git.run_remote(remote, &arguments, update.as_bytes()).await?;
            if ran.code != Some(0) {
                let said = super::plain(&format!("{}\n{}", ran.output.trim().as_bstr(), ran.complaint));
                let said = base::text::end(said.trim(), 4 << 10);
                return Err(failed(format!("Git LFS could not upload its files, so no commit was pushed.\n{said}")));
            }
        }
        Ok(())
    }
}
