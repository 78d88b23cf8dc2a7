//! A git worktree and a branch that are a session's own.

use std::path::{Path, PathBuf};

use base::policy::real_path;
use bstr::ByteSlice;
use harness_api::{ErrorCode, Failure};
use session_store::record::Created;

use super::Repository;
use super::command::{failed, fields};
use super::repository::base_key;
use crate::io::environment::Environment;
use crate::io::failure::{cannot, invalid};
use crate::io::files::private_folder;

pub struct Worktree {
    /// The working tree that it was made from, or the main one.
    pub(super) origin: Repository,
    /// None once git no longer lists it.
    pub root: Option<PathBuf>,
    pub branch: String,
}

pub struct Made {
    pub worktree: Worktree,
    /// What in the worktree answers to the folder that was asked for.
    pub cwd: PathBuf,
    pub warnings: Vec<String>,
}

impl Worktree {
    /// Branches off the commit that `folder` is at.
    pub async fn make(folder: &Path, env: &Environment, home: &Path) -> Result<Made, Failure> {
        let origin = Repository::open(folder, env).await?;
        let head =
            origin.head().await?.ok_or_else(|| failed("A worktree starts from a commit. Make the first one."))?;
        let name = hex::encode(fastrand::u32(..).to_be_bytes());
        let project = origin.root.file_name().unwrap_or_default().to_string_lossy();
        let root = worktrees_folder(env, &[&origin.root, &real_path(home)])?.join(format!("{project:.40}-{name}"));
        let branch = format!("horon/{name}");
        // The files come later, once the settings that hold in the new place are known and disarmed.
        origin.git.text(&["worktree", "add", "--no-checkout", "-b", &branch, &root.to_string_lossy(), &head]).await?;
        let worktree = Self { origin, root: Some(root.clone()), branch };
        match worktree.fill(&root).await {
            Ok(warnings) => {
                let twin = folder
                    .strip_prefix(&worktree.origin.root)
                    .map(|inner| root.join(inner).components().collect::<PathBuf>());
                let cwd = twin.ok().filter(|twin| twin.is_dir() && real_path(twin) == *twin).unwrap_or(root);
                Ok(Made { worktree, cwd, warnings })
            }
            Err(failure) => Err(worktree.abandon(failure).await),
        }
    }

    async fn fill(&self, root: &Path) -> Result<Vec<String>, Failure> {
        if let Some(base) = self.origin.branch().await? {
            self.origin.git.text(&["config", "--", &base_key(&self.branch), &base]).await?;
        }
        let tree = self.origin.sibling(root).await?;
        tree.git.text(&["read-tree", "--reset", "-u", "HEAD"]).await?;
        self.origin.copy_ignored(&tree).await
    }

    /// Removes a worktree that nobody got to use, and gives back why.
    pub async fn abandon(self, cause: Failure) -> Failure {
        if let Err(failure) = self.remove().await {
            tracing::warn!(%failure, branch = self.branch, "an unused worktree is left");
        }
        cause
    }

    /// The worktree of a session.
    pub async fn of(session: &Created, env: &Environment) -> Result<Self, Failure> {
        let branch = session.worktree.clone().ok_or_else(|| invalid("This session has no worktree of its own."))?;
        let origin = Repository::open(&session.project, env).await?;
        let linked = origin.checkouts().await?.into_iter().skip(1).map(|checkout| checkout.root);
        let root = linked.filter(|root| session.cwd.starts_with(root)).max();
        if root.is_none() && origin.tip(&branch).await?.is_none() {
            return Err(Failure::new(ErrorCode::NotFound, "This session's worktree has been removed."));
        }
        Ok(Self { origin, root, branch })
    }

    /// None if its folder is gone.
    pub(super) async fn tree(&self) -> Result<Option<Repository>, Failure> {
        match self.root.as_ref().filter(|root| root.exists()) {
            Some(root) => self.origin.sibling(root).await.map(Some),
            None => Ok(None),
        }
    }

    /// Removes the folder and the branch, whatever they hold.
    pub async fn remove(&self) -> Result<(), Failure> {
        if let Some(root) = &self.root {
            // Without `--force` git would check for itself, inside submodules too.
            self.origin.git.text(&["worktree", "remove", "--force", &root.to_string_lossy()]).await?;
        }
        if self.origin.tip(&self.branch).await?.is_some() {
            self.origin.git.text(&["branch", "--delete", "--force", "--", &self.branch]).await?;
        }
        Ok(())
    }
}

/// A working tree as git lists it.
pub(super) struct Checkout {
    pub root: PathBuf,
    pub head: Option<String>,
    pub branch: Option<String>,
}

impl Repository {
    /// The main working tree comes first.
    pub(super) async fn checkouts(&self) -> Result<Vec<Checkout>, Failure> {
        let listing = self.git.bytes(&["worktree", "list", "--porcelain", "-z"], b"").await?;
        let checkout = |entry: &[u8]| {
            let field = |name: &str| fields(entry).find_map(|field| field.strip_prefix(name.as_bytes()));
            let text = |name| field(name).map(|value| value.to_str_lossy().into_owned());
            let root = real_path(&field("worktree ")?.to_path_lossy());
            let head = text("HEAD ").filter(|id| id.bytes().any(|digit| digit != b'0'));
            Some(Checkout { root, head, branch: text("branch refs/heads/") })
        };
        Ok(listing.split_str("\0\0").filter_map(checkout).collect())
    }
}

/// The folder that holds worktrees. In the project its tools would find every file twice, and the sandbox hides
/// Horon's home.
fn worktrees_folder(env: &Environment, outside: &[&Path]) -> Result<PathBuf, Failure> {
    let path = |name: &str| env.get(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let usual = if cfg!(windows) { path("LOCALAPPDATA") } else { path("HOME").map(|user| user.join(".local/share")) };
    let folder = path("XDG_DATA_HOME").or(usual).map(|data| real_path(&data.join("horon").join("worktrees")));
    let Some(folder) = folder.filter(|folder| !outside.iter().any(|other| folder.starts_with(other))) else {
        return Err(failed("Worktrees need a place outside the project and Horon's home. Set XDG_DATA_HOME to one."));
    };
    private_folder(&folder).map_err(|error| cannot("make", &folder, error))?;
    Ok(folder)
}
