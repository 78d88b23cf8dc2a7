//! A git worktree that Horon has made, and its branch. The folder `NAME-ID` and the branch `horon/ID` belong together by
//! their names, so that both are found without any session, and whatever is checked out there now.

mod carried;
mod filters;
mod listing;
mod scratch;
mod start;
mod work;

use std::path::{Path, PathBuf};

use base::policy::{Project, real_path};
use bstr::ByteSlice;
use harness_api::{ErrorCode, Failure};
use session_store::record::Created;

pub use self::start::Start;
pub use self::work::{Landing, Work};
use super::Repository;
use super::command::{failed, fields};
use super::repository::base_key;
use crate::io::environment::Environment;
use crate::io::failure::{cannot, invalid};
use crate::io::files::{self, name_for, private_folder};

const BRANCH_PREFIX: &str = "horon/";

pub struct Worktree {
    /// The working tree that it was made from, or the main one.
    pub(super) origin: Repository,
    /// None once git no longer lists it.
    pub root: Option<PathBuf>,
    pub branch: String,
    /// Horon's home.
    home: PathBuf,
}

pub struct Made {
    pub worktree: Worktree,
    /// What in the worktree answers to the folder that was asked for.
    pub cwd: PathBuf,
    pub warnings: Vec<String>,
}

impl Worktree {
    pub async fn make(start: &Start) -> Result<Made, Failure> {
        let Start { origin, home, record, .. } = start;
        forget_removed(origin, home).await?;
        let name = hex::encode(fastrand::u32(..).to_be_bytes());
        let project = origin.root.file_name().unwrap_or_default().to_string_lossy();
        let root = worktrees_folder(&origin.git.env, &[&origin.root, &real_path(home)])?;
        let root = root.join(format!("{project:.40}-{name}"));
        let branch = format!("{BRANCH_PREFIX}{name}");
        // The files come later, once the settings that hold in the new place are known and disarmed.
        origin
            .git
            .text(&["worktree", "add", "--no-checkout", "-b", &branch, &root.to_string_lossy(), &record.head])
            .await?;
        let worktree = Self { origin: origin.clone(), root: Some(root.clone()), branch, home: home.clone() };
        match worktree.fill(&root, start).await {
            Ok(warnings) => {
                let twin = record
                    .cwd
                    .strip_prefix(&worktree.origin.root)
                    .map(|inner| root.join(inner).components().collect::<PathBuf>());
                let cwd = twin.ok().filter(|twin| twin.is_dir() && real_path(twin) == *twin).unwrap_or(root);
                Ok(Made { worktree, cwd, warnings })
            }
            Err(failure) => Err(worktree.abandon(failure).await),
        }
    }

    async fn fill(&self, root: &Path, start: &Start) -> Result<Vec<String>, Failure> {
        if let Some(base) = self.origin.branch().await? {
            self.origin.git.text(&["config", "--", &base_key(&self.branch), &base]).await?;
        }
        let tree = self.origin.sibling(root).await?;
        tree.git.text(&["read-tree", "--reset", "-u", "HEAD"]).await?;
        start.apply(&tree, &self.store()).await?;
        Ok([start.warnings.clone(), self.origin.copy_ignored(&tree).await?].concat())
    }

    /// Removes a worktree that nobody got to use, and gives back why.
    pub async fn abandon(self, cause: Failure) -> Failure {
        if let Err(failure) = self.remove().await {
            tracing::warn!(%failure, branch = self.branch, "an unused worktree is left");
        }
        cause
    }

    /// The worktree that a session works in.
    pub async fn of(session: &Created, env: &Environment, home: &Path) -> Result<Self, Failure> {
        let branch = branch_of(session).ok_or_else(|| invalid("This session does not work in a worktree."))?;
        Self::named(&session.project, &branch, env, home).await
    }

    pub async fn named(project: &Path, branch: &str, env: &Environment, home: &Path) -> Result<Self, Failure> {
        if !is_own_branch(branch) {
            return Err(invalid(format!("{branch:.80} is not the branch of a worktree that Horon has made.")));
        }
        let origin = Repository::open(project, env).await?;
        let root = root_of(&origin.checkouts().await?, branch);
        if root.is_none() && origin.tip(branch).await?.is_none() {
            return Err(Failure::new(ErrorCode::NotFound, "This worktree has been removed."));
        }
        Ok(Self { origin, root, branch: branch.into(), home: home.into() })
    }

