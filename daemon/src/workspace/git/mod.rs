//! A project's git repository: its changes, commits and worktrees.

mod changes;
mod command;
mod commit;
pub mod conflicts;
mod differences;
mod filtered;
mod hooks;
mod ignored;
mod losses;
mod merge;
mod merge_tree;
pub mod own;
pub mod publishing;
mod repository;
mod setup;
pub mod staging;
mod stash;
mod state;
mod status;
mod tracked;
mod withheld;
pub mod worktree;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::policy::Project;
use tokio::sync::Mutex;

pub use self::command::failed;
pub use self::hooks::Hooks;
pub use self::repository::Repository;
pub use self::setup::set_up;
pub use self::stash::check_stash;
pub use self::tracked::is_tracked;
pub use self::withheld::{Filter, Findings, Withheld, clear_stale_marks};
pub use self::worktree::Worktree;
use crate::io::keyed::Keyed;

/// The lock to hold while changing the repository that a folder is in. A change takes several git commands, and two at
/// once would trip over each other. A repository's worktrees share one lock.
pub fn change_lock(folder: &Path) -> Arc<Mutex<()>> {
    static LOCKS: Keyed<PathBuf, Mutex<()>> = Keyed::new();
    LOCKS.get(Project::find(folder).main)
}