    /// The folder in the home for what Horon keeps about it. It goes with the worktree.
    pub fn store(&self) -> PathBuf {
        stores(&self.origin, &self.home).join(self.branch.trim_start_matches(BRANCH_PREFIX))
    }

    /// Its folder, if git can no longer read that, as after a removal that was cut off.
    pub(super) fn remains(&self) -> Option<&Path> {
        self.root.as_deref().filter(|root| root.exists() && root.join(".git").symlink_metadata().is_err())
    }

    /// None if its folder is gone, or only remains of it are left.
    pub(super) async fn tree(&self) -> Result<Option<Repository>, Failure> {
        match self.root.as_ref().filter(|root| root.exists() && self.remains().is_none()) {
            Some(root) => self.origin.sibling(root).await.map(Some),
            None => Ok(None),
        }
    }

    /// Removes the folder and the branch, whatever they hold.
    pub async fn remove(&self) -> Result<(), Failure> {
        if let Some(root) = self.remains() {
            std::fs::remove_dir_all(root).map_err(|error| cannot("remove", root, error))?;
        }
        if let Some(root) = &self.root {
            // Without `--force` git would check for itself, inside submodules too.
            self.origin.git.text(&["worktree", "remove", "--force", &root.to_string_lossy()]).await?;
        }
        if self.origin.tip(&self.branch).await?.is_some() {
            self.origin.git.text(&["branch", "--delete", "--force", "--", &self.branch]).await?;
        }
        match std::fs::remove_dir_all(self.store()) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(cannot("remove", &self.store(), error)),
            _ => Ok(()),
        }
    }
}

fn stores(origin: &Repository, home: &Path) -> PathBuf {
    home.join("worktrees").join(name_for(&Project::find(&origin.root).main))
}

/// Deletes what is still kept about worktrees that were removed with git.
async fn forget_removed(origin: &Repository, home: &Path) -> Result<(), Failure> {
    let mut stale = files::list(&stores(origin, home));
    if stale.is_empty() {
        return Ok(());
    }
    let present: Vec<PathBuf> =
        Worktree::all(&origin.root, &origin.git.env, home).await?.iter().map(Worktree::store).collect();
    stale.retain(|store| !present.contains(store));
    stale.iter().try_for_each(|store| std::fs::remove_dir_all(store).map_err(|error| cannot("remove", store, error)))
}

/// The branch of the worktree that a session works in. Forks that early versions made have only its folder.
pub fn branch_of(session: &Created) -> Option<String> {
    let mut outside_project = session.cwd.ancestors().take_while(|folder| !session.project.starts_with(folder));
    session.worktree.clone().or_else(|| outside_project.find_map(branch_at))
}

/// The branch that goes with a folder, if that is the root of a worktree of Horon's.
pub fn branch_at(root: &Path) -> Option<String> {
    branch_by_name(root).filter(|_| root.parent().is_some_and(|folder| folder.ends_with("horon/worktrees")))
}

/// The same by the folder's own name, which stays when the folder around it is reached through a link.
pub fn branch_by_name(root: &Path) -> Option<String> {
    let (_, id) = root.file_name()?.to_str()?.rsplit_once('-')?;
    Some(format!("{BRANCH_PREFIX}{id}")).filter(|branch| is_own_branch(branch))
}

fn is_own_branch(branch: &str) -> bool {
    branch.strip_prefix(BRANCH_PREFIX).is_some_and(|id| id.len() == 8 && hex::decode(id).is_ok())
}

fn root_of(checkouts: &[Checkout], branch: &str) -> Option<PathBuf> {
    let mut linked = checkouts.iter().skip(1).map(|checkout| &checkout.root);
    linked.find(|root| branch_by_name(root).as_deref() == Some(branch)).cloned()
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
    let Some(folder) = env.worktrees_folder().filter(|folder| !outside.iter().any(|other| folder.starts_with(other)))
    else {
        return Err(failed("Worktrees need a place outside the project and Horon's home. Set XDG_DATA_HOME to one."));
    };
    private_folder(&folder).map_err(|error| cannot("make", &folder, error))?;
    Ok(folder)
}
